// The digest and round that this browser saw before a draw, which the shop cannot change afterwards.

import { now } from "../shared/clock.js";
import { stored } from "../shared/storage.js";
import { QUICKNET, roundFor, roundTimeMs } from "./quicknet.js";

/**
 * `inTime` is whether it was seen before the beacon's round existed.
 * @typedef {{digest: string, round: number | null, inTime: boolean}} NotedDigest
 */

/** @param {Order} entry */
function note(entry) {
  return stored("localStorage", `digest.${entry.id}`);
}

/** @param {Order} entry @returns {NotedDigest | null} */
export function notedDigest(entry) {
  return note(entry).get();
}

/**
 * Keeps the first digest that is seen without randomness.
 * @param {Order} entry @param {Draw} draw
 */
export function noteDigest(entry, draw) {
  if (draw.digest === null || draw.randomness !== null || notedDigest(entry)) return;
  const isQuicknet = draw.beacon?.chain === QUICKNET;
  const roundMs = isQuicknet ? roundTimeMs(roundFor(draw.at)) : Date.parse(draw.randomness_at);
  // The shop sets one of the two clocks, so both must agree that the round is still to come.
  const inTime = draw.beacon !== null && Math.max(now(), Date.now()) < roundMs;
  note(entry).set({ digest: draw.digest, round: draw.beacon?.round ?? null, inTime });
}
