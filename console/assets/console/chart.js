// Available, held and sold units over time, stacked.

import { localTime } from "../shared/clock.js";
import { el, svg } from "../shared/dom.js";
import { t } from "./language.js";
import { count } from "./parts.js";

const SHORTEST_SPAN_MS = 10_000;
const LONGEST_SPAN_MS = 600_000;
const [WIDTH, HEIGHT] = [1000, 100];

/** @typedef {Units & {atMs: number}} Sample */

/**
 * Kept by offer, so that a look at another view does not empty the chart.
 * @type {Map<string, Sample[]>}
 */
const histories = new Map();

/**
 * Adds the offer as it is at `atMs` to its chart, and gives the chart.
 * @param {Offer} offer
 * @param {number} atMs
 */
export function chart({ id, stock, available, held, sold }, atMs) {
  const latest = { stock, available, held, sold, atMs };
  const recent = (histories.get(id) ?? []).filter((sample) => atMs - sample.atMs < LONGEST_SPAN_MS);
  // A single sample would have no width.
  if (!recent.length) recent.push({ ...latest, atMs: atMs - 1000 });
  const samples = [...recent, latest];
  histories.set(id, samples);

  const fromMs = recent[0]?.atMs ?? atMs;
  const spanMs = Math.max(atMs - fromMs, SHORTEST_SPAN_MS);
  const top = Math.max(1, ...samples.map((sample) => sample.stock));
  const x = (/** @type {number} */ ms) => (((ms - fromMs) / spanMs) * WIDTH).toFixed(1);

  /** @param {string} name @param {(sample: Sample) => number} height */
  const layer = (name, height) => {
    const edge = samples
      .map((sample) => `${x(sample.atMs)},${(HEIGHT * (1 - height(sample) / top)).toFixed(2)}`)
      .join(" ");
    return svg(
      "g",
      { class: name },
      svg("polygon", { points: `0,${HEIGHT} ${edge} ${x(atMs)},${HEIGHT}` }),
      svg("polyline", { points: edge }),
    );
  };
  const label = t.chart(count(available), count(held), count(sold));
  const ticks = [0, 0.5, 1].map((part) =>
    localTime(fromMs + part * spanMs, { timeStyle: "medium" }),
  );
  return el(
    "figure",
    { class: "chart" },
    el("div", { class: "axis y" }, el("span", {}, count(top)), el("span", {}, "0")),
    svg(
      "svg",
      {
        viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": label,
      },
      layer("available", (sample) => sample.stock),
      layer("held", (sample) => sample.sold + sample.held),
      layer("sold", (sample) => sample.sold),
    ),
    el(
      "div",
      { class: "axis x" },
      ticks.map((tick) => el("span", {}, tick)),
    ),
  );
}
