// An offer's log: whether it is sound, what it adds up to, and the offer at any moment.

import { refusedWith } from "../shared/api.js";
import { draw, el } from "../shared/dom.js";
import { backLink } from "../shared/place.js";
import { explain, wasAbandoned } from "../shared/problems.js";
import { button, facts, linkButton, notice } from "../shared/widgets.js";
import { t } from "./language.js";
import { filters, readList, staffList } from "./lists.js";
import { OFFERS, readOffer } from "./offer-api.js";
import { offerBadges } from "./offer-state.js";
import { count, heading, panel, twoLines, when } from "./parts.js";
import { get } from "./staff.js";
import { timeline } from "./timeline.js";
import { offerTotals } from "./totals.js";

/** @type {import("./parts.js").Column<Offer>[]} */
const COLUMNS = [
  [
    t.offer,
    (offer) => twoLines(el("a", { href: `#/audit/${offer.id}` }, offer.title), offer.id),
    "wide",
  ],
  [t.field.status, (offer) => offerBadges(offer)],
  [t.field.starts_at, (offer) => when(offer.starts_at)],
  [t.events, (offer) => count(offer.version), "number"],
];

/** @type {AsyncView} */
export async function auditIndexView({ root, query, signal }) {
  const search = filters("/audit", query, ["sale", "sku"]);
  const list = staffList({
    read: (atLeast) => readList(OFFERS, { query: search.values, signal }, atLeast),
    key: (offer) => offer.id,
    columns: COLUMNS,
    nothing: t.noOffers,
    signal,
  });
  root.append(
    heading(t.audit, t.eachHasLog, linkButton("erasures", t.erasures, "#/erasures")),
    search.node,
    list.node,
  );
  await list.open();
}

/** @type {AsyncView} */
export async function auditView({ root, id, signal }) {
  const offer = await readOffer(id, signal);
  /** @type {import("./timeline.js").ReadLog} */
  const readLog = (route, query) => get(`/v1/audit/offers/${id}/${route}`, { query, signal });
  const [verdict, totals] = [
    el("div", { class: "stack", role: "status" }),
    el("div", { class: "stack" }),
  ];
  let damaged = false;
  /** @param {unknown} error */
  const failure = (error) =>
    !wasAbandoned(error) &&
    notice("bad", damaged && refusedWith(error, "internal") ? t.damaged : explain(error));
  const history = timeline(readLog, failure);

  // Each part fails alone: the page matters most when the log is damaged.
  async function check() {
    draw(verdict, notice("info", t.checking));
    const [verified, report] = await Promise.allSettled([readLog("verify"), readLog("report")]);
    damaged = verified.status === "fulfilled" && !verified.value.ok;
    draw(
      verdict,
      verified.status === "fulfilled" ? verification(verified.value) : failure(verified.reason),
    );
    draw(
      totals,
      report.status === "fulfilled" ? offerTotals(report.value) : failure(report.reason),
    );
    await history.extendTo(report.status === "fulfilled" ? report.value.version : offer.version);
  }

  root.append(
    backLink("/audit", t.audit),
    heading(
      t.about(t.audit, offer.title),
      id,
      linkButton("offer", t.offer, `#/offers/${id}`),
      button("verify", t.verifyAgain, check, "primary"),
    ),
    el("div", { class: "columns" }, panel(t.verification, verdict), panel(t.totals, totals)),
    ...history.panels,
  );
  await check();
}

/** @param {Verification} verification */
function verification({ ok, version, hash, problems }) {
  const checkpoint = el("span", { class: "code" }, "seckill audit verify --checkpoint");
  return [
    ok
      ? [
          notice("good", el("b", {}, t.sound), t.checked(count(version))),
          el("p", { class: "muted" }, t.caveat, checkpoint),
        ]
      : notice(
          "bad",
          el("b", {}, t.unsound),
          problems.map((problem) =>
            el("p", {}, t.about(t.eventNumber(problem.version), problem.message)),
          ),
        ),
    facts([
      [t.lastSound, count(version)],
      [t.itsHash, el("span", { class: "code" }, hash)],
    ]),
  ];
}
