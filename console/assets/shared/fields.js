// The kinds of field. Each reads what was typed exactly, or refuses it with the reason.
//
// A field's rules are attributes of its control, so they hold across a redraw.

import { el } from "./dom.js";
import { t } from "./language.js";
import { instantOf, wallTime, ZONE } from "./local-time.js";
import { minorUnits } from "./money.js";
import { Problem } from "./problems.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

/**
 * `hint` stands under the field, and `optional` lets it be empty, which reads as null. The rest
 * are attributes of the control.
 * @typedef {import("./dom.js").Attributes & {hint?: string, optional?: boolean}} Options
 */

/** The API's largest stock or quantity. */
const LARGEST_WHOLE = 4_294_967_295;

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function field(label, control, hint) {
  return el(
    "label",
    { class: "field" },
    el("span", {}, label),
    control,
    faultSlot(),
    hint && el("small", {}, hint),
  );
}

/** Where a form puts the fault of the field, or the group of radio buttons, that holds this. */
export function faultSlot() {
  return el("small", { class: "fault", "data-kept": true });
}

/**
 * With `pattern`, give `data-mismatch` the sentence that explains it.
 * @param {string} label @param {string} name @param {Options} [options]
 */
export function textField(label, name, { hint, optional, ...attributes } = {}) {
  return field(label, el("input", { name, required: !optional, ...attributes }), hint);
}

/**
 * Not `type=number`, with which a browser turns `1.000` into 1 and `2,5` into 25.
 * @param {string} label @param {string} name @param {Options & {min?: number, max?: number}} [options]
 */
export function wholeField(label, name, { min = 0, max = LARGEST_WHOLE, ...options } = {}) {
  const rules = { "data-kind": "whole", "data-min": min, "data-max": max };
  return textField(label, name, { inputmode: "numeric", ...rules, ...options });
}

/**
 * Reads as minor units of `data-currency`, or else of the form's field named `currency`.
 * @param {string} label @param {string} name @param {Options} [options]
 */
export function amountField(label, name, options) {
  return textField(label, name, { inputmode: "decimal", "data-kind": "amount", ...options });
}

/** @param {string} label @param {string} name @param {Options} [options] */
export function phoneField(label, name, options) {
  return textField(label, name, { type: "tel", "data-kind": "phone", ...options });
}

/**
 * Is typed in the browser's time zone, and reads as RFC 3339.
 * @param {string} label @param {string} name @param {string | number | null} time @param {Options} [options]
 */
export function timeField(label, name, time, options) {
  return textField(label, name, {
    type: "datetime-local",
    step: 1,
    "data-kind": "time",
    "data-instant": typeof time === "number" ? new Date(time).toISOString() : time,
    value: time && wallTime(time),
    hint: t.timeZone(ZONE),
    ...options,
  });
}

/** @param {string} label @param {string} name @param {[value: string, label: string][]} choices @param {string | null} [chosen] */
export function selectField(label, name, choices, chosen) {
  const options = choices.map(([value, text]) =>
    el("option", { value, selected: value === (chosen ?? "") }, text),
  );
  return field(label, el("select", { name }, options));
}

/** @param {string} label @param {string} name */
export function checkField(label, name) {
  return el("label", { class: "check" }, el("input", { type: "checkbox", name }), label);
}

/** @type {Record<string, (text: string, control: Control) => unknown>} */
const READERS = {
  whole(text, { dataset }) {
    const [digits, min, max] = [plain(text), Number(dataset.min), Number(dataset.max)];
    if (!/^\d+$/.test(digits)) throw new Problem(t.fault.whole);
    if (Number(digits) < min) throw new Problem(t.fault.atLeast(min));
    if (Number(digits) > max) throw new Problem(t.fault.atMost(max));
    return Number(digits);
  },
  amount(text, { dataset, form }) {
    const currency = dataset.currency ?? form?.currency.value;
    return minorUnits(plain(text), currency.trim().toUpperCase());
  },
  phone(text) {
    const isNumber = /^[+(\s]*(\d[\s().\-/]*){5,}((x|ext\.?|#|转)\s*\d+)?$/i.test(plain(text));
    if (!isNumber) throw new Problem(t.fault.phone);
    return text;
  },
  time(text, { dataset: { instant } }) {
    // A time that was left alone stays the same instant, even in an hour that the clocks repeat.
    const untouched = instant && wallTime(instant) === `${text}:00`.slice(0, 19);
    return untouched ? instant : instantOf(text);
  },
};

/**
 * A Chinese keyboard may type full-width digits.
 * @param {string} text
 */
function plain(text) {
  return text.normalize("NFKC");
}

/**
 * The control's value. Throws a `Problem` if it breaks the control's rules.
 * @param {Control} control
 * @returns {any}
 */
export function readControl(control) {
  const { type, validity, dataset, form, name } = control;
  if (control instanceof HTMLInputElement && type === "checkbox") return control.checked;
  if (type === "radio") {
    const chosen = form?.[name];
    const value = chosen instanceof HTMLInputElement && !chosen.checked ? "" : chosen.value;
    if (!value && control.required) throw new Problem(t.fault.choose);
    return value || null;
  }
  if (validity.badInput) throw new Problem(type === "date" ? t.fault.day : t.fault.time);
  const text = control.value.trim();
  if (!text && control.required) throw new Problem(t.fault.required);
  if (!text) return null;
  const most = Number(dataset.longest ?? Infinity);
  if ([...text].length > most) throw new Problem(t.fault.tooLong(most));
  const pattern = control.getAttribute("pattern");
  if (pattern && !new RegExp(`^(?:${pattern})$`).test(text)) {
    throw new Problem(dataset.mismatch ?? t.fault.required);
  }
  const reader = READERS[dataset.kind ?? ""];
  return reader ? reader(text, control) : text;
}

/**
 * The named controls that are in use.
 * @param {Element} parent
 */
export function controlsOf(parent) {
  const found = parent.querySelectorAll(":is(input, select, textarea)[name]:enabled");
  return /** @type {Control[]} */ ([...found]);
}
