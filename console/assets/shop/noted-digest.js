// The digest that this browser saw before a draw was made, which the shop cannot change afterwards.

import { now } from "../shared/clock.js";
import { stored } from "../shared/storage.js";
import { QUICKNET, roundFor, roundTimeMs } from "./quicknet.js";

/**
 * `inTime` is whether it was seen before the beacon's round existed.
 * @typedef {{digest: string, inTime: boolean}} NotedDigest
 */

/** @param {OwnOrder} entry */
function note(entry) {
  return stored("localStorage", `digest.${entry.id}`);
}

/** @param {OwnOrder} entry @returns {NotedDigest | null} */
export function notedDigest(entry) {
  return note(entry).get();
}

/**
 * Keeps the first digest that is seen without randomness.
 * @param {OwnOrder} entry @param {Draw} draw
 */
export function noteDigest(entry, draw) {
  if (draw.digest === null || draw.randomness !== null || notedDigest(entry)) return;
  const isQuicknet = draw.beacon?.chain === QUICKNET;
  const roundMs = isQuicknet ? roundTimeMs(roundFor(draw.at)) : Date.parse(draw.randomness_at);
  // The shop sets one of the two clocks, so both must agree that the round is still to come.
  const inTime = draw.beacon !== null && Math.max(now(), Date.now()) < roundMs;
  note(entry).set({ digest: draw.digest, inTime });
}
