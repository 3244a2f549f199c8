// One list of all that waits for the user, in every session.

import { getPages, messageOf } from "./api.js";
import { arrange, fill, h, setText } from "./dom.js";
import { ago, listed } from "./format.js";
import { href } from "./route.js";
import { WaitCards } from "./waits.js";
import { Watched } from "./watched.js";
import { empty } from "./widgets.js";

/** @import {View, Waiting} from "./types.js" */

/**
 * Lists the sessions that wait.
 * @param {string} kinds
 * @param {number} pages
 * @returns {Promise<{items: Waiting[], more: boolean}>}
 */
export function listWaiting(kinds = "approval,question", pages = 1) {
  return getPages(`v1/waiting?kind=${kinds}&limit=50`, "sessions", pages);
}

/** @returns {View} */
export function inboxView() {
  let pages = 1;
  /**
   * A session's card stays while it waits, so that the focus stays in it.
   * @type {Map<string, ReturnType<typeof sessionCard>>}
   */
  let cards = new Map();
  const all = h("input", { id: "all-waits", type: "checkbox", change: () => waiting.refresh() });
  const list = h("div", { class: "stack" });
  const note = h("div");
  const more = h("button", { class: "more", hidden: true, click: showMore }, "Show more");
  const waiting = new Watched(
    () => listWaiting(all.checked ? "all" : undefined, pages),
    draw,
    (error) => fill(note, empty("The list cannot be shown", messageOf(error))),
  );

  function showMore() {
    pages++;
    void waiting.refresh();
  }

  /** @param {{items: Waiting[], more: boolean}} answer */
  function draw(answer) {
    // New ones join at the end, so that no button moves under the pointer.
    const fresh = new Map(answer.items.map((item) => [item.session_id, item]));
    cards = new Map([...cards].filter(([id]) => fresh.has(id)));
    for (const [id, item] of fresh) {
      if (!cards.has(id)) cards.set(id, sessionCard(id, () => waiting.refresh()));
      cards.get(id)?.show(item);
    }
    arrange(list, Array.from(cards.values(), ({ node }) => node));
    fill(note, cards.size === 0 && empty("Nothing waits for you", "Approvals and questions from every session appear here."));
    more.hidden = !answer.more;
  }

  return {
    node: h("div", { class: "column" }, h("div", { class: "toolbar" }, h("label", { class: "check" }, all, "Also signals, results and timers")), list, note, more),
    update: () => waiting.poll(),
  };
}

/**
 * @param {string} id
 * @param {() => Promise<void>} answered
 */
function sessionCard(id, answered) {
  const title = h("a", { href: href({ session: id }), dir: "auto" });
  const since = h("span", { class: "muted" });
  const cards = new WaitCards(id, answered, { alone: false });
  return {
    node: h("article", { class: "waiting" }, h("header", {}, h("h2", {}, title), since), cards.node),
    /** @param {Waiting} item */
    show(item) {
      setText(title, listed(id, item.title));
      setText(since, ago(item.since));
      cards.draw(item.calls);
    },
  };
}
