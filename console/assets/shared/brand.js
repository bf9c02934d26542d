// The parts of the header that both pages have.

import { config } from "./config.js";
import { el } from "./dom.js";
import { t } from "./language.js";
import { button } from "./widgets.js";

const OWN_LOGO = "/assets/shared/logo.svg";
let logo = config.shop_logo_url ?? OWN_LOGO;
document.querySelector("link[rel=icon]")?.setAttribute("href", logo);

/** @param {string} name @param {string} href */
export function brandLink(name, href) {
  const onerror = () => {
    if (logo !== OWN_LOGO) image.src = logo = OWN_LOGO;
  };
  const image = el("img", { src: logo, alt: "", onerror });
  return el("a", { class: "brand", href }, image, el("span", {}, name));
}

/** Reloads the view in sight in the other language. */
export function languageButton() {
  const { code, name } = t.otherLanguage;
  const change = () => {
    // A reload of the same history entry returns the person to their place in the view.
    history.replaceState(history.state, "", `?lang=${code}${location.hash}`);
    location.reload();
  };
  return button("language", el("span", { lang: code }, name), change, "quiet");
}
