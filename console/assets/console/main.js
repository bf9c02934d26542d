// The operator console.

import { refusedWith } from "../shared/api.js";
import { followServerClock } from "../shared/clock.js";
import { byId, draw, el } from "../shared/dom.js";
import { currentPath, show, takeFromAddress } from "../shared/router.js";
import { button, field, notice, oneAtATime } from "../shared/widgets.js";
import { auditIndexView, auditView } from "./audit.js";
import { editOfferView, newOfferView } from "./offer-form.js";
import { offerView } from "./offer.js";
import { offersView } from "./offers.js";
import { orderView } from "./order.js";
import { ordersView } from "./orders.js";
import { explain } from "./parts.js";
import { refundsView } from "./refunds.js";
import { holder, may, savedKey, signIn, signOut } from "./staff.js";
import { webhooksView } from "./webhooks.js";

/**
 * The sections that this key may use, each with its views. The first view is the one in the menu.
 */
function sections() {
  const offerForms = may("manage") && {
    "/new-offer": newOfferView,
    "/edit-offer/*": editOfferView,
  };
  /** @type {[string, Record<string, View> | false][]} */
  const all = [
    ["Offers", { "/offers": offersView, "/offers/*": offerView, "/": offersView, ...offerForms }],
    ["Orders", { "/orders": ordersView, "/orders/*": orderView }],
    ["Refunds due", { "/refunds": refundsView }],
    ["Webhooks", may("manage") && { "/webhooks": webhooksView }],
    ["Audit", may("audit") && { "/audit": auditIndexView, "/audit/*": auditView }],
  ];
  return all.flatMap(([name, views]) => (holder && views ? [{ name, views }] : []));
}

let signInProblem = "";

/** @param {string | null} key */
async function enter(key) {
  signInProblem = "";
  if (key) {
    await signIn(key).catch((error) => {
      signInProblem = refusedWith(error, "unauthenticated", "forbidden")
        ? "That is not a staff key."
        : explain(error);
    });
  }
  render();
}

function leave() {
  signOut();
  render();
}

/** @type {View} */
function signInView({ root }) {
  const key = el("input", {
    type: "password",
    name: "key",
    required: true,
    autocomplete: "current-password",
  });
  root.append(
    el(
      "form",
      { class: "panel stack sign-in", onsubmit: oneAtATime(() => enter(key.value.trim())) },
      el("h1", {}, "Operator console"),
      field("Staff key", key, "It is kept in this tab only."),
      el("div", { role: "alert" }, signInProblem && notice("bad", signInProblem)),
      el("button", { class: "button primary", "data-key": "sign-in" }, "Sign in"),
    ),
  );
  key.focus();
}

function render() {
  const place = `/${currentPath().split("/")[1]}`;
  const menu = sections().map(({ name, views }) => {
    const current = place in views || `${place}/*` in views;
    return el("a", { href: `#${Object.keys(views)[0]}`, "aria-current": current && "page" }, name);
  });
  draw(
    byId("header"),
    el(
      "a",
      { class: "brand", href: "#/offers" },
      el("img", { src: "/assets/shared/logo.svg", alt: "" }),
      "seckill",
    ),
    el("nav", {}, menu),
    holder &&
      el(
        "div",
        { class: "holder" },
        el("p", {}, holder.name, el("small", {}, holder.role)),
        button("sign-out", "Sign out", leave),
      ),
  );
  const views = Object.assign({ "/": signInView }, ...sections().map((section) => section.views));
  show(views, (error) => [
    el("p", {}, explain(error)),
    refusedWith(error, "unauthenticated")
      ? button("sign-in-again", "Sign in again", leave)
      : button("retry", "Try again", render),
  ]);
}

const firstKey = takeFromAddress("key") ?? savedKey();
await followServerClock();
await enter(firstKey);
addEventListener("hashchange", () => enter(takeFromAddress("key")));
