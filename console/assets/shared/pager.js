// A list that shows one page at a time, keeps it fresh, and remembers which page it was.

import { refusedWith } from "./api.js";
import { draw, el } from "./dom.js";
import { t } from "./language.js";
import { place } from "./place.js";
import { keepFresh } from "./poll.js";
import { explain, wasAbandoned } from "./problems.js";
import { button, notice } from "./widgets.js";

/**
 * @template T
 * @typedef {object} Paged
 * @property {(trail: string[]) => Promise<List<T>>} read Gets the `next` of every earlier page.
 * @property {(item: T) => string | number} key
 * @property {(page: List<T>) => Child} present
 * @property {AbortSignal} signal
 */

/** @template T @param {Paged<T>} list */
export function pager({ read, key, present, signal }) {
  const node = el("div", { class: "stack list", tabindex: -1 });
  /** @type {List<T> | undefined} */
  let shown;
  let [rowsHeld, failure] = [false, ""];
  let [loads, turning] = [0, 0];
  /** @returns {string[]} */
  const trail = () => place.trail ?? [];

  /** @param {string[]} wanted @param {boolean} unasked @returns {Promise<void>} */
  async function load(wanted, unasked) {
    const turn = ++loads;
    const page = await read(wanted);
    if (turn !== loads) return;
    if (!page.items.length && wanted.length) return load(wanted.slice(0, -1), unasked);
    place.trail = wanted;
    const old = shown?.items ?? [];
    // Rows do not move under a pointer that may be about to press one of them.
    rowsHeld =
      unasked &&
      node.querySelector("tbody:hover") !== null &&
      old.map(key).join() !== page.items.map(key).join();
    const latest = new Map(page.items.map((item) => [key(item), item]));
    shown = rowsHeld ? { ...page, items: old.map((item) => latest.get(key(item)) ?? item) } : page;
    render();
  }

  /** @param {string[]} wanted */
  async function goTo(wanted) {
    turning++;
    await load(wanted, false).finally(() => turning--);
  }

  /** @param {string[]} wanted */
  async function turnTo(wanted) {
    await goTo(wanted);
    node.focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  const reload = () => goTo(trail());

  /** The first load. If it fails, the rest of the view stays, such as the search that caused it. */
  async function open() {
    try {
      await reload();
    } catch (error) {
      if (wasAbandoned(error) || refusedWith(error, "unauthenticated")) throw error;
      failure = explain(error);
      render();
    }
  }

  function render() {
    if (!shown && failure)
      return draw(node, notice("bad", failure, " ", button("retry", t.tryAgain, open)));
    if (!shown) return draw(node, el("p", { class: "empty" }, t.loading));
    const [here, { next }] = [trail(), shown];
    draw(
      node,
      el("div", { class: "stack" }, present(shown)),
      (here.length > 0 || next) &&
        el(
          "div",
          { class: "row end" },
          el("span", { class: "muted" }, t.page(here.length + 1)),
          here.length > 0 && button("previous", t.previous, () => turnTo(here.slice(0, -1))),
          next && button("next", t.next, () => turnTo([...here, next])),
        ),
      rowsHeld && button("show-changes", t.showChanges, reload, "primary floating"),
    );
  }

  render();
  return {
    node,
    render,
    open,
    reload,
    items: () => shown?.items ?? [],
    /** Goes to the first page, as when the list is now of something else. */
    restart: () => goTo([]),
    /** Loads the page, and again every `ms` until the view is left. @param {number} ms */
    async follow(ms) {
      await open();
      await keepFresh(ms, signal, async () => turning || (shown ? load(trail(), true) : open()));
    },
  };
}
