/**
 * Rejects when `signal` aborts.
 * @param {number} ms
 * @param {AbortSignal} [signal]
 * @returns {Promise<void>}
 */
export function sleep(ms, signal) {
  return new Promise((resolve, reject) => {
    setTimeout(() => (signal?.aborted ? reject(signal.reason) : resolve()), ms);
  });
}

/**
 * Runs `work` now and again `ms` after each run, resting while the tab is hidden. It only ends by
 * rejecting: when `work` fails or `signal` aborts.
 *
 * @param {number} ms @param {AbortSignal | undefined} signal @param {() => unknown} work
 * @returns {Promise<never>}
 */
export async function every(ms, signal, work) {
  for (;;) {
    await work();
    await sleep(ms, signal);
    if (document.hidden) {
      await new Promise((shown) =>
        document.addEventListener("visibilitychange", shown, { once: true }),
      );
      signal?.throwIfAborted();
    }
  }
}
