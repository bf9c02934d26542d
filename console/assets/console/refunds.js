// Money that arrived and could not pay for its order.

import { el } from "../shared/dom.js";
import { checkField, textField } from "../shared/fields.js";
import { ask } from "../shared/form.js";
import { money } from "../shared/money.js";
import { Problem } from "../shared/problems.js";
import { button } from "../shared/widgets.js";
import { exportOrders } from "./export.js";
import { t } from "./language.js";
import { readList, staffList } from "./lists.js";
import { ORDERS } from "./orders.js";
import { heading, orderLink, twoLines, when } from "./parts.js";
import { command, may } from "./staff.js";

const DUE = { refund_due: true };

/** @typedef {{order: Order, payment: Payment}} Due */

/** @param {Payment} payment */
export function reasonFor({ reason }) {
  return reason && t.reason[reason];
}

/** @param {Order} order @param {Payment} payment @param {(order: Order) => unknown} done */
export function refundButton(order, { payment_id, amount, currency, status }, done) {
  if (!may("refund") || status === "refunded") return null;

  /** The shop or a colleague may have recorded the refund since the page was drawn. */
  async function refuseIfRefunded(addition = "") {
    /** @type {Order} */
    const latest = await command("GET", `${ORDERS}/${order.id}`);
    const refundId = latest.payments.find((each) => each.payment_id === payment_id)?.refund_id;
    if (!refundId) return;
    await done(latest);
    throw new Problem(`${t.alreadyRefunded(refundId)} ${addition}`);
  }

  async function open() {
    const view = location.hash;
    await refuseIfRefunded();
    if (location.hash !== view) return;
    ask({
      title: t.recordTheRefund,
      body: [
        el("p", {}, t.refundFirst(money(amount, currency), payment_id)),
        textField(t.field.refund_id, "refund_id", { "data-longest": 255 }),
        status === "applied" && checkField(t.putBack, "restock"),
      ],
      async submit(values) {
        // The server takes a repeated refund as done, and would restock nothing without a word.
        if (values.restock) await refuseIfRefunded(t.notPutBack);
        return command("POST", `/v1/orders/${order.id}/refunds`, { ...values, payment_id });
      },
      done,
    });
  }
  return button("refund", t.recordRefund, open);
}

/** @type {AsyncView} */
export async function refundsView({ root, signal }) {
  /** @param {number} atLeast @returns {Promise<List<Due>>} */
  async function read(atLeast) {
    /** @type {List<Order>} */
    const orders = await readList(ORDERS, { query: DUE, signal }, atLeast);
    const items = orders.items.flatMap((order) =>
      order.payments
        .filter(({ status }) => status === "refund_due")
        .map((payment) => ({ order, payment })),
    );
    return { ...orders, items };
  }

  /** @type {import("./parts.js").Column<Due>[]} */
  const columns = [
    [t.payment, ({ payment }) => twoLines(payment.payment_id, when(payment.at)), "wide"],
    [t.order, ({ order }) => twoLines(orderLink(order.id), order.buyer_id), "wide"],
    [t.why, ({ payment }) => reasonFor(payment)],
    [t.amount, ({ payment }) => money(payment.amount, payment.currency), "number"],
    [t.actions, ({ order, payment }) => refundButton(order, payment, list.reload), "buttons"],
  ];
  const list = staffList({
    read,
    key: ({ order, payment }) => `${order.id} ${payment.payment_id}`,
    columns,
    nothing: t.noRefunds,
    signal,
  });
  const exportButton = button("export", t.exportCsv, () => exportOrders(DUE, "refunds-due.csv"));
  root.append(heading(t.refundsDue, t.refundsAre, exportButton), list.node);
  await list.follow(3000);
}
