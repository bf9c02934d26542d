// Saves what a search finds as a spreadsheet or a CSV file.

import { ApiError, search } from "../shared/api.js";
import { el } from "../shared/dom.js";
import { markFaults, readFields } from "../shared/faults.js";
import { Problem, problemsOf } from "../shared/problems.js";
import { currentPath, go } from "../shared/router.js";
import { announce, button } from "../shared/widgets.js";
import { t } from "./language.js";
import { download } from "./staff.js";

/**
 * The buttons export what the fields say, searched for or not, and make the list agree.
 *
 * @param {string} name The file's, without its ending.
 * @param {string} path
 * @param {{node: HTMLFormElement, values: Query}} form From `filters`.
 * @param {Query} fixed What the list asks for besides. A null marks a field that must be empty.
 */
export function exportButtons(name, path, form, fixed) {
  /** @param {"xlsx" | "csv"} format */
  function exportAsTyped(format) {
    try {
      const typed = readFields(form.node);
      const unused = Object.keys(typed).find((key) => fixed[key] === null && typed[key]);
      if (unused) throw new Problem(t.notForExport, unused);
      const wanted = Object.fromEntries(Object.entries(typed).filter(([key]) => !(key in fixed)));
      if (search(typed) !== search(form.values)) go(currentPath() + search(wanted));
      return save(`${name}.${format}`, path, { ...wanted, ...fixed, format });
    } catch (error) {
      return markFaults(form.node, problemsOf(error));
    }
  }
  return [
    button("export", t.exportXlsx, () => exportAsTyped("xlsx"), "primary"),
    button("export-csv", t.exportCsv, () => exportAsTyped("csv")),
  ];
}

/**
 * Saves every row that matches, not only the page in view.
 * @param {string} name @param {string} path @param {Query} query
 */
async function save(name, path, query) {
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
  const { body, headers } = await download(path, query);
  const file = await new Response(body?.pipeThrough(counter), { headers }).blob().catch(() => {
    throw new ApiError(0, {});
  });
  const href = URL.createObjectURL(file);
  el("a", { href, download: name }).click();
  announce("good", t.exported(name));
  // The browser reads it after the click returns, and does not say when it has finished.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
