// The language comes from `?lang=`, else from the last choice, else from the browser.

import { ApiError } from "../shared/api.js";
import { stored } from "../shared/storage.js";
import { en } from "./en.js";
import { zh } from "./zh.js";

const choice = stored("localStorage", "language");
const asked = new URLSearchParams(location.search).get("lang");
if (asked) choice.set(asked);

export const chinese = /^zh\b/i.test(choice.get() ?? navigator.language);
export const t = chinese ? zh : en;
document.documentElement.lang = chinese ? "zh-CN" : "en";

/**
 * A failure in the buyer's words.
 * @param {unknown} error
 */
export function explain(error) {
  if (!(error instanceof ApiError)) console.error(error);
  /** @type {Record<string, string>} */
  const sentences = t.refusal;
  return (error instanceof ApiError && sentences[error.code]) || t.refusal.internal;
}
