import { api, everyPage, may } from "../api.js";
import { h } from "../dom.js";
import { barChart } from "../parts/charts.js";
import {
  button,
  card,
  iconButton,
  outcomeBadge,
  pageHead,
  poolTabs,
  select,
  since,
  topicList,
} from "../parts/controls.js";
import { editorOf } from "../parts/editor.js";
import { empty, loaded } from "../parts/states.js";
import { withMasks } from "../parts/transcript.js";
import { counted, label, number } from "../words.js";

const WINDOWS = {
  1: { text: "Last hour", unit: "hour" },
  24: { text: "Last 24 hours", unit: "day" },
  168: { text: "Last 7 days", unit: "week" },
  720: { text: "Last 30 days", unit: "month" },
};

function issueRow(issue, { text, unit }) {
  const title = (issue.topics.length ? issue.topics.map(label) : ["Something new"]).join(", ");
  const usual = issue.usual ? `usually ${number(issue.usual)}` : "none before";
  const outcomes = Object.entries(issue.outcomes).map(([outcome, count]) => outcomeBadge(outcome, count));
  const first = `${counted(issue.history.length, unit)} before`;
  return h(
    "li.issue",
    h(
      ".figure",
      h("strong", `${issue.estimated ? "≈" : ""}${number(issue.callers)}`),
      h("span", "callers"),
      h("span.muted", usual),
    ),
    h(".about", h("h3", title), topicList(issue.words), h(".actions", outcomes)),
    barChart(`Callers each ${unit}`, [...issue.history, issue.callers], first, text),
  );
}

function risingCard(pool, signal) {
  const options = Object.entries(WINDOWS).map(([hours, { text }]) => [hours, text]);
  const period = select(options, { "aria-label": "Period", value: "24", onchange: () => list.reload() });
  const list = loaded(async (signal) => {
    const { results } = await api("GET", "rising", { query: { hours: period.value, pool }, signal });
    if (results.length)
      return h(
        "ul.issues",
        results.map((issue) => issueRow(issue, WINDOWS[period.value])),
      );
    return empty(
      "well",
      "Nothing is rising",
      "No issue came from many more callers than usual in this period.",
    );
  }, signal);
  const note = "What many more callers raised than usual. It names and quotes nobody.";
  return card("Rising issues", { note, actions: period }, list);
}

function sharedCard(pool, signal) {
  const editor = may("edit") && editorOf("shared", pool, () => list.reload());
  const row = (item) =>
    h(
      "li.item",
      h("span.key", label(item.key)),
      h(".value", h("p", h("bdi", withMasks(item.value))), h(".source", since(item.observed_at))),
      h(
        ".item-actions",
        editor && iconButton("edit", `Edit ${label(item.key)}`, () => editor.change(item)),
        editor && iconButton("delete", `Delete ${label(item.key)}`, () => editor.delete(item)),
      ),
    );
  const list = loaded(async (signal) => {
    const items = await everyPage("shared", { query: { pool }, signal });
    if (items.length) return h("ul.items.shared", items.map(row));
    return empty(
      "book",
      "Nothing is shared yet",
      "Team channels add to it, with notes such as “the runbook is in the wiki”.",
    );
  }, signal);
  const add = () => editor.add({ kind: "resource", noun: "resource" });
  const note = "Where things are. Every agent in the pool is told, whoever is calling.";
  return card(
    "Shared memory",
    { note, actions: editor && button("Add resource", add, { symbol: "add" }) },
    list,
  );
}

export function patternsPage({ query, signal }) {
  const page = loaded(async (signal) => {
    const { pools } = await api("GET", "callers/overview", { signal });
    const pool = [query.get("pool"), "default"].find((name) => pools.includes(name)) ?? pools[0];
    return [
      poolTabs(pools, pool, (pool) => `#/patterns?${new URLSearchParams({ pool })}`),
      h(".stack", risingCard(pool, signal), sharedCard(pool, signal)),
    ];
  }, signal);
  return [pageHead("Patterns", "What is going on across callers."), page];
}
