// The operator console.

import { refusedWith } from "../shared/api.js";
import { brandLink, languageButton } from "../shared/brand.js";
import { followServerClock } from "../shared/clock.js";
import { config } from "../shared/config.js";
import { byId, draw, el } from "../shared/dom.js";
import { textField } from "../shared/fields.js";
import { form } from "../shared/form.js";
import { explain, translateRefusalsWith } from "../shared/problems.js";
import { currentPath, show, takeFromAddress } from "../shared/router.js";
import { staffKey } from "../shared/staff-key.js";
import { announce, button } from "../shared/widgets.js";
import { auditIndexView, auditView } from "./audit.js";
import { buyerListsView, buyerListView } from "./buyer-lists.js";
import { buyersView } from "./buyers.js";
import { erasuresView } from "./erasures.js";
import { importView } from "./import.js";
import { t } from "./language.js";
import { ledgerView } from "./ledger.js";
import { lookalikesView } from "./lookalikes.js";
import { editOfferView, newOfferView } from "./offer-form.js";
import { offerView } from "./offer.js";
import { offersView } from "./offers.js";
import { orderView } from "./order.js";
import { ordersView } from "./orders.js";
import { refundsView } from "./refunds.js";
import { problemsFor } from "./refusals.js";
import { reportsView } from "./report.js";
import { holder, may, signIn, signOut } from "./staff.js";
import { webhooksView } from "./webhooks.js";

/** @typedef {import("./staff.js").Permission} Permission */

/**
 * The menu. Each section opens on its first view.
 * @type {{name: string, needs?: Permission, views: Record<string, View>}[]}
 */
const SECTIONS = [
  {
    name: t.offers,
    views: {
      "/offers": offersView,
      "/offers/*": offerView,
      "/new-offer": guarded("manage", newOfferView),
      "/edit-offer/*": guarded("manage", editOfferView),
      "/lookalikes/*": guarded("support", lookalikesView),
    },
  },
  { name: t.importing.menu, needs: "manage", views: { "/import": importView } },
  { name: t.orders, views: { "/orders": ordersView, "/orders/*": orderView } },
  { name: t.refundsDue, needs: "finance", views: { "/refunds": refundsView } },
  { name: t.ledger, needs: "finance", views: { "/ledger": ledgerView } },
  { name: t.reports, needs: "finance", views: { "/reports": reportsView } },
  { name: t.webhooks, needs: "manage", views: { "/webhooks": webhooksView } },
  {
    name: t.audit,
    needs: "audit",
    views: { "/audit": auditIndexView, "/audit/*": auditView, "/erasures": erasuresView },
  },
  {
    name: t.bans.buyers,
    needs: "support",
    views: {
      "/buyers": buyersView,
      "/lists": guarded("manage", buyerListsView),
      "/lists/*": guarded("manage", buyerListView),
    },
  },
];

/** @type {Record<string, View>} */
const VIEWS = {
  "/": (visit) => (currentPath() === "/" ? offersView(visit) : say(visit, t.noSuchPage)),
};
for (const { needs, views } of SECTIONS) {
  for (const [path, view] of Object.entries(views))
    VIEWS[path] = needs ? guarded(needs, view) : view;
}

/** @param {Permission} permission @param {View} view @returns {View} */
function guarded(permission, view) {
  return (visit) => (may(permission) ? view(visit) : say(visit, t.notForRole(roleName())));
}

/** @param {Visit} visit @param {string} sentence */
function say({ root }, sentence) {
  root.append(el("div", { class: "empty" }, el("h1", {}, sentence)));
}

function roleName() {
  return holder ? t.role[holder.role] : "";
}

/** @param {string | null} key */
async function enter(key) {
  if (key) await signIn(key).catch((error) => announce("bad", explain(error)));
  render();
}

function leave() {
  signOut();
  render();
}

/** @type {View} */
function signInView({ root }) {
  const key = { type: "password", autocomplete: "current-password", hint: t.keyHint };
  root.append(
    form({
      look: "panel stack sign-in",
      body: [el("h1", {}, t.title), textField(t.staffKey, "key", key)],
      confirm: t.signIn,
      key: "sign-in",
      submit: (values) => signIn(values.key),
      done: render,
    }),
  );
  root.querySelector("input")?.focus();
}

function menu() {
  const place = `/${currentPath().split("/")[1] || "offers"}`;
  return SECTIONS.filter(({ needs }) => !needs || may(needs)).map(({ name, views }) => {
    const current = place in views || `${place}/*` in views;
    return el("a", { href: `#${Object.keys(views)[0]}`, "aria-current": current && "page" }, name);
  });
}

function render() {
  draw(
    byId("header"),
    brandLink(config.shop_name ?? "seckill", "#/offers"),
    el("nav", {}, holder && menu()),
    el(
      "div",
      { class: "holder" },
      holder && el("p", {}, holder.name, el("small", {}, roleName())),
      languageButton(),
      holder && button("sign-out", t.signOut, leave),
    ),
  );
  show(holder ? VIEWS : { "/": signInView }, (error) => [
    el("h1", {}, explain(error)),
    refusedWith(error, "unauthenticated")
      ? button("sign-in-again", t.signInAgain, leave)
      : button("retry", t.tryAgain, render),
  ]);
}

const firstKey = takeFromAddress("key") ?? staffKey.get();
translateRefusalsWith(problemsFor);
document.title = `${config.shop_name ?? "seckill"} · ${t.title}`;
draw(byId("reconnecting"), t.reconnecting);
await followServerClock();
await enter(firstKey);
addEventListener("hashchange", () => {
  const key = takeFromAddress("key");
  if (key) enter(key);
  else render();
});
