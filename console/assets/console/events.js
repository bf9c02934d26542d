import { el } from "../shared/dom.js";
import { button } from "../shared/widgets.js";
import { named, t } from "./language.js";
import { orderLink, table, when } from "./parts.js";

/**
 * @param {AuditEvent[]} events
 * @param {{version: number, select: (version: number) => void}} [cursor] Makes the events selectable.
 */
export function eventTable(events, cursor) {
  /** @type {import("./parts.js").Column<AuditEvent>[]} */
  const columns = [
    [
      t.version,
      ({ version }) =>
        cursor ? button("select", version, () => cursor.select(version), "version") : version,
    ],
    [t.event, contents, "wide"],
    [t.time, ({ at }) => when(at)],
    [t.actor, ({ actor }) => actor],
    [t.order, ({ order_id }) => order_id && orderLink(order_id), "whole"],
  ];
  return table(columns, events, ({ version }) => version, cursor?.version);
}

/** @param {AuditEvent} event */
function contents({ type, at, data, hash }) {
  return el(
    "details",
    {},
    el("summary", {}, named(t.eventType, type)),
    el("pre", {}, JSON.stringify({ at, data, hash }, null, 2)),
  );
}
