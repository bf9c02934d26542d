// What support may do to an order.

import { draw, el } from "../shared/dom.js";
import { timeField } from "../shared/fields.js";
import { ask } from "../shared/form.js";
import { money } from "../shared/money.js";
import { isUnpaid } from "../shared/orders.js";
import { Problem } from "../shared/problems.js";
import { button } from "../shared/widgets.js";
import { reasonField } from "./bans.js";
import { t } from "./language.js";
import { correctAddress } from "./order-address.js";
import { isWaiting, latestOrder, leftOf, unitsKept, withLatestOrder } from "./order-api.js";
import { command } from "./staff.js";

/** @typedef {(order: Order, done: () => unknown) => void} Action */

/** @param {Order} order @param {() => unknown} done */
export function orderActions(order, done) {
  const { id, status, total } = order;
  const isFree = status === "paid" && total === 0;
  const canCancel = isUnpaid(order) || isFree || ["waiting", "expired"].includes(status);
  const canVoid = !["cancelled", "lost", "refunded"].includes(status);
  /** @param {string} key @param {string} label @param {Action} action */
  const opens = (key, label, action) =>
    button(key, label, () => withLatestOrder(id, (latest) => action(latest, done)));
  return [
    opens("correct-address", t.correctAddress, correctAddress),
    isUnpaid(order) && opens("extend", t.extendOrder, extend),
    canCancel && opens("cancel", t.cancelOrder, cancel),
    canVoid && opens("void", t.voidOrder, voidOrder),
  ];
}

/** @type {Action} */
function extend({ id, expires_at }, done) {
  ask({
    title: t.extendTheOrder,
    body: [el("p", {}, t.extendKeepsUnits), timeField(t.payBy, "expires_at", expires_at)],
    submit(values) {
      // The server takes the same time as a repeat, and would answer that it is done.
      if (values.expires_at === expires_at) throw new Problem(t.rule.laterDeadline, "expires_at");
      return command("POST", `/v1/orders/${id}/extend`, values);
    },
    done,
  });
}

/** @type {Action} */
function cancel({ id, status }, done) {
  /** @type {Record<string, string>} */
  const effects = { expired: t.cancelExpired, waiting: t.entryLeavesLine };
  ask({
    title: t.cancelTheOrder,
    body: el("p", {}, effects[status] ?? t.cancelHeld),
    async submit() {
      // The same command would give up a win.
      if (status === "waiting" && (await latestOrder(id)).expires_at !== null) {
        throw new Problem(t.entryWonMeanwhile);
      }
      return command("POST", `/v1/orders/${id}/cancel`);
    },
    done,
  });
}

/** @type {Action} */
function voidOrder(order, done) {
  const effects = el("p", {}, effectsOfVoiding(order));
  ask({
    title: t.voidTheOrder,
    body: [effects, reasonField()],
    async submit(values) {
      const now = effectsOfVoiding(await latestOrder(order.id));
      if (now !== effects.textContent) {
        draw(effects, now);
        throw new Problem(t.orderChangedMeanwhile);
      }
      return command("POST", `/v1/orders/${order.id}/void`, values);
    },
    done,
  });
}

/** @param {Order} order */
function effectsOfVoiding(order) {
  const paid = order.payments.find(({ status }) => status === "applied");
  const units = isUnpaid(order) || order.status === "paid" ? unitsKept(order) : 0;
  const effects = [
    paid ? t.voidMakesDue(money(leftOf(paid), paid.currency), paid.payment_id) : t.voidNothingDue,
    units > 0 && t.voidReturnsUnits(units),
    isWaiting(order) && t.entryLeavesLine,
    t.voidIsFinal,
  ];
  return effects.filter(Boolean).join(" ");
}
