// An offer's log: whether it is sound, what it adds up to, and the offer at any moment.

import { localTime, now } from "../shared/clock.js";
import { draw, el } from "../shared/dom.js";
import { money } from "../shared/money.js";
import {
  button,
  facts,
  field,
  linkButton,
  notice,
  oneAtATime,
  valuesOf,
} from "../shared/widgets.js";
import { eventTable } from "./events.js";
import { readOffer, termsOf, variantTable } from "./offer.js";
import { offerBadges } from "./offers.js";
import { pager } from "./pager.js";
import {
  count,
  explain,
  filters,
  heading,
  panel,
  table,
  twoLines,
  unitTiles,
  when,
  words,
} from "./parts.js";
import { instant, timeField } from "./schedule.js";
import { get } from "./staff.js";

const EVENTS_PER_PAGE = 20;

/** @type {AsyncView} */
export async function auditIndexView({ root, query, signal }) {
  const { form, values } = filters("/audit", query, { sale: "Sale", sku: "SKU" });
  /** @type {import("./parts.js").Column<Offer>[]} */
  const columns = [
    [
      "Offer",
      (offer) => twoLines(el("a", { href: `#/audit/${offer.id}` }, offer.title), offer.id),
      "wide",
    ],
    ["Status", offerBadges],
    ["Starts", (offer) => when(offer.starts_at)],
    ["Events", (offer) => count(offer.version), "number"],
  ];
  /** @param {Offer[]} offers */
  const present = (offers) =>
    el(
      "div",
      { class: "panel" },
      table(columns, offers, ({ id }) => ({ "data-key": id })),
    );
  const list = pager("/v1/admin/offers", { query: values, signal }, present, "No offers here.");
  root.append(heading("Audit", "Each offer has its own log."), form, list.node);
  await list.load();
}

/** @typedef {(route: string, query?: Query) => Promise<any>} ReadLog */

/** @type {AsyncView} */
export async function auditView({ root, id, signal }) {
  const offer = await readOffer(id, signal);
  /** @type {ReadLog} */
  const readLog = (route, query) => get(`/v1/audit/offers/${id}/${route}`, { query, signal });
  const [verdict, totals] = [el("div", { class: "stack", role: "status" }), el("div")];
  const history = timeline(readLog);

  // Each part fails alone: the page matters most when the log is damaged.
  async function check() {
    draw(verdict, notice("info", "Checking every event…"));
    const [verified, report] = await Promise.allSettled([readLog("verify"), readLog("report")]);
    draw(
      verdict,
      verified.status === "fulfilled" ? verification(verified.value) : failure(verified.reason),
    );
    draw(totals, report.status === "fulfilled" ? takings(report.value) : failure(report.reason));
    history.extendTo(report.status === "fulfilled" ? report.value.version : offer.version);
  }

  root.append(
    heading(
      `Audit: ${offer.title}`,
      id,
      linkButton("offer", "Offer", `#/offers/${id}`),
      button("verify", "Verify again", check, "primary"),
    ),
    el("div", { class: "columns" }, panel("Verification", verdict), panel("Totals", totals)),
    ...history.panels,
  );
  await check();
}

/** @param {unknown} error */
function failure(error) {
  return notice("bad", explain(error));
}

/** @param {Verification} verification */
function verification({ ok, version, hash, problems }) {
  return [
    ok
      ? notice("good", el("b", {}, "The log is sound."), ` Events checked: ${count(version)}.`)
      : notice(
          "bad",
          el("b", {}, "The log is not sound."),
          problems.map((problem) => el("p", {}, `Event ${problem.version}: ${problem.message}`)),
        ),
    facts([
      ["Last sound event", count(version)],
      ["Its hash", el("span", { class: "code" }, hash)],
    ]),
  ];
}

/** @param {OfferReport} report */
function takings(report) {
  /** @param {"refunded" | "refund_due"} kind */
  const inEachCurrency = (kind) =>
    [report, ...report.other_currencies.filter((other) => other[kind])]
      .map((sums) => money(sums[kind], sums.currency))
      .join(" + ");
  const orders = Object.entries(report.orders).map(
    ([status, number]) => `${count(number)} ${words(status).toLowerCase()}`,
  );
  return facts([
    ["Units sold", `${count(report.sold)} of ${count(report.stock)}`],
    ["Paid", money(report.paid, report.currency)],
    ["Refunded", inEachCurrency("refunded")],
    ["Refunds due", inEachCurrency("refund_due")],
    ["Orders", orders.length ? orders.map((line) => el("div", {}, line)) : "None"],
  ]);
}

/**
 * The slider, the offer as it stood, and the events around that moment.
 * @param {ReadLog} readLog
 */
function timeline(readLog) {
  const slider = el("input", {
    type: "range",
    name: "version",
    min: 1,
    max: 1,
    oninput: () => follow(),
  });
  const [moment, listing] = [el("div", { class: "stack moment" }), el("div", { class: "stack" })];
  const problem = el("div", { role: "alert" });
  let following = false;

  /** @param {number} version */
  function select(version) {
    slider.valueAsNumber = version;
    follow();
  }

  // The server folds the log for each position, so a drag asks for one at a time and skips the rest.
  async function follow() {
    if (following) return;
    following = true;
    for (let shown = 0; shown !== slider.valueAsNumber;) {
      shown = slider.valueAsNumber;
      await showVersion(shown);
    }
    following = false;
  }

  /** @param {number} version */
  async function showVersion(version) {
    const before = version - 1 - ((version - 1) % EVENTS_PER_PAGE);
    const [state, page] = await Promise.allSettled([
      readLog("state", { version }),
      readLog("events", { cursor: before || null, limit: EVENTS_PER_PAGE }),
    ]);
    /** @type {AuditEvent[]} */
    const events = page.status === "fulfilled" ? page.value.items : [];
    const event = events.find((each) => each.version === version);
    const caption = `After event ${count(version)} of ${count(Number(slider.max))}`;
    const cause =
      event && `: ${words(event.type).toLowerCase()} by ${event.actor}, ${localTime(event.at)} `;
    draw(
      moment,
      state.status === "fulfilled"
        ? snapshot(state.value, [el("b", {}, caption), cause])
        : failure(state.reason),
    );
    draw(
      listing,
      page.status === "fulfilled" ? eventTable(events, { version, select }) : failure(page.reason),
      el(
        "div",
        { class: "row end" },
        before > 0 && button("earlier", "Earlier", () => select(before)),
        before + EVENTS_PER_PAGE < Number(slider.max) &&
          button("later", "Later", () => select(before + EVENTS_PER_PAGE + 1)),
      ),
    );
  }

  /** @param {number} last */
  function extendTo(last) {
    const atEnd = slider.value === slider.max;
    slider.max = String(Math.max(last, Number(slider.max)));
    select(Number(atEnd ? slider.max : slider.value));
  }

  const onsubmit = oneAtATime(async () => {
    draw(problem);
    try {
      const { version } = await readLog("state", { at: instant(valuesOf(jump).at) });
      slider.max = String(Math.max(version, Number(slider.max)));
      select(version);
    } catch (error) {
      draw(problem, failure(error));
    }
  });
  const jump = el(
    "form",
    { class: "scrubber", onsubmit },
    field("Event", slider),
    timeField("Or a time", "at", now()),
    el("button", { class: "button", "data-key": "go" }, "Go"),
  );
  return {
    extendTo,
    panels: [panel("The offer at any moment", jump, problem, moment), panel("Events", listing)],
  };
}

/** @param {Offer} offer @param {Child} caption */
function snapshot(offer, caption) {
  return [
    el("p", {}, caption, offerBadges(offer)),
    unitTiles(offer),
    termsOf(offer),
    variantTable(offer),
  ];
}
