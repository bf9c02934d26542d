// Creates an offer, or edits one.

import { now } from "../shared/clock.js";
import { el } from "../shared/dom.js";
import { amountField, checkField, textField, timeField, wholeField } from "../shared/fields.js";
import { form } from "../shared/form.js";
import { decimal } from "../shared/money.js";
import { go } from "../shared/router.js";
import { linkButton } from "../shared/widgets.js";
import { audienceFields } from "./audience-fields.js";
import { readBuyerLists } from "./buyer-lists.js";
import { drawFields, drawOf } from "./draw-fields.js";
import { t } from "./language.js";
import { linesField } from "./lines-field.js";
import { SHAPES } from "./lists.js";
import { newOfferId, OFFERS, readOffer } from "./offer-api.js";
import { differences, offerEditor } from "./offer-edit.js";
import { isEndFinal } from "./offer-state.js";
import { heading, panel } from "./parts.js";
import { command } from "./staff.js";
import { stockFields } from "./stock-fields.js";
import { warningsAbout } from "./warnings.js";

const HOUR_MS = 3_600_000;
const LONGEST_PAYMENT_WINDOW_SECONDS = 30 * 86_400;
const LONGEST_PAYMENT_GRACE_SECONDS = 86_400;

/** @type {AsyncView} */
export async function newOfferView({ root, signal }) {
  const lists = await readBuyerLists(signal);
  root.append(heading(t.newOffer, t.startsAsDraft), offerForm(null, lists));
}

/** @type {AsyncView} */
export async function editOfferView({ root, id, signal }) {
  const [offer, lists] = await Promise.all([readOffer(id, signal), readBuyerLists(signal)]);
  root.append(heading(t.editOffer, t.ordersKeepPrice), offerForm(offer, lists));
}

/** @param {Offer | null} offer @param {BuyerList[]} lists */
function offerForm(offer, lists) {
  const frozen = offer !== null && offer.status !== "draft";
  const stock = stockFields(offer, frozen);
  const audience = audienceFields(offer?.audience ?? null, lists);
  // Kept with the typing, so that a colleague's change is noticed across a reload too.
  const seen = el("input", { name: "seen", hidden: true, value: JSON.stringify(offer) });
  /** @type {ReturnType<typeof offerEditor> | undefined} */
  let save;
  const spareId = newOfferId();

  /** @param {Values} values @returns {Promise<Offer>} */
  function submit(values) {
    // Every other field has the name of one of the API's.
    const isTerm = (/** @type {string} */ name) =>
      !stock.owns(name) && !audience.owns(name) && !["randomness", "seen"].includes(name);
    const terms = Object.fromEntries(Object.entries(values).filter(([name]) => isTerm(name)));
    terms.draw = drawOf(values, offer);
    terms.audience = audience.read(values);
    terms.currency = terms.currency.toUpperCase();
    if (!offer) {
      const variants = stock.variants(values);
      return command("POST", OFFERS, { ...terms, variants, id: terms.id ?? spareId });
    }
    const changes = differences(terms, offer);
    // The total of variants that have all been removed may equal the stock that replaces them.
    if (offer.variants.length && "stock" in terms) changes.stock = terms.stock;
    save ??= offerEditor(JSON.parse(values.seen));
    return save(changes, stock.edits(values));
  }

  const node = form({
    look: "stack offer-form",
    keep: `offer.${offer?.id ?? ""}`,
    body: [seen, panels(offer, frozen, stock.node, audience.node)],
    title: offer ? t.about(t.editOffer, offer.title) : t.newOffer,
    confirm: offer ? t.save : t.createDraft,
    key: "save",
    actions: linkButton("back", t.back, offer ? `#/offers/${offer.id}` : "#/offers"),
    warnings: ({ price, list_price, ends_at, ...values }) => [
      ...warningsAbout({ price, list_price, ends_at, variants: stock.variants(values) }, offer),
      ...audience.warnings(values),
    ],
    submit,
    done: ({ id }) => go(`/offers/${id}`),
  });
  const keepSeen = () => seen.dispatchEvent(new Event("input", { bubbles: true }));
  if (offer) node.addEventListener("input", keepSeen, { once: true });
  return node;
}

/** @param {Offer | null} offer @param {boolean} frozen @param {Child} stock @param {Child} audience */
function panels(offer, frozen, stock, audience) {
  const nextHour = Math.ceil(now() / HOUR_MS) * HOUR_MS;
  /** @type {Values} */
  const shown = offer
    ? {
        ...offer,
        price: decimal(offer.price, offer.currency),
        list_price: offer.list_price === null ? "" : decimal(offer.list_price, offer.currency),
      }
    : {
        per_buyer_limit: 1,
        max_lapsed_orders: 5,
        payment_window_seconds: 900,
        payment_grace_seconds: 0,
      };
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
  const approved = frozen ? { readonly: true, hint: t.locked.approved } : {};
  const end = offer && isEndFinal(offer) ? { readonly: true, hint: t.locked.end } : {};
  const waitingList = checkField(t.draws.keepWaitingList, "waiting_list");
  waitingList.querySelector("input")?.toggleAttribute("checked", offer?.waiting_list ?? false);
  return [
    panel(
      t.product,
      grid(
        term(textField, "title", { "data-longest": 200 }),
        term(textField, "sku", { ...SHAPES.sku, ...approved }),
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
        term(textField, "currency", { ...currency, ...approved }),
        term(amountField, "price"),
        term(amountField, "list_price", { optional: true }),
      ),
    ),
    panel(t.field.stock, stock),
    panel(
      t.schedule,
      grid(
        timeField(t.field.starts_at, "starts_at", offer?.starts_at ?? nextHour),
        timeField(t.field.ends_at, "ends_at", offer?.ends_at ?? nextHour + 2 * HOUR_MS, end),
        term(textField, "sale", { ...SHAPES.sale, optional: true }),
        term(wholeField, "per_buyer_limit", { min: 1 }),
        term(wholeField, "max_lapsed_orders", { min: 1, optional: true }),
        term(wholeField, "payment_window_seconds", { min: 1, max: LONGEST_PAYMENT_WINDOW_SECONDS }),
        term(wholeField, "payment_grace_seconds", { max: LONGEST_PAYMENT_GRACE_SECONDS }),
      ),
    ),
    panel(t.draws.whoWins, grid(drawFields(offer)), waitingList),
    panel(t.field.audience, audience),
    panel(t.forStaff, term(linesField, "note", { optional: true, "data-longest": 2000 })),
  ];
}
