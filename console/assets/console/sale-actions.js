// The buttons that act on a whole sale. Each reads the sale first, and shows what it will touch.

import { ApiError } from "../shared/api.js";
import { el } from "../shared/dom.js";
import { timeField } from "../shared/fields.js";
import { ask } from "../shared/form.js";
import { Problem } from "../shared/problems.js";
import { announce, button } from "../shared/widgets.js";
import { forEachOffer, offerSummary, throwFailures } from "./batch.js";
import { askToCopy } from "./copy.js";
import { t } from "./language.js";
import { readList } from "./lists.js";
import { editOffer, OFFERS } from "./offer-api.js";
import { isClosed, switchesFor } from "./offer-state.js";
import { command } from "./staff.js";
import { warningsAbout, warningsAboutEach } from "./warnings.js";

/** @typedef {keyof typeof t.action} Action */

/** @type {Action[]} */
const ACTIONS = ["approve", "resume", "pause", "reschedule", "copy", "close"];

/** @param {Action} action @param {Offer} offer */
function appliesTo(action, offer) {
  if (action === "copy") return !offer.rehearsal && !isClosed(offer);
  if (action === "reschedule") return offer.status !== "ended";
  return switchesFor(offer).includes(action);
}

/**
 * @param {string} sale @param {Offer[]} inView
 * @param {AbortSignal} signal @param {() => unknown} changed
 */
export function saleActions(sale, inView, signal, changed) {
  /** @param {Action} action */
  async function begin(action) {
    /** @type {Offer[]} */
    const all = (await readList(OFFERS, { query: { sale }, signal })).items.toReversed();
    const offers = all.filter((offer) => appliesTo(action, offer));
    if (!offers.length) throw new Problem(t.nothingToDo);
    if (action === "copy") return askToCopy(offers, sale);
    const { body, ...steps } = action === "reschedule" ? shift(offers) : flip(sale, action, offers);
    ask({
      title: t.onSale(t.action[action]),
      body: [
        offers.length < all.length &&
          el("p", { class: "muted" }, t.leftAlone(all.length - offers.length)),
        el("p", {}, t.appliesTo(sale, offers.length)),
        body,
      ],
      ...steps,
      done() {
        announce("good", t.doneFor(t.action[action], sale, offers.length, all.length));
        return changed();
      },
    });
  }

  return ACTIONS.filter((action) => inView.some((offer) => appliesTo(action, offer))).map(
    (action) => button(`${action}-sale`, t.onAll(t.action[action]), () => begin(action)),
  );
}

/** @param {string} sale @param {import("./offer-state.js").Switch} action @param {Offer[]} offers */
function flip(sale, action, offers) {
  return {
    body: [offerSummary(offers), action === "close" && el("p", {}, t.closeWarning)],
    warnings: () => (action === "approve" ? warningsAboutEach(offers, warningsAbout) : []),
    async submit() {
      /** @type {List<SaleResult>} */
      const { items } = await command(
        "POST",
        `/v1/admin/sales/${encodeURIComponent(sale)}/${action}`,
      );
      const refused = new Map(items.filter(({ ok }) => !ok).map((result) => [result.id, result]));
      // The server also refuses the offers that this was never meant for, such as closed ones.
      const failures = offers.flatMap((offer) => {
        const { error, message } = refused.get(offer.id) ?? {};
        return error
          ? [
              /** @type {[Offer, unknown]} */ ([
                offer,
                new ApiError(409, { error, message: message ?? "" }),
              ]),
            ]
          : [];
      });
      throwFailures(failures, offers.length);
    },
  };
}

/** @param {Offer[]} offers */
function shift(offers) {
  const firstMs = Math.min(...offers.map(({ starts_at }) => Date.parse(starts_at)));

  /** @param {Offer} offer @param {Values} values */
  function moved(offer, { starts_at, ends_at }) {
    const later = (/** @type {string} */ time) =>
      new Date(Date.parse(time) + Date.parse(starts_at) - firstMs).toISOString();
    return { starts_at: later(offer.starts_at), ends_at: ends_at ?? later(offer.ends_at) };
  }

  return {
    body: [
      timeField(t.firstStart, "starts_at", firstMs),
      el("p", { class: "muted" }, t.shiftRule),
      timeField(t.commonEnd, "ends_at", null, { optional: true }),
    ],
    /** @param {Values} values */
    preview: (values) =>
      offerSummary(offers.map((offer) => ({ ...offer, ...moved(offer, values) }))),
    /** @param {Values} values */
    warnings: (values) =>
      warningsAboutEach(offers, (offer) =>
        warningsAbout({ ...offer, ...moved(offer, values) }, offer),
      ),
    /** @param {Values} values */
    async submit(values) {
      const windows = offers.map((offer) => moved(offer, values));
      // Refused for all, so that a sale is not left half moved.
      if (windows.some(({ starts_at, ends_at }) => Date.parse(ends_at) <= Date.parse(starts_at))) {
        throw new Problem(t.rule.endsAfterStart, "ends_at");
      }
      await forEachOffer(offers, (offer) => editOffer(offer.id, moved(offer, values)));
    },
  };
}
