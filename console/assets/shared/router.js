// Shows the view that the address names after its `#`, as in `#/orders/ID?status=paid`.

import { byId, el } from "./dom.js";
import { enterPlace, leavePlace } from "./place.js";

/** @type {AbortController | undefined} */
let leaving;

export function currentPath() {
  return location.hash.slice(1).split("?")[0] || "/";
}

/**
 * @param {Record<string, View>} views By path, where a last part `*` stands for an id. `/` is the default.
 * @param {(error: unknown) => Child} failure What replaces a view that fails.
 */
export async function show(views, failure) {
  const moved = leaving !== undefined;
  leavePlace();
  leaving?.abort();
  const visit = (leaving = new AbortController());
  document.querySelector("dialog")?.close();
  document.querySelector("#announcement .good")?.remove();

  const [, section = "", id = ""] = /^\/([\w-]*)(?:\/([\w-]+))?$/.exec(currentPath()) ?? [];
  const view = views[id ? `/${section}/*` : `/${section}`] ?? views["/"];
  const query = new URLSearchParams(location.hash.split("?")[1]);
  const [main, root] = [byId("main"), el("div", { class: "view" })];
  main.replaceChildren(root);
  if (moved) main.focus({ preventScroll: true });
  enterPlace(root, visit.signal);
  try {
    await view?.({ root, id, query, signal: visit.signal });
  } catch (error) {
    if (visit.signal.aborted) return;
    visit.abort();
    main.replaceChildren(el("div", { class: "empty", role: "alert" }, failure(error)));
  }
}

/** Shows the view in sight anew. */
export function showAgain() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/**
 * Goes to a view, and reads it again if it is the one in sight.
 * @param {string} path
 */
export function go(path) {
  history.pushState(null, "", `#${path}`);
  showAgain();
}

/**
 * Removes a secret such as `#token=…` from the address and the history, and gives it.
 * @param {string} name
 */
export function takeFromAddress(name) {
  // Not URLSearchParams, which would read the `+` of a Base64 key as a space.
  const [, secret] = new RegExp(`^#${name}=([^&]*)`).exec(location.hash) ?? [];
  if (secret === undefined) return null;
  history.replaceState(null, "", "#/");
  try {
    return decodeURIComponent(secret);
  } catch {
    return secret;
  }
}
