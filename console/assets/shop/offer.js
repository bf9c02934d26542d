// One offer, and the form that buys it.

import { addressLine } from "../shared/address.js";
import { newer, read, refusedWith } from "../shared/api.js";
import { el } from "../shared/dom.js";
import { backLink } from "../shared/place.js";
import { keepFresh } from "../shared/poll.js";
import { every } from "../shared/timers.js";
import { notice, oneAtATime } from "../shared/widgets.js";
import { checkoutFields } from "./checkout.js";
import { buyLabel, phaseOf } from "./goods.js";
import { signInPrompt } from "./handover.js";
import { t } from "./language.js";
import { buyButton, productPage } from "./product.js";
import { buy, unconfirmed } from "./purchase.js";
import { hasPassed, refusalText } from "./refusal.js";
import { asBuyer, buyer } from "./session.js";

/** A read of the offer may be this much older than a command's answer. */
const READ_LAG_MS = 1000;

/** @type {AsyncView} */
export async function offerView({ root, id, signal }) {
  /** @returns {Promise<Offer>} */
  const load = () => read(`/v1/offers/${id}`, { signal });
  let offer = await load();
  let buying = false;
  /** @type {(import("./refusal.js").Refusal & {atMs: number}) | null} */
  let refusal = null;
  /**
   * The buyer's orders that hold units of this offer.
   * @type {Order[]}
   */
  let ownOrders = [];

  const fields = checkoutFields(id, unconfirmed().get(id));
  const page = productPage(fields.node, { onsubmit: oneAtATime(purchase), oninput });
  root.append(backLink("/", t.allOffers), page.node);

  function oninput() {
    refusal = null;
    render();
  }

  function mayBuy() {
    return buyer() !== null && !buying && (unconfirmed().has(id) || phaseOf(offer) === "live");
  }

  async function purchase() {
    const choice = mayBuy() && (unconfirmed().get(id) ?? fields.choice(offer));
    if (!choice) return;
    [buying, refusal] = [true, null];
    render();
    try {
      const order = await buy(offer, choice, signal);
      fields.forget();
      // `buying` stays set, so that a tap before the next view appears does nothing.
      location.hash = `#/orders/${order.id}`;
    } catch (error) {
      if (refusedWith(error, "limit_reached")) await loadOwnOrders().catch(console.warn);
      if (signal.aborted) return;
      [buying, refusal] = [false, { error, choice, atMs: performance.now() }];
      render();
    }
  }

  function notices() {
    const taken = ownOrders.reduce((units, order) => units + order.quantity, 0);
    const allowance = Math.max(offer.per_buyer_limit - taken, 0);
    const orderLink = ownOrders[0] && el("a", { href: `#/orders/${ownOrders[0].id}` }, t.viewOrder);
    return [
      refusal && notice("bad", refusalText(refusal, offer, allowance)),
      buying && unconfirmed().has(id) && notice("info", t.stillBuying),
      orderLink && notice("info", t.alreadyOrdered, " ", orderLink),
      phaseOf(offer) === "sold_out" && offer.held > 0 && notice("info", t.mayReturn),
    ];
  }

  function controls() {
    if (buyer() === null) return signInPrompt(t.signInToBuy);
    const sent = unconfirmed().get(id);
    const address = sent?.address ?? fields.address();
    const label = buying ? t.buying : sent ? t.tryAgain : buyLabel(offer);
    return [
      address && el("p", { class: "destination" }, t.about(t.deliverTo, addressLine(address))),
      buyButton(offer, sent?.quantity ?? fields.quantity(), label, mayBuy()),
    ];
  }

  function render() {
    // What is on the screen stays what was sent.
    fields.render(offer, buying || unconfirmed().has(id));
    page.render(offer, notices(), controls());
  }

  async function refresh() {
    const askedMs = performance.now();
    offer = newer(offer, await load());
    if (refusal && askedMs > refusal.atMs + READ_LAG_MS && hasPassed(refusal, offer)) {
      refusal = null;
    }
  }

  async function loadOwnOrders() {
    /** @type {List<Order>} */
    const { items } = await asBuyer("GET", "/v1/orders", { query: { offer: id }, signal });
    const holding = items.filter(
      ({ status }) => !["cancelled", "expired", "refunded"].includes(status),
    );
    if (holding.length < ownOrders.length) refusal = null;
    ownOrders = holding;
  }

  async function recallBuyer() {
    if (buyer() === null) return;
    const [addresses] = await Promise.all([
      asBuyer("GET", "/v1/addresses", { signal }),
      loadOwnOrders(),
    ]);
    fields.suggest(addresses.items);
  }

  await Promise.all([
    unconfirmed().has(id) && purchase(),
    // A buyer can do without their earlier addresses and orders.
    recallBuyer().catch(console.warn),
    every(100, signal, render),
    keepFresh(1500, signal, refresh),
    // Only those who have an order ask, so a waiting crowd adds no load.
    keepFresh(3000, signal, async () => ownOrders.length && loadOwnOrders()),
  ]);
}
