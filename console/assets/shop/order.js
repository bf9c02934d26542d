// One order, followed from the queue to its payment.

import { addressLine } from "../shared/address.js";
import { newer, read } from "../shared/api.js";
import { localTime } from "../shared/clock.js";
import { draw, el } from "../shared/dom.js";
import { ask } from "../shared/form.js";
import { money } from "../shared/money.js";
import { backLink } from "../shared/place.js";
import { keepFresh } from "../shared/poll.js";
import { every } from "../shared/timers.js";
import { button, facts, linkButton, notice } from "../shared/widgets.js";
import { countdown, picture } from "./goods.js";
import { payButton } from "./handover.js";
import { t } from "./language.js";
import { confirmWith } from "./purchase.js";
import { asBuyer, onceAsBuyer } from "./session.js";

/** @param {Order} order */
export function isUnpaid({ status }) {
  return ["queued", "reserved", "awaiting_payment"].includes(status);
}

/**
 * An order shows without its picture if the offer cannot be read.
 * @param {string} offerId
 * @param {AbortSignal} signal
 * @returns {Promise<string | null>}
 */
export function imageOf(offerId, signal) {
  return read(`/v1/offers/${offerId}`, { signal }).then(
    (offer) => offer.image_url,
    () => null,
  );
}

/** @param {Order} order @param {string | null | undefined} image */
export function orderLine(order, image) {
  return el(
    "div",
    { class: "line" },
    picture(image),
    el(
      "div",
      {},
      el("h2", {}, order.title),
      el(
        "p",
        { class: "muted" },
        order.variant && `${order.variant} · `,
        `${money(order.unit_price, order.currency)} × ${order.quantity}`,
      ),
    ),
    el("strong", {}, money(order.total, order.currency)),
  );
}

/** @type {AsyncView} */
export async function orderView({ root, id, signal }) {
  const path = `/v1/orders/${id}`;
  /** @type {Order} */
  let order = await asBuyer("GET", path, { signal });
  /** @type {string | null} */
  let image = null;
  let [address, addressVersion] = ["", 0];

  /** @param {string} to @param {unknown} [body] */
  async function post(to, body) {
    const answer = await onceAsBuyer("POST", to, { body });
    order = newer(order, answer);
    render();
  }

  function cancel() {
    ask({
      title: t.cancelOrder,
      body: el("p", {}, t.cancelWarning),
      dismiss: t.keepOrder,
      submit: () => post(`${path}/cancel`),
    });
  }

  function nextStep() {
    if (!isUnpaid(order)) return linkButton("offers", t.allOffers, "#/");
    return [
      countdown(t.timeToPay, Date.parse(order.expires_at)),
      el(
        "div",
        { class: "row" },
        button("cancel", t.cancelOrder, cancel, "large"),
        order.status === "reserved" &&
          button("create", t.confirmOrder, () => post("/v1/orders", { id }), "primary large"),
        order.status === "awaiting_payment" && payButton(order, post),
      ),
    ];
  }

  function render() {
    const { title, text } = t.order[order.status];
    draw(
      root,
      backLink("/orders", t.myOrders),
      el(
        "section",
        { class: "panel outcome", "data-status": order.status },
        el("div", { class: "mark", "aria-hidden": true }),
        el("div", { role: "status" }, el("h1", {}, title), el("p", { class: "muted" }, text)),
        el("div", { class: "stack", role: "alert" }, order.payments.map(refundNotice)),
        nextStep(),
      ),
      el(
        "section",
        { class: "panel stack" },
        orderLine(order, image),
        facts([
          [t.deliverTo, address],
          [t.orderNumber, el("span", { class: "code" }, order.id)],
          [t.orderedAt, localTime(order.reserved_at)],
          [t.paidAt, order.paid_at && localTime(order.paid_at)],
        ]),
      ),
    );
  }

  // It goes on after the order has ended: a late payment or a refund may still arrive.
  async function awaitChange() {
    const seen = await asBuyer("GET", path, { query: { wait: 5, while: order.status }, signal });
    order = newer(order, seen);
    await loadAddress();
  }

  async function loadAddress() {
    const { version } = order;
    if (version === addressVersion) return;
    address = addressLine((await asBuyer("GET", `${path}/details`, { signal })).address);
    addressVersion = version;
  }

  confirmWith(order);
  root.classList.add("narrow");
  await Promise.all([
    every(200, signal, render),
    keepFresh(250, signal, awaitChange),
    imageOf(order.offer_id, signal).then((url) => (image = url)),
    loadAddress().catch(console.warn),
  ]);
}

/** @param {Payment} payment */
function refundNotice({ status, amount, currency }) {
  if (status === "applied") return null;
  return notice(
    "info",
    (status === "refund_due" ? t.refundDue : t.refunded)(money(amount, currency)),
  );
}
