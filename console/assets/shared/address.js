const LEADING = ["name", "phone", "address"];

/**
 * An address on one line. The shop's own apps may have stored it in any shape.
 * @param {JsonObject | null | undefined} address
 */
export function addressLine(address) {
  if (!address) return "";
  const keys = new Set([...LEADING, ...Object.keys(address)]);
  return [...keys].flatMap((key) => words(address[key])).join(" · ");
}

/** @param {unknown} value @returns {string[]} */
function words(value) {
  if (value === null || value === undefined || value === "") return [];
  return typeof value === "object" ? Object.values(value).flatMap(words) : [String(value)];
}
