// The buttons that change one offer.

import { el } from "../shared/dom.js";
import { timeField, wholeField } from "../shared/fields.js";
import { ask } from "../shared/form.js";
import { go } from "../shared/router.js";
import { announce, button, linkButton, notice } from "../shared/widgets.js";
import { askToCopy } from "./copy.js";
import { drawOf, drawTimeField } from "./draw-fields.js";
import { t } from "./language.js";
import { OFFERS } from "./offer-api.js";
import { differences, offerEditor } from "./offer-edit.js";
import { isEditable, isEndFinal, switchesFor } from "./offer-state.js";
import { count } from "./parts.js";
import { command } from "./staff.js";
import { askToVoidAll } from "./void-all.js";
import { effectsOnLines, warningsAbout } from "./warnings.js";

/** @typedef {(offer: Offer) => void} Changed */

/** @param {Offer} offer @param {Draw | null} draw @param {Changed} done */
export function offerActions(offer, draw, done) {
  const isDraft = offer.status === "draft";
  return [
    !offer.rehearsal && button("copy", t.action.copy, () => askToCopy([offer], null)),
    isEditable(offer) && [
      button("restock", t.restock, () => restock(offer, done)),
      button("reschedule", t.action.reschedule, () => reschedule(offer, done)),
      linkButton("edit", t.edit, `#/edit-offer/${offer.id}`),
    ],
    isDraft && button("discard", t.discard, () => discard(offer)),
    !isDraft && !offer.discarded && button("void-all", t.voidAll.button, () => askToVoidAll(offer)),
    switchesFor(offer)
      .filter((action) => !isDraft || action !== "close")
      .toReversed()
      .map((action) =>
        button(
          action,
          t.action[action],
          () => flip(offer, draw, action, done),
          action === "close" ? "" : "primary",
        ),
      ),
  ];
}

/**
 * @param {Offer} offer @param {Draw | null} draw
 * @param {import("./offer-state.js").Switch} action @param {Changed} done
 */
async function flip(offer, draw, action, done) {
  const submit = () => command("POST", `${OFFERS}/${offer.id}/${action}`);
  const warnings =
    action === "approve" ? warningsAbout(offer) : effectsOnLines(action, [offer], draw);
  const body = warnings.map((text) => notice("warn", text));
  if (action === "close") {
    ask({ title: t.closeOffer, body: [el("p", {}, t.closeWarning), body], submit, done });
  } else if (warnings.length) {
    ask({ title: action === "approve" ? t.approveOffer : t.pauseOffer, body, submit, done });
  } else {
    done(await submit());
  }
}

/** @param {Offer} offer */
function discard({ id, title }) {
  ask({
    title: t.discardDraft,
    body: el("p", {}, t.discardWarning),
    submit: () => command("DELETE", `${OFFERS}/${id}`),
    done() {
      go("/offers");
      announce("good", t.discarded(title));
    },
  });
}

/** @param {Offer} offer @param {Changed} done */
function restock(offer, done) {
  const { variants } = offer;
  const save = offerEditor(offer);
  /** @param {string} label @param {string} name @param {Units} units */
  const stockField = (label, name, { stock, held, sold }) =>
    wholeField(label, name, { value: stock, hint: t.includesTaken(count(held + sold)) });

  /** @param {Values} values */
  function submit(values) {
    if (!variants.length) return save(differences(values, offer));
    const changed = new Map();
    variants.forEach(({ sku, stock }, index) => {
      if (values[`stock-${index}`] !== stock) changed.set(sku, { stock: values[`stock-${index}`] });
    });
    return save({}, { changed });
  }

  const body = variants.length
    ? variants.map((variant, index) => stockField(variant.title, `stock-${index}`, variant))
    : stockField(t.totalStock, "stock", offer);
  ask({ title: t.setStock, body, submit, done });
}

/** @param {Offer} offer @param {Changed} done */
function reschedule(offer, done) {
  const save = offerEditor(offer);
  const end = isEndFinal(offer) ? { readonly: true, hint: t.locked.end } : {};
  ask({
    title: t.action.reschedule,
    body: [
      timeField(t.field.starts_at, "starts_at", offer.starts_at),
      offer.draw && drawTimeField(offer),
      timeField(t.field.ends_at, "ends_at", offer.ends_at, end),
    ],
    warnings: ({ ends_at }) => warningsAbout({ ...offer, ends_at }, offer),
    submit: (times) => save(differences({ ...times, draw: drawOf(times, offer) }, offer)),
    done,
  });
}
