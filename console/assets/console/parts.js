// What the console's views have in common.

import { search } from "../shared/api.js";
import { localTime } from "../shared/clock.js";
import { draw, el } from "../shared/dom.js";
import { ask, badge, button, field, notice, valuesOf } from "../shared/widgets.js";

/**
 * `sold_out` as `Sold out`.
 * @param {string} name
 */
export function words(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/** @param {number} number */
export function count(number) {
  return number.toLocaleString("en");
}

/** @param {string} status */
export function statusBadge(status) {
  return badge(status, words(status));
}

/** @param {string} time */
export function when(time) {
  const parts = /** @type {const} */ ({
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
  });
  return el("time", { datetime: time, title: time }, localTime(time, parts));
}

/** @param {string} id */
export function orderLink(id) {
  return el("a", { class: "code", href: `#/orders/${id}` }, id);
}

/** @param {string} id */
export function offerLink(id) {
  return el("a", { href: `#/offers/${id}` }, id);
}

/**
 * Two lines in a cell, the second quieter.
 * @param {Child} first
 * @param {Child} second
 */
export function twoLines(first, second) {
  return [el("div", {}, first), el("small", { class: "muted" }, second)];
}

/** @param {Child} title @param {Child} subtitle @param {Child[]} actions */
export function heading(title, subtitle, ...actions) {
  return el(
    "div",
    { class: "heading" },
    el("div", {}, el("h1", {}, title), el("p", { class: "muted" }, subtitle)),
    el("div", { class: "row" }, actions),
  );
}

/** @param {string} title @param {Child[]} content */
export function panel(title, ...content) {
  return el("section", { class: "panel stack" }, el("h2", {}, title), content);
}

/** @param {[string, string][]} figures */
export function tiles(figures) {
  return el(
    "dl",
    { class: "tiles" },
    figures.map(([name, value]) =>
      el("div", { "data-figure": name }, el("dt", {}, name), el("dd", {}, value)),
    ),
  );
}

/** @param {Units} units */
export function unitTiles({ available, held, sold, stock }) {
  return tiles([
    ["Available", count(available)],
    ["Held", count(held)],
    ["Sold", count(sold)],
    ["Stock", count(stock)],
  ]);
}

/** @template T @typedef {[title: string, cell: (item: T) => Child, look?: string]} Column */

/**
 * @template T
 * @param {Column<T>[]} columns
 * @param {T[]} items
 * @param {(item: T) => import("../shared/dom.js").Attributes} row Gives each row a `data-key`.
 */
export function table(columns, items, row) {
  return el(
    "div",
    { class: "table" },
    el(
      "table",
      {},
      el(
        "thead",
        {},
        el(
          "tr",
          {},
          columns.map(([title, , look]) => el("th", { scope: "col", class: look }, title)),
        ),
      ),
      el(
        "tbody",
        {},
        items.map((item) =>
          el(
            "tr",
            row(item),
            columns.map(([, cell, look]) => el("td", { class: look }, cell(item))),
          ),
        ),
      ),
    ),
  );
}

/**
 * A search form that keeps its values in the address, so that a search can be linked to.
 *
 * @param {string} path
 * @param {URLSearchParams} query
 * @param {Record<string, string | string[]>} fields By name: a text field's label, or a list's values.
 */
export function filters(path, query, fields) {
  const controls = Object.entries(fields).map(([name, kind]) => {
    if (!Array.isArray(kind)) return field(kind, el("input", { name, value: query.get(name) }));
    const options = kind.map((value) =>
      el("option", { value, selected: value === query.get(name) }, words(value)),
    );
    return field(words(name), el("select", { name }, el("option", { value: "" }, "Any"), options));
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    // Also when the address stays the same: searching again reads again.
    history.pushState(null, "", `#${path}${search(valuesOf(form))}`);
    dispatchEvent(new HashChangeEvent("hashchange"));
  };
  const form = el(
    "form",
    { class: "filters", role: "search", onsubmit },
    controls,
    el("button", { class: "button", "data-key": "search" }, "Search"),
  );
  return { form, values: valuesOf(form) };
}

/** @param {unknown} error */
export function explain(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * @param {string} title Also names the button that confirms.
 * @param {Child} body
 * @param {(values: Record<string, string>) => Promise<unknown>} submit
 */
export function confirmAction(title, body, submit) {
  ask({ title, body, submit, explain, confirm: title, dismiss: "Back" });
}

/** Where a view says how its latest action went. */
export function feedback() {
  const node = el("div", { class: "stack", role: "alert" });
  return {
    node,
    /**
     * A button whose failure is shown there.
     * @param {string} key
     * @param {string} label
     * @param {() => Promise<unknown>} work
     */
    button: (key, label, work, look = "") =>
      button(
        key,
        label,
        () => {
          draw(node);
          return work().catch((error) => draw(node, notice("bad", explain(error))));
        },
        look,
      ),
  };
}
