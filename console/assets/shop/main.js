// The storefront.

import { followServerClock } from "../shared/clock.js";
import { byId, draw, el } from "../shared/dom.js";
import { currentPath, show, takeFromAddress } from "../shared/router.js";
import { button, linkButton, notice } from "../shared/widgets.js";
import { signInButton, signInPrompt, viewBeforeLogin } from "./handover.js";
import { explain, t } from "./language.js";
import { offerView } from "./offer.js";
import { orderView } from "./order.js";
import { ordersView } from "./orders.js";
import { unconfirmed } from "./purchase.js";
import { roundsView } from "./rounds.js";
import { buyer, signIn, signInLapsed, signOut, watchSession } from "./session.js";

/** @param {View} view @returns {View} */
function forBuyers(view) {
  return (visit) => {
    if (buyer() !== null) return view(visit);
    visit.root.append(
      el("div", { class: "empty" }, el("p", {}, t.signInForOrders), signInPrompt(t.signIn)),
    );
  };
}

const views = {
  "/": roundsView,
  "/offers/*": offerView,
  "/orders": forBuyers(ordersView),
  "/orders/*": forBuyers(orderView),
};

function header() {
  const [who, { code, name }] = [buyer(), t.otherLanguage];
  return [
    el(
      "a",
      { class: "brand", href: "#/" },
      el("img", { src: "/assets/shared/logo.svg", alt: "" }),
      el("span", {}, t.brand),
    ),
    el(
      "nav",
      {},
      el("span", { class: "who" }, who !== null && t.signedInAs(who)),
      linkButton(
        "language",
        el("span", { lang: code }, name),
        `?lang=${code}${location.hash}`,
        "quiet",
      ),
      linkButton("orders", t.myOrders, "#/orders", "quiet"),
      who === null ? signInButton(t.signIn) : button("sign-out", t.signOut, signOut, "quiet"),
    ),
  ];
}

function notices() {
  const elsewhere = [...unconfirmed().keys()]
    .map((id) => `/offers/${id}`)
    .filter((path) => path !== currentPath());
  return [
    signInLapsed() && notice("bad", t.refusal.unauthenticated),
    elsewhere.map((path) =>
      notice("info", t.unconfirmed, " ", el("a", { href: `#${path}` }, t.checkPurchase)),
    ),
  ];
}

function render() {
  draw(byId("header"), header());
  draw(byId("notices"), notices());
  show(views, (error) => [
    el("p", {}, explain(error)),
    el(
      "div",
      { class: "row" },
      button("retry", t.tryAgain, render),
      linkButton("offers", t.allOffers, "#/"),
    ),
  ]);
}

/** Takes the token that the shop's login page sent, and goes back to where the buyer was. */
function takeToken() {
  const token = takeFromAddress("token");
  if (token === null) return null;
  history.replaceState(null, "", viewBeforeLogin.get() || "#/");
  viewBeforeLogin.set(null);
  return token;
}

const firstToken = takeToken();
document.title = t.brand;
draw(byId("reconnecting"), t.reconnecting);
await followServerClock();
if (firstToken) signIn(firstToken);
watchSession(render);
addEventListener("hashchange", () => {
  const token = takeToken();
  if (token) signIn(token);
  render();
});
render();
