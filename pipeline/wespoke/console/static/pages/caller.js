import { api, everyPage, may, pathOf } from "../api.js";
import { h } from "../dom.js";
import { contextCard } from "../parts/context.js";
import { poolTabs } from "../parts/controls.js";
import { editorOf } from "../parts/editor.js";
import { icon } from "../parts/icons.js";
import { PARTS, historyCard, partCard } from "../parts/items.js";
import { personHead, summaryCard } from "../parts/person.js";
import { empty, loaded } from "../parts/states.js";
import { timelineCard } from "../parts/timeline.js";
import { callerLink } from "./callers.js";

async function memoryOf(id, wanted, signal) {
  const path = pathOf("profiles", id);
  const { results: pools } = await api("GET", `${path}/pools`, { signal });
  const query = { pool: pools.includes(wanted) ? wanted : pools[0] };
  const [profile, items, history, episodes] = await Promise.all([
    api("GET", path, { query, signal }),
    ...["items", "history", "episodes"].map((list) => everyPage(`${path}/${list}`, { query, signal })),
  ]);
  const messages = (conversation, signal) =>
    everyPage(`${path}/messages`, { query: { ...query, conversation_id: conversation }, signal });
  return { profile, items, history, episodes, messages, pools };
}

export function callerPage({ id, query, signal }) {
  const page = loaded(async (signal) => {
    try {
      return draw(await memoryOf(id, query.get("pool"), signal), signal);
    } catch (problem) {
      if (problem.status !== 404) throw problem;
      return empty(
        "person",
        "Nothing is remembered about this caller",
        "They may have been erased or merged.",
      );
    }
  }, signal);

  function draw(memory, signal) {
    const { profile } = memory;
    const editor = may("edit") && editorOf(pathOf("profiles", id, "items"), profile.pool, page.reload);
    const moved = (to) => (to === id ? page.reload() : location.replace(callerLink(to, profile.pool)));
    return [
      personHead(profile, moved),
      poolTabs(memory.pools, profile.pool, (pool) => callerLink(id, pool)),
      h(
        ".columns",
        h(
          ".stack",
          summaryCard(profile, page.reload),
          PARTS.map((part) => partCard(memory, part, editor)),
          historyCard(memory),
        ),
        h(".stack", timelineCard(memory), contextCard(memory, signal)),
      ),
    ];
  }
  return [h("a.back", { href: "#/callers" }, icon("back"), "All callers"), page];
}
