// The record of erased addresses and metadata.

import { backLink } from "../shared/place.js";
import { t } from "./language.js";
import { readList, staffList } from "./lists.js";
import { count, heading, offerLink, twoLines, when } from "./parts.js";

/** @type {import("./parts.js").Column<Erasure>[]} */
const COLUMNS = [
  [
    t.subject,
    ({ buyer_id, offer_id }) =>
      offer_id ? twoLines(offerLink(offer_id), t.offer) : twoLines(buyer_id, t.field.buyer),
    "wide",
  ],
  [t.time, ({ at }) => when(at)],
  [t.actor, ({ actor }) => actor],
  [t.orders, ({ orders }) => count(orders), "number"],
];

/** @type {AsyncView} */
export async function erasuresView({ root, signal }) {
  const list = staffList({
    read: (atLeast) => readList("/v1/audit/erasures", { signal }, atLeast),
    key: ({ id }) => id,
    columns: COLUMNS,
    nothing: t.noErasures,
    signal,
  });
  root.append(backLink("/audit", t.audit), heading(t.erasures, t.erasuresAre), list.node);
  await list.open();
}
