// What an order's status means for its buyer.

/** @param {OwnOrder} order */
export function isUnpaid({ status }) {
  return ["queued", "reserved", "awaiting_payment"].includes(status);
}

/**
 * Whether the buyer can still give it up, or change its address.
 * @param {OwnOrder} order
 */
export function isOpen(order) {
  return isUnpaid(order) || order.status === "waiting";
}

/**
 * Whether it is an entry that has had no units so far.
 * @param {OwnOrder} order
 */
export function hasNotWon(order) {
  return order.expires_at === null;
}

/**
 * Whether the entry was made before the draw's entries closed.
 * @param {OwnOrder} entry @param {Draw} draw
 */
export function enteredInTime(entry, draw) {
  return Date.parse(entry.reserved_at) < Date.parse(draw.at);
}
