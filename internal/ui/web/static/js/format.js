// Puts numbers, times and calls into words.

/** @import {Call, Usage} from "./types.js" */

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** @param {number} n */
export function amount(n) {
  return compact.format(n);
}

/** @param {Usage} usage */
export function tokens(usage) {
  return `${amount(usage.input_tokens)} in, ${amount(usage.output_tokens)} out`;
}

/**
 * An unknown price never shows as zero.
 * @param {number | null | undefined} dollars
 */
export function cost(dollars) {
  if (typeof dollars !== "number") return "cost unknown";
  return `$${dollars.toFixed(dollars === 0 || dollars >= 1 ? 2 : 4)}`;
}

/**
 * @param {Usage | undefined} usage
 * @returns {usage is Usage}
 */
export function reported(usage) {
  return Boolean(usage && (usage.input_tokens || usage.output_tokens || usage.cost_usd));
}

/** @param {Usage | undefined} usage */
export function spent(usage) {
  return reported(usage) ? joined(tokens(usage), cost(usage.cost_usd)) : "";
}

/**
 * A sum with one unknown price is unknown.
 * @param {Usage | undefined} a
 * @param {Usage | undefined} b
 * @returns {Usage | undefined}
 */
export function addUsage(a, b) {
  if (!reported(a)) return b;
  if (!reported(b)) return a;
  return {
    input_tokens: a.input_tokens + b.input_tokens,
    output_tokens: a.output_tokens + b.output_tokens,
    cost_usd: typeof a.cost_usd === "number" && typeof b.cost_usd === "number" ? a.cost_usd + b.cost_usd : null,
  };
}

/** @param {(string | false | undefined)[]} parts */
export function joined(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/**
 * A session's name in a list. A tenant writes its own titles, so only the id says whose it is.
 * @param {string} id
 * @param {string | undefined} title
 */
export function listed(id, title) {
  const tenant = /^([a-z0-9][a-z0-9_-]*)~[a-z0-9]{10}~/.exec(id)?.[1];
  return title ? joined(tenant, title) : id;
}

/**
 * @param {number} n
 * @param {string} noun
 */
export function count(n, noun) {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {string} word */
export function capital(word) {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

/** @param {number | string} time */
export function clock(time) {
  return new Date(time).toLocaleTimeString();
}

/** @param {string} time */
export function moment(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

/** @param {Call} call */
export function deadline({ until }) {
  return until ? `Deadline: ${moment(until)}` : "";
}

/** @type {Record<string, string>} */
const awaited = { approval: "approval", question: "an answer", signal: "a signal", timer: "a timer", result: "a result" };

/**
 * Says what the pending calls of a turn wait for. A call that format 1 stored has no kind.
 * @param {Call[]} pending
 */
export function waitingFor(pending) {
  const kinds = new Set(pending.map(({ kind = "approval" }) => awaited[kind] ?? kind));
  return `Waiting for ${[...kinds].join(" and ")}`;
}

/** @param {string} time */
export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
}

/**
 * Spells out the characters that have no shape or that reorder a line, so that
 * nothing can hide in a command.
 * @param {string} text
 */
export function visible(text) {
  return text
    .replaceAll("\r\n", "\n")
    .replace(/[^\P{Cc}\n\t]|[\p{Cf}\u2028\u2029]/gu, spelled);
}

/**
 * Spells out only the characters that reorder a line. Prose needs the others, as in emoji and in Persian.
 * @param {string} text
 */
export function inOrder(text) {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, spelled);
}

/** @param {string} character */
function spelled(character) {
  return `‹U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`;
}

/**
 * @param {string} text
 * @param {number} width
 */
export function line(text, width) {
  const characters = [...text.trim().slice(0, 4 * width).replace(/\s+/g, " ")];
  return characters.length > width ? `${characters.slice(0, width - 1).join("")}…` : characters.join("");
}

/**
 * The argument that says most about a call.
 * @param {Call} call
 */
export function subject(call) {
  const args = /** @type {Record<string, unknown>} */ (call.arguments ?? {});
  const telling = ["command", "question", "signal", "pattern", "path", "url", "task", "query", "name"].map((name) => args[name]);
  const text = telling.find((value) => typeof value === "string" && value) ?? JSON.stringify(args);
  return text === "{}" ? "" : visible(line(String(text), 200));
}
