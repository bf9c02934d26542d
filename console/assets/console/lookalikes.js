// An offer's buyers who gave the same phone or address, and banning them.

import { el } from "../shared/dom.js";
import { pager } from "../shared/pager.js";
import { Problem } from "../shared/problems.js";
import { button } from "../shared/widgets.js";
import { askToBan } from "./bans.js";
import { t } from "./language.js";
import { OFFERS, readOffer } from "./offer-api.js";
import { count, heading, orderLink, panel, statusBadge, table } from "./parts.js";
import { get } from "./staff.js";

const GROUPS_PER_PAGE = 20;
/** A larger group starts folded. */
const LARGEST_UNFOLDED = 10;

/** @typedef {{id: string, buyer_id: string, status: string}} Member */
/** @typedef {{same: "phone" | "address", example: string, buyers: number, orders: Member[]}} Group */

const words = t.lookalikes;

/** @param {Group} group */
function keyOf({ same, example }) {
  return `${same} ${example}`;
}

/** @type {AsyncView} */
export async function lookalikesView({ root, id, signal }) {
  const offer = await readOffer(id, signal);
  /** The ticked boxes, each by its group and order. */
  const ticked = new Set();

  /** @param {Group} group @returns {Child} */
  function present(group) {
    const { same, example, buyers, orders } = group;
    const tick = (/** @type {Member} */ member) => `${keyOf(group)} ${member.id}`;

    /** @param {Member} member */
    function box(member) {
      const key = tick(member);
      const onclick = () => void (ticked.delete(key) || ticked.add(key));
      const input = el("input", { type: "checkbox", checked: ticked.has(key), onclick });
      return el("label", { class: "check" }, input, member.buyer_id);
    }

    /** @param {Member[]} members */
    function ban(members) {
      if (!members.length) throw new Problem(words.tickFirst);
      askToBan(
        members.map((member) => member.buyer_id),
        list.reload,
      );
    }

    /** @type {import("./parts.js").Column<Member>[]} */
    const columns = [
      [t.field.buyer, box, "wide"],
      [t.order, (member) => orderLink(member.id), "whole"],
      [t.field.status, (member) => statusBadge(member.status)],
    ];
    const node = panel(
      t.about(words.same[same], example),
      el(
        "details",
        { class: "members", open: orders.length <= LARGEST_UNFOLDED },
        el("summary", {}, words.buyers(count(buyers))),
        table(columns, orders, (member) => member.id),
      ),
      buyers > orders.length && el("p", { class: "muted" }, words.cutShort(count(orders.length))),
      el(
        "div",
        { class: "row" },
        button("ban-ticked", words.banTicked, () =>
          ban(orders.filter((it) => ticked.has(tick(it)))),
        ),
        button("ban-group", words.banAll(count(orders.length)), () => ban(orders)),
      ),
    );
    node.dataset.key = keyOf(group);
    return node;
  }

  const list = pager({
    read: (trail) =>
      get(`${OFFERS}/${id}/lookalikes`, {
        query: { cursor: trail.at(-1), limit: GROUPS_PER_PAGE },
        signal,
      }),
    key: keyOf,
    present: ({ items }) =>
      items.length ? items.map(present) : el("p", { class: "panel empty" }, words.none),
    signal,
  });
  root.append(
    el("a", { class: "back", href: `#/offers/${id}` }, t.offer),
    heading(
      t.about(words.title, offer.title),
      words.areLeads,
      button("look-again", words.lookAgain, list.reload),
    ),
    list.node,
  );
  // The server reads the offer's whole log for this, so it is not refreshed unasked.
  await list.open();
}
