// The front page: the rounds, and the goods of one of them.

import { gather, newer, read, search } from "../shared/api.js";
import { localTime, now } from "../shared/clock.js";
import { draw, el } from "../shared/dom.js";
import { every } from "../shared/timers.js";
import { phaseOf, priceTag, showcase, stockBar, windowCountdown } from "./goods.js";
import { t } from "./language.js";

/** The round in view is read at every poll, and all rounds at every fifth. */
const POLL_MS = 2000;
const POLLS_PER_FULL_READ = 5;

/**
 * A round has the first of these that any of its offers has.
 * @type {OfferStatus[]}
 */
const PHASES = ["live", "upcoming", "paused", "sold_out"];

/** @typedef {{name: string, offers: Offer[], startsMs: number, phase: OfferStatus}} Round */

/** @type {AsyncView} */
export async function roundsView({ root, query, signal }) {
  /** @type {Map<string, Offer>} */
  let offers = new Map();
  let chosen = query.get("round");
  let polls = 0;

  async function load() {
    const sale = polls++ % POLLS_PER_FULL_READ ? chosen : null;
    /** @type {List<Offer>} */
    const { items } = await gather((cursor) =>
      read("/v1/offers", { query: { sale, cursor, limit: 200 }, signal }),
    );
    const known = offers;
    if (!sale) offers = new Map();
    for (const offer of items) offers.set(offer.id, newer(known.get(offer.id), offer));
  }

  /** @param {string} name */
  function choose(name) {
    chosen = name;
    history.replaceState(null, "", `#/${search({ round: name })}`);
    render();
  }

  function render() {
    const rounds = roundsOf([...offers.values()]);
    const round =
      rounds.find(({ name }) => name === chosen) ??
      rounds.find(({ phase }) => phase === "live") ??
      rounds[0];
    chosen = round?.name ?? chosen;
    draw(
      root,
      el(
        "section",
        { class: "hero" },
        el("div", {}, el("h1", {}, t.brand), el("p", {}, t.tagline)),
        round && windowCountdown(round.offers),
      ),
      round
        ? [
            el(
              "nav",
              { class: "rounds", "aria-label": t.rounds },
              rounds.map((each) => tab(each, each === round, choose)),
            ),
            el("div", { class: "goods" }, round.offers.map(card)),
          ]
        : el("p", { class: "empty" }, t.nothingOnSale),
    );
  }

  await load();
  await Promise.all([every(250, signal, render), every(POLL_MS, signal, load)]);
}

/**
 * By start. The offers that are in no sale make a last round.
 * @param {Offer[]} all
 * @returns {Round[]}
 */
function roundsOf(all) {
  const rounds = [...new Set(all.map((offer) => offer.sale ?? ""))].map((name) => {
    const offers = all.filter((offer) => (offer.sale ?? "") === name);
    const phases = offers.map(phaseOf);
    const startsMs = Math.min(...offers.map((offer) => Date.parse(offer.starts_at)));
    return {
      name,
      offers,
      startsMs,
      phase: PHASES.find((phase) => phases.includes(phase)) ?? "ended",
    };
  });
  return rounds.sort((a, b) => Number(!a.name) - Number(!b.name) || a.startsMs - b.startsMs);
}

/** @param {Round} round @param {boolean} current @param {(name: string) => void} choose */
function tab({ name, startsMs, phase }, current, choose) {
  const today = new Date(startsMs).toDateString() === new Date(now()).toDateString();
  const day = today ? {} : /** @type {const} */ ({ month: "short", day: "numeric" });
  const start = localTime(startsMs, { ...day, hour: "2-digit", minute: "2-digit" });
  return el(
    "button",
    {
      type: "button",
      "data-key": name,
      "aria-pressed": String(current),
      onclick: () => choose(name),
    },
    el("b", {}, name ? start : t.moreOffers),
    el("span", {}, name && `${name} · `, t.phase[phase]),
  );
}

/** @param {Offer} offer */
function card(offer) {
  const phase = phaseOf(offer);
  return el(
    "a",
    { class: "card", href: `#/offers/${offer.id}`, "data-key": offer.id, "data-phase": phase },
    showcase(offer),
    el(
      "div",
      { class: "card-text" },
      el("h2", {}, offer.title),
      priceTag(offer),
      stockBar(offer),
      el(
        "span",
        { class: phase === "live" ? "button primary" : "button" },
        phase === "live" ? t.buy : t.phase[phase],
      ),
    ),
  );
}
