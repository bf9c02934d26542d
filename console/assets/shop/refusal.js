// Why a purchase was refused, for as long as that is true.

import { ApiError } from "../shared/api.js";
import { explain } from "../shared/problems.js";
import { phaseOf } from "./goods.js";
import { t } from "./language.js";
import { isFinal } from "./ways.js";

/** @typedef {{error: unknown, choice: Choice}} Refusal */

/**
 * @param {Refusal} refusal @param {Offer} offer
 * @param {number} allowance How many more units the buyer may take.
 */
export function refusalText({ error, choice }, offer, allowance) {
  const variant = offer.variants.find(({ sku }) => sku === choice.sku);
  const code = codeOf(error);
  if (code === "invalid_state") return t.noMoreEntries;
  if (code === "sold_out" && variant) return t.optionSoldOut(variant.title);
  if (code === "limit_reached" && allowance < choice.quantity) {
    return `${explain(error)} ${t.allowance(allowance)}`;
  }
  return explain(error);
}

/**
 * Whether the offer, read after the refusal, shows that its reason has passed.
 * @param {Refusal} refusal @param {Offer} offer @param {Draw | null} draw
 */
export function hasPassed({ error, choice }, offer, draw) {
  const { available } = offer.variants.find(({ sku }) => sku === choice.sku) ?? offer;
  switch (codeOf(error)) {
    case "not_started":
      return phaseOf(offer) !== "upcoming";
    case "paused":
      return phaseOf(offer) !== "paused";
    case "ended":
      return phaseOf(offer) !== "ended";
    case "draw_only":
      return isFinal(draw);
    case "sold_out":
      return available > 0;
    case "insufficient_stock":
      return available === 0 || available >= choice.quantity;
    default:
      return false;
  }
}

/** @param {unknown} error */
function codeOf(error) {
  return error instanceof ApiError ? error.code : null;
}
