// The lists of buyers that an audience can name, and their members.

import { draw, el } from "../shared/dom.js";
import { textField } from "../shared/fields.js";
import { ask } from "../shared/form.js";
import { pager } from "../shared/pager.js";
import { backLink } from "../shared/place.js";
import { Problem, problemsOf } from "../shared/problems.js";
import { go } from "../shared/router.js";
import { announce, button } from "../shared/widgets.js";
import { progressBar } from "./batch.js";
import { buyerLink } from "./buyers.js";
import { t } from "./language.js";
import { linesField, linesOf } from "./lines-field.js";
import { readList, SHAPES, staffList } from "./lists.js";
import { count, heading, table, when } from "./parts.js";
import { command, get } from "./staff.js";

const LISTS = "/v1/admin/lists";
/** The most that the API takes. */
const IDS_PER_CALL = 10_000;
const MEMBERS_PER_PAGE = 50;

const words = t.buyerLists;

/** @param {AbortSignal} signal @returns {Promise<BuyerList[]>} */
export async function readBuyerLists(signal) {
  return (await readList(LISTS, { signal })).items;
}

/** @param {string} name @param {AbortSignal} signal */
export async function isEmptyList(name, signal) {
  return !(await get(`${LISTS}/${name}`, { query: { limit: 1 }, signal })).items.length;
}

/** @type {import("./parts.js").Column<BuyerList>[]} */
const COLUMNS = [
  [t.field.list, ({ name }) => el("a", { href: `#/lists/${name}` }, name), "wide"],
  [words.size, (list) => count(list.size), "number"],
  [words.changed, (list) => when(list.updated_at)],
];

/** @type {AsyncView} */
export async function buyerListsView({ root, signal }) {
  const list = staffList({
    read: (atLeast) => readList(LISTS, { signal }, atLeast),
    key: ({ name }) => name,
    columns: COLUMNS,
    nothing: words.none,
    signal,
  });
  const create = button("new-list", words.create, () => askForIds("add", null), "primary");
  root.append(
    backLink("/buyers", t.bans.buyers),
    heading(words.title, words.are, create),
    list.node,
  );
  await list.follow(5000);
}

/** @type {AsyncView} */
export async function buyerListView({ root, id: name, signal }) {
  const size = el("span", { "data-key": "size" });
  const members = pager({
    read: (trail) =>
      get(`${LISTS}/${name}`, { query: { cursor: trail.at(-1), limit: MEMBERS_PER_PAGE }, signal }),
    key: String,
    /** @param {List<string>} page */
    present: ({ items }) =>
      items.length
        ? el("div", { class: "panel" }, table([[t.field.buyer, buyerLink, "wide"]], items, String))
        : el("p", { class: "panel empty" }, words.empty),
    signal,
  });
  root.append(
    backLink("/lists", words.title),
    heading(
      name,
      size,
      button("remove-ids", words.remove, () => askForIds("remove", name)),
      button("add-ids", words.add, () => askForIds("add", name), "primary"),
    ),
    members.node,
  );
  const [lists] = await Promise.all([readBuyerLists(signal), members.open()]);
  draw(size, t.about(words.size, count(lists.find((list) => list.name === name)?.size ?? 0)));
}

/** @param {"add" | "remove"} action @param {string | null} list Null asks for its name too. */
function askForIds(action, list) {
  const progress = el("div", { hidden: true });

  /** @param {Values} values */
  async function submit({ name = list, ids }) {
    const buyers = linesOf(ids);
    const bar = progressBar(buyers.length);
    progress.replaceChildren(bar.node);
    progress.hidden = false;
    let changed = 0;
    for (let sent = 0; sent < buyers.length; sent += IDS_PER_CALL) {
      bar.show(sent);
      const request = { [action]: buyers.slice(sent, sent + IDS_PER_CALL) };
      const tally = await command("POST", `${LISTS}/${name}`, request).catch((error) => {
        const soFar = sent ? [new Problem(words.partlyDone(count(sent)))] : [];
        throw new AggregateError([...problemsOf(error), ...soFar]);
      });
      changed += tally.added + tally.removed;
    }
    return { name, outcome: words.done[action](count(changed), count(buyers.length - changed)) };
  }

  ask({
    title: list ? words[action] : words.create,
    body: [
      !list && textField(words.name, "name", SHAPES.offer),
      linesField(words.ids, "ids", { rows: 8, hint: words.idsHint }),
      progress,
    ],
    preview: ({ ids }) => el("p", {}, words.pasted(count(linesOf(ids).length))),
    warnings({ ids }) {
      const crowded = linesOf(ids).find((line) => /[\s,;，]/.test(line));
      return crowded ? [words.severalInLine(crowded.slice(0, 80))] : [];
    },
    submit,
    done({ name, outcome }) {
      go(`/lists/${name}`);
      announce("good", outcome);
    },
  });
}
