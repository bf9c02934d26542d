// The fields of a purchase: option, quantity and address. They can be filled in before the sale
// opens, and what is typed survives a reload.

import { addressLine } from "../shared/address.js";
import { draw, el } from "../shared/dom.js";
import { clearFaults, markFault, markFaults, readFields } from "../shared/faults.js";
import { faultSlot, readControl, wholeField } from "../shared/fields.js";
import { explain, problemsOf } from "../shared/problems.js";
import { stored } from "../shared/storage.js";
import { addressFields } from "./address-form.js";
import { t } from "./language.js";
import { buyer } from "./session.js";
import { takesEntries } from "./ways.js";

const NEW_ADDRESS = "";
const ADDRESSES_SHOWN = 3;

/** @param {string} offerId @param {Choice} [sent] A request that is still under way. */
export function checkoutFields(offerId, sent) {
  const savedLine = stored("sessionStorage", `line.${offerId}`);
  const savedAddress = stored("sessionStorage", `address.${buyer()}`);
  /** @type {{sku?: string, quantity: string}} */
  const line = sent
    ? { sku: sent.sku, quantity: String(sent.quantity) }
    : (savedLine.get() ?? { quantity: "1" });
  /**
   * `earlier` is the JSON of an address used before.
   * @type {Record<string, string | undefined>}
   */
  const typed = savedAddress.get() ?? {};
  /** @type {JsonObject[]} */
  let earlier = [];

  /** @param {{target: HTMLInputElement}} event */
  function oninput({ target }) {
    const { name, value } = target;
    markFault(target, name === "quantity" && value ? quantityOrFault().fault : "");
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
            disabled: !available && !checked && !takesEntries(offer),
          }),
          el("b", {}, title),
          el("small", {}, available ? t.left(available) : t.phase.sold_out),
        );
      }),
      faultSlot(),
    );
  }

  /** @param {Offer} offer */
  function quantityField({ per_buyer_limit: max }) {
    if (max === 1) return null;
    const input = wholeField(t.quantity, "quantity", { value: line.quantity, min: 1, max });
    return el("div", { class: "quantity" }, input);
  }

  /** @returns {{quantity: number | null, fault: string}} */
  function quantityOrFault() {
    const input = node.querySelector("input[name=quantity]");
    try {
      return { quantity: input instanceof HTMLInputElement ? readControl(input) : 1, fault: "" };
    } catch (error) {
      return { quantity: null, fault: explain(error) };
    }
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
    return el(
      "fieldset",
      { "data-key": "delivery" },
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
        addressFields(typed),
      ),
    );
  }

  const node = el("fieldset", { class: "stack", oninput });
  return {
    node,
    /** Where the order would go, once that is known. */
    address() {
      const { name, phone, address } = typed;
      return reusedAddress() ?? (name && phone && address ? { name, phone, address } : null);
    },
    quantity: () => quantityOrFault().quantity,
    sku: skuIn,
    /** @param {Offer} offer @param {boolean} locked */
    render(offer, locked) {
      node.disabled = locked;
      draw(node, options(offer), quantityField(offer), buyer() !== null && delivery());
    },
    /** @param {JsonObject[]} addresses */
    suggest(addresses) {
      earlier = addresses.filter(addressLine).slice(0, ADDRESSES_SHOWN);
    },
    /** After a purchase, the address is among the earlier ones. */
    forget() {
      savedLine.set(null);
      savedAddress.set(null);
    },
    /**
     * Null, with the faults marked, if the fields do not make an order.
     * @param {Offer} offer
     * @returns {Choice | null}
     */
    choice(offer) {
      clearFaults(node);
      try {
        const { quantity = 1, name, phone, address } = readFields(node);
        return {
          sku: skuIn(offer),
          quantity,
          address: reusedAddress() ?? { name, phone, address },
        };
      } catch (error) {
        markFaults(node, problemsOf(error));
        return null;
      }
    },
  };
}
