// Masked turns, and the dialogs that show a conversation or an item's evidence.

import { h } from "../dom.js";
import { channelName, clock, counted, dayAndTime, dotted, label } from "../words.js";
import { openDialog } from "./dialog.js";
import { loaded, none } from "./states.js";

const PLACEHOLDER = /(<[A-Z][A-Z_]{2,}>)/;
const SPEAKERS = { customer: "Caller", agent: "Agent", system: "System", tool: "Tool" };
const MOST_CONVERSATIONS = 5;
const NO_TURNS = "Its turns are no longer kept, or this key may not read them.";

const isEdit = (evidence) =>
  evidence.entry_id === "edit" && evidence.conversation_id.startsWith("edit-");

export const isNote = (evidence) =>
  evidence.entry_id === "note" && evidence.conversation_id.startsWith("note:");

export const isSpoken = (evidence) => !isEdit(evidence) && !isNote(evidence);

/** The same text, with each masked value set apart. */
export const withMasks = (text) =>
  text.split(PLACEHOLDER).map((part, n) => (n % 2 ? h("span.mask", { title: "Masked" }, part) : part));

export function transcript(messages, cited = new Set()) {
  const speakerOf = (message) => message && (message.speaker ?? SPEAKERS[message.role]);
  const turn = ({ role, at, text, entry_id: entry }, n) =>
    h(
      `li.turn.${role ?? ""}.${cited.has(entry) ? "cited" : ""}`,
      speakerOf(messages[n]) !== speakerOf(messages[n - 1]) &&
        h("span.speaker", dotted(speakerOf(messages[n]), clock(at))),
      h("p", { dir: "auto" }, cited.has(entry) ? h("mark", withMasks(text)) : withMasks(text)),
    );
  return h("ol.transcript", messages.map(turn));
}

function turnsOf(memory, conversationId, cited, signal) {
  return memory.messages(conversationId, signal).then((messages) => {
    const episode = memory.episodes.find((episode) => episode.conversation_id === conversationId);
    const about =
      episode && dotted(dayAndTime(episode.started_at), channelName(episode.channel), episode.agent_id);
    return [
      h("h3.divider", about ?? conversationId),
      messages.length ? transcript(messages, cited) : none(NO_TURNS),
    ];
  });
}

export function openConversation(memory, conversationId) {
  openDialog(
    "Conversation",
    loaded((signal) => turnsOf(memory, conversationId, new Set(), signal)),
    "drawer",
  );
}

export function openEvidence(memory, item) {
  const spoken = Map.groupBy(item.evidence.filter(isSpoken), (e) => e.conversation_id);
  const latest = [...spoken].reverse().slice(0, MOST_CONVERSATIONS);
  const turns = loaded(async (signal) => {
    const cited = (evidence) => new Set(evidence.map((e) => e.entry_id));
    const shown = await Promise.all(latest.map(([id, found]) => turnsOf(memory, id, cited(found), signal)));
    requestAnimationFrame(() => turns.querySelector(".cited")?.scrollIntoView({ block: "nearest" }));
    const more = spoken.size - latest.length;
    return [shown, more > 0 && none(`It was also said in ${counted(more, "earlier conversation")}.`)];
  });
  const subject = h(".subject", h("span.muted.small", label(item.key)), h("p", { dir: "auto" }, item.value));
  openDialog("Evidence", [subject, turns], "drawer");
}
