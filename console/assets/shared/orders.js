// What both the storefront and the console ask of an order.

/** @param {Order} order */
export function isUnpaid({ status }) {
  return ["queued", "reserved", "awaiting_payment"].includes(status);
}
