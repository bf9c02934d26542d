// Buying, or entering a line, exactly once.
//
// An order code buys once, and the same request sent again answers with the same order. So the
// request is stored before it is sent, and until the server has said yes or no nothing else is
// sent for that buyer and offer: not after a lost answer, a reload or a new sign-in, nor from
// another tab.

import { ApiError } from "../shared/api.js";
import { now } from "../shared/clock.js";
import { stored } from "../shared/storage.js";
import { asBuyer, buyer } from "./session.js";

/** @typedef {"reservations" | "entries"} Route */

/** A list of `[offer id, request, when it was begun, route]`. */
function ledger() {
  return stored("localStorage", `purchases.${buyer()}`);
}

/**
 * The buyer's requests whose outcome is unknown, by offer.
 * @returns {Map<string, Choice>}
 */
export function unconfirmed() {
  return new Map(requests().map(([offerId, request]) => [offerId, request]));
}

/** @returns {[offerId: string, request: Choice, begunMs?: number, route?: Route][]} */
function requests() {
  return buyer() === null ? [] : (ledger().get() ?? []);
}

/**
 * Where the request that is under way was sent. The same code is refused on the other route.
 * @param {string} offerId
 * @returns {Route}
 */
function routeOf(offerId) {
  return requests().find(([id]) => id === offerId)?.[3] ?? "reservations";
}

/** @param {string} offerId */
function forget(offerId) {
  const others = requests().filter(([id]) => id !== offerId);
  ledger().set(others.length ? others : null);
}

/**
 * Forgets the request that made this order, now that the buyer knows how it went.
 * @param {Order} order
 */
export function confirmWith(order) {
  const [, request, begunMs = Infinity] = requests().find(([id]) => id === order.offer_id) ?? [];
  const isItsOrder =
    request?.quantity === order.quantity &&
    (request.sku ?? order.sku) === order.sku &&
    routeOf(order.offer_id) === (order.ticket ? "entries" : "reservations") &&
    Date.parse(order.reserved_at) >= begunMs;
  if (isItsOrder) forget(order.offer_id);
}

/**
 * Reserves `choice`, or enters the line for it, at the price in `offer`, or finishes the
 * purchase that is under way.
 *
 * @param {Offer} offer As the buyer sees it.
 * @param {Choice} choice
 * @param {Route} route
 * @param {AbortSignal} signal Must abort when the buyer changes.
 * @returns {Promise<Order>}
 */
export async function buy(offer, choice, route, signal) {
  const begunMs = now();
  const fresh = unconfirmed().has(offer.id) ? null : await checkOut(offer, choice, signal);
  const body = unconfirmed().get(offer.id) ?? fresh;
  if (body === fresh) ledger().set([...requests(), [offer.id, body, begunMs, route]]);
  const path = `/v1/offers/${offer.id}/${routeOf(offer.id)}`;
  try {
    const order = await asBuyer("POST", path, { body, signal });
    forget(offer.id);
    return order;
  } catch (error) {
    // Neither a fault nor a refused token tells whether an earlier try got through.
    if (error instanceof ApiError && error.status < 500 && error.status !== 401) {
      forget(offer.id);
    }
    throw error;
  }
}

/** @param {Offer} offer @param {Choice} choice @param {AbortSignal} signal */
async function checkOut(offer, choice, signal) {
  const { order_code } = await asBuyer("POST", `/v1/offers/${offer.id}/codes`, { signal });
  const line = await asBuyer("GET", `/v1/offers/${offer.id}/checkout`, {
    query: { sku: choice.sku, quantity: choice.quantity },
    headers: { "Order-Code": order_code },
    signal,
  });
  // The code is good for the price at which it was issued, which the page may not have shown yet.
  if (line.unit_price !== offer.price) throw new ApiError(409, { error: "price_changed" });
  return { order_code, ...choice };
}
