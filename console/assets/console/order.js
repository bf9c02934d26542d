// One order, with its payments and its events.

import { addressLine } from "../shared/address.js";
import { newer } from "../shared/api.js";
import { localTime } from "../shared/clock.js";
import { draw, el } from "../shared/dom.js";
import { money } from "../shared/money.js";
import { every } from "../shared/timers.js";
import { button, facts } from "../shared/widgets.js";
import { eventTable } from "./events.js";
import { goodsOf } from "./orders.js";
import {
  confirmAction,
  heading,
  offerLink,
  panel,
  statusBadge,
  table,
  twoLines,
  when,
} from "./parts.js";
import { reasonFor, refundButton } from "./refunds.js";
import { command, get, may } from "./staff.js";

/** @type {AsyncView} */
export async function orderView({ root, id, signal }) {
  /** @type {Order | undefined} */
  let known;
  /** @type {AuditEvent[]} */
  let events = [];

  async function load() {
    const order = await get(`/v1/admin/orders/${id}`, { signal });
    if (may("audit") && events.at(-1)?.version !== order.version) {
      events = (await get(`/v1/audit/orders/${id}`, { signal })).items;
    }
    show(order);
  }

  /**
   * A command's answer has no details, so the last ones read stay.
   * @param {Order} seen
   */
  function show(seen) {
    known = { details: known?.details, ...newer(known, seen) };
    render(known);
  }

  function cancel() {
    const effect =
      known?.status === "expired"
        ? "A payment that comes late will then be due for refund."
        : "Its units go back on sale at once.";
    confirmAction("Cancel the order", el("p", {}, effect), async () =>
      show(await command("POST", `/v1/orders/${id}/cancel`)),
    );
  }

  /** @param {Order} order */
  function render(order) {
    const unpaid = ["queued", "reserved", "awaiting_payment"].includes(order.status);
    const isFree = order.status === "paid" && order.total === 0;
    const canCancel = unpaid || isFree || order.status === "expired";
    /** @type {import("./parts.js").Column<Payment>[]} */
    const columns = [
      ["Payment", (payment) => twoLines(payment.payment_id, when(payment.at)), "wide"],
      [
        "Status",
        (payment) => twoLines(statusBadge(payment.status), payment.refund_id ?? reasonFor(payment)),
      ],
      ["Amount", (payment) => money(payment.amount, payment.currency), "number"],
      ["", (payment) => refundButton(order, payment, show), "number"],
    ];
    draw(
      root,
      heading(
        ["Order ", statusBadge(order.status)],
        order.id,
        canCancel && may("manage") && button("cancel", "Cancel order", cancel),
      ),
      panel(
        "Details",
        facts([
          ["Goods", goodsOf(order)],
          ["SKU", order.sku],
          ["Total", money(order.total, order.currency)],
          ["Offer", offerLink(order.offer_id)],
          ["Buyer", order.buyer_id],
          ["Address", addressLine(order.details?.address)],
          ["Metadata", order.details?.metadata && JSON.stringify(order.details.metadata)],
          ["Reserved", localTime(order.reserved_at)],
          ["Pay by", unpaid && localTime(order.expires_at)],
          ["Paid", order.paid_at && localTime(order.paid_at)],
        ]),
      ),
      order.payments.length > 0 &&
        panel(
          "Payments",
          table(columns, order.payments, (payment) => ({ "data-key": payment.payment_id })),
        ),
      events.length > 0 && panel("Events", eventTable(events)),
    );
  }

  await every(2000, signal, load);
}
