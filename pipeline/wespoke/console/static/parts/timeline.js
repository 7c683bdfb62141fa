// A caller's conversations, the latest first.

import { h } from "../dom.js";
import { channelName, dayAndTime, dotted } from "../words.js";
import { button, card, outcomeBadge, topicList } from "./controls.js";
import { none } from "./states.js";
import { openConversation, withMasks } from "./transcript.js";

const AT_FIRST = 8;
const DETAILS = [
  ["actions", "Actions"],
  ["decisions", "Decisions"],
  ["turning_points", "Turning points"],
];

function entry(memory, episode) {
  const when = dayAndTime(episode.started_at ?? episode.at);
  const details = DETAILS.filter(([name]) => episode[name]?.length).map(([name, title]) => [
    h("dt", title),
    episode[name].map((line) => h("dd", { dir: "auto" }, withMasks(line))),
  ]);
  const onclick = () => openConversation(memory, episode.conversation_id);
  const read = { type: "button", "aria-label": `Read the conversation of ${when}`, onclick };
  return h(
    "li",
    { tabindex: -1 },
    h(".when", h("strong", when), outcomeBadge(episode.outcome)),
    h(
      ".where",
      h(
        "p.muted.small",
        dotted(channelName(episode.channel), episode.agent_id !== "default" && `with ${episode.agent_id}`),
      ),
      "summary" in episode && h("button.link", read, "Read"),
    ),
    episode.summary && h("p", { dir: "auto" }, withMasks(episode.summary)),
    episode.topics.length > 0 && topicList(episode.topics),
    details.length > 0 && h("details", h("summary", "What was done"), h("dl", details)),
  );
}

/** Of a conversation whose episode the key may not read, the profile still has the time and the outcome. */
export function timelineCard(memory) {
  const told = new Set(memory.episodes.map((episode) => episode.conversation_id));
  const untold = memory.profile.recent_interactions.filter((recent) => !told.has(recent.conversation_id));
  const startOf = (episode) => Date.parse(episode.started_at ?? episode.at);
  const all = [...memory.episodes, ...untold].sort((a, b) => startOf(b) - startOf(a));
  const list = h(
    "ol.timeline",
    all.slice(0, AT_FIRST).map((episode) => entry(memory, episode)),
  );
  const showAll = (event) => {
    event.currentTarget.remove();
    list.append(...all.slice(AT_FIRST).map((episode) => entry(memory, episode)));
    list.children[AT_FIRST].focus();
  };
  return card(
    "Conversations",
    { count: memory.profile.interaction_count },
    all.length ? list : none("No conversations yet."),
    all.length > AT_FIRST && button(`Show ${all.length - AT_FIRST} earlier`, showAll, { kind: "more" }),
  );
}
