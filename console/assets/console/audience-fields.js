// The offer form's audience: a buyer list, and a row for each claim.

import { el } from "../shared/dom.js";
import { selectField, textField } from "../shared/fields.js";
import { Problem } from "../shared/problems.js";
import { button } from "../shared/widgets.js";
import { t } from "./language.js";
import { linesField, linesOf } from "./lines-field.js";
import { SHAPES } from "./lists.js";

/** @typedef {{name: string, kind: string, text: string}} Row `kind` is the values' `typeof`. */

/** @param {Audience | null} audience @param {BuyerList[]} lists */
export function audienceFields(audience, lists) {
  const initial = rowsOf(audience);
  let numbers = initial.map((_, index) => index);
  let lastAdded = numbers.length - 1;
  // As a field, the rows' numbers are kept across a reload with the rest of the typing.
  const keptNumbers = el("input", { name: "claim-rows", hidden: true, onchange: restore });
  const rows = el("div", { class: "stack" });
  /** @type {Map<number, HTMLElement>} */
  const rowNodes = new Map();

  function restore() {
    numbers = JSON.parse(keptNumbers.value);
    lastAdded = Math.max(lastAdded, ...numbers);
    render();
  }

  /** @param {number[]} wanted */
  function rearrange(wanted) {
    keptNumbers.value = JSON.stringify(wanted);
    keptNumbers.dispatchEvent(new Event("input", { bubbles: true }));
    restore();
  }

  /** @param {number} number */
  function rowNode(number) {
    const { name, kind, text } = initial[number] ?? { kind: "string" };
    const remove = () => {
      rearrange(numbers.filter((each) => each !== number));
      addButton.focus();
    };
    const words = t.audiences;
    return el(
      "div",
      { class: "variant" },
      textField(words.claim, `claim-${number}-name`, { value: name, "data-longest": 200 }),
      selectField(words.kindOfValue, `claim-${number}-kind`, Object.entries(words.kind), kind),
      linesField(words.values, `claim-${number}-text`, { value: text, hint: words.oneALine }),
      button("remove-claim", t.remove, remove),
    );
  }

  function render() {
    for (const number of numbers) rowNodes.set(number, rowNodes.get(number) ?? rowNode(number));
    rows.replaceChildren(...numbers.flatMap((number) => rowNodes.get(number) ?? []));
    rows.hidden = numbers.length === 0;
  }

  const addButton = button("add-claim", t.audiences.addClaim, () => {
    rearrange([...numbers, lastAdded + 1]);
    rows.lastElementChild?.querySelector("input")?.focus();
  });

  /**
   * If the fields were left alone, this is the offer's own object.
   * @param {Values} values @returns {Audience | null}
   */
  function read(values) {
    const { list } = values;
    const typed = numbers.map((number) => ({
      name: values[`claim-${number}-name`],
      kind: values[`claim-${number}-kind`],
      text: values[`claim-${number}-text`],
    }));
    const untouched = JSON.stringify(typed) === JSON.stringify(initial);
    if (untouched && list === (audience?.list ?? null)) return audience;
    if (!typed.length && !list) return null;
    /** @type {Map<string, ClaimValue[]>} */
    const claims = new Map();
    typed.forEach(({ name, kind, text }, index) => {
      const field = `claim-${numbers[index]}-text`;
      const allowed = linesOf(text).map((line) => claimValue(kind, line, field));
      claims.set(name, [...(claims.get(name) ?? []), ...allowed]);
    });
    return { claims: Object.fromEntries(claims), list };
  }

  /** @param {Values} values */
  function warnings({ list }) {
    const size = lists.find(({ name }) => name === list)?.size;
    return list && list !== audience?.list && !size ? [t.audiences.emptyList(list)] : [];
  }

  render();
  const listField = textField(t.field.list, "list", {
    ...SHAPES.offer,
    value: audience?.list,
    optional: true,
    list: "buyer-lists",
    hint: t.hint.list,
  });
  const suggestions = lists.map(({ name }) => el("option", { value: name }));
  return {
    node: [
      el("p", { class: "muted" }, t.audiences.rule),
      el("div", { class: "fields" }, listField, el("datalist", { id: "buyer-lists" }, suggestions)),
      keptNumbers,
      rows,
      el("div", {}, addButton),
    ],
    /** Whether a field belongs to the audience. @param {string} name */
    owns: (name) => /^(list$|claim-)/.test(name),
    read,
    warnings,
  };
}

/**
 * A claim with values of several kinds has a row for each kind.
 * @param {Audience | null} audience @returns {Row[]}
 */
function rowsOf(audience) {
  return Object.entries(audience?.claims ?? {}).flatMap(([name, allowed]) =>
    [...Map.groupBy(allowed, (value) => typeof value)].map(([kind, values]) => ({
      name: name.trim(),
      kind,
      text: values.join("\n").trim(),
    })),
  );
}

/** @param {string} kind @param {string} text @param {string} field @returns {ClaimValue} */
function claimValue(kind, text, field) {
  const plain = text.normalize("NFKC").toLowerCase();
  if (kind === "boolean") {
    if (!["true", "false"].includes(plain)) throw new Problem(t.audiences.notBoolean(text), field);
    return plain === "true";
  }
  if (kind === "number") {
    const isWhole = /^-?\d+$/.test(plain) && Number.isSafeInteger(Number(plain));
    if (!isWhole) throw new Problem(t.audiences.notNumber(text), field);
    return Number(plain);
  }
  if ([...text].length > 200) throw new Problem(t.fault.tooLong(200), field);
  return text;
}
