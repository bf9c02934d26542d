// One action on several offers or buyers: what it will touch, doing it, and naming those that failed.

import { localTime } from "../shared/clock.js";
import { draw, el } from "../shared/dom.js";
import { explain, Problem } from "../shared/problems.js";
import { t } from "./language.js";
import { count, twoLines, windowOf } from "./parts.js";

const ITEMS_LISTED = 8;
/** A browser opens no more connections than this to one server. */
const REQUESTS_AT_ONCE = 6;

/**
 * The first few items.
 * @template T @param {T[]} items @param {(item: T) => Child} present
 */
export function summary(items, present) {
  return el(
    "ul",
    { class: "summary" },
    items.slice(0, ITEMS_LISTED).map((item) => el("li", {}, present(item))),
    items.length > ITEMS_LISTED && el("li", {}, t.andMore(items.length - ITEMS_LISTED)),
  );
}

/**
 * The first few offers, each with its window and its draw.
 * @param {Offer[]} offers
 */
export function offerSummary(offers) {
  return summary(offers, (offer) =>
    twoLines(offer.title, [
      windowOf(offer),
      offer.draw && ` · ${t.about(t.field.draw, localTime(offer.draw.at))}`,
    ]),
  );
}

/**
 * It is hidden until the first `show`.
 * @param {number} all
 */
export function progressBar(all) {
  const node = el("label", { class: "field", hidden: true });
  /** @param {number} done */
  function show(done) {
    node.hidden = false;
    const text = t.partOf(count(done), count(all));
    draw(node, el("span", {}, text), el("progress", { max: all, value: done }));
  }
  return { node, show };
}

/**
 * Tries every item, and then throws if any failed. `work` must be safe to repeat.
 * @template T
 * @param {T[]} items @param {(item: T) => Promise<unknown>} work
 * @param {(item: T) => string} nameOf @param {typeof t.partlyDone} partlyDone
 */
export async function forEach(items, work, nameOf, partlyDone) {
  /** @type {string[]} */
  const failures = [];
  const waiting = items.values();
  const worker = async () => {
    for (const item of waiting) {
      await work(item).catch((error) => failures.push(t.about(nameOf(item), explain(error))));
    }
  };
  await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, worker));
  if (!failures.length) return;
  const tally = partlyDone(items.length - failures.length, items.length);
  const lines = [tally, ...failures.slice(0, ITEMS_LISTED)];
  throw new AggregateError(lines.map((line) => new Problem(line)));
}

/** @template {{title: string}} T @param {T[]} offers @param {(offer: T) => Promise<unknown>} work */
export function forEachOffer(offers, work) {
  return forEach(offers, work, (offer) => offer.title, t.partlyDone);
}
