// Where an entry stands, in words: in a draw, on a waiting list, or out of the line.

import { now } from "../shared/clock.js";
import { el } from "../shared/dom.js";
import { countdown } from "./goods.js";
import { t } from "./language.js";
import { enteredInTime, hasNotWon } from "./statuses.js";

/** Randomness that has not come this long after its time is said to be late. */
const OVERDUE_MS = 60_000;

/**
 * @param {Order} order @param {Draw | null} draw
 * @returns {{title: string, text: string}}
 */
export function headline(order, draw) {
  const { status } = order;
  if (!order.ticket) return t.order[status];
  const ownDraw = draw && enteredInTime(order, draw) ? draw : null;
  if (status === "awaiting_payment") return ownDraw ? t.entry.won : t.entry.served;
  if (!hasNotWon(order)) return t.order[status];
  if (status === "cancelled") return t.entry.left;
  if (draw?.called_off) return t.entry.calledOff;
  if (status !== "waiting" || !ownDraw) return t.order[status];
  // Without a place, the entry may have been read just before the draw, and may have won.
  if (ownDraw.status === "drawn") return order.place ? t.entry.inReserve : t.entry.drawn;
  if (now() < Date.parse(ownDraw.at)) return t.entry.entered;
  return now() < Date.parse(ownDraw.randomness_at) + OVERDUE_MS ? t.entry.closed : t.entry.overdue;
}

/**
 * A waiting entry's place, or the time until it gets one.
 * @param {Order} entry @param {Draw | null} draw
 */
export function standing(entry, draw) {
  if (entry.place) return el("p", { class: "place" }, t.place(entry.place));
  if (!draw || draw.status === "drawn") return el("p", { class: "muted" }, t.findingPlace);
  const [closeMs, drawMs] = [Date.parse(draw.at), Date.parse(draw.randomness_at)];
  if (draw.called_off || now() >= drawMs) return null;
  return now() < closeMs ? countdown(t.entriesCloseIn, closeMs) : countdown(t.drawIn, drawMs);
}
