import { api, download, may } from "../api.js";
import { debounced, fill, h } from "../dom.js";
import {
  avatar,
  badge,
  button,
  outcomeBadge,
  pageHead,
  select,
  since,
  table,
  topicList,
} from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { empty, loaded, reportProblem, toast } from "../parts/states.js";
import { counted, dotted, handlesOf, number } from "../words.js";

const PAGE = 25;
const HEADINGS = ["Caller", "Summary", "Topics", "Conversations", "Last contact"];

/** It outlives the page, so that coming back from a caller finds the list as it was left. */
const place = { query: "", pool: undefined, cursors: [""] };

export const callerLink = (id, pool) =>
  `#/callers/${encodeURIComponent(id)}?${new URLSearchParams({ pool })}`;

function row(caller) {
  const handles = handlesOf(caller.identities);
  const title = caller.name ?? handles.shift() ?? "Unnamed caller";
  const pool = caller.pool !== "default" && `Pool ${caller.pool}`;
  const link = h("a", { href: callerLink(caller.individual_id, caller.pool) }, h("bdi", title));
  const last = caller.last_contact;
  return h(
    "tr",
    { onclick: (event) => event.target.closest("a") || getSelection().toString() || link.click() },
    h(
      "td",
      h(
        ".named",
        avatar(caller.name, caller.individual_id),
        h("div", link, h("p.muted.small", dotted(...handles, pool))),
      ),
    ),
    h("td", h("p.clamped", { dir: "auto" }, caller.summary)),
    h("td", topicList(caller.topics.slice(0, 3))),
    h(
      "td",
      h(
        "span.tally",
        { "data-noun": caller.conversations === 1 ? "conversation" : "conversations" },
        number(caller.conversations),
      ),
      caller.open_items > 0 && badge(`${caller.open_items} open`, "warn"),
    ),
    h("td", last && [since(last.at), outcomeBadge(last.outcome)]),
  );
}

function nobody(clear) {
  if (place.query.trim()) {
    const hint = "Try part of a name, a phone number, an e-mail address or an external id.";
    return empty("search", "No caller matches", hint, button("Clear the search", clear));
  }
  const hint = "A caller appears here seconds after a conversation that names them reaches the pipeline.";
  return empty("callers", "No callers yet", hint, h("a.button", { href: "#/try" }, "Try a conversation"));
}

function pager(page, turn) {
  const first = (place.cursors.length - 1) * PAGE + 1;
  const back = { symbol: "back", disabled: place.cursors.length === 1 };
  return h(
    "footer.pager",
    h("span.muted", { role: "status" }, `Showing ${number(first)}–${number(first + page.items.length - 1)}`),
    button("Newer", () => turn(place.cursors.slice(0, -1)), back),
    button(["Older", icon("forward")], () => turn([...place.cursors, page.next]), { disabled: !page.next }),
  );
}

/** Slash goes to the search, and the arrow keys go from it through the callers. */
function listenForKeys(search, list, signal) {
  const onkeydown = (event) => {
    if (event.key === "/" && !event.target.matches("input, select") && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      search.select();
    }
    const stops = [search, ...list.querySelectorAll("tbody a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && stops.includes(event.target)) {
      event.preventDefault();
      stops[stops.indexOf(event.target) + step]?.focus();
    }
  };
  document.addEventListener("keydown", onkeydown, { signal });
}

export function callersPage({ signal }) {
  const list = loaded(async function load(signal) {
    const body = { query: place.query, pool: place.pool, after: place.cursors.at(-1), limit: PAGE };
    const page = await api("POST", "callers/list", { body, signal });
    if (page.items.length) return [table("callers", HEADINGS, page.items.map(row)), pager(page, turn)];
    if (place.cursors.length === 1) return nobody(clear);
    place.cursors.pop();
    return load(signal);
  }, signal);

  function turn(cursors) {
    place.cursors = cursors;
    scrollTo(0, 0);
    list.reload();
  }
  function find() {
    place.query = search.value;
    turn([""]);
  }
  function clear() {
    search.value = "";
    search.focus();
    find();
  }
  function choosePool(event) {
    place.pool = event.target.value || undefined;
    turn([""]);
  }
  const search = h("input", {
    type: "search",
    "aria-label": "Search callers",
    placeholder: "Name, phone, e-mail or id",
    maxlength: 256,
    autocomplete: "off",
    spellcheck: "false",
    value: place.query,
    oninput: debounced(find, 150, signal),
  });
  const lead = h("span", "Newest contact first.");
  const tools = h(".toolbar", h(".search", icon("search"), search, h("kbd", { "aria-hidden": "true" }, "/")));
  const describe = ({ callers, pools }) => {
    if (callers) fill(lead, `${counted(callers, "caller")}, newest contact first.`);
    const options = [["", "All pools"], ...pools.map((pool) => [pool, pool])];
    if (pools.length > 1)
      tools.append(select(options, { "aria-label": "Pool", value: place.pool, onchange: choosePool }));
  };
  // The list shows any failure, and works without these.
  api("GET", "callers/overview", { signal }).then(describe, () => {});
  listenForKeys(search, list, signal);

  const save = () => {
    toast("Preparing the file. A long list takes a few seconds.");
    download("callers.csv", "POST", "callers/csv", { body: { query: place.query, pool: place.pool } }).catch(
      reportProblem,
    );
  };
  return [
    pageHead("Callers", lead, may("export") && button("Download CSV", save, { symbol: "download" })),
    h(".card.flush", tools, list),
  ];
}
