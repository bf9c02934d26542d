// The console's lists, and the forms that search them.

import { gather, search } from "../shared/api.js";
import { el } from "../shared/dom.js";
import { selectField, textField, timeField } from "../shared/fields.js";
import { form } from "../shared/form.js";
import { pager } from "../shared/pager.js";
import { go } from "../shared/router.js";
import { notice } from "../shared/widgets.js";
import { named, t } from "./language.js";
import { table } from "./parts.js";
import { get } from "./staff.js";

const PAGE_SIZE = 50;
/** A page grows up to this size to keep a group whole. */
const LARGEST_PAGE = 250;
const LARGEST_REQUEST = 1000;

/**
 * The first `atLeast` items of a staff list, or a few more, or all that there are.
 * @param {string} path @param {Call} call
 * @returns {Promise<List<any>>}
 */
export function readList(path, call, atLeast = Infinity) {
  const limit = Math.min(atLeast, LARGEST_REQUEST);
  return gather(
    (cursor) => get(path, { ...call, query: { ...call.query, cursor, limit } }),
    atLeast,
  );
}

/**
 * @template T
 * @typedef {object} StaffList
 * @property {(atLeast: number) => Promise<List<T>>} read Reads from the top, usually by `readList`.
 * @property {(item: T) => string | number} key
 * @property {import("./parts.js").Column<T>[]} columns
 * @property {string} nothing What an empty list says.
 * @property {AbortSignal} signal
 * @property {(item: T) => string | null} [group] Items of one group share a table and a page.
 * @property {(group: string | null, items: T[]) => Child} [groupHeading]
 */

/**
 * A paged table. Every page is counted from the top of the list, because the API's cursor into
 * orders would go on showing them as they were when it was made.
 * @template T @param {StaffList<T>} list
 */
export function staffList({ read, key, columns, nothing, signal, group, groupHeading }) {
  /** @param {string[]} trail Each page's offset. @returns {Promise<List<T>>} */
  async function readPage(trail) {
    const start = Number(trail.at(-1) ?? 0);
    const found = await read(start + (group ? LARGEST_PAGE : PAGE_SIZE));
    const groups = found.items.slice(start, start + LARGEST_PAGE).map((item) => group?.(item));
    let size = PAGE_SIZE;
    for (let index = 0; index < size; index++) {
      if (groups[index]) size = Math.max(size, groups.lastIndexOf(groups[index]) + 1);
    }
    const end = start + size;
    const next = found.items.length > end || found.next ? String(end) : null;
    return { ...found, items: found.items.slice(start, end), next };
  }

  /** @param {List<T>} page */
  const present = ({ items, unreadable }) => [
    !!unreadable?.length && notice("bad", t.unreadable(unreadable.join(", "))),
    !items.length && el("p", { class: "panel empty" }, nothing),
    [...Map.groupBy(items, group ?? (() => null))].map(([name, rows]) =>
      el(
        "section",
        { class: group ? "panel stack group" : "panel", "data-key": name ?? "" },
        groupHeading?.(name, rows),
        table(columns, rows, key),
      ),
    ),
  ];
  return pager({ read: readPage, key, present, signal });
}

/**
 * Puts `first` at the top of a list, and takes them out of the rest.
 * @template {{id: string | number}} T @param {T[]} first @param {List<T>} list
 */
export function leadWith(first, list) {
  const items = new Map([...first, ...list.items].map((item) => [item.id, item]));
  return { ...list, items: [...items.values()] };
}

/**
 * A search form that keeps its values in the address, so that a search can be linked to.
 *
 * @param {string} path
 * @param {URLSearchParams} query
 * @param {(keyof typeof t.field | [name: "status", statuses: string[]])[]} fields
 * @param {(values: Values) => Promise<string | undefined>} [lookUp] May name a view to go to instead.
 */
export function filters(path, query, fields, lookUp) {
  /** @type {Query} The instants, where the fields hold the time on the wall. */
  const times = {};
  const body = fields.map((name) => {
    if (name === "from" || name === "to") {
      const time = query.get(name) ?? "";
      const instant = (times[name] = Number.isNaN(Date.parse(time)) ? null : time);
      return timeField(t.field[name], name, instant, { optional: true });
    }
    if (!Array.isArray(name)) {
      return textField(t.field[name], name, {
        value: query.get(name),
        optional: true,
        ...SHAPES[name],
      });
    }
    /** @type {[string, string][]} */
    const choices = name[1].map((status) => [status, named(t.status, status)]);
    return selectField(t.field.status, "status", [["", t.any], ...choices], query.get("status"));
  });
  const node = form({
    look: "filters",
    body,
    confirm: t.search,
    key: "search",
    submit: async (values) => (await lookUp?.(values)) ?? path + search(values),
    done: go,
  });
  node.role = "search";
  const texts = /** @type {Query} */ (Object.fromEntries(new FormData(node)));
  return { node, values: { ...texts, ...times } };
}

/** @type {Record<string, import("../shared/fields.js").Options>} */
export const SHAPES = {
  buyer: { "data-longest": 255 },
  offer: { pattern: "[\\w\\-]{1,64}", "data-mismatch": t.mismatch.id },
  order: { pattern: "[A-Za-z0-9]{26}", "data-mismatch": t.mismatch.order },
  payment_id: { "data-longest": 255 },
  q: { "data-longest": 200 },
  sale: { "data-longest": 64 },
  sku: { "data-longest": 64 },
};
