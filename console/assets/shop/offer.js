// One offer, and the form that buys it or enters its line.

import { addressLine } from "../shared/address.js";
import { newer, read, refusedWith } from "../shared/api.js";
import { el } from "../shared/dom.js";
import { backLink } from "../shared/place.js";
import { every } from "../shared/timers.js";
import { notice, oneAtATime } from "../shared/widgets.js";
import { checkoutFields } from "./checkout.js";
import { buyLabel, isOnOffer, phaseOf } from "./goods.js";
import { signInPrompt } from "./handover.js";
import { t } from "./language.js";
import { noteDigest } from "./noted-digest.js";
import { jittered, keepFreshAtPace, ordersPauseMs } from "./pace.js";
import { buyButton, productPage } from "./product.js";
import { buy, unconfirmed } from "./purchase.js";
import { hasPassed, refusalText } from "./refusal.js";
import { asBuyer, buyer } from "./session.js";
import { isDrawOpen, isFinal, wayToGet } from "./ways.js";

/** A read of the offer may be this much older than a command's answer. */
const READ_LAG_MS = 1000;
const REFRESH_MS = 1250;
/** Nothing is gained by speed while a draw is open, and its crowd stays for long. */
const REFRESH_IN_DRAW_MS = 10_000;

/** @type {AsyncView} */
export async function offerView({ root, id, signal }) {
  /** @returns {Promise<Offer>} */
  const load = () => read(`/v1/offers/${id}`, { signal });
  let offer = await load();
  /** @type {Draw | null} */
  let draw = null;
  let buying = false;
  /** @type {(import("./refusal.js").Refusal & {atMs: number}) | null} */
  let refusal = null;
  /**
   * The buyer's orders that hold units of this offer, or wait for some.
   * @type {Order[]}
   */
  let ownOrders = [];

  await loadDraw();
  const fields = checkoutFields(id, unconfirmed().get(id));
  const page = productPage(fields.node, { onsubmit: oneAtATime(purchase), oninput });
  root.append(backLink("/", t.allOffers), page.node);

  function oninput() {
    refusal = null;
    render();
  }

  function way() {
    return wayToGet(offer, draw, { sku: fields.sku(offer), quantity: fields.quantity() });
  }

  function mayBuy() {
    return buyer() !== null && !buying && (unconfirmed().has(id) || isOnOffer(offer, way()));
  }

  async function purchase() {
    const choice = mayBuy() && (unconfirmed().get(id) ?? fields.choice(offer));
    if (!choice) return;
    [buying, refusal] = [true, null];
    render();
    try {
      const order = await buy(offer, choice, way() === "buy" ? "reservations" : "entries", signal);
      fields.forget();
      // `buying` stays set, so that a tap before the next view appears does nothing.
      location.hash = `#/orders/${order.id}`;
    } catch (error) {
      if (refusedWith(error, "limit_reached")) await loadOrders().catch(console.warn);
      if (signal.aborted) return;
      [buying, refusal] = [false, { error, choice, atMs: performance.now() }];
      render();
    }
  }

  function notices() {
    const taken = ownOrders.reduce((units, order) => units + order.quantity, 0);
    const allowance = Math.max(offer.per_buyer_limit - taken, 0);
    return [
      refusal && notice("bad", refusalText(refusal, offer, allowance)),
      buying && unconfirmed().has(id) && notice("info", t.stillBuying),
      ownOrders[0] && ownOrderNotice(ownOrders[0]),
      prospects().map((sentence) => notice("info", sentence)),
    ];
  }

  /** What a buyer who cannot simply buy may hope for. */
  function prospects() {
    if (draw?.called_off) return [t.drawCalledOff];
    if (draw && draw.status !== "drawn") {
      return [offer.waiting_list ? t.joinBehindDraw : t.awaitingDraw];
    }
    if (way() === "waiting_list" && isOnOffer(offer, way())) return [t.waitingListRules];
    const mayReturn = phaseOf(offer) === "sold_out" && offer.held > 0 && offer.waiting === 0;
    return mayReturn ? [t.mayReturn] : [];
  }

  function controls() {
    if (buyer() === null) return signInPrompt(t.signInToBuy);
    const sent = unconfirmed().get(id);
    const address = sent?.address ?? fields.address();
    const busy = way() === "buy" ? t.buying : t.entering;
    const label = buying ? busy : sent ? t.tryAgain : buyLabel(offer, way());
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
    await loadDraw();
    if (refusal && askedMs > refusal.atMs + READ_LAG_MS && hasPassed(refusal, offer, draw)) {
      refusal = null;
    }
  }

  /** Between the close and the draw, only the draw itself tells that nothing can be bought. */
  async function loadDraw() {
    if (!offer.draw || (isDrawOpen(offer) && offer.status !== "ended")) {
      draw = null;
    } else if (!isFinal(draw)) {
      /** @type {Draw} */
      const seen = await read(`/v1/offers/${id}/draw`, { signal });
      ownOrders.forEach((order) => noteDigest(order, seen));
      draw = seen;
    }
  }

  function refreshPauseMs() {
    return isDrawOpen(offer) ? jittered(REFRESH_IN_DRAW_MS) : REFRESH_MS;
  }

  async function loadOrders() {
    /** @type {List<Order>} */
    const { items } = await asBuyer("GET", "/v1/orders", { query: { offer: id }, signal });
    const holding = items.filter(
      ({ status }) => !["cancelled", "expired", "refunded", "lost"].includes(status),
    );
    if (holding.length < ownOrders.length) refusal = null;
    ownOrders = holding;
  }

  async function recallBuyer() {
    if (buyer() === null) return;
    const [addresses] = await Promise.all([
      asBuyer("GET", "/v1/addresses", { signal }),
      loadOrders(),
    ]);
    fields.suggest(addresses.items);
  }

  await Promise.all([
    unconfirmed().has(id) && purchase(),
    // A buyer can do without their earlier addresses and orders.
    recallBuyer().catch(console.warn),
    every(100, signal, render),
    keepFreshAtPace(refreshPauseMs, signal, refresh),
    // Only those who have an order ask, so a crowd that waits for the opening adds no load.
    keepFreshAtPace(
      () => ordersPauseMs(ownOrders),
      signal,
      async () => ownOrders.length && loadOrders(),
    ),
  ]);
}

/** @param {Order} order */
function ownOrderNotice({ id, status }) {
  const [text, link] =
    status === "waiting" ? [t.alreadyEntered, t.viewEntry] : [t.alreadyOrdered, t.viewOrder];
  return notice("info", text, " ", el("a", { href: `#/orders/${id}` }, link));
}
