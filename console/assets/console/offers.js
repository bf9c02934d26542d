// The offers by sale, those on sale now first.

import { read } from "../shared/api.js";
import { el } from "../shared/dom.js";
import { money } from "../shared/money.js";
import { linkButton } from "../shared/widgets.js";
import { t } from "./language.js";
import { filters, leadWith, readList, staffList } from "./lists.js";
import { OFFERS } from "./offer-api.js";
import { offerBadges } from "./offer-state.js";
import { count, heading, twoLines, when } from "./parts.js";
import { saleActions } from "./sale-actions.js";
import { may } from "./staff.js";

const STATUSES = ["draft", "upcoming", "live", "sold_out", "paused", "ended"];
const RUNNING = ["live", "sold_out", "paused"];
/** This many running sales lead the list, with up to this many offers each. */
const [LEADING_SALES, LEADING_OFFERS] = [5, 250];

/** @type {import("./parts.js").Column<Offer>[]} */
const COLUMNS = [
  [
    t.offer,
    (offer) => twoLines(el("a", { href: `#/offers/${offer.id}` }, offer.title), offer.sku),
    "wide",
  ],
  [t.field.status, (offer) => offerBadges(offer)],
  [t.window, (offer) => twoLines(when(offer.starts_at), [t.until, when(offer.ends_at)])],
  [t.field.price, (offer) => money(offer.price, offer.currency), "number"],
  [t.available, (offer) => count(offer.available), "number"],
  [t.held, (offer) => count(offer.held), "number"],
  [t.sold, (offer) => count(offer.sold), "number"],
];

/** @type {AsyncView} */
export async function offersView({ root, query, signal }) {
  const search = filters("/offers", query, ["q", "sale", ["status", STATUSES]]);
  const isSearch = Object.values(search.values).some(Boolean);

  /** @param {number} atLeast */
  async function readOffers(atLeast) {
    // The API lists the latest start first, so what is on sale now may be far down.
    const [running, found] = await Promise.all([
      isSearch ? [] : runningOffers(signal),
      readList(OFFERS, { query: search.values, signal }, atLeast),
    ]);
    return leadWith(running, found);
  }

  /** @param {string | null} sale @param {Offer[]} offers @returns {Child} */
  const groupHeading = (sale, offers) =>
    el(
      "div",
      { class: "row apart" },
      el("h2", {}, sale ?? t.noSale),
      sale &&
        may("manage") &&
        el("div", { class: "row" }, saleActions(sale, offers, signal, list.reload)),
    );
  const list = staffList({
    read: readOffers,
    key: (offer) => offer.id,
    columns: COLUMNS,
    group: (offer) => offer.sale,
    groupHeading,
    nothing: t.noOffers,
    signal,
  });
  root.append(
    heading(
      t.offers,
      t.offersAre,
      may("manage") && linkButton("new", t.newOffer, "#/new-offer", "primary"),
    ),
    search.node,
    list.node,
  );
  await list.follow(2000);
}

/** @param {AbortSignal} signal @returns {Promise<Offer[]>} */
async function runningOffers(signal) {
  /** @type {[List<Sale>, List<Offer>]} */
  const [sales, live] = await Promise.all([
    read("/v1/sales", { query: { limit: LEADING_SALES }, signal }),
    read("/v1/offers", { query: { status: "live", limit: LEADING_OFFERS }, signal }),
  ]);
  const running = sales.items.filter(({ status }) => RUNNING.includes(status));
  const lists = await Promise.all(
    running.map(({ name }) => readList(OFFERS, { query: { sale: name }, signal }, LEADING_OFFERS)),
  );
  return [live, ...lists].flatMap(({ items }) => items);
}
