// Order search and export.

import { addressLine } from "../shared/address.js";
import { refusedWith } from "../shared/api.js";
import { money } from "../shared/money.js";
import { Problem } from "../shared/problems.js";
import { exportButtons } from "./export.js";
import { t } from "./language.js";
import { filters, readList, staffList } from "./lists.js";
import { latestOrder, ORDERS } from "./order-api.js";
import { heading, offerLink, orderLink, statusBadge, twoLines, when } from "./parts.js";

/** An order id leads straight to its order, so it is no part of a search. */
const FIXED = { order: null, sort: "newest" };
const STATUSES = [
  "waiting",
  "queued",
  "reserved",
  "awaiting_payment",
  "paid",
  "refunded",
  "cancelled",
  "expired",
  "lost",
];

/** @param {Order} order */
export function goodsOf({ quantity, title, variant }) {
  return `${quantity} × ${title}${variant ? ` (${variant})` : ""}`;
}

/** @type {import("./parts.js").Column<Order>[]} */
const COLUMNS = [
  [t.order, (order) => twoLines(orderLink(order.id), when(order.reserved_at)), "whole"],
  [t.goods, (order) => twoLines(goodsOf(order), offerLink(order.offer_id)), "wide"],
  [t.field.buyer, (order) => twoLines(order.buyer_id, addressLine(order.details?.address)), "wide"],
  [t.field.status, (order) => statusBadge(order.status)],
  [t.total, (order) => money(order.total, order.currency), "number"],
];

/** @param {Values} values */
async function lookUp({ order: id }) {
  if (!id) return undefined;
  await latestOrder(id).catch((error) => {
    throw refusedWith(error, "not_found", "invalid_request")
      ? new Problem(t.noSuchOrder, "order")
      : error;
  });
  return `/orders/${id}`;
}

/** @type {AsyncView} */
export async function ordersView({ root, query, signal }) {
  const id = query.get("order");
  if (id && /^\w{26}$/.test(id)) return location.replace(`#/orders/${id}`);
  const form = filters(
    "/orders",
    query,
    ["order", "buyer", "payment_id", "offer", "sale", ["status", STATUSES], "from", "to"],
    lookUp,
  );
  const list = staffList({
    read: (atLeast) => readList(ORDERS, { query: { ...form.values, ...FIXED }, signal }, atLeast),
    key: (order) => order.id,
    columns: COLUMNS,
    nothing: t.noOrders,
    signal,
  });

  root.append(
    heading(t.orders, t.exportHolds, exportButtons("orders", ORDERS, form, FIXED)),
    form.node,
    list.node,
  );
  // Marks an order id in the address that cannot be one.
  if (id) form.node.requestSubmit();
  await list.open();
}
