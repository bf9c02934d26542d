// What the shop has been told, and what it has not.

import { el } from "../shared/dom.js";
import { every } from "../shared/timers.js";
import { pager } from "./pager.js";
import {
  feedback,
  filters,
  heading,
  offerLink,
  orderLink,
  statusBadge,
  table,
  twoLines,
  when,
} from "./parts.js";
import { command } from "./staff.js";

const PATH = "/v1/admin/webhooks/deliveries";

/** @param {Delivery} delivery */
function attemptList({ attempts }) {
  const outcomes = attempts.map(({ status, error }) => (status ? `HTTP ${status}` : error));
  if (!attempts.length) return "None yet";
  return el(
    "details",
    {},
    el("summary", {}, outcomes[0], attempts.length > 1 && ` (${attempts.length} tries)`),
    attempts.map(({ at }, index) => el("div", { class: "muted" }, when(at), ": ", outcomes[index])),
  );
}

/** @type {AsyncView} */
export async function webhooksView({ root, query, signal }) {
  const { form, values } = filters("/webhooks", query, {
    offer: "Offer id",
    status: ["pending", "delivered", "failed"],
  });
  const problems = feedback();

  /** @param {Delivery} delivery */
  async function redeliver({ id }) {
    await command("POST", `${PATH}/${id}/redeliver`);
    await list.load();
  }

  /** @type {import("./parts.js").Column<Delivery>[]} */
  const columns = [
    [
      "Event",
      (delivery) =>
        twoLines(
          el("span", { title: delivery.webhook_id }, delivery.type),
          when(delivery.timestamp),
        ),
    ],
    [
      "About",
      ({ order_id, offer_id }) => twoLines(order_id && orderLink(order_id), offerLink(offer_id)),
    ],
    [
      "Status",
      ({ status, next_attempt_at }) =>
        twoLines(statusBadge(status), next_attempt_at && ["Next try ", when(next_attempt_at)]),
    ],
    ["Attempts", attemptList, "wide"],
    [
      "",
      (delivery) => problems.button("redeliver", "Send again", () => redeliver(delivery)),
      "number",
    ],
  ];
  /** @param {Delivery[]} deliveries @returns {Child} */
  const present = (deliveries) =>
    el(
      "div",
      { class: "panel" },
      table(columns, deliveries, ({ id }) => ({ "data-key": id })),
    );
  const list = pager(PATH, { query: values, signal }, present, "No deliveries match.");
  root.append(
    heading("Webhooks", "A webhook that is sent again keeps its id."),
    form,
    problems.node,
    list.node,
  );
  await every(2000, signal, list.load);
}
