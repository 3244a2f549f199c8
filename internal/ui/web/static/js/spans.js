// Turns a turn's events into the spans of its timeline.

import { nudges, outcomeOf, timeOf } from "./fold.js";
import { count, joined, line, subject, visible, waitingFor } from "./format.js";

/** @import {AgentEvent} from "./types.js" */

/**
 * A span with no end is still going on.
 * @typedef {object} Span
 * @property {"model" | "tool" | "fault" | "wait" | "mark"} kind
 * @property {string} name
 * @property {string} note
 * @property {number} start
 * @property {number} [end]
 * @property {AgentEvent} event The one that tells most about it.
 */

/** @typedef {(kind: Span["kind"], name: string, note: string, start?: number, end?: number) => Span} Add */

/** @type {Record<string, string>} */
const waitEndings = { deadline: "The time has come", steering: "Woken by a message", misfit: "A value of the wrong type was dropped" };

/** @type {Record<string, string>} */
const kills = { stalled: "Killed: stream stalled", lifetime: "Killed: stream ran too long" };

/** Reads events as they come, so that a long turn is not read twice. */
export class Spans {
  /** @type {Span[]} */
  list = [];
  /** The time of the last event read. */
  latest = 0;
  #read = 0;
  /** When the agent was last free to start something. */
  #free = 0;
  #left = false;
  /** @type {Map<string, Span>} */
  #open = new Map();
  /**
   * The span of each call that has started and has no result. A command may outlive its process.
   * @type {Map<string, Span>}
   */
  #started = new Map();
  /**
   * The keys of the last reply's calls that have no result, and of all that have waited.
   * @type {Set<string>}
   */
  #unanswered = new Set();
  /** @type {Set<string>} */
  #waited = new Set();
  /** Whether the loop was free to call the model after the last event. */
  #asking = false;

  /** @param {AgentEvent[]} events All of the turn's so far. */
  catchUp(events) {
    for (const event of events.slice(this.#read)) {
      const time = timeOf(event);
      this.#add(event, time);
      this.latest = time;
      this.#note(event);
      if (event.type !== "steer") this.#free = event.until ? Date.parse(event.until) : time;
    }
    this.#read = events.length;
  }

  /** @param {AgentEvent} event */
  #note({ type, call, calls = [], next, result }) {
    if (type === "reply") this.#unanswered = new Set(calls.map(({ key }) => key));
    if (type === "tool_result") this.#unanswered.delete(call?.key ?? "");
    for (const { key } of result?.pending ?? []) this.#waited.add(key);
    if (["turn_started", "turn_resumed", "tool_result", "nudge", "compaction", "handoff"].includes(type)) this.#asking = this.#unanswered.size === 0;
    if (["reply", "sleep", "step_started", "turn_ended", "suspended"].includes(type)) this.#asking = false;
    if (type === "try_failed") this.#asking = Boolean(next);
  }

  /**
   * @param {AgentEvent} event
   * @param {number} time
   */
  #add(event, time) {
    const { source = "", text = "" } = event;
    // A reply's own time includes the tries that failed before it, which have their own spans.
    const began = Math.min(time, Math.max(this.#free, event.ms ? time - event.ms : 0));
    /** @type {Add} */
    const add = (kind, name, note, start = time, end = time) => {
      const span = { kind, name, note, start, end, event };
      this.list.push(span);
      return span;
    };
    // The rules' leave for a call behind a waiting one is stored as a decision too.
    if (event.type === "decision" && !event.is_error && !event.calls?.some(({ key }) => this.#waited.has(key))) return undefined;
    const mark = markOf(event);
    if (mark) return add("mark", mark.name, mark.note);
    switch (event.type) {
      case "reply":
        return add("model", source || "Model", line(text, 120).replace(/\*\*|`/g, "") || count(event.calls?.length ?? 0, "tool call"), began);
      case "compaction":
        return add("model", "Compaction", source, began);
      case "tool_started":
      case "tool_result":
        return this.#addCall(event, time, add);
      case "try_failed":
        add("fault", kills[event.error?.kind ?? ""] ?? "Try failed", joined(source, event.error?.message), began);
        return event.next && add("wait", event.next === source ? "Retry" : "Fallback", event.next, time, Date.parse(event.until ?? "") || time);
      case "sleep":
        return add("wait", "Waiting out an outage", event.error?.message ?? "", time, Date.parse(event.until ?? "") || time);
      case "withheld":
        return add("fault", "Withheld", line(text, 300));
      case "step_started":
        return this.#keepOpen(`step ${source}`, add("tool", visible(source), ""));
      case "step_ended": {
        const span = this.#open.get(`step ${source}`) ?? add("tool", visible(source), "", time - (event.ms ?? 0));
        this.#open.delete(`step ${source}`);
        return Object.assign(span, { end: time, note: line(text, 120), event }, event.is_error && { kind: "fault", name: `${span.name} failed` });
      }
      case "suspended":
      case "turn_ended":
        return this.#addEnding(event, time, add);
      case "turn_resumed":
        return this.#addResume(time, add);
    }
    return undefined;
  }

  /**
   * @param {AgentEvent} event
   * @param {number} time
   * @param {Add} add
   */
  #addCall(event, time, add) {
    const { call } = event;
    if (!call) return;
    const span = this.#started.get(call.key) ?? add("tool", visible(call.name), subject(call), time - (event.ms ?? 0));
    if (event.type === "tool_started") {
      this.#started.set(call.key, span);
      return this.#keepOpen(call.key, span);
    }
    this.#started.delete(call.key);
    this.#open.delete(call.key);
    const outcome = outcomeOf(event);
    Object.assign(span, { end: time, event });
    if (outcome !== "done") Object.assign(span, { kind: outcome === "failed" ? "fault" : "wait", name: `${span.name} ${outcome}` });
  }

  /**
   * @param {AgentEvent} event
   * @param {number} time
   * @param {Add} add
   */
  #addEnding({ result }, time, add) {
    const stopped = !result || result.status === "cancelled";
    if (stopped && this.#asking && this.#free <= time) add("model", "Model call cut short", "no reply was stored", this.#free);
    this.#leave(time);
    if (result?.status === "waiting") this.#keepOpen("", add("wait", waitingFor(result.pending), result.pending.map(({ name }) => name).join(", ")));
    else if (result?.error) add("fault", "Failed", result.error.message);
    else if (stopped) add("mark", result ? "Cancelled" : "Suspended", "");
  }

  /**
   * @param {number} time
   * @param {Add} add
   */
  #addResume(time, add) {
    const died = !this.#left;
    const waited = this.#open.has("");
    if (died && this.#asking) add("mark", "Model call cut short", "its length is not known", this.latest, this.latest);
    this.#leave(died ? this.latest : time);
    this.#left = false;
    if (died) add("fault", "Process died", "some time after the last stored event", this.latest);
    if (!waited) add("mark", "Resumed", "no finished step runs again");
  }

  /**
   * @param {string} key
   * @param {Span} span
   */
  #keepOpen(key, span) {
    span.end = undefined;
    this.#open.set(key, span);
  }

  /**
   * Ends what was going on when a process left the turn.
   * @param {number} time
   */
  #leave(time) {
    for (const span of this.#open.values()) span.end = time;
    const wait = this.#open.get("");
    if (wait) wait.name = wait.name.replace("Waiting", "Waited");
    this.#open.clear();
    this.#left = true;
  }
}

/**
 * Names an event that takes no time.
 * @param {AgentEvent} event
 */
function markOf({ type, source = "", text = "", is_error: refused, calls = [] }) {
  const note = line(text, 120);
  switch (type) {
    case "nudge":
      return { name: "Nudge", note: nudges[source] ?? source };
    case "handoff":
      return { name: "Handoff", note: visible(source) };
    case "cleared":
      return { name: "Results cleared", note };
    case "steer":
      return { name: "Steering", note };
    case "answer":
      return { name: waitEndings[source] ?? "Answered", note };
    case "signal":
      return { name: `Signal ${visible(source)}`, note };
    case "decision":
      return { name: refused ? "Denied" : "Approved", note: joined(count(calls.length, "call"), note) };
  }
  return undefined;
}
