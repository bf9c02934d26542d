// The buttons that act on a whole sale. Each reads the sale first, and shows what it will touch.

import { ApiError } from "../shared/api.js";
import { localTime, now } from "../shared/clock.js";
import { el } from "../shared/dom.js";
import { timeField } from "../shared/fields.js";
import { ask } from "../shared/form.js";
import { Problem } from "../shared/problems.js";
import { announce, button, notice } from "../shared/widgets.js";
import { forEachOffer, offerSummary } from "./batch.js";
import { askToCopy } from "./copy.js";
import { t } from "./language.js";
import { readList } from "./lists.js";
import { OFFERS, readOffer } from "./offer-api.js";
import { offerEditor } from "./offer-edit.js";
import { isDrawFinal, switchesFor } from "./offer-state.js";
import { command } from "./staff.js";
import { effectsOnLines, warningsAbout, warningsAboutEach } from "./warnings.js";

/** @typedef {keyof typeof t.action} Action */

/** @type {Action[]} */
const ACTIONS = ["approve", "resume", "pause", "reschedule", "copy", "close"];

/** @param {Action} action @param {Offer} offer */
function appliesTo(action, offer) {
  if (action === "copy") return !offer.rehearsal && !offer.closed;
  if (action === "reschedule") return offer.status !== "ended" && !isDrawFinal(offer);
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
    const { body, ...steps } =
      action === "reschedule" ? shift(sale, offers) : flip(sale, action, offers);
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

/**
 * Sends one request for the whole sale, and throws if any of `offers` was refused. The server also
 * refuses the offers that it was never meant for, such as closed ones.
 * @param {string} sale @param {Action} action @param {Offer[]} offers @param {unknown} [body]
 */
async function commandSale(sale, action, offers, body) {
  /** @type {List<SaleResult>} */
  const { items } = await command(
    "POST",
    `/v1/admin/sales/${encodeURIComponent(sale)}/${action}`,
    body,
  );
  const results = new Map(items.map((result) => [result.id, result]));
  await forEachOffer(offers, async ({ id }) => {
    const { error, message } = results.get(id) ?? {};
    if (error === "edit_conflict") {
      throw new Problem(t.conflict.moved(localTime((await readOffer(id)).starts_at)));
    }
    if (error) throw new ApiError(409, { error, message: message ?? "" });
  });
}

/** @param {string} sale @param {import("./offer-state.js").Switch} action @param {Offer[]} offers */
function flip(sale, action, offers) {
  return {
    body: [
      offerSummary(offers),
      action === "close" && el("p", {}, t.closeWarning),
      effectsOnLines(action, offers).map((text) => notice("warn", text)),
    ],
    warnings: () => (action === "approve" ? warningsAboutEach(offers, warningsAbout) : []),
    submit: () => commandSale(sale, action, offers),
  };
}

/** @param {string} sale @param {Offer[]} offers */
function shift(sale, offers) {
  const firstMs = Math.min(...offers.map(({ starts_at }) => Date.parse(starts_at)));
  const editors = new Map(offers.map((offer) => [offer, offerEditor(offer)]));
  /** @param {Values} values */
  const secondsOf = ({ starts_at }) => Math.ceil((Date.parse(starts_at) - firstMs) / 1000);

  /** @param {Offer} offer @param {Values} values */
  function moved({ starts_at, ends_at, draw }, values) {
    const later = (/** @type {string} */ time) =>
      new Date(Date.parse(time) + secondsOf(values) * 1000).toISOString();
    return {
      starts_at: later(starts_at),
      ends_at: values.ends_at ?? later(ends_at),
      ...(draw && { draw: { ...draw, at: later(draw.at) } }),
    };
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
      for (const [index, { starts_at, ends_at, draw }] of windows.entries()) {
        const [endMs, drawMs] = [Date.parse(ends_at), Date.parse(draw?.at ?? "")];
        if (endMs <= Date.parse(starts_at)) throw new Problem(t.rule.endsAfterStart, "ends_at");
        if (endMs <= drawMs) throw new Problem(t.rule.drawInWindow, "ends_at");
        if (drawMs <= now() && offers[index]?.status !== "draft") {
          throw new Problem(t.rule.drawInFuture, "starts_at");
        }
      }
      if (values.ends_at) {
        // The API cannot both move a sale and give it one end.
        return forEachOffer(offers, async (offer) => editors.get(offer)?.(moved(offer, values)));
      }
      const from = Object.fromEntries(offers.map(({ id, starts_at }) => [id, starts_at]));
      return commandSale(sale, "reschedule", offers, { shift_seconds: secondsOf(values), from });
    },
  };
}
