// Where the person was in each view, so that going back returns them there.

import { el } from "./dom.js";
import { stored } from "./storage.js";

const PLACES_KEPT = 30;
const saved = stored("sessionStorage", `places.${location.pathname}`);

/** @type {Map<string, Values>} By address, the latest last. */
const places = new Map(saved.get());
/** @type {string | null} */
let address = null;
let followedBackLink = false;

/** What the view in sight wants back on a return, such as its page. It must be JSON. */
export let place = /** @type {Values} */ ({});

history.scrollRestoration = "manual";
addEventListener("pagehide", leavePlace);

export function leavePlace() {
  if (address === null) return;
  places.delete(address);
  places.set(address, { ...place, scrollY });
  saved.set([...places].slice(-PLACES_KEPT));
}

/**
 * Starts at the top, or on a return scrolls as soon as the view is tall enough.
 * @param {HTMLElement} root @param {AbortSignal} signal
 */
export function enterPlace(root, signal) {
  const returning = followedBackLink || history.state?.visited;
  followedBackLink = false;
  replaceAddress(location.hash || "#/");
  place = (returning && places.get(location.hash)) || {};
  scrollTo(0, 0);
  const top = place.scrollY;
  if (!top) return;
  const growth = new ResizeObserver(() => {
    scrollTo(0, top);
    if (scrollY >= top - 1) growth.disconnect();
  });
  growth.observe(root);
  signal.addEventListener("abort", () => growth.disconnect());
  for (const takeover of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(takeover, () => growth.disconnect(), { once: true, signal });
  }
}

/**
 * Changes the address of the view in sight without showing it anew.
 * @param {string} hash
 */
export function replaceAddress(hash) {
  history.replaceState({ visited: true }, "", hash);
  address = location.hash;
}

/**
 * A link to a list as the person last saw it: its search, its page and its scroll position.
 * @param {string} path @param {string} label
 */
export function backLink(path, label) {
  const last = [...places.keys()].findLast((hash) => hash.split("?")[0] === `#${path}`);
  const onclick = () => void (followedBackLink = true);
  return el("a", { class: "back", href: last ?? `#${path}`, onclick }, label);
}
