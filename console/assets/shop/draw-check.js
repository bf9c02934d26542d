// Checks a draw from what its server tells anyone, as `lib/client/src/draw_check.rs` does. It
// does not verify the beacon's BLS signature, and it also holds the list to the entrant's own order.

import { read } from "../shared/api.js";
import { sleep } from "../shared/timers.js";
import { digestOf, hashOf, lineKey, ticketOf } from "./hashes.js";
import { t } from "./language.js";
import { notedDigest } from "./noted-digest.js";
import { QUICKNET, roundFor } from "./quicknet.js";
import { asBuyer } from "./session.js";
import { enteredInTime, hasNotWon } from "./statuses.js";

const PAGE_SIZE = 1000;
/** Longer than a public answer may be cached, or lag behind the log. */
const LOOK_AGAIN_MS = 2500;

/**
 * @typedef {object} Findings
 * @property {Draw} draw The draw that was checked.
 * @property {number | null} position Where the entry's ticket stands in the whole line, from 1.
 * @property {string[]} problems Each shows that the draw was not as it must be.
 * @property {string[]} notRuledOut
 */

/**
 * @param {Order} entry
 * @param {Draw} known The draw, once it has been made.
 * @param {AbortSignal} signal
 * @param {(tickets: number) => void} progress Is told how many tickets have been read.
 * @returns {Promise<Findings>}
 */
export async function checkDraw(entry, known, signal, progress) {
  const path = `/v1/offers/${entry.offer_id}`;
  // The offer is read first, so that every unit that it shows as taken has its winner listed.
  /** @type {Offer} */
  const offer = await read(path, { signal });
  /** @type {Draw} */
  const seen = await read(`${path}/draw`, { signal });
  const draw = seen.randomness === null ? known : seen;

  let line = await readLine(path, draw, signal, progress);
  let passedOver = awardProblems(offer, line, line);
  if (passedOver.length) {
    // An entry may have won, or left, after its page was read and before a later one was.
    await sleep(LOOK_AGAIN_MS, signal);
    const [first, later] = [line, await readLine(path, draw, signal, progress)];
    if (later.length === first.length && later.every((it, at) => it.ticket === first[at]?.ticket)) {
      passedOver = awardProblems(offer, first, later);
      line = later;
    }
  }

  const own = await ticketOf(entry.id);
  const position = line.findIndex(({ ticket }) => ticket === own) + 1 || null;
  const problems = [
    ...(await randomnessProblems(offer, draw)),
    ...passedOver,
    ...(await listProblems(entry, draw, line)),
    own !== entry.ticket && t.check.problem.notOwnTicket,
    position === null && mustBeListed(entry, draw) && t.check.problem.notListed,
    (await isMisreported(
      entry,
      line.find(({ ticket }) => ticket === own),
      signal,
    )) && t.check.problem.otherOutcome,
  ].filter((problem) => problem !== false);
  return { draw, position, problems, notRuledOut: doubts(entry, draw, line) };
}

/**
 * The tickets, in the order of the line.
 * @param {string} path @param {Draw} draw @param {AbortSignal} signal
 * @param {(tickets: number) => void} progress
 * @returns {Promise<Ticket[]>}
 */
async function readLine(path, draw, signal, progress) {
  const line = [];
  /** @param {Ticket} it */
  const keyed = async (it) => ({ ...it, key: await lineKey(draw.randomness ?? "", it.ticket) });
  for (let cursor = null; ;) {
    /** @type {List<Ticket>} */
    const page = await read(`${path}/draw/tickets`, {
      query: { limit: PAGE_SIZE, cursor },
      signal,
    });
    line.push(...(await Promise.all(page.items.map(keyed))));
    progress(line.length);
    cursor = page.next;
    // A list that is longer than announced is wrong already, and may never end.
    if (!cursor || !page.items.length || line.length > draw.entries) break;
  }
  return line.sort((one, other) => (one.key < other.key ? -1 : Number(one.key > other.key)));
}

/** @param {Offer} offer @param {Draw} draw */
async function randomnessProblems({ draw: terms }, { at, beacon, randomness }) {
  const { problem } = t.check;
  const isAsOffered = terms?.at === at && (terms.randomness === "drand") === (beacon !== null);
  const problems = isAsOffered ? [] : [problem.otherTerms];
  if (beacon === null) return problems;
  if (beacon.chain !== QUICKNET) {
    problems.push(problem.otherChain);
  } else if (beacon.round !== roundFor(at)) {
    problems.push(problem.otherRound(beacon.round, roundFor(at)));
  } else if (beacon.signature === null || (await hashOf([beacon.signature])) !== randomness) {
    problems.push(problem.otherRandomness);
  }
  return problems;
}

/** @param {Ticket | undefined} ticket */
function isUnserved(ticket) {
  return ticket?.outcome === "waiting" || ticket?.outcome === "lost";
}

/**
 * For each SKU, the first ticket that was passed over, and how. The winners of the `first` reading
 * are held against those who are still unserved in a `later` one.
 * @param {Offer} offer @param {Ticket[]} first @param {Ticket[]} later
 */
function awardProblems(offer, first, later) {
  const marked = first.map((ticket, at) => ({ ticket, now: later[at] ?? ticket }));
  return [...Map.groupBy(marked, ({ ticket }) => ticket.sku)].flatMap(([sku, tickets]) => {
    const whole = !offer.variants.length && offer.sku === sku ? offer : undefined;
    const units = offer.variants.find((variant) => variant.sku === sku) ?? whole;
    if (!units) return [t.check.problem.otherSku(sku)];
    /** @type {Ticket | undefined} */
    let smallest;
    let won = 0;
    for (const { ticket, now } of tickets) {
      // A ticket that is voided now may have held its units when the offer was read.
      if (now.outcome === "won" || now.outcome === "voided") won += now.quantity;
      if (ticket.outcome === "won") {
        if (smallest && smallest.quantity <= ticket.quantity) {
          return [t.check.problem.passedOver(ticket.ticket, smallest.ticket)];
        }
      } else if (isUnserved(now) && (!smallest || ticket.quantity < smallest.quantity)) {
        smallest = ticket;
      }
    }
    // While a ticket waits for a single unit, no unit can go to anyone outside the draw.
    const { held, sold } = units;
    if (smallest?.quantity !== 1 || held + sold <= won) return [];
    return [t.check.problem.givenOutside(held + sold, won, smallest.ticket)];
  });
}

/** @param {Order} entry @param {Draw} draw @param {Ticket[]} line */
async function listProblems(entry, draw, line) {
  const { problem } = t.check;
  const [tickets, noted] = [line.map(({ ticket }) => ticket), notedDigest(entry)];
  const isCovered = tickets.length === draw.entries && (await digestOf(tickets)) === draw.digest;
  return [
    !isCovered && problem.otherTickets(tickets.length, draw.entries),
    tickets.some((ticket, at) => ticket === tickets[at + 1]) && problem.listedTwice,
    noted !== null && noted.digest !== draw.digest && problem.otherDigest,
    noted !== null && noted.round !== (draw.beacon?.round ?? null) && problem.changedRound,
  ];
}

/**
 * A shop could pass over a ticket by listing it as gone, which only its owner can notice.
 * @param {Order} entry @param {Ticket | undefined} listed @param {AbortSignal} signal
 */
async function isMisreported(entry, listed, signal) {
  if (!listed || isUnserved(listed)) return false;
  /** @param {Order} order */
  const belies = (order) =>
    listed.outcome === "won" ? hasNotWon(order) : !["cancelled", "refunded"].includes(order.status);
  if (!belies(entry)) return false;
  // The entry was read before the list, and may have changed since.
  await sleep(LOOK_AGAIN_MS, signal);
  return belies(await asBuyer("GET", `/v1/orders/${entry.id}`, { signal }));
}

/**
 * An entry that was cancelled without a win may have gone before the close.
 * @param {Order} entry @param {Draw} draw
 */
export function mustBeListed(entry, draw) {
  return enteredInTime(entry, draw) && !(entry.status === "cancelled" && hasNotWon(entry));
}

/** @param {Order} entry @param {Draw} draw @param {Ticket[]} line */
function doubts(entry, { beacon, closed_at, randomness_at }, line) {
  const { doubt } = t.check;
  const voided = line.filter(({ outcome }) => outcome === "voided").length;
  const wasLate = closed_at !== null && Date.parse(closed_at) >= Date.parse(randomness_at);
  const isUnwitnessed = beacon !== null && !notedDigest(entry)?.inTime;
  return [
    beacon === null ? doubt.local : doubt.signature,
    isUnwitnessed && (wasLate ? doubt.lateDigest : doubt.unseenDigest),
    voided > 0 && doubt.voided(voided),
    doubt.manyTickets,
    doubt.ownCode,
  ].filter((sentence) => sentence !== false);
}
