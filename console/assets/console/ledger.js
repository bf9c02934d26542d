// Every payment and refund, newest first.

import { money } from "../shared/money.js";
import { exportButtons } from "./export.js";
import { t } from "./language.js";
import { filters, readList, staffList } from "./lists.js";
import { heading, orderLink, statusBadge, twoLines, when } from "./parts.js";
import { reasonFor } from "./refunding.js";

export const LEDGER = "/v1/admin/payments";
export const LEDGER_FILTERS = /** @type {const} */ ([
  "payment_id",
  "buyer",
  "offer",
  "sale",
  "from",
  "to",
]);
const NEWEST = { sort: "newest" };

/** @param {LedgerRow} row */
export function keyOf({ type, order_id, payment_id, refund_id }) {
  return JSON.stringify([type, order_id, payment_id, refund_id]);
}

/** @param {LedgerRow} row */
function amountOf({ type, amount, currency, refund_due, restocked }) {
  if (amount === null) return t.wholePayment;
  return twoLines(`${type === "payment" ? "" : "−"}${money(amount, currency)}`, [
    refund_due > 0 && t.about(t.stillDue, money(refund_due, currency)),
    restocked > 0 && t.about(t.unitsPutBack, String(restocked)),
  ]);
}

/** @type {import("./parts.js").Column<LedgerRow>[]} */
const COLUMNS = [
  [t.event, (row) => twoLines(t.ledgerRow[row.type], when(row.at))],
  [
    t.payment,
    ({ payment_id, refund_id }) =>
      twoLines(payment_id, refund_id && t.about(t.ledgerRow.refund, refund_id)),
    "wide",
  ],
  [t.order, (row) => twoLines(orderLink(row.order_id), row.buyer_id), "wide"],
  [t.paymentStatus, (row) => row.status && twoLines(statusBadge(row.status), reasonFor(row))],
  [t.amount, amountOf, "number"],
];

/** @type {AsyncView} */
export async function ledgerView({ root, query, signal }) {
  const statuses = ["applied", "refund_due", "refunded"];
  const form = filters("/ledger", query, [...LEDGER_FILTERS, ["status", statuses]]);
  const list = staffList({
    read: (atLeast) => readList(LEDGER, { query: { ...form.values, ...NEWEST }, signal }, atLeast),
    key: keyOf,
    columns: COLUMNS,
    nothing: t.noLedgerRows,
    signal,
  });
  const exports = exportButtons("ledger", LEDGER, form, NEWEST);
  root.append(heading(t.ledger, t.ledgerIs, exports), form.node, list.node);
  await list.open();
}
