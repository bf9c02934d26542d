// The units, orders and money of an offer or of a whole sale.

import { el } from "../shared/dom.js";
import { money } from "../shared/money.js";
import { facts } from "../shared/widgets.js";
import { named, t } from "./language.js";
import { count } from "./parts.js";

/** @param {number} number @param {Intl.NumberFormatOptions} options */
function formatted(number, options) {
  return number.toLocaleString(document.documentElement.lang, options);
}

/**
 * Never rounded up, so that 100% means every unit.
 * @param {Figures} figures
 */
export function sellThrough({ sell_through: share }) {
  if (share === null) return null;
  return formatted(share, { style: "percent", maximumFractionDigits: 1, roundingMode: "trunc" });
}

/** @param {Figures} figures */
export function timeToSellOut({ seconds_to_sell_out: exact }) {
  if (exact === null) return t.notSoldOut;
  const seconds = exact < 60 ? exact : Math.round(exact);
  const parts = {
    hour: Math.floor(seconds / 3600),
    minute: Math.floor(seconds / 60) % 60,
    second: seconds % 60,
  };
  return Object.entries(parts)
    .filter(([unit, number]) => number > 0 || (unit === "second" && seconds < 60))
    .map(([unit, number]) => formatted(number, { style: "unit", unit, maximumFractionDigits: 2 }))
    .join(" ");
}

/** @param {Figures} figures */
export function salesFacts(figures) {
  const orders = Object.entries(figures.orders).map(([status, number]) =>
    el("div", {}, t.about(named(t.status, status), count(number))),
  );
  return facts([
    [t.unitsSold, t.partOf(count(figures.sold), count(figures.stock))],
    [t.sellThrough, sellThrough(figures)],
    [t.timeToSellOut, timeToSellOut(figures)],
    [t.orders, orders.length ? orders : t.none],
  ]);
}

/** @param {MoneyTotals[]} currencies */
export function moneyFacts(currencies) {
  const lists = currencies.map(({ currency, paid, returned, bounced, refund_due }) => [
    el("h3", {}, currency),
    facts([
      [t.paid, money(paid, currency)],
      [t.returns, money(returned, currency)],
      [t.bounced, money(bounced, currency)],
      [t.refundsDue, money(refund_due, currency)],
    ]),
  ]);
  return [lists, el("p", { class: "muted" }, t.moneyMeans)];
}

/** @param {OfferReport} report */
export function offerTotals(report) {
  // Money in a wrong currency never paid for an order, so all that went back of it has bounced.
  const strays = report.other_currencies.map((stray) => ({
    ...stray,
    paid: 0,
    returned: 0,
    bounced: stray.refunded,
  }));
  return [salesFacts(report), moneyFacts([report, ...strays])];
}
