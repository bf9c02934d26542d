// One offer, and the form that buys it.

import { ApiError, newer, read } from "../shared/api.js";
import { draw, el } from "../shared/dom.js";
import { money } from "../shared/money.js";
import { every } from "../shared/timers.js";
import { notice, oneAtATime } from "../shared/widgets.js";
import { checkoutFields } from "./checkout.js";
import { phaseOf, priceTag, showcase, stockBar, windowCountdown } from "./goods.js";
import { signInPrompt } from "./handover.js";
import { explain, t } from "./language.js";
import { buy, unconfirmed } from "./purchase.js";
import { asBuyer, buyer } from "./session.js";

/** @type {AsyncView} */
export async function offerView({ root, id, signal }) {
  /** @returns {Promise<Offer>} */
  const load = () => read(`/v1/offers/${id}`, { signal });
  let offer = await load();
  let buying = false;
  /** @type {Child} */
  let refusal = null;
  /**
   * The buyer's order for this offer, if one holds units.
   * @type {string | undefined}
   */
  let ownOrder;

  const fields = checkoutFields(id);
  const [image, summary] = [el("div"), el("div", { class: "stack" })];
  const [messages, action] = [
    el("div", { class: "stack", role: "alert" }),
    el("div", { class: "buy" }),
  ];
  const onsubmit = oneAtATime(purchase);
  root.append(
    el("a", { class: "back", href: "#/" }, t.allOffers),
    el(
      "article",
      { class: "product" },
      image,
      el(
        "form",
        { class: "stack", onsubmit, oninput: render },
        summary,
        fields.node,
        messages,
        action,
      ),
    ),
  );

  function mayBuy() {
    return buyer() !== null && !buying && (unconfirmed().has(id) || phaseOf(offer) === "live");
  }

  async function purchase() {
    if (!mayBuy()) return;
    [buying, refusal] = [true, null];
    render();
    try {
      const order = await buy(offer, fields.choice(offer), signal);
      fields.forget();
      // `buying` stays set, so that a tap before the next view appears does nothing.
      location.hash = `#/orders/${order.id}`;
    } catch (error) {
      if (signal.aborted) return;
      [buying, refusal] = [false, explain(error)];
      if (error instanceof ApiError) ownOrder = error.data?.orders?.at(-1) ?? ownOrder;
      render();
      messages.scrollIntoView({ block: "nearest" });
    }
  }

  function buyButton() {
    const phase = phaseOf(offer);
    const idle = unconfirmed().has(id) ? t.tryAgain : phase === "live" ? t.buy : t.phase[phase];
    const total = money(offer.price * fields.choice(offer).quantity, offer.currency);
    return [
      el("p", { class: "total" }, el("span", {}, t.total), el("strong", {}, total)),
      // Not `disabled`: a keyboard user waits on this button for the sale to open.
      el(
        "button",
        { class: "button primary large", "data-key": "buy", "aria-disabled": !mayBuy() },
        buying ? t.buying : idle,
      ),
    ];
  }

  function render() {
    const waiting = unconfirmed().has(id);
    draw(image, showcase(offer));
    draw(summary, description(offer));
    fields.render(offer);
    fields.node.disabled = waiting && !buying;
    draw(
      messages,
      refusal && notice("bad", refusal),
      buying && waiting && notice("info", t.stillBuying),
      ownOrder &&
        notice(
          "info",
          t.alreadyOrdered,
          " ",
          el("a", { href: `#/orders/${ownOrder}` }, t.viewOrder),
        ),
      phaseOf(offer) === "sold_out" && offer.held > 0 && notice("info", t.mayReturn),
    );
    draw(action, buyer() === null ? signInPrompt(t.signInToBuy) : buyButton());
  }

  async function recallBuyer() {
    if (buyer() === null) return;
    /** @type {[List<JsonObject>, List<Order>]} */
    const [addresses, orders] = await Promise.all([
      asBuyer("GET", "/v1/addresses", { signal }),
      asBuyer("GET", "/v1/orders", { query: { offer: id }, signal }),
    ]);
    fields.suggest(addresses.items);
    ownOrder ??= orders.items.find(
      ({ status }) => !["cancelled", "expired", "refunded"].includes(status),
    )?.id;
  }

  await Promise.all([
    unconfirmed().has(id) && purchase(),
    // A buyer can do without their earlier addresses and orders.
    recallBuyer().catch(console.warn),
    every(100, signal, render),
    every(1500, signal, async () => (offer = newer(offer, await load()))),
  ]);
}

/** @param {Offer} offer */
function description(offer) {
  const seconds = offer.payment_window_seconds;
  const [unit, size] =
    seconds % 3600 === 0 ? ["hour", 3600] : seconds % 60 === 0 ? ["minute", 60] : ["second", 1];
  const payWithin = (seconds / size).toLocaleString(document.documentElement.lang, {
    style: "unit",
    unit,
    unitDisplay: "long",
  });
  return [
    el("h1", {}, offer.title),
    el(
      "div",
      { class: "deal", "data-phase": phaseOf(offer) },
      priceTag(offer),
      windowCountdown([offer]),
    ),
    stockBar(offer),
    el(
      "ul",
      { class: "terms" },
      el("li", {}, t.limit(offer.per_buyer_limit)),
      el("li", {}, t.payWithin(payWithin)),
    ),
  ];
}
