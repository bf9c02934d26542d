// What a whole sale came to.

import { gather, refusedWith, search } from "../shared/api.js";
import { el } from "../shared/dom.js";
import { money } from "../shared/money.js";
import { linkButton, notice } from "../shared/widgets.js";
import { t } from "./language.js";
import { filters, staffList } from "./lists.js";
import { OFFERS } from "./offer-api.js";
import { count, heading, panel, table, twoLines, unitTiles, when } from "./parts.js";
import { get, may } from "./staff.js";
import { moneyFacts, salesFacts, sellThrough, timeToSellOut } from "./totals.js";

const OFFERS_PER_REQUEST = 1000;

/** @type {AsyncView} */
export function reportsView(visit) {
  const sale = visit.query.get("sale");
  return sale ? saleReport(visit, sale) : saleList(visit);
}

/** @type {AsyncView} */
async function saleList({ root, query, signal }) {
  /** The public list of sales leaves out those that are over, so they are found by their offers. */
  function read(/** @type {number} */ atLeast) {
    const seen = new Set();
    return gather(async (cursor) => {
      /** @type {List<Offer>} */
      const page = await get(OFFERS, { query: { cursor, limit: OFFERS_PER_REQUEST }, signal });
      const items = page.items
        .filter(({ sale, status, rehearsal }) => sale && status !== "draft" && !rehearsal)
        .filter(({ sale }) => !seen.has(sale) && seen.add(sale));
      return { ...page, items };
    }, atLeast);
  }

  /** @type {import("./parts.js").Column<Offer>[]} */
  const columns = [
    [t.field.sale, ({ sale }) => el("a", { href: `#/reports${search({ sale })}` }, sale), "wide"],
    [t.latestStart, (offer) => when(offer.starts_at)],
  ];
  const list = staffList({ read, key: ({ id }) => id, columns, nothing: t.noSalesYet, signal });
  const form = filters("/reports", query, ["sale"]);
  root.append(heading(t.reports, t.reportsAre), form.node, list.node);
  await list.open();
}

/** @type {import("./parts.js").Column<OfferReport>[]} */
const COLUMNS = [
  [
    t.offer,
    ({ offer_id, title, sku }) =>
      twoLines(el("a", { href: `#/${may("audit") ? "audit" : "offers"}/${offer_id}` }, title), sku),
    "wide",
  ],
  [
    t.unitsSold,
    (offer) => twoLines(t.partOf(count(offer.sold), count(offer.stock)), sellThrough(offer)),
    "number",
  ],
  [t.timeToSellOut, timeToSellOut, "number"],
  [t.paid, (offer) => money(offer.paid, offer.currency), "number"],
  [t.returns, (offer) => money(offer.returned, offer.currency), "number"],
  [t.bounced, (offer) => money(offer.bounced, offer.currency), "number"],
  [t.refundsDue, (offer) => money(offer.refund_due, offer.currency), "number"],
];

/** @param {Visit} visit @param {string} sale */
async function saleReport(visit, sale) {
  const { root, signal } = visit;
  /** @type {SaleReport | null} */
  const report = await get(`/v1/audit/sales/${encodeURIComponent(sale)}/report`, { signal }).catch(
    (error) => {
      if (refusedWith(error, "not_found", "invalid_request")) return null;
      throw error;
    },
  );
  if (!report) {
    root.append(notice("bad", t.noSuchSale(sale)));
    return saleList(visit);
  }
  root.append(
    el("a", { class: "back", href: "#/reports" }, t.reports),
    heading(
      t.about(t.saleReport, sale),
      t.reportLeavesOut,
      linkButton("orders", t.orders, `#/orders${search({ sale })}`),
      linkButton("ledger", t.ledger, `#/ledger${search({ sale })}`),
      linkButton("refunds", t.refundsDue, `#/refunds${search({ sale })}`),
    ),
    unitTiles(report),
    el(
      "div",
      { class: "columns" },
      panel(t.money, moneyFacts(report.money)),
      panel(t.totals, salesFacts(report)),
    ),
    panel(
      t.offers,
      table(COLUMNS, report.offers, (offer) => offer.offer_id),
    ),
    panel(t.forTheRecords, commandsFor(sale)),
  );
}

/** @param {string} sale */
function commandsFor(sale) {
  const quoted = `'${sale.replaceAll("'", "'\\''")}'`;
  return [
    [t.exportSaleLog, `seckill audit export --sale ${quoted} > events.jsonl`],
    [t.checkpointSale, `seckill audit checkpoint --sale ${quoted} > checkpoint.json`],
  ].map(([purpose, line]) => el("div", {}, el("p", {}, purpose), el("pre", {}, line)));
}
