// An offer as buyers will see it, for staff who come from the console in the same tab.

import { persistently, request } from "../shared/api.js";
import { draw, el } from "../shared/dom.js";
import { Problem } from "../shared/problems.js";
import { staffKey } from "../shared/staff-key.js";
import { every } from "../shared/timers.js";
import { notice, oneAtATime } from "../shared/widgets.js";
import { checkoutFields } from "./checkout.js";
import { buyLabel, card } from "./goods.js";
import { t } from "./language.js";
import { buyButton, productPage } from "./product.js";

/** @type {AsyncView} */
export async function previewView({ root, id, signal }) {
  const token = staffKey.get();
  if (!token) throw new Problem(t.previewNeedsKey);
  /** @type {Offer} */
  const offer = await persistently(
    () => request("GET", `/v1/admin/offers/${id}`, { token, signal }),
    signal,
  );
  const fields = checkoutFields(id);
  const page = productPage(fields.node, { onsubmit: oneAtATime(() => {}) });
  const listed = el("div", { class: "goods" });
  const back = el("a", { href: `/console#/offers/${id}`, "data-key": "console" }, t.backToConsole);
  root.append(notice("info", t.preview, " ", back), page.node, el("h2", {}, t.inTheList), listed);
  await every(250, signal, () => {
    fields.render(offer, false);
    page.render(offer, null, buyButton(offer, fields.quantity(), buyLabel(offer), false));
    draw(listed, card(offer, `#/preview/${id}`));
  });
}
