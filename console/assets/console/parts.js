// What the console's views have in common.

import { localTime, now } from "../shared/clock.js";
import { el } from "../shared/dom.js";
import { badge } from "../shared/widgets.js";
import { named, t } from "./language.js";

/** @param {number} number */
export function count(number) {
  return number.toLocaleString("en");
}

/** @param {string} status */
export function statusBadge(status) {
  return badge(status, named(t.status, status));
}

/** @param {string} time */
export function when(time) {
  const parts = /** @type {const} */ ({
    year: new Date(time).getFullYear() === new Date(now()).getFullYear() ? undefined : "numeric",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
  });
  return el("time", { datetime: time, title: time }, localTime(time, parts));
}

/** @param {Offer} offer */
export function windowOf({ starts_at, ends_at }) {
  return [when(starts_at), " ", t.until, when(ends_at)];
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

/** @param {Units} units */
export function unitTiles(units) {
  const labels = { available: t.available, held: t.held, sold: t.sold, stock: t.field.stock };
  const names = /** @type {(keyof Units)[]} */ (Object.keys(labels));
  return el(
    "dl",
    { class: "tiles" },
    names.map((name) =>
      el("div", { class: name }, el("dt", {}, labels[name]), el("dd", {}, count(units[name]))),
    ),
  );
}

/**
 * `wide` is for long text, `whole` for text that must not wrap, and `buttons` has an unseen title.
 * @template T
 * @typedef {[title: string, cell: (item: T) => Child, look?: "wide" | "whole" | "number" | "buttons"]} Column
 */

/**
 * @template T
 * @param {Column<T>[]} columns
 * @param {T[]} items
 * @param {(item: T) => string | number} key
 * @param {string | number} [current] The key of the row to highlight.
 */
export function table(columns, items, key, current) {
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
          columns.map(([title, , look]) =>
            el(
              "th",
              { scope: "col", class: look },
              el("span", { class: look === "buttons" && "unseen" }, title),
            ),
          ),
        ),
      ),
      el(
        "tbody",
        {},
        items.map((item) =>
          el(
            "tr",
            { "data-key": key(item), "aria-current": key(item) === current },
            columns.map(([title, cell, look]) =>
              el("td", { class: look, "data-title": title }, cell(item)),
            ),
          ),
        ),
      ),
    ),
  );
}
