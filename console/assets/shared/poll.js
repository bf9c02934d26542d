import { ApiError } from "./api.js";
import { trouble } from "./connection.js";
import { every, sleep } from "./timers.js";

const PAUSE_AFTER_FAULT_MS = 1000;

/**
 * Runs `load` every `ms` for a view that is already showing. A fault of the server leaves the view
 * as it is, under the banner, until a later run succeeds. A refusal ends the view.
 *
 * @param {number} ms @param {AbortSignal} signal @param {() => Promise<unknown>} load
 */
export async function keepFresh(ms, signal, load) {
  const failing = trouble();
  signal.addEventListener("abort", () => failing.set(false));
  await sleep(ms, signal);
  return every(ms, signal, async () => {
    try {
      await load();
      failing.set(false);
    } catch (error) {
      if (!(error instanceof ApiError && error.status >= 500)) throw error;
      failing.set(true);
      await sleep(PAUSE_AFTER_FAULT_MS, signal);
    }
  });
}
