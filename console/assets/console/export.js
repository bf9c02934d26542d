// Saves orders as a CSV file.

import { ApiError } from "../shared/api.js";
import { el } from "../shared/dom.js";
import { announce } from "../shared/widgets.js";
import { t } from "./language.js";
import { download } from "./staff.js";

/**
 * Saves every order that matches, not only the page in view.
 * @param {Query} query @param {string} name
 */
export async function exportOrders(query, name) {
  let [bytes, shownMs] = [0, 0];
  const showProgress = () => {
    shownMs = performance.now();
    announce("info", t.exporting(`${(bytes / 1e6).toFixed(1)} MB`));
  };
  const counter = new TransformStream({
    transform(chunk, output) {
      bytes += chunk.length;
      if (performance.now() - shownMs > 1000) showProgress();
      output.enqueue(chunk);
    },
  });
  showProgress();
  const { body } = await download("/v1/admin/orders", { ...query, format: "csv" });
  const csv = new Response(body?.pipeThrough(counter), { headers: { "Content-Type": "text/csv" } });
  const file = await csv.blob().catch(() => {
    throw new ApiError(0, {});
  });
  const href = URL.createObjectURL(file);
  el("a", { href, download: name }).click();
  announce("good", t.exported(name));
  // The browser reads it after the click returns, and does not say when it has finished.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
