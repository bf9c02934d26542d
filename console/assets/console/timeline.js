// The audit page's slider: the offer as it stood, and the events around that moment.

import { refusedWith } from "../shared/api.js";
import { localTime, now } from "../shared/clock.js";
import { draw, el } from "../shared/dom.js";
import { field, timeField } from "../shared/fields.js";
import { form } from "../shared/form.js";
import { Problem } from "../shared/problems.js";
import { button } from "../shared/widgets.js";
import { eventTable } from "./events.js";
import { named, t } from "./language.js";
import { offerBadges } from "./offer-state.js";
import { termsOf, variantTable } from "./offer.js";
import { count, panel, unitTiles } from "./parts.js";

const EVENTS_PER_PAGE = 20;

/** @typedef {(route: string, query?: Query) => Promise<any>} ReadLog */

/** @param {ReadLog} readLog @param {(error: unknown) => Child} failure */
export function timeline(readLog, failure) {
  /** @type {HTMLInputElement} */
  const slider = el("input", {
    type: "range",
    min: 1,
    max: 1,
    oninput: () => select(slider.valueAsNumber),
  });
  const [moment, listing] = [el("div", { class: "stack moment" }), el("div", { class: "stack" })];
  /**
   * An offer opens and ends without an event, so a time says more than the event before it.
   * @type {{version: number, at?: string} | null}
   */
  let wanted = null;
  let following = false;

  // The server folds the log for each position, so a drag asks for one at a time and skips the rest.
  /** @param {number} version @param {string} [at] */
  async function select(version, at) {
    slider.max = String(Math.max(version, Number(slider.max)));
    slider.valueAsNumber = version;
    wanted = { version, at };
    if (following) return;
    following = true;
    for (let shown = null; shown !== wanted;) {
      shown = wanted;
      await showMoment(shown.version, shown.at);
    }
    following = false;
  }

  /** @param {number} version @param {string} [at] */
  async function showMoment(version, at) {
    const before = version - 1 - ((version - 1) % EVENTS_PER_PAGE);
    const [state, page] = await Promise.allSettled([
      readLog("state", at ? { at } : { version }),
      readLog("events", { cursor: before || null, limit: EVENTS_PER_PAGE }),
    ]);
    /** @type {AuditEvent[]} */
    const events = page.status === "fulfilled" ? page.value.items : [];
    const event = events.find((each) => each.version === version);
    const caption = [
      at && el("b", {}, t.atTime(localTime(at)), " · "),
      el("b", {}, t.afterEvent(count(version), count(Number(slider.max)))),
      event && t.cause(named(t.eventType, event.type), event.actor, localTime(event.at)),
    ];
    const atMs = Date.parse(at ?? event?.at ?? "") || now();
    draw(
      moment,
      state.status === "fulfilled" ? snapshot(state.value, caption, atMs) : failure(state.reason),
    );
    draw(
      listing,
      page.status === "fulfilled" ? eventTable(events, { version, select }) : failure(page.reason),
      el(
        "div",
        { class: "row end" },
        before > 0 && button("earlier", t.earlier, () => select(before)),
        before + EVENTS_PER_PAGE < Number(slider.max) &&
          button("later", t.later, () => select(before + EVENTS_PER_PAGE + 1)),
      ),
    );
  }

  const jump = form({
    look: "filters",
    body: timeField(t.orTime, "at", now()),
    confirm: t.go,
    key: "go",
    async submit({ at }) {
      const { version } = await readLog("state", { at }).catch((error) => {
        throw refusedWith(error, "not_found") ? new Problem(t.beforeCreation, "at") : error;
      });
      await select(version, at);
    },
  });
  const controls = el("div", { class: "scrubber" }, field(t.event, slider), jump);
  return {
    panels: [panel(t.anyMoment, controls, moment), panel(t.events, listing)],
    /** @param {number} last */
    extendTo(last) {
      const atEnd = slider.value === slider.max;
      slider.max = String(Math.max(last, Number(slider.max)));
      return select(Number(atEnd ? slider.max : slider.value));
    },
  };
}

/** @param {Offer} offer @param {Child} caption @param {number} atMs */
function snapshot(offer, caption, atMs) {
  return [
    el("p", {}, caption, offerBadges(offer, atMs)),
    unitTiles(offer),
    termsOf(offer),
    variantTable(offer),
  ];
}
