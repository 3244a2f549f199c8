// The list of sessions with their live status, and the search.

import { getPages, messageOf } from "./api.js";
import { arrange, h, setText } from "./dom.js";
import { ago, joined, listed } from "./format.js";
import { attempt } from "./notify.js";
import { href } from "./route.js";
import { Search } from "./search.js";
import { stateOf } from "./session.js";
import { setBadge } from "./widgets.js";

/** @import {Row} from "./types.js" */

const page = 50;
const pollEvery = 2000;

export class Sidebar {
  /** @type {Map<string, ReturnType<typeof rowView>>} */
  #views = new Map();
  #pages = 1;
  #current = "";
  #polls = 0;
  #timer = 0;
  #listed;
  #list = h("ul", { id: "sessions" });
  #note = h("p", { class: "muted note" });
  #more = h("button", { class: "more", hidden: true, click: attempt(() => this.#showMore()) }, "Show older");
  #browse = h("div", {}, this.#list, this.#more, this.#note);
  #search = new Search((searching) => (this.#browse.hidden = searching));
  node = h("div", { class: "finder" }, this.#search.field, h("div", { class: "scroller" }, this.#browse, this.#search.results));

  /** @param {(rows: Row[], askedAt: number) => void} listed Gets each fresh listing. */
  constructor(listed) {
    this.#listed = listed;
  }

  close() {
    this.#polls++;
    clearTimeout(this.#timer);
  }

  /** @param {string} id */
  select(id) {
    if (this.#current && !id) void this.#search.refresh(); // as after a deletion
    this.#current = id;
    for (const [each, { link }] of this.#views) link.ariaCurrent = each === id ? "page" : null;
  }

  /** Lists the sessions now, and from then on. A poll also sees what other processes do. */
  async refresh() {
    const poll = ++this.#polls;
    const askedAt = performance.now();
    clearTimeout(this.#timer);
    try {
      const { items: rows, more } = await getPages(`v1/sessions?limit=${page}&campaigns=true`, "sessions", this.#pages);
      if (poll !== this.#polls) return;
      this.#draw(rows, more);
      this.#listed(rows, askedAt);
    } catch (error) {
      if (poll !== this.#polls) return;
      setText(this.#note, messageOf(error));
    }
    this.#timer = setTimeout(() => this.refresh(), document.hidden ? 5 * pollEvery : pollEvery);
  }

  /**
   * @param {Row[]} rows
   * @param {boolean} more
   */
  #draw(rows, more) {
    // A session that has left the list may have been deleted, and its hits with it.
    const listed = new Set(rows.map(({ id }) => id));
    if ([...this.#views.keys()].some((id) => !listed.has(id))) void this.#search.refresh();
    this.#views = new Map(rows.map((row) => [row.id, (this.#views.get(row.id) ?? rowView(row.id)).show(row)]));
    arrange(this.#list, Array.from(this.#views.values(), ({ node }) => node));
    this.select(this.#current);
    this.#more.hidden = !more;
    setText(this.#note, rows.length === 0 ? "No sessions yet." : "");
  }

  #showMore() {
    this.#pages++;
    return this.refresh();
  }
}

/** @param {string} id */
function rowView(id) {
  const [title, state, when] = [h("span", { class: "title", dir: "auto" }), h("span", { class: "badge" }), h("span")];
  const about = h("span", { class: "title about", dir: "auto" });
  const place = h("span", { class: "facts" });
  const link = h("a", { href: href({ session: id }) }, title, about, h("span", { class: "meta" }, state, place, when));
  return {
    node: h("li", {}, link),
    link,
    /** @param {Row} row */
    show(row) {
      // Campaigns share their adventure's title, and "completed" would seem to say that one is over.
      const { campaign } = row;
      setText(title, campaign ? id : listed(id, row.title));
      setText(about, campaign ? joined(row.title, campaign.party.join(", ")) : "");
      setText(place, campaign ? joined(campaign.ending ? "Ended" : `Turn ${campaign.turn}`, campaign.ending ?? campaign.location) : "");
      place.hidden = !campaign || row.status !== "completed";
      setBadge(state, stateOf(row)).hidden = !place.hidden;
      setText(when, ago(row.updated));
      return this;
    },
  };
}
