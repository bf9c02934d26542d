// How an offer looks, wherever it is shown.

import { now, shortTime } from "../shared/clock.js";
import { el } from "../shared/dom.js";
import { money } from "../shared/money.js";
import { t } from "./language.js";
import { isDrawOpen, wayToGet } from "./ways.js";

const PLACEHOLDER = "/assets/shop/placeholder.svg";

/** @type {Set<string>} */
const brokenImages = new Set();

/**
 * The status by the server's clock, so that an offer opens on the second and not at the next poll.
 * @param {Offer} offer
 * @returns {OfferStatus}
 */
export function phaseOf(offer) {
  if (offer.status === "ended" || now() >= Date.parse(offer.ends_at)) return "ended";
  if (offer.status === "paused") return "paused";
  if (now() < Date.parse(offer.starts_at)) return "upcoming";
  return offer.available > 0 ? "live" : "sold_out";
}

/** @param {string | null | undefined} url */
export function picture(url) {
  const src = url && !brokenImages.has(url) ? url : PLACEHOLDER;
  const onerror = () => {
    brokenImages.add(src);
    if (src !== PLACEHOLDER) image.src = PLACEHOLDER;
  };
  const image = el("img", {
    loading: "lazy",
    "data-key": src,
    src,
    alt: "",
    width: 400,
    height: 400,
    onerror,
  });
  return image;
}

/** @param {Offer} offer */
export function showcase(offer) {
  const { price, list_price } = offer;
  // Rounded down: a discount is never overstated.
  const percent = list_price ? Math.floor((100 * (list_price - price)) / list_price) : 0;
  const phase = phaseOf(offer);
  return el(
    "div",
    { class: "showcase" },
    picture(offer.image_url),
    percent > 0 && el("span", { class: "discount" }, t.discount(percent)),
    !["live", "upcoming"].includes(phase) && el("span", { class: "stamp" }, t.phase[phase]),
  );
}

/** @param {Offer} offer */
export function priceTag({ price, list_price, currency }) {
  return el(
    "p",
    { class: "price" },
    el("strong", {}, money(price, currency)),
    list_price !== null &&
      list_price > price &&
      el("s", {}, el("span", { class: "unseen" }, `${t.listPrice} `), money(list_price, currency)),
  );
}

/** @param {Offer} offer */
export function stockBar(offer) {
  if (phaseOf(offer) === "upcoming") return el("p", { class: "stock" }, t.onOffer(offer.available));
  if (isDrawOpen(offer) && phaseOf(offer) !== "ended") {
    const entered = el("b", {}, t.entered(offer.waiting));
    return el("p", { class: "stock" }, el("span", {}, t.onOffer(offer.available)), entered);
  }
  const percent = offer.stock ? Math.floor((100 * (offer.held + offer.sold)) / offer.stock) : 100;
  return el(
    "p",
    { class: "stock" },
    el("progress", { max: 100, value: percent, "aria-hidden": true }),
    el("span", {}, t.claimed(percent)),
    offer.waiting > 0 && el("span", {}, t.inLine(offer.waiting)),
    el("b", {}, t.left(offer.available)),
  );
}

/** @param {string} label @param {number} untilMs */
export function countdown(label, untilMs) {
  const seconds = Math.max(0, Math.ceil((untilMs - now()) / 1000));
  const days = Math.floor(seconds / 86_400);
  const parts = [(seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60];
  const digits = parts.map((part) => el("b", {}, String(Math.floor(part)).padStart(2, "0")));
  return el(
    "p",
    { class: "countdown", role: "timer" },
    el("span", {}, label),
    el(
      "time",
      {},
      days > 0 && el("b", {}, t.days(days)),
      digits.map((digit, index) => [index > 0 && ":", digit]),
    ),
  );
}

/**
 * Counts to the first opening of these offers, or once any is open to the last end.
 * @param {Offer[]} offers
 */
export function windowCountdown(offers) {
  const running = offers.filter((offer) => phaseOf(offer) !== "ended");
  if (!running.length) return null;
  const opens = Math.min(...running.map((offer) => Date.parse(offer.starts_at)));
  if (now() < opens) return countdown(t.startsIn, opens);
  return countdown(t.endsIn, Math.max(...running.map((offer) => Date.parse(offer.ends_at))));
}

/**
 * Whether a buyer can act now, in this way.
 * @param {Offer} offer
 */
export function isOnOffer(offer, way = wayToGet(offer)) {
  const phase = phaseOf(offer);
  if (way === "buy") return phase === "live";
  return way !== "await_draw" && (phase === "live" || phase === "sold_out");
}

/** @param {Offer} offer */
export function buyLabel(offer, way = wayToGet(offer)) {
  const phase = phaseOf(offer);
  return phase === "live" || isOnOffer(offer, way) ? t.way[way] : t.phase[phase];
}

/**
 * What sets the offer apart from a plain sale to anyone.
 * @param {Offer} offer
 */
export function traits(offer) {
  const { draw, waiting_list, restricted } = offer;
  const mayEnter = isDrawOpen(offer) && phaseOf(offer) !== "ended";
  return [
    draw && (mayEnter ? t.drawUntil(shortTime(draw.at)) : t.drawClosed),
    waiting_list && t.waitingList,
    restricted && t.restricted,
  ].flatMap((trait) => (trait ? [el("li", { class: "trait" }, trait)] : []));
}

/** @param {Offer} offer */
export function card(offer, href = `#/offers/${offer.id}`) {
  const [phase, marks] = [phaseOf(offer), traits(offer)];
  return el(
    "a",
    { class: "card", href, "data-key": offer.id, "data-phase": phase },
    showcase(offer),
    el(
      "div",
      { class: "card-text" },
      el("h2", {}, offer.title),
      priceTag(offer),
      marks.length > 0 && el("ul", { class: "terms" }, marks),
      stockBar(offer),
      el(
        "span",
        { class: isOnOffer(offer) ? "button primary" : "button" },
        phase === "upcoming" ? t.startsAt(shortTime(offer.starts_at)) : buyLabel(offer),
      ),
    ),
  );
}
