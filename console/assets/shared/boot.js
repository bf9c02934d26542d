// Starts a page's script, and reloads the page if one of its files did not arrive. It imports
// nothing itself, so that it runs whichever file is missing.

const LONGEST_PAUSE_MS = 30_000;

try {
  await import(document.body.dataset.script ?? "");
} catch (error) {
  console.warn(error);
  // A browser does not fetch a failed module again until the page is reloaded.
  const failures = (history.state?.failures ?? 0) + 1;
  history.replaceState({ ...history.state, failures }, "");
  const pauseMs = Math.min(500 * 2 ** failures, LONGEST_PAUSE_MS);
  setTimeout(() => location.reload(), pauseMs * (0.5 + Math.random() / 2));
}

export {};
