// How far an offer's draw has come, and how many wait in its line.

import { read, refusedWith } from "../shared/api.js";
import { localTime, now } from "../shared/clock.js";
import { el } from "../shared/dom.js";
import { textField } from "../shared/fields.js";
import { ask } from "../shared/form.js";
import { announce, button, facts, notice } from "../shared/widgets.js";
import { t } from "./language.js";
import { OFFERS } from "./offer-api.js";
import { count, panel } from "./parts.js";
import { command, may } from "./staff.js";

/**
 * Null if the offer has no draw, or is not public.
 * @param {Offer} offer @param {AbortSignal} signal @returns {Promise<Draw | null>}
 */
export async function readDraw({ id, draw, status, rehearsal }, signal) {
  if (!draw || status === "draft" || rehearsal) return null;
  return read(`/v1/offers/${id}/draw`, { signal }).catch((error) => {
    if (refusedWith(error, "not_found")) return null;
    throw error;
  });
}

/** @param {Offer} offer @param {Draw | null} draw */
export function drawPanel(offer, draw) {
  const words = t.draws;
  /** @type {[string, Child]} */
  const waiting = [words.waiting, count(offer.waiting)];
  if (!draw) {
    const hasLine = offer.status !== "draft" && (offer.waiting_list || offer.waiting > 0);
    return hasLine && panel(t.field.waiting_list, facts([waiting]));
  }
  const code = (/** @type {string | null | undefined} */ hex) =>
    hex && el("span", { class: "code" }, hex);
  const isEarly = draw.status === "open" && now() < Date.parse(offer.starts_at);
  return panel(
    words.title,
    beaconNotice(offer, draw),
    facts([
      [
        t.field.status,
        draw.called_off ? words.calledOff : isEarly ? words.notOpen : words.status[draw.status],
      ],
      [words.entries, count(draw.entries)],
      waiting,
      [t.field.draw, localTime(draw.closed_at ?? draw.at)],
      [words.digest, code(draw.digest)],
      [words.randomness, code(draw.randomness)],
      [words.round, draw.beacon?.round],
      [words.chain, code(draw.beacon?.chain)],
      [t.field.signature, code(draw.beacon?.signature)],
    ]),
  );
}

/** @param {Offer} offer @param {Draw} draw */
function beaconNotice({ id }, { status, called_off, beacon, randomness_at }) {
  if (status !== "closed" || called_off || !beacon) return null;
  const due = localTime(randomness_at);
  if (now() < Date.parse(randomness_at)) return notice("info", t.draws.roundDue(beacon.round, due));
  return notice(
    "warn",
    el("p", {}, t.draws.awaitsRound(beacon.round, due)),
    may("manage") &&
      el(
        "div",
        {},
        button("hand-in", t.draws.handIn, () => askForSignature(id, beacon)),
      ),
  );
}

/** @param {string} id @param {NonNullable<Draw["beacon"]>} beacon */
function askForSignature(id, { chain, round }) {
  ask({
    title: t.draws.handIn,
    body: [
      el("p", {}, t.draws.whereToFind),
      el("pre", {}, `https://api.drand.sh/${chain}/public/${round}`),
      textField(t.field.signature, "signature", {
        pattern: "[0-9a-fA-F]{96}",
        "data-mismatch": t.draws.signatureShape,
        autocomplete: "off",
      }),
    ],
    submit: (values) => command("POST", `${OFFERS}/${id}/draw`, values),
    done: () => announce("good", t.draws.made),
  });
}
