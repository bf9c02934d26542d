// What state an offer is in, and what may be done to it there.

import { now } from "../shared/clock.js";
import { badge } from "../shared/widgets.js";
import { t } from "./language.js";
import { statusBadge } from "./parts.js";

/** The storefront lists an offer from this long before it opens. */
const LOOK_AHEAD_MS = 3 * 86_400_000;
/** The server's clock may be this far ahead of our estimate of it. */
const CLOCK_DOUBT_MS = 2000;

/** @typedef {"approve" | "pause" | "resume" | "close"} Switch */

/**
 * The API calls a closed offer `ended`. It shows as one that has ended before its time.
 * @param {Offer} offer
 */
export function isClosed({ status, ends_at }, atMs = now()) {
  return status === "ended" && atMs + CLOCK_DOUBT_MS < Date.parse(ends_at);
}

/** @param {Offer} offer */
export function isEditable(offer) {
  return !offer.settled && !isClosed(offer);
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
    isClosed(offer, atMs) ? "closed" : !offer.settled && offer.status,
    offer.settled && "settled",
    offer.rehearsal && "rehearsal",
  ];
  return [
    statuses.map((status) => status && [statusBadge(status), " "]),
    unlistedUntil(offer, atMs) !== null && badge("unlisted", t.unlisted),
  ];
}
