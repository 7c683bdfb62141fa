// The block that goes into an agent's system prompt, character for character.

import { api, session } from "../api.js";
import { h } from "../dom.js";
import { card, iconButton, select } from "./controls.js";
import { loaded, none, reportProblem, toast } from "./states.js";

const TITLE = "What the agent is told";

const blockOf = (text) => h("pre.context", { tabindex: 0 }, text);

function copyButton(holder) {
  const copy = () =>
    navigator.clipboard
      .writeText(holder.querySelector("pre")?.textContent ?? "")
      .then(() => toast("Copied."), reportProblem);
  // Browsers offer the clipboard only over HTTPS and on localhost.
  return Boolean(navigator.clipboard) && iconButton("copy", "Copy the block", copy);
}

export function contextOf(text) {
  const holder = h("div", blockOf(text));
  return card(TITLE, { actions: copyButton(holder) }, holder);
}

/** A supervisor chooses the agent, since each has its own switches and reads only its own episodes. */
export function contextCard({ profile, episodes }, signal) {
  const { role, agent_id: own } = session.me.grant;
  const oversees = !own && ["supervisor", "admin"].includes(role);
  const met = [...profile.recent_interactions, ...episodes].map((interaction) => interaction.agent_id);
  const agents = oversees ? [...new Set(met)].map((agent) => [agent, agent]) : [];
  const chooser =
    agents.length > 0 && select(agents, { "aria-label": "Agent", onchange: () => block.reload() });
  const block = loaded(async (signal) => {
    const body = { individual_id: profile.individual_id, pool: profile.pool, agent_id: chooser.value };
    const { block } = await api("POST", "context", { body, signal });
    return block ? blockOf(block) : none("Nothing: memory is switched off for this agent.");
  }, signal);
  return card(TITLE, { actions: [chooser, copyButton(block)] }, block);
}
