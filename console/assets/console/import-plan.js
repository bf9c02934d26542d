// What importing a file would do, and doing it.

import { refusedWith } from "../shared/api.js";
import { draw, el } from "../shared/dom.js";
import { form } from "../shared/form.js";
import { money } from "../shared/money.js";
import { Problem } from "../shared/problems.js";
import { linkButton, notice } from "../shared/widgets.js";
import { forEachOffer } from "./batch.js";
import { named, t } from "./language.js";
import { OFFERS } from "./offer-api.js";
import { count, panel, table, twoLines, windowOf } from "./parts.js";
import { command } from "./staff.js";

/**
 * @typedef {{field: string, variant: string | null, from: string, to: string}} Change
 * @typedef {{row: number, id: string, title: string, changes: Change[], patch: Values}} Edit
 * @typedef {{sheet: string | null, row: number, kind: keyof typeof t.importing.warning, subject: string}} Warning
 * @typedef {{create: {row: number, offer: Offer}[], update: Edit[], unchanged: number, warnings: Warning[], faults: string[]}} Plan
 */

const ROWS_SHOWN = 500;
const WARNINGS_SHOWN = 50;

/** @param {Plan} plan @param {HTMLElement} place Where the outcome replaces the plan. */
export function planView(plan, place) {
  const { create, update, unchanged, warnings, faults } = plan;
  const words = t.importing;
  const cautions = warnings.length > 0 && notice("warn", list(warnings.map(sentence)));
  if (faults.length) return [notice("bad", el("p", {}, words.refused), list(faults)), cautions];
  return [
    notice("info", words.summary(create.length, update.length, unchanged)),
    cautions,
    update.length > 0 && panel(words.changes, changeTable(update)),
    create.length > 0 && panel(words.drafts, draftTable(create)),
    create.length + update.length > 0 &&
      form({
        body: [],
        confirm: words.apply,
        key: "apply-import",
        submit: () => apply(plan),
        done() {
          const offers = linkButton("to-offers", t.offers, "#/offers");
          draw(place, notice("info", words.done(create.length, update.length), " ", offers));
          place.focus();
        },
      }),
  ];
}

/**
 * Edits go first, because a new offer may take the window that an edit frees.
 * @param {Plan} plan
 */
async function apply({ create, update }) {
  await forEachOffer(update, ({ id, patch }) =>
    command("PATCH", `${OFFERS}/${id}`, patch).catch((error) => {
      throw refusedWith(error, "edit_conflict") ? new Problem(t.importing.outdated) : error;
    }),
  );
  const drafts = create.map(({ offer }) => offer);
  await forEachOffer(drafts, (offer) => command("POST", OFFERS, offer));
}

/** @param {Warning} warning */
function sentence({ sheet, row, kind, subject }) {
  const place = [sheet, t.importing.rowNumber(row)].filter(Boolean).join(" · ");
  return t.about(place, t.importing.warning[kind](subject));
}

/** @param {string[]} lines */
function list(lines) {
  // The server ends a list of faults that it has cut short with a line that counts the rest.
  const shown = lines.length > WARNINGS_SHOWN + 1 ? lines.slice(0, WARNINGS_SHOWN) : lines;
  const rest = lines.length - shown.length;
  const items = [...shown, ...(rest ? [t.andMore(rest)] : [])].map((line) => el("li", {}, line));
  return el("ul", {}, items);
}

/** @template T @param {import("./parts.js").Column<T>[]} columns @param {T[]} rows */
function firstRows(columns, rows) {
  const shown = rows.slice(0, ROWS_SHOWN);
  return [
    table(columns, shown, (row) => shown.indexOf(row)),
    rows.length > shown.length && el("p", {}, t.andMore(rows.length - shown.length)),
  ];
}

/** @param {Edit[]} edits */
function changeTable(edits) {
  const words = t.importing;
  const labels = { ...words.field, ...t.field };
  return firstRows(
    [
      [words.row, ({ edit }) => edit.row, "number"],
      [t.offer, ({ edit }) => twoLines(edit.title, edit.id), "wide"],
      [words.term, ({ field, variant }) => twoLines(named(labels, field), variant)],
      [words.from, ({ from }) => from || t.none, "wide"],
      [words.to, ({ to }) => to || t.none, "wide"],
    ],
    edits.flatMap((edit) => edit.changes.map((change) => ({ edit, ...change }))),
  );
}

/** @param {Plan["create"]} drafts */
function draftTable(drafts) {
  /** @param {Offer} offer */
  const stockOf = ({ stock, variants }) => stock ?? variants.reduce((sum, it) => sum + it.stock, 0);
  return firstRows(
    [
      [t.importing.row, ({ row }) => row, "number"],
      [t.offer, ({ offer }) => twoLines(offer.title, offer.sku), "wide"],
      [t.field.sale, ({ offer }) => offer.sale ?? t.none],
      [t.field.price, ({ offer }) => money(offer.price, offer.currency), "number"],
      [t.field.stock, ({ offer }) => count(stockOf(offer)), "number"],
      [t.window, ({ offer }) => windowOf(offer)],
    ],
    drafts,
  );
}
