// A draw's hashes, which are SHA-256 over raw bytes, as lower-case hex.

const CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const LINE_TAG = hex(new TextEncoder().encode("seckill-draw-1"));

/** A browser hashes only in a secure context: over HTTPS, or on localhost. */
export function canHash() {
  return crypto.subtle !== undefined;
}

/** @param {Uint8Array} bytes */
function hex(bytes) {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * The hash of the bytes of all the parts, joined.
 * @param {string[]} parts In hex.
 */
export async function hashOf(parts) {
  const bytes = new Uint8Array(parts.reduce((sum, part) => sum + Math.ceil(part.length / 2), 0));
  let filled = 0;
  for (const part of parts) {
    for (let at = 0; at < part.length; at += 2) {
      bytes[filled++] = parseInt(part.slice(at, at + 2), 16);
    }
  }
  return hex(new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)));
}

/** @param {string} orderId A ULID, which spells 16 bytes in base 32. */
export function ticketOf(orderId) {
  const digits = [...orderId.toUpperCase()].map((digit) => BigInt(CROCKFORD.indexOf(digit)));
  const number = digits.reduce((sum, digit) => sum * 32n + digit, 0n);
  return hashOf([number.toString(16).padStart(32, "0")]);
}

/** @param {string[]} tickets */
export function digestOf(tickets) {
  return hashOf(tickets.toSorted());
}

/**
 * A draw's line is in ascending order of this.
 * @param {string} randomness @param {string} ticket
 */
export function lineKey(randomness, ticket) {
  return hashOf([LINE_TAG, randomness, ticket]);
}
