// Corrects an order's address, whatever shape the shop's own apps gave it.

import { el } from "../shared/dom.js";
import { textField } from "../shared/fields.js";
import { ask } from "../shared/form.js";
import { Problem } from "../shared/problems.js";
import { named, t } from "./language.js";
import { latestOrder } from "./order-api.js";
import { command } from "./staff.js";

/** The storefront's parts are offered even if the address lacks them. */
const USUAL_PARTS = { name: null, phone: null, address: null };

/** @param {Order} order @param {() => unknown} done */
export function correctAddress({ id, details, status }, done) {
  const parts = leaves({ ...USUAL_PARTS, ...details?.address })
    .filter(({ value }) => value === null || typeof value === "string")
    .map(({ path, value }, index) => ({
      path,
      name: `part-${index}`,
      label: path.map((key) => named(t.addressPart, key)).join(" · "),
      // A field holds one line, and is read without the spaces around it.
      text: String(value ?? "")
        .replace(/[\r\n]+/g, " ")
        .trim(),
    }));
  ask({
    title: t.correctTheAddress,
    body: [
      el("p", {}, status === "paid" ? t.mayHaveShipped : t.otherPartsStay),
      parts.map(({ label, name, text }) =>
        textField(label, name, { value: text, optional: true, autocomplete: "off" }),
      ),
    ],
    async submit(values) {
      const changed = parts.filter(({ name, text }) => (values[name] ?? "") !== text);
      if (!changed.length) return;
      // The API replaces the whole address, so the changes go on top of the latest one.
      const address = (await latestOrder(id)).details?.address ?? {};
      if (leaves(address).some(({ value }) => isRounded(value))) throw new Problem(t.hugeNumber);
      for (const { path, name } of changed) put(address, path, values[name] ?? "");
      await command("PATCH", `/v1/orders/${id}/details`, { address });
    },
    done,
  });
}

/** @param {unknown} value @param {string[]} path @returns {{path: string[], value: unknown}[]} */
function leaves(value, path = []) {
  if (value === null || typeof value !== "object") return [{ path, value }];
  return Object.entries(value).flatMap(([key, inner]) => leaves(inner, [...path, key]));
}

/** @param {Values} object @param {string[]} path @param {string} text */
function put(object, [key = "", ...rest], text) {
  if (!rest.length) object[key] = text;
  else if (Object.hasOwn(object, key) && object[key] instanceof Object)
    put(object[key], rest, text);
  else throw new Problem(t.addressReshaped);
}

/**
 * The browser has read such a number inexactly, and would send back another.
 * @param {unknown} value
 */
function isRounded(value) {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}
