// Copies offers to another day, as drafts.

import { search } from "../shared/api.js";
import { now } from "../shared/clock.js";
import { el } from "../shared/dom.js";
import { textField } from "../shared/fields.js";
import { ask } from "../shared/form.js";
import { instantOf, wallTime } from "../shared/local-time.js";
import { Problem } from "../shared/problems.js";
import { go } from "../shared/router.js";
import { forEachOffer, offerSummary } from "./batch.js";
import { t } from "./language.js";
import { SHAPES } from "./lists.js";
import { newOfferId, OFFERS } from "./offer-api.js";
import { command } from "./staff.js";
import { warningsAbout, warningsAboutEach } from "./warnings.js";

const DAY_MS = 86_400_000;

/** @param {Offer[]} offers @param {string | null} sale Their sale, if the whole of it is copied. */
export function askToCopy(offers, sale) {
  const firstMs = Math.min(...offers.map(({ starts_at }) => Date.parse(starts_at)));
  const baseId = newOfferId();

  /** @param {Values} values @returns {Offer[]} */
  function copies(values) {
    const days = (Date.parse(values.day) - Date.parse(dayOf(firstMs))) / DAY_MS;
    return offers.map((offer, index) => ({
      ...offer,
      id: `${baseId}-${index + 1}`,
      sale: values.sale,
      starts_at: instantOf(daysLater(offer.starts_at, days)),
      ends_at: instantOf(daysLater(offer.ends_at, days)),
      draw: offer.draw && { ...offer.draw, at: instantOf(daysLater(offer.draw.at, days)) },
    }));
  }

  const nextDay = daysLater(Math.max(firstMs, now()), 1).slice(0, 10);
  ask({
    title: sale ? t.onSale(t.action.copy) : t.copyOffer,
    body: [
      el("p", {}, t.copyRule),
      textField(t.copyDay, "day", {
        type: "date",
        value: nextDay,
        max: "9999-12-31",
        pattern: "\\d{4}-.*",
        "data-mismatch": t.fault.day,
      }),
      textField(t.copySale, "sale", {
        ...SHAPES.sale,
        optional: true,
        hint: sale ? "" : t.optional,
      }),
    ],
    preview: (values) => offerSummary(copies(values)),
    warnings: (values) => warningsAboutEach(copies(values), (copy) => warningsAbout(copy)),
    async submit(values) {
      // Checked here and not by the field, so that the preview shows before a name is typed.
      if (sale && !values.sale) throw new Problem(t.fault.required, "sale");
      await forEachOffer(copies(values), (copy) => command("POST", OFFERS, termsOf(copy)));
      return sale ? `/offers${search({ sale: values.sale })}` : `/offers/${baseId}-1`;
    },
    done: go,
  });
}

/** @param {number} ms */
function dayOf(ms) {
  return wallTime(ms).slice(0, 10);
}

/**
 * The same time of day, even if the clocks change in between.
 * @param {string | number} time @param {number} days
 */
function daysLater(time, days) {
  return new Date(Date.parse(`${wallTime(time)}Z`) + days * DAY_MS).toISOString().slice(0, 19);
}

/** @type {(keyof Offer)[]} */
const COPIED = [
  "id",
  "sale",
  "sku",
  "title",
  "image_url",
  "list_price",
  "price",
  "currency",
  "per_buyer_limit",
  "max_lapsed_orders",
  "starts_at",
  "ends_at",
  "payment_window_seconds",
  "payment_grace_seconds",
  "draw",
  "waiting_list",
  "audience",
  "note",
  "metadata",
];

/**
 * The request that creates this offer.
 * @param {Offer} offer
 */
function termsOf(offer) {
  const variants = offer.variants.map(({ sku, title, stock }) => ({ sku, title, stock }));
  return {
    ...Object.fromEntries(COPIED.map((name) => [name, offer[name]])),
    ...(variants.length ? { variants } : { stock: offer.stock }),
  };
}
