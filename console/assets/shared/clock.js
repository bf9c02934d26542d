// The server's clock. A phone's own may be minutes off, and a sale opens on the second.

import { request } from "./api.js";
import { sleep } from "./timers.js";

const FIRST_READING_MS = 1500;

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

/** Compares the clocks now and then, and sooner after a try that failed. */
async function keepComparing() {
  const pauseMs = await compare().then(
    () => 60_000,
    () => 2000,
  );
  setTimeout(keepComparing, pauseMs);
}

/** Keeps the clock right from now on. Until the server answers, the device's own clock serves. */
export function followServerClock() {
  return Promise.race([keepComparing(), sleep(FIRST_READING_MS)]);
}

/** @param {string | number} time @param {Intl.DateTimeFormatOptions} [parts] */
export function localTime(time, parts = { dateStyle: "medium", timeStyle: "medium" }) {
  return new Date(time).toLocaleString(document.documentElement.lang, {
    hourCycle: "h23",
    ...parts,
  });
}

/**
 * As short as is unambiguous: the year only if it is not this year, and so on for the day.
 * @param {string | number} time
 */
export function shortTime(time) {
  const [date, today] = [new Date(time), new Date(now())];
  return localTime(time, {
    ...(date.getFullYear() !== today.getFullYear() && { year: "numeric" }),
    ...(date.toDateString() !== today.toDateString() && { month: "short", day: "numeric" }),
    hour: "2-digit",
    minute: "2-digit",
  });
}
