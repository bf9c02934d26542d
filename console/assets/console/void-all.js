// Voids an offer's orders, as after a wrong price. They are counted before anything changes.

import { el } from "../shared/dom.js";
import { amountField, checkField } from "../shared/fields.js";
import { ask } from "../shared/form.js";
import { decimal, money } from "../shared/money.js";
import { Problem } from "../shared/problems.js";
import { announce, facts, notice } from "../shared/widgets.js";
import { reasonField } from "./bans.js";
import { t } from "./language.js";
import { OFFERS } from "./offer-api.js";
import { count } from "./parts.js";
import { command } from "./staff.js";

/** @typedef {{waiting: number, unpaid: number, paid: number, paid_amount: number, voided: number}} Tally */

const words = t.voidAll;

/** @param {Offer} offer */
export function askToVoidAll(offer) {
  const { id, price, currency } = offer;
  ask({
    title: words.title,
    confirm: words.countFirst,
    key: "count",
    body: [
      pauseAdvice(offer),
      amountField(words.atPrice, "unit_price", {
        value: decimal(price, currency),
        "data-currency": currency,
        optional: true,
        hint: words.anyPriceHint,
      }),
      checkField(words.includePaid, "include_paid"),
      reasonField(),
    ],
    async submit(request) {
      /** @type {Tally} */
      const tally = await command("POST", `${OFFERS}/${id}/void`, { ...request, dry_run: true });
      const total = tally.waiting + tally.unpaid + (request.include_paid ? tally.paid : 0);
      if (!total) throw new Problem(tally.paid ? words.onlyPaid : words.noMatch);
      return () => confirmVoiding(offer, request, tally, total);
    },
    done: (next) => next(),
  });
}

/** @param {Offer} offer @param {Values} request @param {Tally} tally @param {number} total */
function confirmVoiding(offer, request, tally, total) {
  const { id, currency } = offer;
  const { unit_price, include_paid, reason } = request;
  ask({
    title: words.title,
    confirm: words.confirm(count(total)),
    body: [
      pauseAdvice(offer),
      facts([
        [t.field.price, unit_price === null ? t.any : money(unit_price, currency)],
        [words.waiting, count(tally.waiting)],
        [words.unpaid, count(tally.unpaid)],
        [include_paid ? words.paid : words.paidStay, count(tally.paid)],
        [words.toRefund, include_paid && money(tally.paid_amount, currency)],
        [t.bans.reason, reason],
      ]),
      el("p", {}, words.effect),
    ],
    submit: () => command("POST", `${OFFERS}/${id}/void`, request),
    done: ({ voided }) => announce("good", words.done(count(voided))),
  });
}

/** @param {Offer} offer */
function pauseAdvice({ status }) {
  return !["paused", "ended"].includes(status) && notice("warn", words.pauseFirst);
}
