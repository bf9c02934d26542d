// Order search and export.

import { addressLine } from "../shared/address.js";
import { el } from "../shared/dom.js";
import { money } from "../shared/money.js";
import { pager } from "./pager.js";
import {
  feedback,
  filters,
  heading,
  offerLink,
  orderLink,
  statusBadge,
  table,
  twoLines,
  when,
} from "./parts.js";
import { download } from "./staff.js";

const PATH = "/v1/admin/orders";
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
  ["Order", (order) => twoLines(orderLink(order.id), when(order.reserved_at))],
  ["Goods", (order) => twoLines(goodsOf(order), offerLink(order.offer_id)), "wide"],
  ["Buyer", (order) => twoLines(order.buyer_id, addressLine(order.details?.address)), "wide"],
  ["Status", (order) => statusBadge(order.status)],
  ["Total", (order) => money(order.total, order.currency), "number"],
];

/**
 * Saves every order that matches, not only the page in view.
 * @param {Query} query
 * @param {string} name
 */
export async function exportOrders(query, name) {
  const href = URL.createObjectURL(await download(PATH, { ...query, format: "csv" }));
  el("a", { href, download: name }).click();
  // The browser reads it after the click returns, and does not say when it has finished.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @type {AsyncView} */
export async function ordersView({ root, query, signal }) {
  const fields = { order: "Order id", offer: "Offer id", buyer: "Buyer", status: STATUSES };
  const { form, values } = filters("/orders", query, fields);
  const { order: id, ...wanted } = values;
  if (id) {
    if (!/^\w+$/.test(id)) throw new Error("An order id has only letters and digits.");
    return location.replace(`#/orders/${id}`);
  }
  const problems = feedback();
  /** @param {Order[]} orders */
  const present = (orders) =>
    el(
      "div",
      { class: "panel" },
      table(COLUMNS, orders, (order) => ({ "data-key": order.id })),
    );
  const list = pager(PATH, { query: wanted, signal }, present, "No orders match.");
  root.append(
    heading(
      "Orders",
      "The export holds every order that the search matches.",
      problems.button("export", "Export CSV", () => exportOrders(wanted, "orders.csv")),
    ),
    form,
    problems.node,
    list.node,
  );
  await list.load();
}
