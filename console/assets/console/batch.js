// One action on several offers: what it will touch, doing it, and naming those that failed.

import { el } from "../shared/dom.js";
import { explain, Problem } from "../shared/problems.js";
import { t } from "./language.js";
import { twoLines, windowOf } from "./parts.js";

const OFFERS_LISTED = 8;
const REQUESTS_AT_ONCE = 6;

/**
 * The first few offers, each with its window.
 * @param {Offer[]} offers
 */
export function offerSummary(offers) {
  return el(
    "ul",
    { class: "summary" },
    offers
      .slice(0, OFFERS_LISTED)
      .map((offer) => el("li", {}, twoLines(offer.title, windowOf(offer)))),
    offers.length > OFFERS_LISTED && el("li", {}, t.andMore(offers.length - OFFERS_LISTED)),
  );
}

/**
 * Tries every offer, and then throws if any failed. `work` must be safe to repeat.
 * @template {{title: string}} T @param {T[]} offers @param {(offer: T) => Promise<unknown>} work
 */
export async function forEachOffer(offers, work) {
  /** @type {[T, unknown][]} */
  const failures = [];
  const waiting = offers.values();
  const worker = async () => {
    for (const offer of waiting) await work(offer).catch((error) => failures.push([offer, error]));
  };
  await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, worker));
  throwFailures(failures, offers.length);
}

/** @param {[{title: string}, unknown][]} failures @param {number} tried */
export function throwFailures(failures, tried) {
  if (!failures.length) return;
  const lines = failures
    .slice(0, OFFERS_LISTED)
    .map(([{ title }, error]) => t.about(title, explain(error)));
  const all = [t.partlyDone(tried - failures.length, tried), ...lines];
  throw new AggregateError(all.map((line) => new Problem(line)));
}
