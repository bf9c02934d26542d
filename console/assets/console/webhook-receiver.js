// Whether webhooks are being sent at all.

import { localTime } from "../shared/clock.js";
import { el } from "../shared/dom.js";
import { button, notice } from "../shared/widgets.js";
import { t } from "./language.js";
import { command } from "./staff.js";

export const RECEIVER = "/v1/admin/webhooks";

/** @param {WebhookReceiver} receiver @param {() => unknown} resumed */
export function receiverNotice({ status, types, paused_until, gone_at }, resumed) {
  if (status === "off") return notice("warn", t.receiver.off);
  if (status === "on") return notice("good", t.receiver.on(types.join(", ")));
  const resume = button("resume", t.action.resume, async () => {
    await command("POST", `${RECEIVER}/resume`);
    await resumed();
  });
  const sentence = t.receiver[status](localTime(gone_at ?? paused_until ?? ""));
  return notice(
    status === "gone" ? "bad" : "warn",
    el("div", { class: "row apart" }, el("p", {}, sentence), resume),
  );
}
