import { gather } from "../shared/api.js";
import { draw, el } from "../shared/dom.js";
import { notice } from "../shared/widgets.js";
import { feedback } from "./parts.js";
import { get } from "./staff.js";

const PAGE_SIZE = 50;

/**
 * One page of a list at a time, with Previous and Next.
 *
 * @template T
 * @param {string} path
 * @param {Call} call
 * @param {(items: T[]) => Child} present
 * @param {string} nothing What an empty list says.
 */
export function pager(path, call, present, nothing) {
  const problems = feedback();
  const page = el("div", { class: "stack" }, el("p", { class: "empty" }, "Loading…"));
  /**
   * The cursors that led to the page in view.
   * @type {string[]}
   */
  let trail = [];
  let loads = 0;

  async function load(cursors = trail) {
    const turn = ++loads;
    trail = cursors;
    /** @type {List<T>} */
    const { items, next, unreadable } = await gather(
      (cursor) => get(path, { ...call, query: { ...call.query, cursor, limit: PAGE_SIZE } }),
      PAGE_SIZE,
      cursors.at(-1),
    );
    if (turn !== loads) return;
    draw(
      page,
      !!unreadable?.length &&
        notice(
          "bad",
          `These orders cannot be read, so the log needs an audit: ${unreadable.join(", ")}`,
        ),
      items.length ? present(items) : el("p", { class: "panel empty" }, nothing),
      el(
        "div",
        { class: "row end" },
        cursors.length > 0 &&
          problems.button("previous", "Previous", () => load(cursors.slice(0, -1))),
        next && problems.button("next", "Next", () => load([...cursors, next])),
      ),
    );
  }

  return { node: el("div", { class: "stack" }, page, problems.node), load: () => load() };
}
