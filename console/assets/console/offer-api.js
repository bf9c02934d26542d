// Reads and changes offers. A change names only what the person edited, so that a colleague's
// work on another field or size stands.

import { command, get } from "./staff.js";

export const OFFERS = "/v1/admin/offers";

/**
 * @typedef {object} VariantEdits
 * @property {Map<string, Values>} changed By the SKU that the variant had.
 * @property {Values[]} [added]
 * @property {string[]} [removed]
 */

/** @param {string} id @param {AbortSignal} [signal] @returns {Promise<Offer>} */
export function readOffer(id, signal) {
  return get(`${OFFERS}/${id}`, { signal });
}

/** With an id of its own, the same form sent twice makes one offer. */
export function newOfferId() {
  const random = crypto.getRandomValues(new Uint32Array(2));
  return `offer-${[...random].map((part) => part.toString(36)).join("")}`;
}

/**
 * Those of `values` that differ from `before`.
 * @param {Values} values @param {Values} before
 */
export function differences(values, before) {
  // A field trims its text, which is no edit by the person.
  const asRead = (/** @type {unknown} */ old) => (typeof old === "string" ? old.trim() : old);
  const edited = Object.entries(values).filter(([name, value]) => value !== asRead(before[name]));
  return Object.fromEntries(edited);
}

/**
 * @param {string} id @param {Values} changes @param {VariantEdits} [edits]
 * @returns {Promise<Offer>}
 */
export async function editOffer(id, changes, edits = { changed: new Map() }) {
  const path = `${OFFERS}/${id}`;
  const touched = edits.changed.size || edits.added?.length || edits.removed?.length;
  const variants = touched ? variantPatch(await command("GET", path), edits) : undefined;
  const patch = variants ? { ...changes, variants } : changes;
  return Object.keys(patch).length ? command("PATCH", path, patch) : command("GET", path);
}

/**
 * After approval the API takes the variants to change. In a draft it takes the whole list, where a
 * SKU alone keeps that variant as it is.
 * @param {Offer} latest @param {VariantEdits} edits
 */
function variantPatch(latest, { changed, added = [], removed = [] }) {
  const kept = latest.variants.filter(({ sku }) =>
    latest.status === "draft" ? !removed.includes(sku) : changed.has(sku),
  );
  const edited = kept.map(({ sku, title, stock }) => {
    const change = changed.get(sku);
    // Under another SKU it is a new variant, which needs every field.
    return change?.sku ? { title, stock, ...change } : { sku, ...change };
  });
  return [...edited, ...added];
}
