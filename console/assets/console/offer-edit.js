// Changes an offer. A change names only what the person edited, so a colleague's work on another
// field or size stands. Where both changed the same thing, the person is shown the colleague's
// value, and only saving once more replaces it.

import { refusedWith } from "../shared/api.js";
import { Problem } from "../shared/problems.js";
import { named, t } from "./language.js";
import { OFFERS } from "./offer-api.js";
import { termsInWords } from "./offer-terms.js";
import { command } from "./staff.js";

/** How often an edit is compared anew when the offer changes between reading and saving it. */
const ATTEMPTS = 3;

/**
 * @typedef {object} VariantEdits
 * @property {Map<string, Values>} changed By the SKU that the variant had.
 * @property {Values[]} [added]
 * @property {string[]} [removed]
 */

/**
 * Those of `values` that differ from `before`.
 * @param {Values} values @param {Values} before
 */
export function differences(values, before) {
  // A field trims its text and has one kind of line break, which is no edit by the person.
  const asRead = (/** @type {unknown} */ old) =>
    typeof old === "string" ? old.trim().replace(/\r\n?/g, "\n") : (old ?? null);
  const edited = Object.entries(values).filter(([name, value]) => value !== asRead(before[name]));
  return Object.fromEntries(edited);
}

/**
 * Gives the function that saves the edits of one form or dialog.
 * @param {Offer} shown The offer that the person is looking at.
 */
export function offerEditor(shown) {
  const path = `${OFFERS}/${shown.id}`;
  /** The colleagues' values that the person has been told of since. @type {Map<string, string>} */
  const told = new Map();

  /** @param {string} key @param {unknown[]} values What was shown, is there now, and is wanted. */
  function collides(key, ...values) {
    // A browser writes a whole second with its milliseconds, and the server without.
    const [before, theirs = "", mine] = values.map((value) =>
      JSON.stringify(value ?? null).replaceAll('.000Z"', 'Z"'),
    );
    const known = told.get(key) ?? before;
    told.set(key, theirs);
    return theirs !== known && theirs !== mine;
  }

  /** @param {Offer} latest @param {Values} changes */
  function termConflicts(latest, changes) {
    const words = termsInWords(latest);
    return Object.keys(changes)
      .filter((name) => collides(name, part(shown, name), part(latest, name), changes[name]))
      .map(
        (name) => new Problem(t.conflict.now(named(t.field, name), words[name] ?? t.none), name),
      );
  }

  /** @param {Offer} latest @param {VariantEdits} edits */
  function variantConflicts(latest, { changed, removed = [] }) {
    return shown.variants.flatMap((before) => {
      const [{ sku, title }, change] = [before, changed.get(before.sku)];
      const theirs = latest.variants.find((variant) => variant.sku === sku);
      if (!theirs) {
        const renamed = latest.variants.some((variant) => variant.sku === change?.sku);
        const isNews = change && !renamed && collides(sku, true, false, true);
        return isNews ? [new Problem(t.conflict.removed(title))] : [];
      }
      const labels = { title: t.field.title, stock: t.field.stock };
      return Object.entries(labels)
        .filter(([name]) => removed.includes(sku) || name in (change ?? {}))
        .filter(([name]) =>
          collides(`${sku} ${name}`, part(before, name), part(theirs, name), change?.[name]),
        )
        .map(([name, label]) => {
          const sentence = t.conflict.now(`${title} · ${label}`, String(part(theirs, name)));
          return new Problem(sentence, `variant-${sku}-${name}`);
        });
    });
  }

  /** @param {Values} changes @param {VariantEdits} [edits] @returns {Promise<Offer>} */
  return async function save(changes, edits = { changed: new Map() }) {
    for (let attempt = 1; ; attempt++) {
      /** @type {Offer} */
      const latest = await command("GET", path);
      const conflicts = [...termConflicts(latest, changes), ...variantConflicts(latest, edits)];
      if (conflicts.length) {
        throw new AggregateError([...conflicts, new Problem(t.conflict.notSaved)]);
      }
      const touched = edits.changed.size || edits.added?.length || edits.removed?.length;
      const patch = touched ? { ...changes, variants: variantPatch(latest, edits) } : changes;
      if (!Object.keys(patch).length) return latest;
      try {
        return await command("PATCH", path, { ...patch, expected: expected(latest, patch) });
      } catch (error) {
        if (!refusedWith(error, "edit_conflict") || attempt === ATTEMPTS) throw error;
      }
    }
  };
}

/** @param {Values} whole @param {string} name */
function part(whole, name) {
  return whole[name] ?? null;
}

/**
 * What the patch replaces. The server refuses it if any of that has changed.
 * @param {Offer} latest @param {Values} patch
 */
function expected(latest, { stock, variants, ...terms }) {
  const replaced = Object.fromEntries(Object.keys(terms).map((name) => [name, part(latest, name)]));
  if (stock === undefined && !variants) return replaced;
  if (!latest.variants.length) return { ...replaced, stock: latest.stock };
  const sizes = latest.variants.map((it) => ({ sku: it.sku, title: it.title, stock: it.stock }));
  return { ...replaced, variants: sizes };
}

/**
 * After approval the API takes the variants to change or add. In a draft it takes the whole list,
 * where a SKU alone keeps that variant as it is.
 * @param {Offer} latest @param {VariantEdits} edits
 */
function variantPatch(latest, { changed, added = [], removed = [] }) {
  const staying = latest.variants.filter(({ sku }) => !removed.includes(sku));
  const edited = staying
    .filter(({ sku }) => latest.status === "draft" || changed.has(sku))
    .map(({ sku, title, stock }) => {
      const change = changed.get(sku);
      // Under another SKU it is a new variant, which needs every field.
      return change?.sku ? { title, stock, ...change } : { sku, ...change };
    });
  // The API would take a new variant with an old SKU as a change to the old one.
  const taken = new Map(staying.map((it) => [changed.get(it.sku)?.sku ?? it.sku, it]));
  const fresh = added.filter((variant, index) => {
    const twin = taken.get(variant.sku);
    const repeated = added.findIndex(({ sku }) => sku === variant.sku) < index;
    if (repeated || (twin && Object.keys(differences(variant, twin)).length)) {
      throw new Problem(t.rule.skuTwice(variant.sku));
    }
    return !twin;
  });
  return [...edited, ...fresh];
}
