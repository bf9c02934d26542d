// The buttons that change one offer.

import { el } from "../shared/dom.js";
import { timeField, wholeField } from "../shared/fields.js";
import { ask } from "../shared/form.js";
import { button, linkButton, notice } from "../shared/widgets.js";
import { askToCopy } from "./copy.js";
import { t } from "./language.js";
import { differences, editOffer, OFFERS } from "./offer-api.js";
import { isEditable, switchesFor } from "./offer-state.js";
import { count } from "./parts.js";
import { command } from "./staff.js";
import { warningsAbout } from "./warnings.js";

/** @typedef {(offer: Offer) => void} Changed */

/** @param {Offer} offer @param {Changed} done */
export function offerActions(offer, done) {
  return [
    !offer.rehearsal && button("copy", t.action.copy, () => askToCopy([offer], null)),
    isEditable(offer) && [
      button("restock", t.restock, () => restock(offer, done)),
      button("reschedule", t.action.reschedule, () => reschedule(offer, done)),
      linkButton("edit", t.edit, `#/edit-offer/${offer.id}`),
    ],
    switchesFor(offer)
      .toReversed()
      .map((action) =>
        button(
          action,
          t.action[action],
          () => flip(offer, action, done),
          action === "close" ? "" : "primary",
        ),
      ),
  ];
}

/** @param {Offer} offer @param {import("./offer-state.js").Switch} action @param {Changed} done */
async function flip(offer, action, done) {
  const submit = () => command("POST", `${OFFERS}/${offer.id}/${action}`);
  const warnings = action === "approve" ? warningsAbout(offer) : [];
  if (action === "close") {
    ask({ title: t.closeOffer, body: el("p", {}, t.closeWarning), submit, done });
  } else if (warnings.length) {
    ask({
      title: t.approveOffer,
      body: warnings.map((text) => notice("warn", text)),
      submit,
      done,
    });
  } else {
    done(await submit());
  }
}

/** @param {Offer} offer @param {Changed} done */
function restock(offer, done) {
  const { id, variants } = offer;
  /** @param {string} label @param {string} name @param {Units} units */
  const stockField = (label, name, { stock, held, sold }) =>
    wholeField(label, name, { value: stock, hint: t.includesTaken(count(held + sold)) });

  /** @param {Values} values */
  function submit(values) {
    if (!variants.length) return editOffer(id, differences(values, offer));
    const changed = new Map();
    variants.forEach(({ sku, stock }, index) => {
      if (values[`stock-${index}`] !== stock) changed.set(sku, { stock: values[`stock-${index}`] });
    });
    return editOffer(id, {}, { changed });
  }

  const body = variants.length
    ? variants.map((variant, index) => stockField(variant.title, `stock-${index}`, variant))
    : stockField(t.totalStock, "stock", offer);
  ask({ title: t.setStock, body, submit, done });
}

/** @param {Offer} offer @param {Changed} done */
function reschedule(offer, done) {
  ask({
    title: t.action.reschedule,
    body: [
      timeField(t.field.starts_at, "starts_at", offer.starts_at),
      timeField(t.field.ends_at, "ends_at", offer.ends_at),
    ],
    warnings: (times) => warningsAbout({ ...offer, ...times }, offer),
    submit: (times) => editOffer(offer.id, differences(times, offer)),
    done,
  });
}
