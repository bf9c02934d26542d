// The fields that give an offer a draw, or move it.

import { el } from "../shared/dom.js";
import { field, timeField } from "../shared/fields.js";
import { t } from "./language.js";
import { hasOpened, isDrawFinal } from "./offer-state.js";

/** @param {Offer | null} offer */
export function drawFields(offer) {
  const opened = offer !== null && hasOpened(offer);
  const time = el("fieldset", {}, drawTimeField(offer));
  const render = () => void (time.hidden = time.disabled = !kind.value);
  const choices = Object.entries({ "": t.draws.none, ...t.draws.kind }).map(([value, text]) =>
    el("option", { value, selected: value === (offer?.draw?.randomness ?? "") }, text),
  );
  /** @type {HTMLSelectElement} */
  const kind = el(
    "select",
    { name: "randomness", disabled: opened, oninput: render, onchange: render },
    choices,
  );
  render();
  return [field(t.field.randomness, kind, opened ? t.locked.drawKind : t.hint.randomness), time];
}

/** @param {Offer | null} offer */
export function drawTimeField(offer) {
  const locked = offer && isDrawFinal(offer) ? { disabled: true, hint: t.locked.drawTime } : {};
  return timeField(t.field.draw, "draw", offer?.draw?.at ?? null, locked);
}

/**
 * The draw that the fields describe. If they were left alone, it is the offer's own object.
 * @param {Values} values @param {Offer | null} offer @returns {DrawTerms | null}
 */
export function drawOf(values, offer) {
  const old = offer?.draw ?? null;
  // A field that is disabled has no value.
  const { randomness = old?.randomness, draw: at = old?.at } = values;
  if (!randomness) return null;
  return old && old.at === at && old.randomness === randomness ? old : { at, randomness };
}
