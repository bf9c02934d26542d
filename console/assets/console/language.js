import { inLanguage, t as shared } from "../shared/language.js";
import { en } from "./en.js";
import { zh } from "./zh.js";

export const t = { ...shared, ...inLanguage({ en, zh }) };

/**
 * The words for one of the API's names. One that this console does not know is shown as it is.
 * @param {Record<string, string>} names @param {string} name
 */
export function named(names, name) {
  return Object.hasOwn(names, name) ? String(names[name]) : name;
}
