// The schedules: when each fires next, how its last turn went, and what can be done to it.

import { get, messageOf, post, request } from "./api.js";
import { fill, h } from "./dom.js";
import { ago, joined, moment } from "./format.js";
import { attempt, deliberate } from "./notify.js";
import { go, href } from "./route.js";
import { Watched } from "./watched.js";
import { ask, badge, confirmed, empty, field } from "./widgets.js";

/** @import {Schedule, View} from "./types.js" */

/** @type {Record<string, string>} */
const examples = { cron: "30 9 * * mon-fri", every: "90m", at: "2030-01-31 09:00" };

/** @param {string} name */
function pathOf(name, rest = "") {
  return `v1/schedules/${encodeURIComponent(name)}${rest}`;
}

/** @returns {View} */
export function schedulesView() {
  const list = h("div", { class: "stack" });
  let drawn = "";
  const schedules = new Watched(
    () => get("v1/schedules"),
    (answer) => draw(answer.schedules),
    (error) => {
      drawn = "";
      fill(list, empty("The schedules cannot be shown", messageOf(error)));
    },
  );
  const refresh = () => schedules.refresh();

  /** @param {Schedule[]} all */
  function draw(all) {
    const key = JSON.stringify([all, all.map(({ last }) => last && ago(last.time))]);
    if (key === drawn) return;
    drawn = key;
    const focused = list.contains(document.activeElement) && document.activeElement?.id;
    fill(list, ...all.map((schedule) => card(schedule, refresh)), all.length === 0 && empty("No schedules", "A schedule sends a prompt at set times."));
    if (focused) document.getElementById(focused)?.focus();
  }

  const add = h("button", { id: "add-schedule", click: attempt(() => askForSchedule().then(refresh)) }, "New schedule");
  return { node: h("div", { class: "column" }, h("div", { class: "toolbar" }, add), list), update: () => schedules.poll() };
}

/**
 * @param {Schedule} schedule
 * @param {() => Promise<void>} refresh
 */
function card(schedule, refresh) {
  const { name, status, next, last } = schedule;
  const lastState = last?.interrupted ? "interrupted" : last?.status;
  const action = status === "paused" ? "resume" : "pause";
  const toggle = deliberate(() => post(pathOf(name, `/${action}`)).then(refresh));
  const run = deliberate(async () => go({ session: (await post(pathOf(name, "/run"))).session_id }));
  const remove = attempt(async () => {
    if (!(await confirmed("Remove this schedule?", `“${name}” fires no more. Its sessions stay.`, "Remove"))) return;
    await request("DELETE", pathOf(name));
    await refresh();
  });
  const fact = (/** @type {string} */ term, /** @type {import("./dom.js").Child[]} */ ...value) => h("div", {}, h("dt", {}, term), h("dd", {}, ...value));
  return h(
    "article",
    { class: "card schedule" },
    h("header", {}, h("h2", {}, name), badge(status)),
    h("p", { class: "prompt", dir: "auto", tabindex: 0 }, schedule.error ?? schedule.prompt),
    status !== "damaged" &&
      h(
        "dl",
        {},
        fact("When", whenOf(schedule)),
        next[0] && fact("Next", moment(next[0])),
        last && fact("Last", h("a", { href: href({ session: last.session_id }) }, ago(last.time)), " ", lastState && badge(lastState)),
        fact("Model", joined(schedule.agent && `agent:${schedule.agent}`, schedule.model)),
        schedule.workspace && fact("Folder", schedule.workspace),
      ),
    h(
      "div",
      { class: "buttons" },
      h("button", { class: "quiet danger remove", click: remove }, "Remove"),
      ["active", "paused"].includes(status) && h("button", { id: `toggle-${name}`, class: action, click: toggle }, status === "paused" ? "Resume" : "Pause"),
      status !== "damaged" && h("button", { class: "run", click: run }, "Run now"),
    ),
  );
}

/** @param {Schedule} schedule */
function whenOf({ cron, every, at, tz }) {
  return every ? `Every ${every}` : joined(cron ?? `Once, at ${at}`, tz);
}

function askForSchedule() {
  const name = h("input", { name: "name", required: true, spellcheck: "false", autocapitalize: "off" });
  const when = h("input", { name: "when", required: true, spellcheck: "false", placeholder: examples.cron });
  const kinds = Object.entries({ cron: "By a cron expression", every: "At an interval", at: "Once" });
  const kind = h("select", { name: "kind" }, ...kinds.map(([value, label]) => h("option", { value }, label)));
  kind.addEventListener("change", () => when.setAttribute("placeholder", examples[kind.value] ?? ""));
  const prompt = h("textarea", { name: "prompt", required: true, rows: 3, dir: "auto" });
  const fields = [field("Name", name), field("Fires", kind), field("When", when), field("Prompt", prompt)];
  return ask("New schedule", fields, "Add", async () => {
    const wanted = name.value.trim();
    /** @type {{schedules: Schedule[]}} */
    const { schedules } = await get("v1/schedules");
    // The route replaces a schedule of the same name.
    if (schedules.some((other) => other.name === wanted)) throw new Error(`There is a schedule named “${wanted}”. Choose another name.`);
    const tz = kind.value === "every" ? undefined : Intl.DateTimeFormat().resolvedOptions().timeZone;
    await request("PUT", pathOf(wanted), { [kind.value]: when.value, tz, prompt: prompt.value });
  });
}
