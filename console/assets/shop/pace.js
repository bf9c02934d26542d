// How often an entrant's page asks for news. A million of them may be open for hours.

import { now } from "../shared/clock.js";
import { isUnpaid } from "../shared/orders.js";
import { keepFresh } from "../shared/poll.js";
import { hasNotWon } from "./statuses.js";
import { isFinal } from "./ways.js";

const SHORTEST_MS = 3000;
const LONGEST_IN_LINE_MS = 30_000;
const LONGEST_MS = 300_000;
const MS_PER_ENTRY_AHEAD = 20;
/** The last look at a draw's digest is this long before its randomness exists. */
const DIGEST_MARGIN_MS = 5000;

/**
 * From half of `ms` to all of it, so that a crowd does not ask in step.
 * @param {number} ms
 */
export function jittered(ms) {
  return ms * (0.5 + Math.random() / 2);
}

/**
 * The pause before an entry that has not won is read again.
 * @param {Order} entry @param {Offer | null} offer @param {Draw | null} draw
 */
export function entryPauseMs(entry, offer, draw) {
  if (entry.status !== "waiting" && (draw === null || isFinal(draw))) return jittered(LONGEST_MS);
  // A winner must hear of it with most of the time to pay left, even if the draw is brought forward.
  const longestMs = Math.min(LONGEST_MS, ((offer?.payment_window_seconds ?? 60) * 1000) / 4);
  const ahead = entry.place ?? draw?.entries ?? offer?.waiting ?? 0;
  let pauseMs = Math.min(ahead * MS_PER_ENTRY_AHEAD, LONGEST_IN_LINE_MS);
  if (draw?.status === "open") pauseMs = Math.max(pauseMs, (Date.parse(draw.at) - now()) / 2);
  if (draw?.status === "open" && draw.beacon) {
    const digestMs = Date.parse(draw.randomness_at) - DIGEST_MARGIN_MS - now();
    if (digestMs > 0) pauseMs = Math.min(pauseMs, digestMs);
  }
  return jittered(Math.max(SHORTEST_MS, Math.min(pauseMs, longestMs)));
}

/**
 * The pause before a buyer's orders are listed again. It is long for someone who only waits.
 * @param {Order[]} orders
 */
export function ordersPauseMs(orders) {
  const onlyWaits = orders.some(hasNotWon) && !orders.some(isUnpaid);
  return onlyWaits ? jittered(LONGEST_IN_LINE_MS) : SHORTEST_MS;
}

/**
 * Like `keepFresh`, with each pause chosen after the run before it. A pause goes on while the tab
 * is hidden or the device sleeps, so whoever comes back late gets news at once.
 *
 * @param {() => number} pauseMs @param {AbortSignal} signal @param {() => Promise<unknown>} load
 */
export function keepFreshAtPace(pauseMs, signal, load) {
  let dueMs = Date.now() + pauseMs();
  return keepFresh(250, signal, async () => {
    if (Date.now() < dueMs) return;
    await load();
    dueMs = Date.now() + pauseMs();
  });
}
