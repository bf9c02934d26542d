// Records a refund that was made at the payment provider, and puts its units back on sale.

import { el } from "../shared/dom.js";
import { amountField, textField, wholeField } from "../shared/fields.js";
import { ask } from "../shared/form.js";
import { decimal, money } from "../shared/money.js";
import { Problem } from "../shared/problems.js";
import { button } from "../shared/widgets.js";
import { t } from "./language.js";
import { leftOf, unitsKept, withLatestOrder } from "./order-api.js";
import { command, may } from "./staff.js";

/** @param {{reason: Payment["reason"]}} payment */
export function reasonFor({ reason }) {
  return reason && t.reason[reason];
}

/**
 * Only the payment that paid for the order has units to return.
 * @param {Order} order @param {Payment} payment
 */
function unitsToReturn(order, { reason }) {
  return reason ? 0 : unitsKept(order);
}

/** @param {string} orderId @param {string} payment_id @param {() => unknown} done */
export function refundButton(orderId, payment_id, done) {
  /** @param {Order} order */
  async function open(order) {
    const payment = order.payments.find((each) => each.payment_id === payment_id);
    if (!payment) throw new Problem(t.refusal.not_found);
    if (payment.refund_id) {
      await done();
      throw new Problem(t.alreadyRefunded(payment.refund_id));
    }
    const [{ currency }, left, units] = [payment, leftOf(payment), unitsToReturn(order, payment)];
    ask({
      title: t.recordTheRefund,
      body: [
        el("p", {}, t.refundFirst(money(left, currency), payment_id)),
        textField(t.field.refund_id, "refund_id", { "data-longest": 255 }),
        amountField(`${t.amount} (${currency})`, "amount", {
          "data-currency": currency,
          value: decimal(left, currency),
          hint: t.lessForPartial,
        }),
        units > 0 &&
          wholeField(t.putBack, "quantity", { value: 0, max: units, hint: t.unitsKept(units) }),
      ],
      submit({ quantity, ...values }) {
        const restock = quantity > 0 && { restock: true, quantity };
        const refund = { ...values, payment_id, ...restock };
        return command("POST", `/v1/orders/${orderId}/refunds`, refund);
      },
      done,
    });
  }
  return may("refund") && button("refund", t.recordRefund, () => withLatestOrder(orderId, open));
}

/**
 * A provider reports a refund before the goods are back. Sent again, the refund returns them.
 * @param {Order} order @param {Payment} payment @param {Refund} refund @param {() => unknown} done
 */
export function restockButton(order, payment, { refund_id, quantity }, done) {
  const units = unitsToReturn(order, payment);
  if (!may("refund") || quantity > 0 || units === 0) return null;
  const refund = { refund_id, payment_id: payment.payment_id, restock: true };
  const limits = { min: 1, max: units, value: units === 1 ? 1 : null, hint: t.unitsKept(units) };
  return button("put-back", t.putUnitsBack, () =>
    ask({
      title: t.putUnitsBack,
      body: [el("p", {}, t.putBackOnce(refund_id)), wholeField(t.putBack, "quantity", limits)],
      submit: (values) =>
        command("POST", `/v1/orders/${order.id}/refunds`, { ...refund, ...values }),
      done,
    }),
  );
}
