// The money of one order: its payments, their refunds, and refunds that came before a payment.

import { el } from "../shared/dom.js";
import { money } from "../shared/money.js";
import { t } from "./language.js";
import { leftOf } from "./order-api.js";
import { count, panel, statusBadge, table, twoLines, when } from "./parts.js";
import { reasonFor, refundButton, restockButton } from "./refunding.js";

/** @param {Order} order @param {() => unknown} done */
export function paymentPanels(order, done) {
  return [paymentsOf(order, done), refundsOf(order, done), earlyRefundsOf(order)];
}

/** @param {Order} order @param {() => unknown} done */
function paymentsOf({ id, payments }, done) {
  /** @type {import("./parts.js").Column<Payment>[]} */
  const columns = [
    [t.payment, (payment) => twoLines(payment.payment_id, when(payment.at)), "wide"],
    [t.field.status, (payment) => twoLines(statusBadge(payment.status), reasonFor(payment))],
    [t.amount, (payment) => money(payment.amount, payment.currency), "number"],
    [t.notRefunded, (payment) => money(leftOf(payment), payment.currency), "number"],
    [
      t.actions,
      ({ status, payment_id }) => status !== "refunded" && refundButton(id, payment_id, done),
      "buttons",
    ],
  ];
  const rows = table(columns, payments, (payment) => payment.payment_id);
  return payments.length > 0 && panel(t.payments, rows);
}

/** @param {Order} order @param {() => unknown} done */
function refundsOf(order, done) {
  const refunds = order.payments.flatMap((payment) =>
    payment.refunds.map((refund) => ({ payment, refund })),
  );
  /** @type {import("./parts.js").Column<{payment: Payment, refund: Refund}>[]} */
  const columns = [
    [t.ledgerRow.refund, ({ refund }) => twoLines(refund.refund_id, when(refund.at)), "wide"],
    [t.payment, ({ payment }) => payment.payment_id, "wide"],
    [t.amount, ({ payment, refund }) => money(refund.amount, payment.currency), "number"],
    [t.unitsPutBack, ({ refund }) => count(refund.quantity), "number"],
    [t.actions, ({ payment, refund }) => restockButton(order, payment, refund, done), "buttons"],
  ];
  const rows = table(columns, refunds, ({ refund }) => refund.refund_id);
  return refunds.length > 0 && panel(t.refunds, rows);
}

/** @param {Order} order */
function earlyRefundsOf({ early_refunds = [], currency }) {
  /** @type {import("./parts.js").Column<EarlyRefund>[]} */
  const columns = [
    [t.ledgerRow.refund, (refund) => twoLines(refund.refund_id, when(refund.at)), "wide"],
    [t.payment, (refund) => refund.payment_id, "wide"],
    [
      t.amount,
      ({ amount }) => (amount === null ? t.wholePayment : money(amount, currency)),
      "number",
    ],
  ];
  const rows = table(columns, early_refunds, (refund) => refund.refund_id);
  const meaning = el("p", { class: "muted" }, t.earlyRefundsAre);
  return early_refunds.length > 0 && panel(t.earlyRefunds, meaning, rows);
}
