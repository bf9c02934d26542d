// The fields of a purchase: option, quantity and address. They can be filled in before the sale
// opens, and what is typed survives a reload.

import { addressLine } from "../shared/address.js";
import { draw, el } from "../shared/dom.js";
import { stored } from "../shared/storage.js";
import { field } from "../shared/widgets.js";
import { t } from "./language.js";
import { buyer } from "./session.js";

const NEW_ADDRESS = "";
const ADDRESSES_SHOWN = 3;

/** @param {string} offerId */
export function checkoutFields(offerId) {
  const savedLine = stored("sessionStorage", `line.${offerId}`);
  const savedAddress = stored("sessionStorage", `address.${buyer()}`);
  /** @type {{sku?: string, quantity: string}} */
  const line = savedLine.get() ?? { quantity: "1" };
  /**
   * `earlier` is the JSON of an address used before.
   * @type {Record<string, string | undefined>}
   */
  const typed = savedAddress.get() ?? {};
  /** @type {JsonObject[]} */
  let earlier = [];

  /** @param {{target: HTMLInputElement}} event */
  function oninput({ target: { name, value } }) {
    if (name === "sku" || name === "quantity") {
      savedLine.set(Object.assign(line, { [name]: value }));
    } else {
      savedAddress.set(Object.assign(typed, { earlier: NEW_ADDRESS, [name]: value }));
    }
  }

  function reusedAddress() {
    if (typed.earlier === undefined) return earlier[0];
    return earlier.find((address) => JSON.stringify(address) === typed.earlier);
  }

  /** @param {Offer} offer */
  function skuIn({ variants }) {
    return variants.length === 1
      ? variants[0]?.sku
      : variants.find(({ sku }) => sku === line.sku)?.sku;
  }

  /** @param {Offer} offer */
  function options(offer) {
    return el(
      "fieldset",
      { class: "options", hidden: !offer.variants.length },
      el("legend", {}, t.option),
      offer.variants.map(({ sku, title, available }) => {
        const checked = sku === skuIn(offer);
        return el(
          "label",
          { class: "option", "data-key": sku },
          el("input", {
            type: "radio",
            name: "sku",
            value: sku,
            required: true,
            checked,
            disabled: !available && !checked,
          }),
          el("b", {}, title),
          el("small", {}, available ? t.left(available) : t.phase.sold_out),
        );
      }),
    );
  }

  /** @param {Offer} offer */
  function quantity({ per_buyer_limit: max }) {
    const input = el("input", {
      type: "number",
      name: "quantity",
      value: line.quantity,
      min: 1,
      max,
      required: true,
      disabled: max === 1,
    });
    return el("div", { class: "quantity", hidden: max === 1 }, field(t.quantity, input));
  }

  function delivery() {
    const reused = reusedAddress();
    /** @param {string} label @param {string} value @param {boolean} checked */
    const pick = (label, value, checked) =>
      el(
        "label",
        { class: "pick" },
        el("input", { type: "radio", name: "earlier", value, checked }),
        label,
      );
    /**
     * @param {"name" | "phone" | "address"} name
     * @param {string} autocomplete
     * @param {number} maxlength
     */
    const text = (name, autocomplete, maxlength, type = "text") =>
      field(
        t[name],
        el("input", {
          type,
          name,
          autocomplete,
          maxlength,
          value: typed[name],
          required: true,
          pattern: ".*\\S.*",
        }),
      );
    return el(
      "fieldset",
      {},
      el("legend", {}, t.deliverTo),
      el(
        "div",
        { class: "picks", hidden: !earlier.length },
        earlier.map((address) =>
          pick(addressLine(address), JSON.stringify(address), address === reused),
        ),
        earlier.length > 0 && pick(t.newAddress, NEW_ADDRESS, !reused),
      ),
      el(
        "fieldset",
        { class: "address", hidden: !!reused, disabled: !!reused },
        text("name", "name", 100),
        text("phone", "tel", 30, "tel"),
        text("address", "street-address", 500),
      ),
    );
  }

  const node = el("fieldset", { class: "stack", oninput });
  return {
    node,
    /** @param {Offer} offer */
    render: (offer) => draw(node, options(offer), quantity(offer), buyer() !== null && delivery()),
    /** @param {JsonObject[]} addresses */
    suggest(addresses) {
      earlier = addresses.filter(addressLine).slice(0, ADDRESSES_SHOWN);
    },
    /** After a purchase, the address is among the earlier ones. */
    forget() {
      savedLine.set(null);
      savedAddress.set(null);
    },
    /** @param {Offer} offer @returns {Choice} */
    choice: (offer) => ({
      sku: skuIn(offer),
      quantity: Math.min(Math.max(Math.trunc(Number(line.quantity)), 1), offer.per_buyer_limit),
      address: reusedAddress() ?? {
        name: typed.name?.trim(),
        phone: typed.phone?.trim(),
        address: typed.address?.trim(),
      },
    }),
  };
}
