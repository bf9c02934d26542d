// One order, with its payments and its events.

import { addressLine } from "../shared/address.js";
import { newer } from "../shared/api.js";
import { localTime } from "../shared/clock.js";
import { draw, el } from "../shared/dom.js";
import { ask } from "../shared/form.js";
import { money } from "../shared/money.js";
import { backLink } from "../shared/place.js";
import { keepFresh } from "../shared/poll.js";
import { button, facts } from "../shared/widgets.js";
import { eventTable } from "./events.js";
import { t } from "./language.js";
import { goodsOf } from "./orders.js";
import { heading, offerLink, panel, statusBadge, table, twoLines, when } from "./parts.js";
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
    ask({
      title: t.cancelTheOrder,
      body: el("p", {}, known?.status === "expired" ? t.cancelExpired : t.cancelHeld),
      submit: () => command("POST", `/v1/orders/${id}/cancel`),
      done: show,
    });
  }

  /** @param {Order} order */
  function render(order) {
    const unpaid = ["queued", "reserved", "awaiting_payment"].includes(order.status);
    const isFree = order.status === "paid" && order.total === 0;
    const canCancel = unpaid || isFree || order.status === "expired";
    /** @type {import("./parts.js").Column<Payment>[]} */
    const columns = [
      [t.payment, (payment) => twoLines(payment.payment_id, when(payment.at)), "wide"],
      [
        t.field.status,
        (payment) => twoLines(statusBadge(payment.status), payment.refund_id ?? reasonFor(payment)),
      ],
      [t.amount, (payment) => money(payment.amount, payment.currency), "number"],
      [t.actions, (payment) => refundButton(order, payment, show), "buttons"],
    ];
    draw(
      root,
      backLink("/orders", t.orders),
      heading(
        [t.order, " ", statusBadge(order.status)],
        order.id,
        canCancel && may("manage") && button("cancel", t.cancelOrder, cancel),
      ),
      panel(
        t.details,
        facts([
          [t.goods, goodsOf(order)],
          [t.field.sku, order.sku],
          [t.total, money(order.total, order.currency)],
          [t.offer, offerLink(order.offer_id)],
          [t.field.buyer, order.buyer_id],
          [t.address, addressLine(order.details?.address)],
          [t.metadata, order.details?.metadata && JSON.stringify(order.details.metadata)],
          [t.reserved, localTime(order.reserved_at)],
          [t.payBy, unpaid && localTime(order.expires_at)],
          [t.paidAt, order.paid_at && localTime(order.paid_at)],
        ]),
      ),
      order.payments.length > 0 &&
        panel(
          t.payments,
          table(columns, order.payments, (payment) => payment.payment_id),
        ),
      events.length > 0 && panel(t.events, eventTable(events)),
    );
  }

  await load();
  await keepFresh(2000, signal, load);
}
