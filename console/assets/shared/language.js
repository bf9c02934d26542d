// The language comes from `?lang=`, else from the last choice, else from the browser.

import { en } from "./en.js";
import { stored } from "./storage.js";
import { zh } from "./zh.js";

const choice = stored("localStorage", "language");
const asked = new URLSearchParams(location.search).get("lang");
if (asked) choice.set(asked);

export const chinese = /^zh\b/i.test(choice.get() ?? navigator.language);
document.documentElement.lang = chinese ? "zh-CN" : "en";

/** @template T @param {{en: T, zh: T}} versions */
export function inLanguage(versions) {
  return chinese ? versions.zh : versions.en;
}

/** The sentences of the shared code. Each page has a `t` of its own, which includes these. */
export const t = inLanguage({ en, zh });
