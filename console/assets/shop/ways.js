// The way to get an offer's units at this moment: by buying, by a draw or by waiting.

import { now } from "../shared/clock.js";

/** @typedef {"buy" | "draw" | "waiting_list" | "await_draw"} Way */

/** @param {Offer} offer */
export function isDrawOpen({ draw }) {
  return draw !== null && now() < Date.parse(draw.at);
}

/**
 * Whether a buyer may ask for units that are not free.
 * @param {Offer} offer
 */
export function takesEntries(offer) {
  return offer.waiting_list || isDrawOpen(offer);
}

/**
 * Whether the draw will not change any more.
 * @param {Draw | null} draw
 */
export function isFinal(draw) {
  return draw !== null && (draw.status === "drawn" || draw.called_off);
}

/**
 * @param {Offer} offer
 * @param {Draw | null} [draw] A list does not read each offer's draw.
 * @param {{sku?: string, quantity: number | null}} [wanted]
 * @returns {Way}
 */
export function wayToGet(offer, draw = null, wanted = { quantity: 1 }) {
  if (isDrawOpen(offer)) return "draw";
  if (awaitsDraw(offer, draw)) return offer.waiting_list ? "waiting_list" : "await_draw";
  const { available } = offer.variants.find(({ sku }) => sku === wanted.sku) ?? offer;
  return offer.waiting_list && available < (wanted.quantity ?? 1) ? "waiting_list" : "buy";
}

/**
 * Without the draw, entries that wait while no unit is taken show that it has not been made.
 * @param {Offer} offer @param {Draw | null} draw
 */
function awaitsDraw(offer, draw) {
  if (offer.draw === null) return false;
  return draw ? draw.status !== "drawn" : offer.waiting > 0 && offer.held + offer.sold === 0;
}
