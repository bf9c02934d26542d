// The front page: the rounds, and one page of the goods of one of them.

import { gather, read, search } from "../shared/api.js";
import { now, shortTime } from "../shared/clock.js";
import { draw, el } from "../shared/dom.js";
import { pager } from "../shared/pager.js";
import { replaceAddress } from "../shared/place.js";
import { keepFresh } from "../shared/poll.js";
import { every } from "../shared/timers.js";
import { oneAtATime } from "../shared/widgets.js";
import { card, countdown, windowCountdown } from "./goods.js";
import { shopName, t } from "./language.js";

const PAGE_SIZE = 24;
const ROUNDS_SHOWN = 100;
/** In place of a round's name: every offer, with those that are in no round. */
const ALL = "";

/** @type {AsyncView} */
export async function roundsView({ root, query, signal }) {
  /** @type {Sale[]} */
  let rounds = [];
  const loadRounds = async () => {
    rounds = (await read("/v1/sales", { query: { limit: ROUNDS_SHOWN }, signal })).items;
  };
  await loadRounds();
  const named = query.get("round");
  const exists = named === ALL || rounds.some(({ name }) => name === named);
  let chosen = (exists ? named : rounds.find(({ status }) => status === "live")?.name) ?? ALL;

  /** @param {string | null} cursor @returns {Promise<List<Offer>>} */
  const readOffers = (cursor) =>
    read("/v1/offers", { query: { sale: chosen, cursor, limit: PAGE_SIZE }, signal });
  const goods = pager({
    read: (trail) => gather(readOffers, 1, trail.at(-1)),
    key: (offer) => offer.id,
    present: ({ items }) =>
      items.length
        ? el(
            "div",
            { class: "goods" },
            items.map((offer) => card(offer)),
          )
        : el("p", { class: "empty" }, chosen === ALL ? t.nothingOnSale : t.roundOver),
    signal,
  });
  const hero = el("section", { class: "hero" });
  const tabs = el("nav", { class: "rounds", "aria-label": t.rounds });

  /** @param {string} name */
  function choose(name) {
    chosen = name;
    replaceAddress(`#/${search({ round: name }) || "?round="}`);
    render();
    revealTab();
    return goods.restart();
  }

  function revealTab() {
    const current = tabs.querySelector("[aria-pressed=true]");
    if (!(current instanceof HTMLElement)) return;
    tabs.scrollLeft = current.offsetLeft - (tabs.clientWidth - current.offsetWidth) / 2;
  }

  /** @param {string} name @param {string} title @param {string} caption */
  function tab(name, title, caption) {
    const onclick = oneAtATime(() => choose(name));
    return el(
      "button",
      { type: "button", "data-key": name, "aria-pressed": String(name === chosen), onclick },
      el("b", {}, title),
      el("span", {}, caption),
    );
  }

  function render() {
    const round = rounds.find(({ name }) => name === chosen);
    const hasDraws = goods.items().some((offer) => offer.draw);
    draw(
      hero,
      el("div", {}, el("h1", {}, shopName), el("p", {}, hasDraws ? t.taglineWithDraws : t.tagline)),
      round ? roundCountdown(round) : windowCountdown(goods.items()),
    );
    tabs.hidden = !rounds.length && chosen === ALL;
    draw(
      tabs,
      rounds.map((each) =>
        tab(each.name, shortTime(each.starts_at), `${each.name} · ${t.phase[roundPhase(each)]}`),
      ),
      tab(ALL, t.allOffers, t.everyRound),
    );
    goods.render();
  }

  root.append(hero, tabs, goods.node);
  render();
  revealTab();
  await Promise.all([
    every(250, signal, render),
    goods.follow(2000),
    keepFresh(5000, signal, loadRounds),
  ]);
}

/**
 * A round opens and ends on the second, and not at the next poll.
 * @param {Sale} round
 * @returns {OfferStatus}
 */
function roundPhase({ status, starts_at, ends_at }) {
  if (now() >= Date.parse(ends_at)) return "ended";
  return status === "upcoming" && now() >= Date.parse(starts_at) ? "live" : status;
}

/** @param {Sale} round */
function roundCountdown({ starts_at, ends_at }) {
  const [opens, ends] = [Date.parse(starts_at), Date.parse(ends_at)];
  if (now() < opens) return countdown(t.startsIn, opens);
  return now() < ends && countdown(t.endsIn, ends);
}
