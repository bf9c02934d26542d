// Reads a form's fields, and marks those that are wrong.

import { draw } from "./dom.js";
import { controlsOf, readControl } from "./fields.js";
import { Problem } from "./problems.js";

/**
 * Every field's value by its name. Throws all the faults together.
 * @param {Element} parent
 * @returns {Values}
 */
export function readFields(parent) {
  /** @type {Values} */
  const values = {};
  const faults = [];
  for (const control of controlsOf(parent)) {
    try {
      values[control.name] = readControl(control);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      faults.push(new Problem(error.message, control.name));
    }
  }
  if (faults.length) throw new AggregateError(faults);
  return values;
}

/**
 * Shows each problem under its field and goes to the first. Gives those that have no field here.
 * @param {Element} parent @param {Problem[]} problems
 */
export function markFaults(parent, problems) {
  const controls = controlsOf(parent).filter((control) => control.checkVisibility());
  const homeless = problems.filter(({ field, message }) => {
    const control = controls.find(({ name }) => name === field);
    return !(control && markFault(control, message));
  });
  const first = controls.find((control) => control.hasAttribute("aria-invalid"));
  if (homeless.length < problems.length) {
    first?.focus({ preventScroll: true });
    first?.scrollIntoView({ block: "center" });
  }
  return homeless;
}

/**
 * An empty message clears the mark. Gives whether the control has a place for a message.
 * @param {Element} control @param {string} message
 */
export function markFault(control, message) {
  const holder = control.closest(".field, :has(> .fault)");
  const slot = holder?.querySelector(":scope > .fault");
  if (!holder || !slot) return false;
  draw(slot, message);
  for (const each of holder.querySelectorAll("[name]")) each.ariaInvalid = message ? "true" : null;
  return true;
}

/** @param {Element} parent */
export function clearFaults(parent) {
  for (const control of parent.querySelectorAll("[aria-invalid]")) markFault(control, "");
}
