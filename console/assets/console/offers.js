// The offers by sale, and the actions on a whole sale.

import { draw, el } from "../shared/dom.js";
import { money } from "../shared/money.js";
import { every } from "../shared/timers.js";
import { badge, button, linkButton, notice } from "../shared/widgets.js";
import { pager } from "./pager.js";
import {
  confirmAction,
  count,
  filters,
  heading,
  statusBadge,
  table,
  twoLines,
  when,
  words,
} from "./parts.js";
import { windowFields } from "./schedule.js";
import { command, may } from "./staff.js";

const STATUSES = ["draft", "upcoming", "live", "sold_out", "paused", "ended"];

/**
 * The switches that would change an offer.
 * @param {Offer} offer
 */
export function switchesFor({ status }) {
  if (status === "ended") return [];
  return [status === "draft" ? "approve" : status === "paused" ? "resume" : "pause", "close"];
}

/** @param {Offer} offer */
export function offerBadges(offer) {
  return [
    statusBadge(offer.settled ? "settled" : offer.status),
    offer.rehearsal && [" ", badge("rehearsal", "Rehearsal")],
  ];
}

/** @type {import("./parts.js").Column<Offer>[]} */
const COLUMNS = [
  [
    "Offer",
    (offer) => twoLines(el("a", { href: `#/offers/${offer.id}` }, offer.title), offer.sku),
    "wide",
  ],
  ["Status", offerBadges],
  ["Window", (offer) => twoLines(when(offer.starts_at), ["to ", when(offer.ends_at)])],
  ["Price", (offer) => money(offer.price, offer.currency), "number"],
  ["Available", (offer) => count(offer.available), "number"],
  ["Held", (offer) => count(offer.held), "number"],
  ["Sold", (offer) => count(offer.sold), "number"],
];

/** @type {AsyncView} */
export async function offersView({ root, query, signal }) {
  const { form, values } = filters("/offers", query, {
    sale: "Sale",
    sku: "SKU",
    status: STATUSES,
  });
  const outcome = el("div", { class: "stack", role: "status" });
  const list = pager("/v1/admin/offers", { query: values, signal }, bySale, "No offers here.");

  /** @param {Offer[]} all */
  function bySale(all) {
    return [...Map.groupBy(all, (offer) => offer.sale)].map(([sale, offers]) =>
      el(
        "section",
        { class: "panel stack offers", "data-key": sale ?? "" },
        el(
          "div",
          { class: "row apart" },
          el("h2", {}, sale ?? "In no sale"),
          sale && may("manage") && el("div", { class: "row" }, saleButtons(sale, offers)),
        ),
        table(COLUMNS, offers, (offer) => ({ "data-key": offer.id })),
      ),
    );
  }

  /** @param {string} sale @param {Offer[]} offers */
  function saleButtons(sale, offers) {
    const useful = [
      ...offers.flatMap(switchesFor),
      offers.some((offer) => !offer.settled) && "reschedule",
    ];
    return ["approve", "resume", "pause", "reschedule", "close"]
      .filter((action) => useful.includes(action))
      .map((action) =>
        button(`${action}-sale`, `${words(action)} all`, () => actOnSale(sale, action, offers)),
      );
  }

  /** @param {string} sale @param {string} action @param {Offer[]} offers */
  function actOnSale(sale, action, [first]) {
    const times = action === "reschedule" && first ? windowFields(first) : null;
    const scope = `This applies to every offer in “${sale}”, also those not in view.`;
    const body = [
      el("p", {}, scope, action === "close" && " Closing cannot be undone."),
      times?.fields,
    ];
    confirmAction(`${words(action)} the sale`, body, async () => {
      const path = `/v1/admin/sales/${encodeURIComponent(sale)}/${action}`;
      /** @type {List<SaleResult>} */
      const { items } = await command("POST", path, times?.changes());
      const failed = items.filter((result) => !result.ok);
      draw(
        outcome,
        notice(
          failed.length ? "info" : "good",
          `${words(action)} “${sale}”: done for ${items.length - failed.length} of ${items.length} offers.`,
        ),
        failed.map((result) => notice("bad", `${result.id}: ${result.message}`)),
      );
      outcome.scrollIntoView({ block: "nearest" });
    });
  }

  root.append(
    heading(
      "Offers",
      "One product, at one price, for one window.",
      may("manage") && linkButton("new", "New offer", "#/new-offer", "primary"),
    ),
    form,
    outcome,
    list.node,
  );
  await every(1500, signal, list.load);
}
