// An entry's draw: what is public of it, and the result of checking it in this browser.

import { localTime } from "../shared/clock.js";
import { el } from "../shared/dom.js";
import { explain, wasAbandoned } from "../shared/problems.js";
import { button, facts, notice } from "../shared/widgets.js";
import { checkDraw, mustBeListed } from "./draw-check.js";
import { canHash } from "./hashes.js";
import { t } from "./language.js";
import { notedDigest } from "./noted-digest.js";
import { QUICKNET, roundFor, roundUrl } from "./quicknet.js";

/** A larger draw is only checked on request, as every check downloads every ticket. */
const CHECKED_UNASKED = 5000;

/** @param {AbortSignal} signal */
export function drawPanel(signal) {
  /** @type {import("./draw-check.js").Findings | null} */
  let findings = null;
  /** @type {number | null} */
  let ticketsRead = null;
  let [hasBegun, failure] = [false, ""];

  /** @param {Order} entry @param {Draw} draw */
  async function check(entry, draw) {
    if (ticketsRead !== null) return;
    [hasBegun, findings, failure, ticketsRead] = [true, null, "", 0];
    try {
      findings = await checkDraw(entry, draw, signal, (count) => (ticketsRead = count));
    } catch (error) {
      if (!wasAbandoned(error)) failure = `${t.check.failed} ${explain(error)}`;
    }
    ticketsRead = null;
  }

  /** @param {Order} entry @param {Draw} draw */
  function verdict(entry, draw) {
    if (draw.called_off) return notice("info", t.check.calledOff);
    if (!canHash()) return notice("warn", t.check.insecure);
    if (draw.status !== "drawn") return el("p", { class: "muted" }, t.check.later);
    if (failure) return notice("bad", failure);
    if (!findings) return !hasBegun && el("p", {}, t.check.large(draw.entries));
    const { problems, position } = findings;
    if (problems.length) return notice("bad", el("b", {}, t.check.wrong), list(problems));
    return notice(
      "good",
      el("b", {}, t.check.sound),
      el("p", {}, position ? t.check.position(position, draw.entries) : t.check.notInDraw),
      el("p", {}, t.check.shown),
      draw.beacon && el("p", {}, t.check.roundShown),
      notedDigest(entry)?.inTime && el("p", {}, t.check.digestHeld),
    );
  }

  /** @param {Order} entry @param {Draw} draw */
  function controls(entry, draw) {
    if (draw.status !== "drawn" || !canHash()) return null;
    const label = hasBegun ? t.check.again : t.check.start;
    return [
      ticketsRead !== null &&
        el(
          "label",
          { class: "stock" },
          el("progress", { max: Math.max(draw.entries, 1), value: ticketsRead }),
          t.check.progress(ticketsRead, draw.entries),
        ),
      button("check-draw", label, () => check(entry, draw)),
    ];
  }

  return {
    /**
     * Begins the check of a small draw that has been made, once.
     * @param {Order} entry @param {Draw} draw
     */
    checkUnasked(entry, draw) {
      const isDue = draw.status === "drawn" && draw.entries <= CHECKED_UNASKED;
      if (isDue && !hasBegun && canHash()) check(entry, draw);
    },
    /** @param {Order} entry @param {Draw} known */
    render(entry, known) {
      const draw = findings?.draw ?? known;
      return el(
        "section",
        { class: "panel stack draw", "data-key": "draw" },
        el("h2", {}, t.check.title),
        el("div", { class: "verdict", role: "status" }, verdict(entry, draw)),
        controls(entry, draw),
        findings && el("div", {}, el("h3", {}, t.check.cannotRuleOut), list(findings.notRuledOut)),
        record(entry, draw),
        draw.status === "drawn" && elsewhere(entry, draw),
      );
    },
  };
}

/** @param {string[]} sentences */
function list(sentences) {
  return el(
    "ul",
    {},
    sentences.map((sentence) => el("li", {}, sentence)),
  );
}

/** @param {Order} entry @param {Draw} draw */
function record(entry, draw) {
  /** @param {string | null | undefined} hash */
  const code = (hash) => hash && el("span", { class: "code" }, hash);
  return facts([
    [t.check.entries, draw.entries.toLocaleString(document.documentElement.lang)],
    [t.check.closeTime, localTime(draw.at)],
    [t.check.source, draw.beacon ? t.check.beacon(draw.beacon.round) : t.check.local],
    [t.check.digest, code(draw.digest)],
    [t.check.notedDigest, code(notedDigest(entry)?.digest)],
    [t.check.randomness, code(draw.randomness)],
    [t.check.signature, code(draw.beacon?.signature)],
  ]);
}

/**
 * The ways to check that do not rest on this page.
 * @param {Order} entry @param {Draw} draw
 */
function elsewhere(entry, draw) {
  const [noted, round] = [notedDigest(entry), roundFor(draw.at)];
  const command = [
    `seckill audit draw ${location.origin}/v1/offers/${entry.offer_id}`,
    mustBeListed(entry, draw) && `--ticket ${entry.ticket}`,
    noted?.inTime && `--digest ${noted.digest}`,
  ];
  const link = el("a", { href: roundUrl(round), target: "_blank" }, t.check.openRound(round));
  return [
    draw.beacon && el("p", {}, t.check.signatureUnverified),
    draw.beacon?.chain === QUICKNET && el("p", {}, t.check.compareRound, " ", link),
    el("p", {}, t.check.byCommand),
    el("pre", {}, command.filter(Boolean).join(" ")),
  ];
}
