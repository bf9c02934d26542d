// What an order's status means for its buyer.

import { isUnpaid } from "../shared/orders.js";

/**
 * Whether the buyer can still give it up, or change its address.
 * @param {Order} order
 */
export function isOpen(order) {
  return isUnpaid(order) || order.status === "waiting";
}

/**
 * Whether it is an entry that has had no units so far.
 * @param {Order} order
 */
export function hasNotWon(order) {
  return order.expires_at === null;
}

/**
 * Whether the entry was made before the draw's entries closed.
 * @param {Order} entry @param {Draw} draw
 */
export function enteredInTime(entry, draw) {
  return Date.parse(entry.reserved_at) < Date.parse(draw.at);
}
