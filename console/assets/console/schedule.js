// Times are typed in the browser's time zone, and sent with their offset.

import { el } from "../shared/dom.js";
import { field } from "../shared/widgets.js";

const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @param {string} label @param {string} name @param {string | number} time */
export function timeField(label, name, time) {
  const date = new Date(time);
  const value = new Date(date.getTime() - date.getTimezoneOffset() * 60_000)
    .toISOString()
    .slice(0, 19);
  return field(
    label,
    el("input", { type: "datetime-local", name, value, step: 1, required: true }),
    `${ZONE} time`,
  );
}

/** @param {string | undefined} typed */
export function instant(typed = "") {
  return new Date(typed).toISOString();
}

/**
 * The two ends of a window, of which `changes` gives only those that were edited.
 * @param {{starts_at: string, ends_at: string}} window
 */
export function windowFields({ starts_at, ends_at }) {
  const fields = [
    timeField("Starts", "starts_at", starts_at),
    timeField("Ends", "ends_at", ends_at),
  ];
  const inputs = fields.flatMap((each) => [...each.querySelectorAll("input")]);
  const changes = () => {
    const edited = inputs.filter((input) => instant(input.value) !== instant(input.defaultValue));
    return Object.fromEntries(edited.map((input) => [input.name, instant(input.value)]));
  };
  return { fields, changes };
}
