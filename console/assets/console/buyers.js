// Looks up a buyer's ban, and shows the record of bans.

import { search } from "../shared/api.js";
import { draw, el } from "../shared/dom.js";
import { keepFresh } from "../shared/poll.js";
import { badge, button, facts, linkButton } from "../shared/widgets.js";
import { askToBan, askToUnban, buyerPath } from "./bans.js";
import { t } from "./language.js";
import { filters, readList, staffList } from "./lists.js";
import { heading, panel, when } from "./parts.js";
import { get, may } from "./staff.js";

const REFRESH_MS = 5000;

/** @param {string} buyer */
export function buyerLink(buyer) {
  return el("a", { href: `#/buyers${search({ buyer })}` }, buyer);
}

/** @param {Ban} ban @param {string} otherwise */
function banBadge({ banned }, otherwise) {
  return banned ? badge("banned", t.bans.banned) : badge("allowed", otherwise);
}

/** @type {import("./parts.js").Column<Ban>[]} */
const COLUMNS = [
  [t.field.buyer, (ban) => buyerLink(ban.buyer_id), "wide"],
  [t.field.status, (ban) => banBadge(ban, t.bans.lifted)],
  [t.bans.reason, (ban) => ban.reason, "wide"],
  [t.actor, (ban) => ban.actor],
  [t.time, (ban) => ban.at && when(ban.at)],
];

/** @param {Ban} ban @param {() => unknown} changed */
function buyerPanel(ban, changed) {
  const buyer = ban.buyer_id;
  return panel(
    buyer,
    facts([
      [t.field.status, banBadge(ban, t.bans.notBanned)],
      [t.bans.reason, ban.reason],
      [t.actor, ban.actor],
      [t.time, ban.at && when(ban.at)],
    ]),
    el(
      "div",
      { class: "row" },
      linkButton("orders", t.orders, `#/orders${search({ buyer })}`),
      ban.banned
        ? button("unban", t.bans.unban, () => askToUnban(buyer, changed))
        : button("ban", t.bans.ban, () => askToBan([buyer], changed)),
    ),
  );
}

/** @type {AsyncView} */
export async function buyersView({ root, query, signal }) {
  const buyer = query.get("buyer");
  const found = el("div", { hidden: !buyer, "data-key": "found" });
  const record = staffList({
    read: (atLeast) => readList("/v1/audit/bans", { signal }, atLeast),
    key: (ban) => `${ban.at} ${ban.buyer_id}`,
    columns: COLUMNS,
    nothing: t.bans.none,
    signal,
  });

  async function lookUp() {
    if (!buyer) return;
    const ban = await get(`${buyerPath(buyer)}/ban`, { signal });
    draw(
      found,
      buyerPanel(ban, () => Promise.all([lookUp(), record.reload()])),
    );
  }

  root.append(
    heading(
      t.bans.buyers,
      t.bans.lookUp,
      may("manage") && linkButton("lists", t.buyerLists.title, "#/lists"),
    ),
    filters("/buyers", query, ["buyer"]).node,
    found,
    el("h2", {}, t.bans.record),
    record.node,
  );
  await Promise.all([lookUp(), record.follow(REFRESH_MS), keepFresh(REFRESH_MS, signal, lookUp)]);
}
