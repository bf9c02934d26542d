// The controls that both pages are made of.

import { draw, el } from "./dom.js";

/** @type {WeakSet<EventTarget>} */
const working = new WeakSet();
/** @type {EventTarget | undefined} */
let lastUsed;

/**
 * An event handler that ignores its element until `work` is done, so a double tap acts once.
 * @param {() => unknown} work
 */
export function oneAtATime(work) {
  return async (/** @type {Event} */ event) => {
    event.preventDefault();
    const element = event.currentTarget;
    if (!element || working.has(element)) return;
    // The second half of a double click, on whatever has replaced the button meanwhile.
    if (event instanceof MouseEvent && event.detail > 1 && element !== lastUsed) return;
    lastUsed = element;
    working.add(element);
    try {
      await work();
    } finally {
      working.delete(element);
    }
  };
}

/** @param {string} key @param {Child} label @param {() => unknown} work */
export function button(key, label, work, look = "") {
  const onclick = oneAtATime(work);
  return el("button", { type: "button", class: `button ${look}`, "data-key": key, onclick }, label);
}

/** @param {string} key @param {Child} label @param {string} href */
export function linkButton(key, label, href, look = "") {
  return el("a", { class: `button ${look}`, "data-key": key, href }, label);
}

/** @param {string} status @param {string} label */
export function badge(status, label) {
  return el("span", { class: "badge", "data-status": status }, label);
}

/** @param {"bad" | "good" | "info"} tone @param {Child[]} content */
export function notice(tone, ...content) {
  return el("div", { class: `notice ${tone}` }, content);
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function field(label, control, hint) {
  return el(
    "label",
    { class: "field" },
    el("span", {}, label),
    control,
    hint && el("small", {}, hint),
  );
}

/**
 * Leaves out the rows that have no value.
 * @param {[string, Child][]} rows
 */
export function facts(rows) {
  const known = rows.filter(([, value]) => value || value === 0);
  return el(
    "dl",
    { class: "facts" },
    known.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
}

/** @param {HTMLFormElement} form @returns {Record<string, string>} */
export function valuesOf(form) {
  return Object.fromEntries(
    [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]),
  );
}

/**
 * A modal form. It stays open, with the reason, if `submit` fails.
 *
 * @param {object} dialog
 * @param {string} dialog.title
 * @param {Child} dialog.body
 * @param {string} dialog.confirm
 * @param {string} dialog.dismiss
 * @param {(values: Record<string, string>) => Promise<unknown>} dialog.submit
 * @param {(error: unknown) => string} dialog.explain
 */
export function ask({ title, body, confirm, dismiss, submit, explain }) {
  const problem = el("div", { role: "alert" });
  const onsubmit = oneAtATime(async () => {
    try {
      await submit(valuesOf(form));
      dialog.close();
    } catch (error) {
      draw(problem, notice("bad", explain(error)));
    }
  });
  const form = el(
    "form",
    { class: "stack", onsubmit },
    el("h2", { id: "dialog-title" }, title),
    body,
    problem,
    el(
      "div",
      { class: "row end" },
      button("dismiss", dismiss, () => dialog.close()),
      el("button", { class: "button primary", "data-key": "confirm" }, confirm),
    ),
  );
  /** @type {HTMLDialogElement} */
  const dialog = el("dialog", { "aria-labelledby": "dialog-title" }, form);
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
}
