// The dialogs that ban buyers and lift a ban.

import { el } from "../shared/dom.js";
import { textField } from "../shared/fields.js";
import { ask } from "../shared/form.js";
import { announce } from "../shared/widgets.js";
import { forEach, progressBar, summary } from "./batch.js";
import { t } from "./language.js";
import { count } from "./parts.js";
import { command } from "./staff.js";

/** @param {string} buyer */
export function buyerPath(buyer) {
  return `/v1/admin/buyers/${encodeURIComponent(buyer)}`;
}

export function reasonField() {
  return textField(t.bans.reason, "reason", { "data-longest": 500, hint: t.bans.reasonHint });
}

/** @param {string[]} buyers @param {() => unknown} changed */
export function askToBan(buyers, changed) {
  const progress = progressBar(buyers.length);
  /** A second try goes on with those that failed. */
  const banned = new Set();
  let voided = 0;

  /** @param {string} buyer @param {Values} reason */
  async function ban(buyer, reason) {
    if (banned.has(buyer)) return;
    /** @type {Ban} */
    const result = await command("POST", `${buyerPath(buyer)}/ban`, reason);
    voided += result.voided ?? 0;
    progress.show(banned.add(buyer).size);
  }

  ask({
    title: t.bans.banBuyers(buyers.length),
    body: [summary(buyers, String), el("p", {}, t.bans.effect), reasonField(), progress.node],
    submit(reason) {
      progress.show(banned.size);
      return forEach(buyers, (buyer) => ban(buyer, reason), String, t.bans.partlyDone);
    },
    done() {
      announce("good", t.bans.done(count(buyers.length), count(voided)));
      return changed();
    },
  });
}

/** @param {string} buyer @param {() => unknown} changed */
export function askToUnban(buyer, changed) {
  ask({
    title: t.bans.unban,
    body: [summary([buyer], String), el("p", {}, t.bans.unbanEffect), reasonField()],
    submit: (reason) => command("POST", `${buyerPath(buyer)}/unban`, reason),
    done: changed,
  });
}
