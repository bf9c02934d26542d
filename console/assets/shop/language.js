import { config } from "../shared/config.js";
import { inLanguage, t as shared } from "../shared/language.js";
import { Problem, translateRefusalsWith } from "../shared/problems.js";
import { en } from "./en.js";
import { zh } from "./zh.js";

export const t = { ...shared, ...inLanguage({ en, zh }) };
export const shopName = config.shop_name ?? t.brand;

translateRefusalsWith(({ code }) => {
  /** @type {Record<string, string>} */
  const sentences = t.refusal;
  return [new Problem(sentences[code] ?? t.refusal.internal)];
});
