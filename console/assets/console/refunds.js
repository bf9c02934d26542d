// Money that arrived and could not pay for its order.

import { el } from "../shared/dom.js";
import { money } from "../shared/money.js";
import { every } from "../shared/timers.js";
import { button, field } from "../shared/widgets.js";
import { exportOrders } from "./orders.js";
import { pager } from "./pager.js";
import { confirmAction, feedback, heading, orderLink, table, twoLines, when } from "./parts.js";
import { command, may } from "./staff.js";

const DUE = { refund_due: true };
const REASONS = {
  already_paid: "The order was already paid",
  cancelled: "The order was cancelled",
  expired: "It came after the order expired",
  wrong_amount: "The amount was wrong",
  wrong_currency: "The currency was wrong",
};

/** @param {Payment} payment */
export function reasonFor({ reason }) {
  return reason && REASONS[reason];
}

/** @param {Order} order @param {Payment} payment @param {(order: Order) => void} recorded */
export function refundButton(order, { payment_id, amount, currency, status }, recorded) {
  if (!may("refund") || status === "refunded") return null;
  const open = () =>
    confirmAction(
      "Record the refund",
      [
        el(
          "p",
          {},
          `Refund ${money(amount, currency)} of payment ${payment_id} at your payment provider first. This only records it.`,
        ),
        field(
          "The provider’s refund id",
          el("input", { name: "refund_id", required: true, maxlength: 255 }),
        ),
        status === "applied" &&
          el(
            "label",
            { class: "row" },
            el("input", { type: "checkbox", name: "restock" }),
            "Put the units back on sale",
          ),
      ],
      async ({ refund_id, restock }) =>
        recorded(
          await command("POST", `/v1/orders/${order.id}/refunds`, {
            refund_id,
            payment_id,
            restock: !!restock,
          }),
        ),
    );
  return button("refund", "Record refund", open);
}

/** @type {AsyncView} */
export async function refundsView({ root, signal }) {
  const problems = feedback();
  // The next poll would show the same, and report a failure.
  const reload = () => list.load().catch(console.warn);
  /** @type {import("./parts.js").Column<{order: Order, payment: Payment}>[]} */
  const columns = [
    ["Payment", ({ payment }) => twoLines(payment.payment_id, when(payment.at)), "wide"],
    ["Order", ({ order }) => twoLines(orderLink(order.id), order.buyer_id)],
    ["Why", ({ payment }) => reasonFor(payment)],
    ["Amount", ({ payment }) => money(payment.amount, payment.currency), "number"],
    ["", ({ order, payment }) => refundButton(order, payment, reload), "number"],
  ];

  /** @param {Order[]} orders @returns {Child} */
  function present(orders) {
    const payments = orders.flatMap((order) =>
      order.payments.map((payment) => ({ order, payment })),
    );
    const due = payments.filter(({ payment }) => payment.status === "refund_due");
    return el(
      "div",
      { class: "panel" },
      table(columns, due, ({ order, payment }) => ({
        "data-key": `${order.id} ${payment.payment_id}`,
      })),
    );
  }

  const list = pager("/v1/admin/orders", { query: DUE, signal }, present, "No refunds are due.");
  root.append(
    heading(
      "Refunds due",
      "Payments that could not be applied to their order.",
      problems.button("export", "Export CSV", () => exportOrders(DUE, "refunds-due.csv")),
    ),
    problems.node,
    list.node,
  );
  await every(3000, signal, list.load);
}
