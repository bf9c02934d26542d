// The staff key, kept for this tab only, and what its role may do.

import { persistently, request, send } from "../shared/api.js";
import { stored } from "../shared/storage.js";

const key = stored("sessionStorage", "staff-key");

/** @type {{name: string, role: Role} | null} */
export let holder = null;

/**
 * Besides admin, which may do everything. The server decides; this only hides what it would refuse.
 */
const ALSO_ALLOWED = { manage: null, refund: "payments", audit: "auditor" };

/** @param {keyof typeof ALSO_ALLOWED} action */
export function may(action) {
  return holder !== null && ["admin", ALSO_ALLOWED[action]].includes(holder.role);
}

/** @param {string} token */
export async function signIn(token) {
  signOut();
  if (!/^[ -~]+$/.test(token)) throw new Error("That is not a staff key.");
  key.set(token);
  try {
    holder = await get("/v1/admin/key");
  } catch (error) {
    signOut();
    throw error;
  }
}

export function signOut() {
  key.set(null);
  holder = null;
}

/** @returns {string | null} */
export function savedKey() {
  return key.get();
}

/** @param {string} path @param {Call} [call] */
export function get(path, call = {}) {
  return persistently(() => request("GET", path, { ...call, token: key.get() }), call.signal);
}

/**
 * Sent once: an operator decides whether a change is still wanted later.
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 */
export function command(method, path, body) {
  return request(method, path, { body, token: key.get() });
}

/** @param {string} path @param {Query} query */
export async function download(path, query) {
  const response = await send("GET", path, { query, token: key.get() });
  return response.blob();
}
