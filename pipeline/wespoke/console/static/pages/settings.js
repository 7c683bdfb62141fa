import { api, pathOf } from "../api.js";
import { fill, h } from "../dom.js";
import { badge, button, card, field, iconButton, pageHead } from "../parts/controls.js";
import { formDialog, typedConfirmation } from "../parts/dialog.js";
import { failure, loaded, reportChange, toast } from "../parts/states.js";

const GROUPS = {
  Memory: [
    {
      name: "memory",
      text: "Remember and recall",
      hint: "Off, its conversations are not remembered and it is told nothing. Nothing is deleted.",
    },
  ],
  "What the context includes": [
    { name: "summary", table: "context", text: "Summary", hint: "A few sentences on who the caller is." },
    { name: "topics", table: "context", text: "Topics", hint: "What they most often call about." },
    { name: "preferences", table: "context", text: "Preferences", hint: "What they like and dislike." },
    {
      name: "history",
      table: "context",
      text: "Recent conversations",
      hint: "How many to list, up to 20.",
      range: { min: 0, max: 20 },
    },
    {
      name: "max_tokens",
      table: "context",
      text: "Size in tokens",
      hint: "The least relevant lines are left out first.",
      range: { min: 150, max: 100_000 },
    },
  ],
  "Similar conversations": [
    {
      name: "similar",
      text: "Number",
      hint: "Of other callers, unnamed and unquoted. 0 turns them off.",
      range: { min: 0, max: 20 },
    },
    {
      name: "similar_threshold",
      text: "Threshold",
      hint: "How alike they must be, from 0 to 1. Empty is the calibrated default.",
      range: { min: 0, max: 1, step: "any", required: false, placeholder: "Default" },
    },
  ],
};

const agentLink = (agent) => `#/settings?${new URLSearchParams({ agent })}`;
const valueOf = (settings, { name, table }) => (table ? settings[table] : settings)[name];

function control(setting, value) {
  const { name, range } = setting;
  if (range) return h("input", { name, type: "number", required: true, ...range, value });
  return h("input.switch", { name, type: "checkbox", role: "switch", checked: value });
}

/** Only what differs, so that the rest keeps following the settings file. */
function changesIn(form, settings) {
  const changes = {};
  for (const setting of Object.values(GROUPS).flat()) {
    const input = form.elements[setting.name];
    const value = !setting.range ? input.checked : input.value === "" ? null : input.valueAsNumber;
    const place = () => (setting.table ? (changes[setting.table] ??= {}) : changes);
    if (value !== valueOf(settings, setting)) place()[setting.name] = value;
  }
  return changes;
}

function agentForm({ agent_id: agent, settings }, overridden, changed) {
  const error = h("p.error", { role: "alert" });
  const save = button("Save changes", null, { type: "submit", kind: "primary", disabled: true });
  const send = (method, body, text) =>
    api(method, pathOf("agents", agent), { body }).then(
      () => (toast(text), changed()),
      (problem) => fill(error, problem.message),
    );
  const oninput = () => (save.disabled = !Object.keys(changesIn(form, settings)).length);
  const onsubmit = (event) => {
    event.preventDefault();
    send("PATCH", changesIn(form, settings), "Saved. It applies from now on.");
  };
  const reset = () => send("DELETE", undefined, "Back to the settings file.");
  const groups = Object.entries(GROUPS).map(([title, group]) =>
    h(
      "fieldset",
      h("legend", title),
      group.map((s) => field(s.text, control(s, valueOf(settings, s)), s.hint)),
    ),
  );
  const form = h(
    "form.switches",
    { oninput, onsubmit },
    groups,
    error,
    h("footer", overridden && button("Reset", reset), save),
  );
  return card(`Agent ${agent}`, {}, form);
}

function clearingCard(agent, changed) {
  const clearing = (text, hint, word, body) => {
    const confirm = () =>
      typedConfirmation({
        title: `${text}?`,
        body: h("p", `${hint} This cannot be undone.`),
        word,
        action: "Clear for good",
        submit: () => api("POST", "clear", { body }),
        then: (result) => (reportChange(result, "Cleared."), changed()),
      });
    return h("li", h("p", hint), button(text, confirm, { kind: "wary" }));
  };
  return card(
    "Clear memory",
    {},
    h(
      "ul.clearing",
      clearing(
        "Clear this agent",
        `Deletes the conversations with ${agent}, and all that was learned from them.`,
        "clear",
        { agent_id: agent },
      ),
      clearing(
        "Clear all",
        "Deletes every caller, conversation and shared resource in this space.",
        "clear all",
        { everything: true },
      ),
    ),
  );
}

function agentsCard(names, chosen, overridden) {
  const add = () =>
    formDialog({
      title: "Set up another agent",
      body: field(
        "Agent id",
        h("input", { name: "agent", required: true, maxlength: 256, pattern: ".*\\S.*" }),
        "As in the agent_id of its entries.",
      ),
      action: "Continue",
      submit: ({ agent }) => agent.trim(),
      then: (agent) => location.assign(agentLink(agent)),
    });
  const link = (name) => {
    const own = overridden.get(name);
    const mark = own && (own.memory ? badge("Custom") : badge("Off", "bad"));
    return h("a", { href: agentLink(name), "aria-current": name === chosen && "page" }, h("bdi", name), mark);
  };
  return card(
    "Agents",
    { actions: iconButton("add", "Set up another agent", add) },
    h("nav.agents", names.map(link)),
  );
}

export function settingsPage({ query, signal }) {
  const page = loaded(async (signal) => {
    const [set, seen] = await Promise.all(
      ["agents", "callers/overview"].map((path) => api("GET", path, { signal })),
    );
    const overridden = new Map(set.results.map((agent) => [agent.agent_id, agent.settings]));
    const known = [...overridden.keys(), ...seen.agents].sort();
    const chosen = query.get("agent") || known[0] || "default";
    const form = await api("GET", pathOf("agents", chosen), { signal }).then(
      (agent) => agentForm(agent, overridden.has(chosen), page.reload),
      (problem) => h(".card", failure(problem, page.reload)),
    );
    return h(
      ".settings",
      agentsCard([...new Set([...known, chosen])], chosen, overridden),
      h(".stack", form, clearingCard(chosen, page.reload)),
    );
  }, signal);
  return [pageHead("Settings", "For each agent. Changes take effect without a restart."), page];
}
