// Terms that the server accepts and that are probably a slip.

import { localTime, now } from "../shared/clock.js";
import { t } from "./language.js";
import { count } from "./parts.js";

/**
 * @typedef {Pick<Offer, "price" | "list_price" | "ends_at"> & {variants: {title: string}[]}} Terms
 */

/**
 * With `before`, only what the change brings about.
 * @param {Terms} terms @param {Offer | null} [before]
 */
export function warningsAbout(terms, before) {
  const known = before ? oddities(before) : [];
  const reopens = before?.status === "ended" && Date.parse(terms.ends_at) > now();
  const warnings = oddities(terms).filter((warning) => !known.includes(warning));
  return reopens ? [...warnings, t.warning.reopens] : warnings;
}

/** @param {Terms} terms */
function oddities({ price, list_price, ends_at, variants }) {
  const names = Map.groupBy(variants, ({ title }) => title.toLowerCase());
  return [
    price === 0 && t.warning.free,
    list_price !== null && list_price < price && t.warning.listPrice,
    ...[...names.values()].map(([, twin]) => twin && t.warning.sameName(twin.title)),
    Date.parse(ends_at) <= now() && t.warning.past(localTime(ends_at)),
  ].filter((warning) => typeof warning === "string");
}

/**
 * What a switch does to the lines of these offers.
 * @param {string} action @param {Offer[]} offers
 * @param {Draw | null} [draw] The draw of a single offer, if it has been read.
 */
export function effectsOnLines(action, offers, draw) {
  const lined = offers.filter(
    (offer) => offer.status !== "draft" && (offer.draw || offer.waiting_list || offer.waiting),
  );
  if (!lined.length) return [];
  const waiting = count(lined.reduce((sum, offer) => sum + offer.waiting, 0));
  if (action === "pause") return [t.draws.pauseHolds(waiting)];
  if (action !== "close") return [];
  const mayCallOff = draw?.status !== "drawn" && lined.some((offer) => offer.draw);
  return [t.draws.closeLoses(waiting), ...(mayCallOff ? [t.draws.closeCallsOff] : [])];
}

/**
 * For several offers at once, each by its title.
 * @param {Offer[]} offers @param {(offer: Offer) => string[]} warningsOf
 */
export function warningsAboutEach(offers, warningsOf) {
  return offers.flatMap((offer) => warningsOf(offer).map((text) => t.about(offer.title, text)));
}
