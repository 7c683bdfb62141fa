import { Problem, api } from "../api.js";
import { debounced, h } from "../dom.js";
import { contextOf } from "../parts/context.js";
import { button, card, pageHead } from "../parts/controls.js";
import { PARTS, historyCard, partCard } from "../parts/items.js";
import { summaryCard } from "../parts/person.js";
import { readScript } from "../parts/script.js";
import { empty, loaded } from "../parts/states.js";
import { timelineCard } from "../parts/timeline.js";
import { transcript } from "../parts/transcript.js";

const LIMITS = { conversations: 5, turns: 100, characters: 4000 };
const EXAMPLES = {
  "A spoken card": `Agent: thanks for calling who am i speaking with
Caller: it's um priya raman
Agent: and the long number on your card
Caller: four one one one one one one one
Caller: one one one one one one one one
Agent: and the three digits on the back
Caller: nine one two
Caller: oh and please don't call me before noon`,
  "A move": `Caller: Hi, I'm Owen Gallagher. I live in Galway and I prefer email.
Agent: Thanks Owen, I've noted that.
---
Caller: We've moved, I live in Leeds now.
Agent: I've updated that. I will call you back on Friday about the installation.`,
};

function check(conversations) {
  const long = (turns) =>
    turns.length > LIMITS.turns || turns.some(({ text }) => text.length > LIMITS.characters);
  if (conversations.length > LIMITS.conversations || conversations.some(long)) {
    const most = `${LIMITS.conversations} conversations of ${LIMITS.turns} turns, each of ${LIMITS.characters} characters`;
    throw new Problem(400, "bad_input", `That is too long. A trial takes up to ${most}.`);
  }
}

function outcome({ memory: held, context }) {
  if (!held)
    return empty("lock", "Nothing would be kept", "The settings switch memory off for agents in general.");
  const spoken = Map.groupBy(held.messages, (message) => message.conversation_id);
  const memory = { ...held, messages: async (conversation) => spoken.get(conversation) ?? [] };
  const turns = [...spoken.values()].map((messages, n) => [
    spoken.size > 1 && h("h3.divider", `Conversation ${n + 1}`),
    transcript(messages),
  ]);
  const note = "Secrets are masked before anything else reads a turn.";
  const remembered = h(
    ".stack",
    summaryCard(held.profile),
    PARTS.filter(({ kind }) => held.items.some((item) => item.kind === kind)).map((part) =>
      partCard(memory, part),
    ),
    historyCard(memory),
    timelineCard(memory),
    contextOf(context),
  );
  return [spoken.size > 0 && h(".masked", card("As it is stored", { note }, turns)), remembered];
}

export function trialPage({ signal }) {
  const script = h("textarea.script", {
    "aria-label": "Conversation",
    placeholder: "Agent: Who am I speaking with?\nCaller: …",
    rows: 8,
    // A spelling checker may send text to its maker.
    spellcheck: "false",
    autocomplete: "off",
    oninput: debounced(() => result.reload(), 400, signal),
  });
  const result = loaded(async (signal) => {
    const conversations = readScript(script.value);
    if (!conversations.length) {
      return h(
        ".card",
        empty("try", "Waiting for a conversation", "What is masked and remembered appears here as you type."),
      );
    }
    check(conversations);
    return outcome(await api("POST", "try", { body: { conversations }, signal }));
  }, signal);
  const example = ([name, text]) =>
    button(name, () => {
      script.value = text;
      result.reload();
    });
  const note =
    "A turn a line, after “Caller:” or “Agent:”. A line of --- starts the next day’s conversation.";
  return [
    pageHead("Try it", "Nothing that you type here is stored, or touches a real caller’s memory."),
    h(
      ".trial",
      card(
        "Type or paste",
        { note },
        script,
        h(".actions", h("span.muted.small", "Examples"), Object.entries(EXAMPLES).map(example)),
      ),
      result,
    ),
  ];
}
