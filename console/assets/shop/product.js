// The layout of an offer's page, for a buyer and for a preview alike.

import { draw, el } from "../shared/dom.js";
import { money } from "../shared/money.js";
import {
  countdown,
  phaseOf,
  priceTag,
  showcase,
  stockBar,
  traits,
  windowCountdown,
} from "./goods.js";
import { t } from "./language.js";
import { isDrawOpen } from "./ways.js";

/**
 * @param {HTMLElement} fields
 * @param {import("../shared/dom.js").Attributes} handlers The form's.
 */
export function productPage(fields, handlers) {
  const [image, summary] = [el("div"), el("div", { class: "stack" })];
  const messages = el("div", { class: "stack", role: "alert" });
  const action = el("div", { class: "buy" });
  // On a phone this bar is always in sight, so whatever the buyer must know goes in it.
  const bar = el("div", { class: "buy-bar" }, messages, action);
  const form = el("form", { class: "stack", novalidate: true, ...handlers }, summary, fields, bar);
  return {
    node: el("article", { class: "product" }, image, form),
    /** @param {Offer} offer @param {Child} notices @param {Child} controls */
    render(offer, notices, controls) {
      draw(image, showcase(offer));
      draw(summary, description(offer));
      draw(messages, notices);
      draw(action, controls);
    },
  };
}

/**
 * @param {Offer} offer
 * @param {number | null} quantity Null while what is typed is not a quantity that can be bought.
 * @param {string} label @param {boolean} enabled
 */
export function buyButton(offer, quantity, label, enabled) {
  const total = quantity === null ? "—" : money(offer.price * quantity, offer.currency);
  return [
    el("p", { class: "total" }, el("span", {}, t.total), el("strong", {}, total)),
    // Not `disabled`: a keyboard user waits on this button for the sale to open.
    el(
      "button",
      { class: "button primary large", "data-key": "buy", "aria-disabled": !enabled },
      label,
    ),
  ];
}

/** @param {Offer} offer */
function description(offer) {
  const seconds = offer.payment_window_seconds;
  const [unit, size] =
    seconds % 3600 === 0 ? ["hour", 3600] : seconds % 60 === 0 ? ["minute", 60] : ["second", 1];
  const payWithin = (seconds / size).toLocaleString(document.documentElement.lang, {
    style: "unit",
    unit,
    unitDisplay: "long",
  });
  return [
    el("h1", {}, offer.title),
    el("div", { class: "deal", "data-phase": phaseOf(offer) }, priceTag(offer), nextMoment(offer)),
    stockBar(offer),
    el(
      "ul",
      { class: "terms" },
      traits(offer),
      el("li", {}, t.limit(offer.per_buyer_limit)),
      el("li", {}, t.payWithin(payWithin)),
    ),
    offer.restricted && el("p", { class: "rules" }, t.restrictedRules),
    isDrawOpen(offer) && phaseOf(offer) !== "ended" && el("p", { class: "rules" }, t.drawRules),
  ];
}

/** @param {Offer} offer */
function nextMoment(offer) {
  const hasOpened = !["upcoming", "ended"].includes(phaseOf(offer));
  if (!offer.draw || !isDrawOpen(offer) || !hasOpened) return windowCountdown([offer]);
  return countdown(t.entriesCloseIn, Date.parse(offer.draw.at));
}
