// What the shop has been told, and what it has not.

import { draw, el } from "../shared/dom.js";
import { ask } from "../shared/form.js";
import { button } from "../shared/widgets.js";
import { t } from "./language.js";
import { filters, readList, staffList } from "./lists.js";
import { heading, offerLink, orderLink, statusBadge, twoLines, when } from "./parts.js";
import { command, get } from "./staff.js";
import { RECEIVER, receiverNotice } from "./webhook-receiver.js";

const PATH = "/v1/admin/webhooks/deliveries";

/**
 * The API calls a delivery pending for as long as it is still tried.
 * @param {Delivery} delivery
 */
function isFailing({ status, attempts: [latest] }) {
  const accepted = latest?.status && latest.status >= 200 && latest.status < 300;
  return status === "pending" && latest !== undefined && !accepted;
}

/** @param {Delivery} delivery */
function attemptList({ attempts }) {
  const outcomes = attempts.map(({ status, error }) => (status ? `HTTP ${status}` : error));
  if (!attempts.length) return t.noAttempts;
  return el(
    "details",
    {},
    el("summary", {}, outcomes[0], attempts.length > 1 && t.tries(attempts.length)),
    attempts.map(({ at }, index) => el("div", { class: "muted" }, when(at), ": ", outcomes[index])),
  );
}

/** @type {AsyncView} */
export async function webhooksView({ root, query, signal }) {
  const search = filters("/webhooks", query, [
    "offer",
    ["status", ["pending", "delivered", "failed"]],
  ]);

  // Failed also lists those that are still being tried.
  const failing = search.values.status === "failed" && { status: null, failing: true };
  const receiver = el("div", { class: "receiver" });

  /** @param {number} atLeast @returns {Promise<List<Delivery>>} */
  async function read(atLeast) {
    const [state, found] = await Promise.all([
      get(RECEIVER, { signal }),
      readList(PATH, { query: { ...search.values, ...failing }, signal }, atLeast),
    ]);
    draw(receiver, receiverNotice(state, list.reload));
    return found;
  }

  /** @param {Delivery} delivery */
  function redeliver({ id, type, order_id, offer_id }) {
    ask({
      title: t.sendAgain,
      body: el("p", {}, t.sendsAgain(type, order_id ?? offer_id)),
      submit: () => command("POST", `${PATH}/${id}/redeliver`),
      done: list.reload,
    });
  }

  /** @type {import("./parts.js").Column<Delivery>[]} */
  const columns = [
    [
      t.event,
      (delivery) =>
        twoLines(
          el("span", { title: delivery.webhook_id }, delivery.type),
          when(delivery.timestamp),
        ),
    ],
    [
      t.subject,
      ({ order_id, offer_id }) => twoLines(order_id && orderLink(order_id), offerLink(offer_id)),
      "wide",
    ],
    [
      t.field.status,
      (delivery) =>
        twoLines(
          statusBadge(isFailing(delivery) ? "failing" : delivery.status),
          delivery.next_attempt_at && [t.nextTry, when(delivery.next_attempt_at)],
        ),
    ],
    [t.attempts, attemptList, "wide"],
    [
      t.actions,
      (delivery) => button("redeliver", t.sendAgain, () => redeliver(delivery)),
      "buttons",
    ],
  ];
  const list = staffList({ read, key: ({ id }) => id, columns, nothing: t.noDeliveries, signal });
  root.append(heading(t.webhooks, t.webhooksKeepId), receiver, search.node, list.node);
  await list.follow(2000);
}
