// What state an offer is in, and what may be done to it there.

import { now } from "../shared/clock.js";
import { badge } from "../shared/widgets.js";
import { t } from "./language.js";
import { statusBadge } from "./parts.js";

/** The storefront lists an offer from this long before it opens. */
const LOOK_AHEAD_MS = 3 * 86_400_000;

/** @typedef {"approve" | "pause" | "resume" | "close"} Switch */

/** @param {Offer} offer */
export function isEditable({ settled, closed }) {
  return !settled && !closed;
}

/**
 * From now on it cannot gain or lose a draw.
 * @param {Offer} offer
 */
export function hasOpened({ status, starts_at, held, sold, waiting }) {
  return status !== "draft" && (now() >= Date.parse(starts_at) || held + sold + waiting > 0);
}

/**
 * Its draw's entries have closed, so the draw cannot move.
 * @param {Offer} offer
 */
export function isDrawFinal({ status, draw }) {
  return status !== "draft" && draw !== null && now() >= Date.parse(draw.at);
}

/**
 * An offer with a draw cannot be reopened.
 * @param {Offer} offer
 */
export function isEndFinal({ status, draw }) {
  return status === "ended" && draw !== null;
}

/**
 * The switches that would change an offer.
 * @param {Offer} offer
 * @returns {Switch[]}
 */
export function switchesFor({ status }) {
  if (status === "ended") return [];
  return [status === "draft" ? "approve" : status === "paused" ? "resume" : "pause", "close"];
}

/**
 * When the storefront will start to list an approved offer, or null if it does already.
 * @param {Offer} offer
 */
export function unlistedUntil({ status, starts_at }, atMs = now()) {
  const listedMs = Date.parse(starts_at) - LOOK_AHEAD_MS;
  return status === "upcoming" && atMs < listedMs ? listedMs : null;
}

/** @param {Offer} offer */
export function offerBadges(offer, atMs = now()) {
  const statuses = [
    offer.discarded ? "discarded" : offer.closed ? "closed" : !offer.settled && offer.status,
    offer.settled && "settled",
    offer.rehearsal && "rehearsal",
  ];
  return [
    statuses.map((status) => status && [statusBadge(status), " "]),
    unlistedUntil(offer, atMs) !== null && badge("unlisted", t.unlisted),
  ];
}
