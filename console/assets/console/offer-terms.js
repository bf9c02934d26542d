// An offer's terms, in words.

import { localTime } from "../shared/clock.js";
import { money } from "../shared/money.js";
import { t } from "./language.js";
import { count } from "./parts.js";

/**
 * By the API's names. A term that the offer does not have is null.
 * @param {Offer} offer @returns {Record<string, string | null>}
 */
export function termsInWords(offer) {
  const { currency, draw, list_price, max_lapsed_orders, payment_grace_seconds } = offer;
  return {
    title: offer.title,
    sku: offer.sku,
    sale: offer.sale,
    image_url: offer.image_url,
    currency,
    price: money(offer.price, currency),
    list_price: list_price === null ? null : money(list_price, currency),
    stock: count(offer.stock),
    starts_at: localTime(offer.starts_at),
    ends_at: localTime(offer.ends_at),
    per_buyer_limit: count(offer.per_buyer_limit),
    max_lapsed_orders: max_lapsed_orders === null ? t.noLimit : count(max_lapsed_orders),
    payment_window_seconds: t.seconds(count(offer.payment_window_seconds)),
    payment_grace_seconds: payment_grace_seconds ? t.seconds(count(payment_grace_seconds)) : null,
    draw: draw && `${localTime(draw.at)} · ${t.draws.kind[draw.randomness]}`,
    waiting_list: offer.waiting_list ? t.draws.hasWaitingList : null,
    audience: offer.audience ? audienceInWords(offer.audience) : null,
    note: offer.note ?? null,
  };
}

/**
 * Text is quoted, since `"true"` and `true` let in different buyers.
 * @param {Audience} audience
 */
function audienceInWords({ claims, list }) {
  const lines = Object.entries(claims ?? {}).map(([name, values]) =>
    t.about(name, values.map((value) => JSON.stringify(value)).join(t.audiences.or)),
  );
  return [...lines, ...(list ? [t.audiences.onList(list)] : [])].join("\n");
}
