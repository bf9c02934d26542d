// Reads offers, and names new ones.

import { get } from "./staff.js";

export const OFFERS = "/v1/admin/offers";

/** @param {string} id @param {AbortSignal} [signal] @returns {Promise<Offer>} */
export function readOffer(id, signal) {
  return get(`${OFFERS}/${id}`, { signal });
}

/** With an id of its own, the same form sent twice makes one offer. */
export function newOfferId() {
  const random = crypto.getRandomValues(new Uint32Array(2));
  return `offer-${[...random].map((part) => part.toString(36)).join("")}`;
}
