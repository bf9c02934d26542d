// The staff key, kept for this tab only, and what its role may do.

import { persistently, refusedWith, request, send } from "../shared/api.js";
import { Problem } from "../shared/problems.js";
import { staffKey as key } from "../shared/staff-key.js";
import { t } from "./language.js";

/** @type {{name: string, role: Role} | null} */
export let holder = null;

/**
 * Besides admin, which may do everything. The server decides; this only hides what it would refuse.
 */
const ALSO_ALLOWED = {
  manage: [],
  support: ["support"],
  history: ["support", "auditor"],
  refund: ["payments"],
  finance: ["payments", "auditor"],
  audit: ["auditor"],
};

/** @typedef {keyof typeof ALSO_ALLOWED} Permission */

/** @param {Permission} action */
export function may(action) {
  return holder !== null && ["admin", ...ALSO_ALLOWED[action]].includes(holder.role);
}

/** @param {string} token */
export async function signIn(token) {
  signOut();
  const notAKey = new Problem(t.notAKey, "key");
  if (!/^[ -~]+$/.test(token)) throw notAKey;
  key.set(token);
  try {
    holder = await get("/v1/admin/key");
  } catch (error) {
    signOut();
    throw refusedWith(error, "unauthenticated", "forbidden") ? notAKey : error;
  }
}

export function signOut() {
  key.set(null);
  holder = null;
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

/** @param {string} path @param {Blob} file @param {Query} query */
export function upload(path, file, query) {
  return request("POST", path, { body: file, query, token: key.get() });
}

/** @param {string} path @param {Query} query */
export function download(path, query) {
  return send("GET", path, { query, token: key.get() });
}
