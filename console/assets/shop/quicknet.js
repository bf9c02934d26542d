// drand's public chain, as the page knows it without asking the shop.

export const QUICKNET = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971";
const GENESIS_MS = 1_692_803_367_000;
const PERIOD_MS = 3000;
/** A draw's digest is public for at least this long before its round. */
const NOTICE_MS = 30_000;

/**
 * The round that decides a draw.
 * @param {string} close When its entries close.
 */
export function roundFor(close) {
  // `Date.parse` drops microseconds, which count when they pass the instant of a round.
  const closeMs = Date.parse(close) + (/\.\d{3,}[1-9]/.test(close) ? 1 : 0);
  return Math.ceil(Math.max(closeMs + NOTICE_MS - GENESIS_MS, 0) / PERIOD_MS) + 1;
}

/** @param {number} round */
export function roundTimeMs(round) {
  return GENESIS_MS + (round - 1) * PERIOD_MS;
}

/**
 * Where a public relay shows the round.
 * @param {number} round
 */
export function roundUrl(round) {
  return `https://api.drand.sh/${QUICKNET}/public/${round}`;
}
