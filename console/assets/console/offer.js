// One offer as it sells.

import { newer } from "../shared/api.js";
import { localTime, now } from "../shared/clock.js";
import { draw, el } from "../shared/dom.js";
import { backLink } from "../shared/place.js";
import { keepFresh } from "../shared/poll.js";
import { facts, linkButton, notice } from "../shared/widgets.js";
import { isEmptyList } from "./buyer-lists.js";
import { chart } from "./chart.js";
import { drawPanel, readDraw } from "./draw-panel.js";
import { t } from "./language.js";
import { offerActions } from "./offer-actions.js";
import { readOffer } from "./offer-api.js";
import { offerBadges, unlistedUntil } from "./offer-state.js";
import { termsInWords } from "./offer-terms.js";
import { count, heading, panel, table, unitTiles } from "./parts.js";
import { may } from "./staff.js";

/** @type {(keyof typeof t.field)[]} */
const TERMS_SHOWN = [
  "title",
  "sku",
  "sale",
  "price",
  "list_price",
  "starts_at",
  "draw",
  "ends_at",
  "per_buyer_limit",
  "max_lapsed_orders",
  "payment_window_seconds",
  "payment_grace_seconds",
  "waiting_list",
  "audience",
  "note",
];

/** @param {Offer} offer */
export function termsOf(offer) {
  const words = termsInWords(offer);
  const labels = {
    ...t.field,
    payment_window_seconds: t.timeToPay,
    payment_grace_seconds: t.grace,
  };
  return facts(
    TERMS_SHOWN.map((name) => [
      labels[name],
      words[name] && el("span", { class: "lines" }, words[name]),
    ]),
  );
}

/** @param {Offer} offer */
export function variantTable({ variants }) {
  /** @type {import("./parts.js").Column<Variant>[]} */
  const columns = [
    [t.field.variants, (variant) => variant.title, "wide"],
    [t.field.sku, (variant) => variant.sku],
    [t.available, (variant) => count(variant.available), "number"],
    [t.held, (variant) => count(variant.held), "number"],
    [t.sold, (variant) => count(variant.sold), "number"],
  ];
  return variants.length > 0 && table(columns, variants, (variant) => variant.sku);
}

/** @param {Offer} offer */
function links({ id, status, rehearsal, discarded }) {
  return el(
    "div",
    { class: "row" },
    linkButton("orders", t.orders, `#/orders?offer=${id}`),
    may("audit") && linkButton("audit", t.audit, `#/audit/${id}`),
    may("support") &&
      status !== "draft" &&
      linkButton("lookalikes", t.lookalikes.title, `#/lookalikes/${id}`),
    status === "draft"
      ? linkButton("preview", t.preview, `/#/preview/${id}`)
      : !rehearsal && !discarded && linkButton("shop", t.storefront, `/#/offers/${id}`),
  );
}

/** @type {AsyncView} */
export async function offerView({ root, id, signal }) {
  let offer = await readOffer(id, signal);
  /** @type {Draw | null} */
  let itsDraw = null;
  /** The audience's list, if nobody is on it. @type {string | null} */
  let emptyList = null;

  /** Reads what the page shows beside the offer itself. @param {Offer} seen */
  async function showWhole(seen) {
    const list = may("manage") && seen.status !== "ended" && seen.audience?.list;
    const [found, isEmpty] = await Promise.all([
      readDraw(seen, signal),
      list && isEmptyList(list, signal),
    ]);
    [itsDraw, emptyList] = [found, (isEmpty && list) || null];
    show(seen);
  }

  /** @param {Offer} seen */
  function show(seen) {
    offer = newer(offer, seen);
    const listedMs = unlistedUntil(offer);
    draw(
      root,
      backLink("/offers", t.offers),
      heading(
        [offer.title, " ", offerBadges(offer)],
        id,
        may("manage") && offerActions(offer, itsDraw, show),
      ),
      listedMs !== null && notice("info", t.unlistedUntil(localTime(listedMs))),
      emptyList && notice("warn", t.audiences.emptyList(emptyList)),
      unitTiles(offer),
      drawPanel(offer, itsDraw),
      el(
        "div",
        { class: "columns", "data-key": "columns" },
        panel(t.liveStock, chart(offer, now()), variantTable(offer)),
        panel(t.terms, termsOf(offer), links(offer)),
      ),
    );
  }

  await showWhole(offer);
  await keepFresh(1000, signal, async () => showWhole(await readOffer(id, signal)));
}
