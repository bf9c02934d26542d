// Order search and export.

import { addressLine } from "../shared/address.js";
import { refusedWith, search } from "../shared/api.js";
import { markFaults, readFields } from "../shared/faults.js";
import { money } from "../shared/money.js";
import { Problem, problemsOf } from "../shared/problems.js";
import { go } from "../shared/router.js";
import { button } from "../shared/widgets.js";
import { exportOrders } from "./export.js";
import { t } from "./language.js";
import { filters, readList, staffList } from "./lists.js";
import { heading, offerLink, orderLink, statusBadge, twoLines, when } from "./parts.js";
import { command } from "./staff.js";

export const ORDERS = "/v1/admin/orders";
const STATUSES = [
  "queued",
  "reserved",
  "awaiting_payment",
  "paid",
  "refunded",
  "cancelled",
  "expired",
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
  await command("GET", `${ORDERS}/${id}`).catch((error) => {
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
  const form = filters("/orders", query, ["order", "offer", "buyer", ["status", STATUSES]], lookUp);
  const list = staffList({
    read: (atLeast) =>
      readList(ORDERS, { query: { ...form.values, order: null }, signal }, atLeast),
    key: (order) => order.id,
    columns: COLUMNS,
    nothing: t.noOrders,
    signal,
  });

  /** Exports what the fields say, searched for or not, and makes the list agree. */
  function exportAsTyped() {
    try {
      const wanted = { ...readFields(form.node), order: null };
      const typed = search(wanted);
      if (typed !== search(form.values) || form.node.order.value) go(`/orders${typed}`);
      return exportOrders(wanted, "orders.csv");
    } catch (error) {
      return markFaults(form.node, problemsOf(error));
    }
  }

  root.append(
    heading(t.orders, t.exportHolds, button("export", t.exportCsv, exportAsTyped)),
    form.node,
    list.node,
  );
  // Marks an order id in the address that cannot be one.
  if (id) form.node.requestSubmit();
  await list.open();
}
