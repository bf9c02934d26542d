// Keeps what was typed into a form, for this tab, across a reload or a visit to another view.

import { controlsOf } from "./fields.js";
import { stored } from "./storage.js";

/**
 * Puts back what was typed earlier, and stores what is typed from now on. Fields that the person
 * left alone are not stored, so they show today's values.
 * @param {HTMLFormElement} form @param {string} name
 */
export function keepTyping(form, name) {
  const saved = stored("sessionStorage", `typed.${name}`);
  /** @type {Record<string, string | boolean>} */
  const typed = saved.get() ?? {};
  for (const [field, value] of Object.entries(typed)) {
    const control = controlsOf(form).find((each) => each.name === field);
    if (!control) continue;
    Object.assign(control, typeof value === "boolean" ? { checked: value } : { value });
    // A field may add others when it changes.
    control.dispatchEvent(new Event("change"));
  }
  form.addEventListener("input", ({ target }) => {
    const control = /** @type {HTMLInputElement} */ (target);
    if (!control.name || control.type === "password") return;
    typed[control.name] = control.type === "checkbox" ? control.checked : control.value;
    saved.set(typed);
  });
  return { restored: Object.keys(typed).length > 0, forget: () => saved.set(null) };
}
