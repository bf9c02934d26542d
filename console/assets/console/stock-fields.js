// The offer form's stock: one number, or a row for each variant.

import { el } from "../shared/dom.js";
import { textField, wholeField } from "../shared/fields.js";
import { button } from "../shared/widgets.js";
import { t } from "./language.js";
import { differences } from "./offer-edit.js";

/** @param {Offer | null} offer @param {boolean} frozen */
export function stockFields(offer, frozen) {
  const variants = offer?.variants ?? [];
  const total = wholeField(t.units, "stock", { value: variants.length ? "" : offer?.stock });
  const whole = el("fieldset", { class: "fields" }, total);
  const list = el("div", { class: "stack" });
  /**
   * The SKUs whose rows were removed, and the numbers of the rows that were added.
   * @type {{removed: string[], added: number[]}}
   */
  let layout = { removed: [], added: [] };
  // As a field, the layout is kept across a reload with the rest of the typing.
  const keptLayout = el("input", { name: "rows", hidden: true, onchange: restore });
  /** @type {Map<string, HTMLElement>} */
  const rowNodes = new Map();
  let lastAdded = 0;

  /** @returns {{name: string, variant?: Variant, number?: number}[]} */
  const rows = () => [
    ...variants
      .filter(({ sku }) => !layout.removed.includes(sku))
      .map((variant) => ({ name: `variant-${variant.sku}`, variant })),
    ...layout.added.map((number) => ({ name: `new-${number}`, number })),
  ];

  function restore() {
    layout = JSON.parse(keptLayout.value);
    lastAdded = Math.max(0, ...layout.added);
    render();
  }

  /** @param {Partial<typeof layout>} change */
  function rearrange(change) {
    layout = { ...layout, ...change };
    keptLayout.value = JSON.stringify(layout);
    keptLayout.dispatchEvent(new Event("input", { bubbles: true }));
    render();
  }

  /** @param {ReturnType<typeof rows>[number]} row */
  function rowNode({ name, variant, number }) {
    const locked = frozen && variant !== undefined;
    const remove = () => {
      rearrange({
        removed: variant ? [...layout.removed, variant.sku] : layout.removed,
        added: layout.added.filter((each) => each !== number),
      });
      addButton.focus();
    };
    return el(
      "div",
      { class: "variant" },
      textField(t.field.variants, `${name}-title`, { value: variant?.title, "data-longest": 200 }),
      textField(t.field.sku, `${name}-sku`, {
        value: variant?.sku,
        "data-longest": 64,
        readonly: locked,
        hint: locked ? t.locked.approved : "",
      }),
      wholeField(t.units, `${name}-stock`, { value: variant?.stock }),
      !locked && button("remove-variant", t.remove, remove),
    );
  }

  function render() {
    const shown = rows().map((row) => {
      const node = rowNodes.get(row.name) ?? rowNode(row);
      rowNodes.set(row.name, node);
      return node;
    });
    list.replaceChildren(...shown);
    whole.hidden = whole.disabled = shown.length > 0;
    list.hidden = shown.length === 0;
  }

  const addButton = button("add-variant", t.addVariant, () => {
    rearrange({ added: [...layout.added, ++lastAdded] });
    list.lastElementChild?.querySelector("input")?.focus();
  });

  /** @param {Values} values @param {string} name */
  const read = (values, name) => ({
    title: values[`${name}-title`],
    sku: values[`${name}-sku`],
    stock: values[`${name}-stock`],
  });

  // An approved offer can gain variants only if it has some.
  const mayAdd = !frozen || variants.length > 0;
  render();
  return {
    node: [
      keptLayout,
      whole,
      list,
      mayAdd ? el("div", {}, addButton) : el("p", { class: "muted" }, t.locked.noVariants),
    ],
    /** Whether a field belongs to the rows of variants. @param {string} name */
    owns: (name) => /^(rows$|variant-|new-)/.test(name),
    /** @param {Values} values */
    variants: (values) => rows().map(({ name }) => read(values, name)),
    /** @param {Values} values @returns {import("./offer-edit.js").VariantEdits} */
    edits(values) {
      const changed = new Map();
      const added = [];
      for (const { name, variant } of rows()) {
        const typed = read(values, name);
        const change = variant && differences(typed, variant);
        if (!change) added.push(typed);
        else if (Object.keys(change).length) changed.set(variant.sku, change);
      }
      return { changed, added, removed: layout.removed };
    },
  };
}
