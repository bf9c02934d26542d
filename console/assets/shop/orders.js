// My orders.

import { gather } from "../shared/api.js";
import { localTime } from "../shared/clock.js";
import { draw, el } from "../shared/dom.js";
import { place } from "../shared/place.js";
import { every } from "../shared/timers.js";
import { badge, button, linkButton } from "../shared/widgets.js";
import { t } from "./language.js";
import { offerOf, orderLine, timeToPay } from "./order.js";
import { keepFreshAtPace, ordersPauseMs } from "./pace.js";
import { asBuyer } from "./session.js";

const PAGE_SIZE = 20;

/** @type {AsyncView} */
export async function ordersView({ root, signal }) {
  /** @type {Map<string, string | null>} */
  const images = new Map();
  /** @type {List<Order>} */
  let orders;
  let wanted = place.wanted ?? PAGE_SIZE;

  async function load() {
    orders = await gather(
      (cursor) => asBuyer("GET", "/v1/orders", { query: { cursor, limit: PAGE_SIZE }, signal }),
      wanted,
    );
    for (const { offer_id } of orders.items) {
      if (images.has(offer_id)) continue;
      images.set(offer_id, null);
      offerOf(offer_id, signal).then((offer) => images.set(offer_id, offer?.image_url ?? null));
    }
  }

  function showMore() {
    place.wanted = wanted += PAGE_SIZE;
    return load();
  }

  /** @param {Order} order */
  function entry(order) {
    return el(
      "a",
      { class: "panel stack order", href: `#/orders/${order.id}`, "data-key": order.id },
      el(
        "div",
        { class: "row apart" },
        el("span", { class: "muted" }, localTime(order.reserved_at)),
        badge(order.status, t.order[order.status].name),
      ),
      orderLine(order, images.get(order.offer_id)),
      timeToPay(order),
    );
  }

  function render() {
    draw(
      root,
      el("h1", {}, t.myOrders),
      orders.items.map(entry),
      orders.next && button("more", t.showMore, showMore),
      !orders.items.length &&
        el(
          "div",
          { class: "empty" },
          el("p", {}, t.noOrders),
          linkButton("offers", t.allOffers, "#/"),
        ),
    );
  }

  root.classList.add("narrow");
  await load();
  await Promise.all([
    every(200, signal, render),
    keepFreshAtPace(() => ordersPauseMs(orders.items), signal, load),
  ]);
}
