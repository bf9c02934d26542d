// Calls to the HTTP API, and the rule for trying again.

import { trouble } from "./connection.js";
import { sleep } from "./timers.js";

/** Longer than the longest wait that the pages ask of the server. */
const TIMEOUT_MS = 30_000;
/** After this long without an answer, the page says that it is waiting. */
const SLOW_MS = 3000;
const LONGEST_BACKOFF_MS = 8000;

export class ApiError extends Error {
  /**
   * @param {number} status 0 if no answer came.
   * @param {{error?: string, message?: string, data?: any}} envelope
   */
  constructor(status, envelope, retryAfterSeconds = 0) {
    super(envelope.message ?? "The server did not answer.");
    this.status = status;
    this.code = envelope.error ?? "unavailable";
    this.data = envelope.data;
    this.retryAfterMs = retryAfterSeconds * 1000;
  }

  get transient() {
    return [0, 408, 429, 502, 503, 504].includes(this.status);
  }
}

/** @param {unknown} error @param {string[]} codes */
export function refusedWith(error, ...codes) {
  return error instanceof ApiError && codes.includes(error.code);
}

/**
 * The query string of the values that are set, with its `?`.
 * @param {Query} query
 */
export function search(query) {
  const set = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  return set.length
    ? `?${new URLSearchParams(set.map(([name, value]) => [name, String(value)]))}`
    : "";
}

/**
 * A successful response, not yet read.
 * @param {string} method @param {string} path @param {Call & {token?: string | null}} call
 */
export async function send(method, path, { query = {}, body, signal, token, ...call }) {
  const headers = new Headers(call.headers);
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const isFile = body instanceof Blob;
  if (body && !isFile) headers.set("Content-Type", "application/json");
  /** @type {RequestInit} */
  const sent = {
    method,
    headers,
    signal,
    cache: "no-store",
    body: isFile ? body : body ? JSON.stringify(body) : null,
  };
  const response = await fetch(path + search(query), sent).catch(() => {
    throw new ApiError(0, {});
  });
  if (response.ok) return response;
  const envelope = await response.json().catch(() => ({}));
  throw new ApiError(response.status, envelope, Number(response.headers.get("Retry-After")) || 0);
}

/**
 * The `data` of the answer.
 * @param {string} method @param {string} path @param {Call & {token?: string | null}} [call]
 * @returns {Promise<any>}
 */
export async function request(method, path, call = {}) {
  const signal = AbortSignal.any([
    AbortSignal.timeout(TIMEOUT_MS),
    ...(call.signal ? [call.signal] : []),
  ]);
  const slow = trouble();
  const expectedMs = Number(call.query?.wait ?? 0) * 1000;
  const patience = setTimeout(() => slow.set(true), expectedMs + SLOW_MS);
  try {
    const response = await send(method, path, { ...call, signal });
    const envelope = await response.json().catch(() => {
      throw new ApiError(0, {});
    });
    return envelope.data;
  } finally {
    clearTimeout(patience);
    slow.set(false);
    // Whatever the answer was, a view that has been left must not act on it.
    call.signal?.throwIfAborted();
  }
}

/**
 * Repeats `attempt` until the server gives a definite answer, and says so on the page meanwhile.
 * @template T @param {() => Promise<T>} attempt @param {AbortSignal} [signal]
 */
export async function persistently(attempt, signal) {
  const retrying = trouble();
  let failures = 0;
  try {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof ApiError && error.transient)) throw error;
        failures++;
        retrying.set(true);
        // The random part keeps a crowd that was turned away together from returning together.
        const backoffMs = Math.min(250 * 2 ** failures, LONGEST_BACKOFF_MS);
        await sleep(error.retryAfterMs + backoffMs * (0.5 + Math.random() / 2), signal);
      }
    }
  } finally {
    retrying.set(false);
  }
}

/**
 * Reads a route that is open to anyone.
 * @param {string} path
 * @param {Call} [call]
 */
export function read(path, call = {}) {
  return persistently(() => request("GET", path, call), call.signal);
}

/**
 * Follows `next` until there are `atLeast` items or no more: a page may be short, or empty.
 *
 * @template T
 * @param {(cursor: string | null) => Promise<List<T>>} page
 * @param {string | null} [cursor]
 * @returns {Promise<List<T>>}
 */
export async function gather(page, atLeast = Infinity, cursor = null) {
  const items = [];
  const unreadable = [];
  let next = cursor;
  do {
    const list = await page(next);
    items.push(...list.items);
    unreadable.push(...(list.unreadable ?? []));
    next = list.next;
  } while (next && items.length < atLeast);
  return { items, next, unreadable };
}

/**
 * The later of two sightings of one offer or order, as a read may lag behind a command's answer.
 * @template {{version: number}} T @param {T | undefined} known @param {T} seen
 */
export function newer(known, seen) {
  return known && known.version > seen.version ? known : seen;
}
