// Creates an offer, or edits one.

import { now } from "../shared/clock.js";
import { draw, el } from "../shared/dom.js";
import { decimal, minorUnits } from "../shared/money.js";
import { button, field, linkButton, notice, oneAtATime, valuesOf } from "../shared/widgets.js";
import { changeOffer, readOffer } from "./offer.js";
import { explain, heading, panel } from "./parts.js";
import { instant, timeField } from "./schedule.js";

const HOUR_MS = 3_600_000;

/** @type {View} */
export function newOfferView({ root }) {
  // With an id of its own, the same form sent twice makes one offer.
  const random = crypto.getRandomValues(new Uint32Array(2));
  const id = `offer-${[...random].map((part) => part.toString(36)).join("")}`;
  const save = (/** @type {JsonObject} */ terms) =>
    changeOffer("POST", "/v1/admin/offers", { ...terms, id: terms.id ?? id });
  root.append(
    heading("New offer", "It starts as a draft. Buyers see it once it is approved."),
    offerForm(null, save).form,
  );
}

/** @type {AsyncView} */
export async function editOfferView({ root, id, signal }) {
  const offer = await readOffer(id, signal);
  // Only what was edited is sent, so a colleague's change to another field stands.
  const { form, terms } = offerForm(offer, (edited) => {
    const changes = Object.entries(edited).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]),
    );
    return changeOffer("PATCH", `/v1/admin/offers/${id}`, Object.fromEntries(changes));
  });
  const before = terms();
  root.append(heading("Edit offer", "Orders keep the price at which they were made."), form);
}

/** @param {Offer | null} offer @param {(terms: JsonObject) => Promise<Offer>} save */
function offerForm(offer, save) {
  const frozen = offer !== null && offer.status !== "draft";
  const stock = stockFields(offer, frozen);
  const problem = el("div", { role: "alert" });
  const nextHour = Math.ceil(now() / HOUR_MS) * HOUR_MS;

  /**
   * @param {string} label
   * @param {keyof Offer} name
   * @param {import("../shared/dom.js").Attributes} attributes
   * @param {string} [hint]
   */
  const input = (label, name, attributes, hint) =>
    field(label, el("input", { name, value: String(offer?.[name] ?? ""), ...attributes }), hint);
  /** @param {number | null | undefined} amount */
  const price = (amount) => ({
    inputmode: "decimal",
    value: offer && typeof amount === "number" ? decimal(amount, offer.currency) : "",
  });
  /** @param {number} value */
  const number = (value) => ({ type: "number", min: 1, required: true, value });

  /** @returns {JsonObject} */
  function terms() {
    const values = valuesOf(form);
    const currency = values.currency?.toUpperCase() ?? "";
    return {
      id: values.id || undefined,
      title: values.title,
      sku: values.sku,
      sale: values.sale || null,
      image_url: values.image_url || null,
      currency,
      price: minorUnits("Price", values.price ?? "", currency),
      list_price: values.list_price ? minorUnits("List price", values.list_price, currency) : null,
      ...stock.terms(),
      per_buyer_limit: Number(values.per_buyer_limit),
      max_lapsed_orders: values.max_lapsed_orders ? Number(values.max_lapsed_orders) : null,
      starts_at: instant(values.starts_at),
      ends_at: instant(values.ends_at),
      payment_window_seconds: Number(values.payment_window_seconds),
    };
  }

  const onsubmit = oneAtATime(async () => {
    try {
      location.hash = `#/offers/${(await save(terms())).id}`;
    } catch (error) {
      draw(problem, notice("bad", explain(error)));
    }
  });

  /** @param {Child[]} fields */
  const grid = (...fields) => el("div", { class: "fields" }, fields);
  const form = el(
    "form",
    { class: "stack offer-form", onsubmit },
    panel(
      "Product",
      grid(
        input("Title", "title", { required: true, maxlength: 200 }),
        input("SKU", "sku", { required: true, maxlength: 64, readonly: frozen }),
        input(
          "Id",
          "id",
          { pattern: "[\\w\\-]{1,64}", readonly: offer !== null },
          offer ? "" : "Optional: letters, digits, - and _",
        ),
        input("Image address", "image_url", {}, "Optional"),
      ),
    ),
    panel(
      "Price",
      grid(
        input(
          "Currency",
          "currency",
          { required: true, pattern: "[A-Za-z]{3}", readonly: frozen },
          "Such as CNY, EUR or JPY",
        ),
        input(
          "Price",
          "price",
          { ...price(offer?.price), required: true },
          "As buyers see it, such as 19.90",
        ),
        input("List price", "list_price", price(offer?.list_price), "Optional, shown struck out"),
      ),
    ),
    panel("Stock", stock.node),
    panel(
      "Schedule and limits",
      grid(
        timeField("Starts", "starts_at", offer?.starts_at ?? nextHour),
        timeField("Ends", "ends_at", offer?.ends_at ?? nextHour + 2 * HOUR_MS),
        input("Sale", "sale", { maxlength: 64 }, "Optional: the round it belongs to"),
        input("Limit per buyer", "per_buyer_limit", number(offer?.per_buyer_limit ?? 1)),
        input(
          "Lapsed orders per buyer",
          "max_lapsed_orders",
          { type: "number", min: 1, value: offer ? (offer.max_lapsed_orders ?? "") : 5 },
          "Cancelled or left unpaid, before that buyer is refused. Empty for no limit",
        ),
        input(
          "Seconds to pay",
          "payment_window_seconds",
          number(offer?.payment_window_seconds ?? 900),
        ),
      ),
    ),
    problem,
    el(
      "div",
      { class: "row end" },
      linkButton("back", "Back", offer ? `#/offers/${offer.id}` : "#/offers"),
      el(
        "button",
        { class: "button primary", "data-key": "save" },
        offer ? "Save" : "Create draft",
      ),
    ),
  );
  return { form, terms };
}

/**
 * One stock, or one for each variant.
 * @param {Offer | null} offer
 * @param {boolean} frozen
 */
function stockFields(offer, frozen) {
  /** @param {string} name @param {number | undefined} value */
  const units = (name, value) =>
    el("input", { type: "number", name, value, min: 0, required: true });
  const total = units("stock", offer?.variants.length ? undefined : offer?.stock);
  const whole = el("div", { class: "fields" }, field("Units", total));
  const list = el("div", { class: "stack" });
  /** @type {Set<() => JsonObject>} */
  const rows = new Set();

  function showOneKind() {
    whole.hidden = total.disabled = rows.size > 0;
    list.hidden = rows.size === 0;
  }

  /** @param {Variant} [variant] */
  function addRow(variant) {
    const title = el("input", { name: "variant-title", value: variant?.title, required: true });
    const sku = el("input", {
      name: "variant-sku",
      value: variant?.sku,
      required: true,
      readonly: frozen,
    });
    const stock = units("variant-stock", variant?.stock);
    const read = () => ({
      // A frozen SKU names its variant, so it is sent exactly as it is stored.
      sku: frozen ? variant?.sku : sku.value.trim(),
      title: title.value.trim(),
      // After approval a stock that is left out stays as it is by then.
      stock: frozen && stock.value === stock.defaultValue ? undefined : stock.valueAsNumber,
    });
    const remove = () => {
      rows.delete(read);
      row.remove();
      showOneKind();
    };
    const row = el(
      "div",
      { class: "filters" },
      field("Size or colour", title),
      field("SKU", sku),
      field("Units", stock),
      !frozen && button("remove-variant", "Remove", remove),
    );
    rows.add(read);
    list.append(row);
    showOneKind();
    return title;
  }

  offer?.variants.forEach(addRow);
  showOneKind();
  return {
    node: [
      whole,
      list,
      !frozen &&
        el(
          "div",
          {},
          button("add-variant", "Add a variant", () => addRow().focus()),
        ),
    ],
    terms: () =>
      rows.size
        ? { variants: [...rows].map((read) => read()) }
        : { stock: total.valueAsNumber, variants: [] },
  };
}
