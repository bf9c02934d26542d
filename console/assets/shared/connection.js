// The banner that says the server is slow or away.

import { byId } from "./dom.js";

/** @type {Set<object>} */
const troubled = new Set();

/** One reason to show the banner. It stays up while any reason holds. */
export function trouble() {
  const reason = {
    /** @param {boolean} holds */
    set(holds) {
      if (holds) troubled.add(reason);
      else troubled.delete(reason);
      byId("reconnecting").hidden = troubled.size === 0;
    },
  };
  return reason;
}
