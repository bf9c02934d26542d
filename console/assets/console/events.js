import { el } from "../shared/dom.js";
import { button } from "../shared/widgets.js";
import { orderLink, table, when, words } from "./parts.js";

/**
 * @param {AuditEvent[]} events
 * @param {{version: number, select: (version: number) => void}} [cursor] Makes the events selectable.
 */
export function eventTable(events, cursor) {
  /** @type {import("./parts.js").Column<AuditEvent>[]} */
  const columns = [
    [
      "Version",
      ({ version }) =>
        cursor ? button("select", version, () => cursor.select(version), "version") : version,
    ],
    ["Event", contents, "wide"],
    ["Time", ({ at }) => when(at)],
    ["Actor", ({ actor }) => actor],
    ["Order", ({ order_id }) => order_id && orderLink(order_id)],
  ];
  return table(columns, events, ({ version }) => ({
    "data-key": version,
    "aria-current": version === cursor?.version,
  }));
}

/** @param {AuditEvent} event */
function contents({ type, at, data, hash }) {
  return el(
    "details",
    {},
    el("summary", {}, words(type)),
    el("pre", {}, JSON.stringify({ at, data, hash }, null, 2)),
  );
}
