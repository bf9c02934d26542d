// Importing a file of offers: the file, how to read it, and then its plan.

import { draw, el } from "../shared/dom.js";
import { checkField, field, selectField, textField } from "../shared/fields.js";
import { form } from "../shared/form.js";
import { ZONE } from "../shared/local-time.js";
import { Problem } from "../shared/problems.js";
import { planView } from "./import-plan.js";
import { t } from "./language.js";
import { linesField } from "./lines-field.js";
import { heading } from "./parts.js";
import { upload } from "./staff.js";

const MAX_FILE_BYTES = 10 * 2 ** 20;
const ENCODINGS = ["gb18030", "big5", "shift_jis", "euc-kr", "windows-1252"];

/** @type {View} */
export function importView({ root }) {
  const words = t.importing;
  const result = el("div", { class: "stack import-plan", tabindex: -1 });
  const picker = el("input", { type: "file", name: "file", required: true });
  const choices = form({
    look: "panel stack import-choices",
    body: [
      field(words.file, picker, words.fileHint),
      textField(words.timeZone, "time_zone", { value: ZONE, hint: words.timeZoneHint }),
      checkField(words.update, "update"),
      el("details", {}, el("summary", {}, words.more), readingFields()),
    ],
    confirm: words.check,
    key: "check-file",
    async submit(values) {
      draw(result);
      const file = await contents(picker);
      return upload("/v1/admin/import-plans", file, { ...values, file: null });
    },
    done(plan) {
      draw(result, planView(plan, result));
      result.focus();
    },
  });
  // A plan holds only for the file and the choices that it was made from. One that is being
  // applied stays, to report how that went.
  choices.addEventListener("input", () => result.querySelector("[aria-busy=true]") ?? draw(result));
  root.append(heading(words.title, words.about), el("div", { class: "stack" }, choices, result));
}

/** Each is labelled with the option that a fault names. */
function readingFields() {
  const words = t.importing;
  return el(
    "div",
    { class: "stack" },
    selectField(`${words.encoding} (--encoding)`, "encoding", [
      ["", "UTF-8"],
      ...ENCODINGS.map((name) => /** @type {[string, string]} */ ([name, name])),
    ]),
    selectField(`${words.dateOrder} (--date-order)`, "date_order", [
      ["", words.notChosen],
      ["dmy", words.dayFirst],
      ["mdy", words.monthFirst],
    ]),
    selectField(`${words.decimalMark} (--decimal-mark)`, "decimal_mark", [
      ["", words.notChosen],
      ["point", words.point],
      ["comma", words.comma],
    ]),
    linesField(`${words.column} (--column)`, "column", { optional: true, hint: words.columnHint }),
    linesField(`${words.set} (--set)`, "set", { optional: true, hint: words.setHint }),
  );
}

/**
 * A browser refuses to read a file that was saved again after it was chosen.
 * @param {HTMLInputElement} picker
 */
async function contents(picker) {
  const file = picker.files?.[0];
  if (file && file.size > MAX_FILE_BYTES) throw new Problem(t.importing.tooLarge, "file");
  const bytes = await file?.arrayBuffer().catch(() => null);
  if (bytes) return new Blob([bytes]);
  // Otherwise choosing the same file would count as no choice.
  picker.value = "";
  throw new Problem(t.importing.chooseAgain, "file");
}
