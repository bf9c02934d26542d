// Times as the clock on the person's wall shows them, in the form `2027-01-02T10:00:00`.

import { t } from "./language.js";
import { Problem } from "./problems.js";

export const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
const MINUTE_MS = 60_000;
/** How far clocks go back anywhere in the world. */
const CLOCK_CHANGES_MINUTES = [30, 60, 120];

/** @param {string | number} time */
export function wallTime(time) {
  const date = new Date(time);
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * MINUTE_MS);
  return shifted.toISOString().slice(0, 19);
}

/**
 * The instant, in RFC 3339. A time that the clocks skip or repeat is refused.
 * @param {string} wall With or without seconds.
 */
export function instantOf(wall) {
  const full = `${wall}:00`.slice(0, 19);
  const ms = /^\d{4}-/.test(full) ? new Date(full).getTime() : NaN;
  if (Number.isNaN(ms)) throw new Problem(t.fault.time);
  const shown = full.slice(0, 16).replace("T", " ");
  if (wallTime(ms) !== full) throw new Problem(t.fault.skippedTime(shown));
  // Of two instants with one wall time, `Date` gives the earlier.
  if (CLOCK_CHANGES_MINUTES.some((minutes) => wallTime(ms + minutes * MINUTE_MS) === full)) {
    throw new Problem(t.fault.repeatedTime(shown));
  }
  return new Date(ms).toISOString();
}
