// One offer as it sells, and its controls.

import { newer, refusedWith } from "../shared/api.js";
import { localTime, now } from "../shared/clock.js";
import { draw, el } from "../shared/dom.js";
import { money } from "../shared/money.js";
import { every } from "../shared/timers.js";
import { button, facts, field, linkButton } from "../shared/widgets.js";
import { chart } from "./chart.js";
import { offerBadges, switchesFor } from "./offers.js";
import {
  confirmAction,
  count,
  feedback,
  heading,
  panel,
  table,
  unitTiles,
  words,
} from "./parts.js";
import { windowFields } from "./schedule.js";
import { command, get, may } from "./staff.js";

/**
 * The latest answer to a command. The read models may not show it yet.
 * @type {Offer | undefined}
 */
let lastChanged;

/** @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<Offer>} */
export async function changeOffer(method, path, body) {
  return (lastChanged = await command(method, path, body));
}

/** @param {string} id @param {AbortSignal} signal @returns {Promise<Offer>} */
export async function readOffer(id, signal) {
  const own = () => (lastChanged?.id === id ? lastChanged : undefined);
  const seen = await get(`/v1/admin/offers/${id}`, { signal }).catch((error) => {
    if (!own() || !refusedWith(error, "not_found")) throw error;
    return own();
  });
  return newer(own(), seen);
}

/** @param {Offer} offer */
export function termsOf(offer) {
  return facts([
    ["Title", offer.title],
    ["SKU", offer.sku],
    ["Sale", offer.sale],
    ["Price", money(offer.price, offer.currency)],
    ["List price", offer.list_price !== null && money(offer.list_price, offer.currency)],
    ["Starts", localTime(offer.starts_at)],
    ["Ends", localTime(offer.ends_at)],
    ["Limit per buyer", count(offer.per_buyer_limit)],
    [
      "Lapsed orders per buyer",
      offer.max_lapsed_orders === null ? "No limit" : count(offer.max_lapsed_orders),
    ],
    ["Time to pay", `${count(offer.payment_window_seconds)} seconds`],
  ]);
}

/** @param {Offer} offer */
export function variantTable({ variants }) {
  /** @type {import("./parts.js").Column<Variant>[]} */
  const columns = [
    ["Variant", (variant) => variant.title],
    ["SKU", (variant) => variant.sku],
    ["Available", (variant) => count(variant.available), "number"],
    ["Held", (variant) => count(variant.held), "number"],
    ["Sold", (variant) => count(variant.sold), "number"],
  ];
  return (
    variants.length > 0 && table(columns, variants, (variant) => ({ "data-key": variant.sku }))
  );
}

/** @type {AsyncView} */
export async function offerView({ root, id, signal }) {
  const path = `/v1/admin/offers/${id}`;
  let offer = await readOffer(id, signal);
  const problems = feedback();
  const [top, body] = [el("div"), el("div", { class: "stack" })];

  /** @param {string} method @param {string} to @param {unknown} [change] */
  async function apply(method, to, change) {
    offer = await changeOffer(method, to, change);
    render();
  }

  function restock() {
    const { variants } = offer;
    const lines = variants.length ? variants : [{ ...offer, title: "Total stock" }];
    const fields = lines.map(({ title, stock, held, sold }, index) =>
      field(
        title,
        el("input", {
          type: "number",
          name: `stock-${index}`,
          value: stock,
          min: 0,
          required: true,
        }),
        `Includes ${count(held + sold)} held or sold`,
      ),
    );
    confirmAction("Set the stock", fields, (values) => {
      const wanted = lines.map(({ sku }, index) => ({
        sku,
        stock: Number(values[`stock-${index}`]),
      }));
      const changed = wanted.filter(({ stock }, index) => stock !== lines[index]?.stock);
      if (!changed.length) return Promise.resolve();
      if (!variants.length) return apply("PATCH", path, { stock: changed[0]?.stock });
      // In a draft the list replaces the variants; after approval it names those to change.
      return apply("PATCH", path, { variants: offer.status === "draft" ? wanted : changed });
    });
  }

  function reschedule() {
    const { fields, changes } = windowFields(offer);
    confirmAction("Reschedule", fields, () => apply("PATCH", path, changes()));
  }

  /** @param {string} action */
  function switchButton(action) {
    const flip = () => apply("POST", `${path}/${action}`);
    if (action !== "close") return problems.button(action, words(action), flip, "primary");
    const warning =
      "Nobody can buy it any more, and this cannot be undone. Held orders can still be paid.";
    return button(action, "Close", () =>
      confirmAction("Close the offer", el("p", {}, warning), flip),
    );
  }

  function render() {
    const controls = may("manage") &&
      !offer.settled && [
        button("restock", "Restock", restock),
        button("reschedule", "Reschedule", reschedule),
        linkButton("edit", "Edit", `#/edit-offer/${id}`),
        switchesFor(offer).toReversed().map(switchButton),
      ];
    draw(top, heading([offer.title, " ", offerBadges(offer)], id, controls));
    draw(
      body,
      unitTiles(offer),
      el(
        "div",
        { class: "columns" },
        panel("Live stock", chart(offer, now()), variantTable(offer)),
        panel(
          "Terms",
          termsOf(offer),
          el(
            "div",
            { class: "row" },
            linkButton("orders", "Orders", `#/orders?offer=${id}`),
            may("audit") && linkButton("audit", "Audit", `#/audit/${id}`),
            offer.status !== "draft" &&
              !offer.rehearsal &&
              linkButton("shop", "Storefront", `/#/offers/${id}`),
          ),
        ),
      ),
    );
  }

  root.append(top, problems.node, body);
  await every(1000, signal, async () => {
    const seen = await readOffer(id, signal);
    offer = newer(offer, seen);
    render();
  });
}
