/**
 * A JSON value that outlives a reload. Where the browser refuses storage, it lasts as long as the page.
 *
 * @param {"localStorage" | "sessionStorage"} area
 * @param {string} name
 */
export function stored(area, name) {
  const key = `seckill.${name}`;
  return {
    /** @returns {any} */
    get() {
      if (unsaved.has(key)) return unsaved.get(key);
      try {
        return JSON.parse(window[area].getItem(key) ?? "null");
      } catch {
        return null;
      }
    },
    /** @param {unknown} value Null removes it. */
    set(value) {
      try {
        if (value === null) window[area].removeItem(key);
        else window[area].setItem(key, JSON.stringify(value));
        unsaved.delete(key);
      } catch {
        unsaved.set(key, value);
      }
    },
  };
}

/** @type {Map<string, unknown>} */
const unsaved = new Map();
