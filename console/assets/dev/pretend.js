// Stands in for the shop's login and payment pages. Only `seckill dev` serves this folder.

import { persistently, request } from "../shared/api.js";
import { chinese } from "../shared/language.js";
import { button } from "../shared/widgets.js";
import { signIn } from "../shop/session.js";

/** @param {string} look */
export function guestButton(look) {
  const becomeGuest = async () =>
    signIn((await persistently(() => request("POST", "/dev/login"))).token);
  return button("guest-login", chinese ? "游客登录" : "Sign in as a guest", becomeGuest, look);
}

/** @param {Order} order @param {(path: string) => Promise<void>} post */
export function payButton(order, post) {
  const label = chinese ? "模拟付款" : "Pretend to pay";
  return button("pretend-pay", label, () => post(`/dev/orders/${order.id}/pay`), "primary large");
}
