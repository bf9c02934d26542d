// The controls that both pages are made of.

import { byId, draw, el } from "./dom.js";
import { t } from "./language.js";
import { explain, wasAbandoned } from "./problems.js";

/** @type {EventTarget | undefined} */
let lastUsed;

/**
 * An event handler that ignores its element until `work` is done, so a double tap acts once.
 * The element looks busy meanwhile, and a failure is announced.
 * @param {() => unknown} work
 */
export function oneAtATime(work) {
  return async (/** @type {Event} */ event) => {
    event.preventDefault();
    const element = event.currentTarget;
    if (!(element instanceof Element) || element.ariaBusy) return;
    // The second half of a double click, on whatever has replaced the button meanwhile.
    if (event instanceof MouseEvent && event.detail > 1 && element !== lastUsed) return;
    lastUsed = element;
    element.ariaBusy = "true";
    draw(byId("announcement"));
    try {
      await work();
    } catch (error) {
      if (!wasAbandoned(error)) announce("bad", explain(error));
    } finally {
      element.ariaBusy = null;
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

/** @param {Tone} tone @param {Child[]} content */
export function notice(tone, ...content) {
  return el("div", { class: `notice ${tone}` }, content);
}

/**
 * Says how an action went, at the edge of the screen, until it is dismissed or the next one starts.
 * @param {Tone} tone @param {Child[]} content
 */
export function announce(tone, ...content) {
  const dismiss = button("dismiss-announcement", t.dismiss, () => {});
  byId("announcement").replaceChildren(notice(tone, el("div", {}, content), dismiss));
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
