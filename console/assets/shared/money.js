// Amounts are whole minor units. They are scaled as digits, never as floating-point numbers.

import { config } from "./config.js";
import { t } from "./language.js";
import { Problem } from "./problems.js";

/** @param {string} currency */
function decimalsOf(currency) {
  return config.decimals[currency.toUpperCase()] ?? 2;
}

/**
 * `1999.00` yuan, `1500` yen, `1.500` dinars.
 * @param {number} amount
 * @param {string} currency
 */
export function decimal(amount, currency) {
  const decimals = decimalsOf(currency);
  const digits = String(amount).padStart(decimals + 1, "0");
  return decimals ? `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}` : digits;
}

/**
 * Making a format is slow, and a page redraws many prices.
 * @type {Record<string, Intl.NumberFormat>}
 */
const formats = {};

/** @param {number} amount @param {string} currency */
export function money(amount, currency) {
  const format = (formats[currency] ??= new Intl.NumberFormat(document.documentElement.lang, {
    style: "currency",
    currency,
    minimumFractionDigits: decimalsOf(currency),
    maximumFractionDigits: decimalsOf(currency),
  }));
  return format.format(/** @type {`${number}`} */ (decimal(amount, currency)));
}

/**
 * Reads `1999` or `1999.5`. A comma is refused, since `1,500` means two different amounts.
 * @param {string} text @param {string} currency
 */
export function minorUnits(text, currency) {
  const decimals = decimalsOf(currency);
  const [, whole, fraction = ""] = /^(\d+)(?:\.(\d+))?$/.exec(text) ?? [];
  if (!whole || fraction.length > decimals) {
    const example = decimal(1999 * 10 ** decimals, currency);
    if (text.includes(",")) throw new Problem(t.fault.comma(example));
    throw new Problem(t.fault.amount(currency, decimals, example));
  }
  const amount = Number(whole + fraction.padEnd(decimals, "0"));
  if (!Number.isSafeInteger(amount)) throw new Problem(t.fault.tooLarge);
  return amount;
}
