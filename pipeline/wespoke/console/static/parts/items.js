// The parts of a profile that are lists of items. The caller's page and the trial both draw them.
//
// A `memory` has `profile`, `items`, `history`, `episodes` and `messages(conversationId, signal)`.

import { h } from "../dom.js";
import { ago, day, label } from "../words.js";
import { badge, card, iconButton } from "./controls.js";
import { decayChart } from "./decay.js";
import { none } from "./states.js";
import { isNote, isSpoken, openEvidence, withMasks } from "./transcript.js";

export const PARTS = [
  { kind: "open_item", part: "open_items", title: "Open items", noun: "open item", none: "Nothing is open." },
  { kind: "do_not", part: "do_not", title: "Do not", noun: "request", none: "They have ruled nothing out." },
  {
    kind: "preference",
    part: "preferences",
    title: "Preferences",
    noun: "preference",
    none: "No preferences yet.",
  },
  { kind: "fact", part: "facts", title: "Facts", noun: "fact", none: "No facts yet." },
  {
    kind: "entity",
    part: "entities",
    title: "Entities",
    noun: "entity",
    none: "No orders, tickets or products.",
  },
];

function evidenceLink(memory, item, text) {
  if (!item.evidence.some(isSpoken)) {
    const how = item.evidence.some(isNote) ? "Noted by an agent" : "Edited";
    return h("span", text ?? `${how} ${ago(item.observed_at)}`);
  }
  const attributes = {
    type: "button",
    "aria-label": `Evidence for ${item.value}`,
    title: "Show where it was said",
  };
  const onclick = () => openEvidence(memory, item);
  const said = `${item.source === "inferred" ? "Inferred" : "Said"} ${ago(item.observed_at)}`;
  return h("button.link", { ...attributes, onclick }, text ?? said);
}

function marks(item) {
  const past = (at) => Date.parse(at) < Date.now();
  const { due_at: due, expires_at: expiry } = item;
  return [
    due && badge(`${past(due) ? "Overdue since" : "Due"} ${day(due, "UTC")}`, past(due) ? "bad" : "warn"),
    expiry && badge(`${past(expiry) ? "Expired" : "Until"} ${day(expiry, "UTC")}`),
    item.polarity === "dislike" && badge("Dislikes", "bad"),
  ];
}

/** Where a key has several values, only the one that ended as this began is known to be its forerunner. */
function forerunners(memory, item) {
  const alike = (other) => other.kind === item.kind && other.key === item.key;
  const alone = memory.items.filter(alike).length === 1;
  const led = (past) => past.ended_at === item.observed_at || (alone && past.ended_by === "replaced");
  return memory.history.filter((past) => alike(past) && led(past) && past.value !== item.value).reverse();
}

function itemRow(memory, item, editor) {
  const earlier = forerunners(memory, item).map((past) =>
    h(
      "li",
      h("s", { dir: "auto" }, past.value),
      " ",
      evidenceLink(memory, past, `until ${day(past.ended_at)}`),
    ),
  );
  const controls = editor && [
    item.kind === "open_item" && iconButton("check", `Close ${item.value}`, () => editor.close(item)),
    iconButton("edit", `Edit ${item.value}`, () => editor.change(item)),
    iconButton("delete", `Delete ${item.value}`, () => editor.delete(item)),
  ];
  return h(
    "li.item",
    h("span.key", label(item.key)),
    h(
      ".value",
      h("p", h("bdi", withMasks(item.value)), marks(item)),
      h(".source", evidenceLink(memory, item)),
      earlier.length > 0 && h("ul.earlier", { "aria-label": "Earlier values" }, earlier),
      item.kind === "preference" && decayChart(item, memory.profile.decay),
    ),
    h(".item-actions", controls),
  );
}

/** Without an editor, it has no controls. */
export function partCard(memory, part, editor) {
  const stored = new Map(memory.items.map((item) => [item.id, item]));
  const shown = memory.profile[part.part].map((item) => stored.get(item.id)).filter(Boolean);
  const rest = memory.items.filter((item) => item.kind === part.kind && !shown.includes(item));
  const list = (items) =>
    h(
      "ul.items",
      items.map((item) => itemRow(memory, item, editor)),
    );
  const actions = editor && iconButton("add", `Add ${part.noun}`, () => editor.add(part));
  return card(
    part.title,
    { count: shown.length, actions },
    shown.length ? list(shown) : none(part.none),
    rest.length > 0 && h("details", h("summary", `${rest.length} more that agents are not told`), list(rest)),
  );
}

export function historyCard(memory) {
  const row = (past) =>
    h(
      "li.item",
      h("span.key", label(past.key)),
      h(".value", h("p", h("bdi", withMasks(past.value))), h(".source", evidenceLink(memory, past))),
      h("span.muted.small", `${label(past.ended_by)} ${day(past.ended_at)}`),
    );
  const about = { count: memory.history.length, note: "What was replaced, ended or closed." };
  return (
    memory.history.length > 0 && card("History", about, h("ul.items", memory.history.toReversed().map(row)))
  );
}
