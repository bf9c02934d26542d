// A field of several lines.

import { el } from "../shared/dom.js";
import { field } from "../shared/fields.js";

/** @param {string} label @param {string} name @param {import("../shared/fields.js").Options} [options] */
export function linesField(label, name, { hint, optional, value, ...attributes } = {}) {
  const control = el("textarea", { name, rows: 3, required: !optional, ...attributes });
  control.defaultValue = String(value ?? "");
  return field(label, control, hint);
}

/**
 * The different lines of a text, trimmed, without the empty ones.
 * @param {string} text
 */
export function linesOf(text) {
  return [...new Set(text.split("\n").map((line) => line.trim()))].filter(Boolean);
}
