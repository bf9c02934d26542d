// Reading an order, and what follows from its fields.

import { command } from "./staff.js";

export const ORDERS = "/v1/admin/orders";

/**
 * The order as it is now. The shop or a colleague may have changed it since the page was drawn.
 * @param {string} id @returns {Promise<Order>}
 */
export function latestOrder(id) {
  return command("GET", `${ORDERS}/${id}`);
}

/**
 * Reads the order for a dialog, which opens unless the person has left the view meanwhile.
 * @param {string} id @param {(order: Order) => unknown} open
 */
export async function withLatestOrder(id, open) {
  const view = location.hash;
  const order = await latestOrder(id);
  if (location.hash === view) await open(order);
}

/** @param {{status: string}} order */
export function isWaiting({ status }) {
  return status === "waiting";
}

/**
 * The units that no refund has put back on sale.
 * @param {Order} order
 */
export function unitsKept({ quantity, payments }) {
  const refunds = payments.flatMap((payment) => payment.refunds);
  return refunds.reduce((kept, refund) => kept - refund.quantity, quantity);
}

/** @param {Payment} payment */
export function leftOf({ amount, refunded_amount }) {
  return amount - refunded_amount;
}
