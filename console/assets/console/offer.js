// One offer as it sells.

import { newer } from "../shared/api.js";
import { localTime, now } from "../shared/clock.js";
import { draw, el } from "../shared/dom.js";
import { money } from "../shared/money.js";
import { backLink } from "../shared/place.js";
import { keepFresh } from "../shared/poll.js";
import { facts, linkButton, notice } from "../shared/widgets.js";
import { chart } from "./chart.js";
import { t } from "./language.js";
import { offerActions } from "./offer-actions.js";
import { readOffer } from "./offer-api.js";
import { offerBadges, unlistedUntil } from "./offer-state.js";
import { count, heading, panel, table, unitTiles } from "./parts.js";
import { may } from "./staff.js";

/** @param {Offer} offer */
export function termsOf(offer) {
  const lapsed = offer.max_lapsed_orders;
  return facts([
    [t.field.title, offer.title],
    [t.field.sku, offer.sku],
    [t.field.sale, offer.sale],
    [t.field.price, money(offer.price, offer.currency)],
    [t.field.list_price, offer.list_price !== null && money(offer.list_price, offer.currency)],
    [t.field.starts_at, localTime(offer.starts_at)],
    [t.field.ends_at, localTime(offer.ends_at)],
    [t.field.per_buyer_limit, count(offer.per_buyer_limit)],
    [t.field.max_lapsed_orders, lapsed === null ? t.noLimit : count(lapsed)],
    [t.timeToPay, t.seconds(count(offer.payment_window_seconds))],
  ]);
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
function links({ id, status, rehearsal }) {
  return el(
    "div",
    { class: "row" },
    linkButton("orders", t.orders, `#/orders?offer=${id}`),
    may("audit") && linkButton("audit", t.audit, `#/audit/${id}`),
    status === "draft"
      ? linkButton("preview", t.preview, `/#/preview/${id}`)
      : !rehearsal && linkButton("shop", t.storefront, `/#/offers/${id}`),
  );
}

/** @type {AsyncView} */
export async function offerView({ root, id, signal }) {
  let offer = await readOffer(id, signal);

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
        may("manage") && offerActions(offer, show),
      ),
      listedMs !== null && notice("info", t.unlistedUntil(localTime(listedMs))),
      unitTiles(offer),
      el(
        "div",
        { class: "columns", "data-key": "columns" },
        panel(t.liveStock, chart(offer, now()), variantTable(offer)),
        panel(t.terms, termsOf(offer), links(offer)),
      ),
    );
  }

  show(offer);
  await keepFresh(1000, signal, async () => show(await readOffer(id, signal)));
}
