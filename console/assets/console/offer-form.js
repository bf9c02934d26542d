// Creates an offer, or edits one.

import { now } from "../shared/clock.js";
import { el } from "../shared/dom.js";
import { amountField, textField, timeField, wholeField } from "../shared/fields.js";
import { form } from "../shared/form.js";
import { decimal } from "../shared/money.js";
import { go } from "../shared/router.js";
import { linkButton } from "../shared/widgets.js";
import { t } from "./language.js";
import { SHAPES } from "./lists.js";
import { differences, editOffer, newOfferId, OFFERS, readOffer } from "./offer-api.js";
import { heading, panel } from "./parts.js";
import { command } from "./staff.js";
import { stockFields } from "./stock-fields.js";
import { warningsAbout } from "./warnings.js";

const HOUR_MS = 3_600_000;
const LONGEST_PAYMENT_WINDOW_SECONDS = 30 * 86_400;

/** @type {View} */
export function newOfferView({ root }) {
  root.append(heading(t.newOffer, t.startsAsDraft), offerForm(null));
}

/** @type {AsyncView} */
export async function editOfferView({ root, id, signal }) {
  const offer = await readOffer(id, signal);
  root.append(heading(t.editOffer, t.ordersKeepPrice), offerForm(offer));
}

/** @param {Offer | null} offer */
function offerForm(offer) {
  const frozen = offer !== null && offer.status !== "draft";
  const stock = stockFields(offer, frozen);
  const spareId = newOfferId();

  /** @param {Values} values @returns {Promise<Offer>} */
  function submit(values) {
    // Every other field has the name of one of the API's.
    const terms = Object.fromEntries(Object.entries(values).filter(([name]) => !stock.owns(name)));
    terms.currency = terms.currency.toUpperCase();
    if (!offer) {
      const variants = stock.variants(values);
      return command("POST", OFFERS, { ...terms, variants, id: terms.id ?? spareId });
    }
    const changes = differences(terms, offer);
    // The total of variants that have all been removed may equal the stock that replaces them.
    if (offer.variants.length && "stock" in terms) changes.stock = terms.stock;
    return editOffer(offer.id, changes, stock.edits(values));
  }

  return form({
    look: "stack offer-form",
    keep: `offer.${offer?.id ?? ""}`,
    body: panels(offer, frozen, stock.node),
    title: offer ? t.about(t.editOffer, offer.title) : t.newOffer,
    confirm: offer ? t.save : t.createDraft,
    key: "save",
    actions: linkButton("back", t.back, offer ? `#/offers/${offer.id}` : "#/offers"),
    warnings: ({ price, list_price, ends_at, ...values }) =>
      warningsAbout({ price, list_price, ends_at, variants: stock.variants(values) }, offer),
    submit,
    done: ({ id }) => go(`/offers/${id}`),
  });
}

/** @param {Offer | null} offer @param {boolean} frozen @param {Child} stock */
function panels(offer, frozen, stock) {
  const nextHour = Math.ceil(now() / HOUR_MS) * HOUR_MS;
  /** @type {Values} */
  const shown = offer
    ? {
        ...offer,
        price: decimal(offer.price, offer.currency),
        list_price: offer.list_price === null ? "" : decimal(offer.list_price, offer.currency),
      }
    : { per_buyer_limit: 1, max_lapsed_orders: 5, payment_window_seconds: 900 };
  /** @type {Record<string, string>} */
  const hints = t.hint;
  /**
   * @param {typeof textField} kind @param {keyof typeof t.field} name
   * @param {import("../shared/fields.js").Options} [options]
   */
  const term = (kind, name, options) =>
    kind(t.field[name], name, { value: shown[name], hint: hints[name], ...options });
  /** @param {Child[]} fields */
  const grid = (...fields) => el("div", { class: "fields" }, fields);
  const currency = { pattern: "[A-Za-z]{3}", "data-mismatch": t.mismatch.currency };
  return [
    panel(
      t.product,
      grid(
        term(textField, "title", { "data-longest": 200 }),
        term(textField, "sku", { ...SHAPES.sku, readonly: frozen }),
        term(
          textField,
          "id",
          offer ? { readonly: true, hint: "" } : { ...SHAPES.offer, optional: true },
        ),
        term(textField, "image_url", { optional: true, hint: t.optional }),
      ),
    ),
    panel(
      t.field.price,
      grid(
        term(textField, "currency", { ...currency, readonly: frozen }),
        term(amountField, "price"),
        term(amountField, "list_price", { optional: true }),
      ),
    ),
    panel(t.field.stock, stock),
    panel(
      t.schedule,
      grid(
        timeField(t.field.starts_at, "starts_at", offer?.starts_at ?? nextHour),
        timeField(t.field.ends_at, "ends_at", offer?.ends_at ?? nextHour + 2 * HOUR_MS),
        term(textField, "sale", { ...SHAPES.sale, optional: true }),
        term(wholeField, "per_buyer_limit", { min: 1 }),
        term(wholeField, "max_lapsed_orders", { min: 1, optional: true }),
        term(wholeField, "payment_window_seconds", { min: 1, max: LONGEST_PAYMENT_WINDOW_SECONDS }),
      ),
    ),
  ];
}
