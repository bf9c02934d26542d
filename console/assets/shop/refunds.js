// What a buyer is told about money that has gone back, or is to go back.

import { money } from "../shared/money.js";
import { notice } from "../shared/widgets.js";
import { t } from "./language.js";

/** @param {Payment} payment */
export function refundNotices({ status, reason, amount, refunded_amount, currency }) {
  const [whole, part] = [money(amount, currency), money(refunded_amount, currency)];
  if (status === "refunded") return notice("info", t.refunded(whole));
  const due = reason === "not_won" ? t.refundNotWon : reason === "voided" ? t.refundVoided : null;
  return [
    status === "refund_due" && notice("info", (due ?? t.refundDue)(whole)),
    refunded_amount > 0 && notice("info", t.partlyRefunded(part, whole)),
  ];
}
