// The server's clock. A phone's own may be minutes off, and a sale opens on the second.

import { persistently, request } from "./api.js";
import { every } from "./timers.js";

let aheadMs = 0;

export function now() {
  return Date.now() + aheadMs;
}

async function compare() {
  const sent = Date.now();
  const time = await request("GET", "/v1/time");
  const roundTripMs = Date.now() - sent;
  // The server read its clock at some point in the round trip. An estimate that fits in it stands.
  const least = Date.parse(time.now) - sent - roundTripMs;
  aheadMs = Math.min(Math.max(aheadMs, least), least + roundTripMs);
}

/** Resolves once the clock is set, and keeps it right from then on. */
export async function followServerClock() {
  await persistently(compare);
  every(60_000, undefined, () => compare().catch(console.warn));
}

/** @param {string | number} time @param {Intl.DateTimeFormatOptions} [parts] */
export function localTime(time, parts = { dateStyle: "medium", timeStyle: "medium" }) {
  return new Date(time).toLocaleString(document.documentElement.lang, {
    hourCycle: "h23",
    ...parts,
  });
}
