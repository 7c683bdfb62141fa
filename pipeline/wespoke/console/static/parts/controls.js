// Small pieces that every page uses.

import { h } from "../dom.js";
import { ago, dayAndTime, label } from "../words.js";
import { icon } from "./icons.js";

const OUTCOMES = {
  resolved: ["Resolved", "good"],
  follow_up: ["Follow-up", "warn"],
  escalated: ["Escalated", "bad"],
  unresolved: ["Unresolved", "bad"],
  no_content: ["No content", ""],
};
const TINTS = 6;

export const button = (text, onclick, { symbol, kind = "", ...attributes } = {}) =>
  h(`button.button.${kind}`, { type: "button", onclick, ...attributes }, symbol && icon(symbol), text);

export const iconButton = (symbol, name, onclick) =>
  h("button.icon-button", { type: "button", "aria-label": name, title: name, onclick }, icon(symbol));

export const badge = (text, tone = "") => h(`span.badge.${tone}`, text);

export function outcomeBadge(outcome, count) {
  const [text, tone] = OUTCOMES[outcome];
  return badge(count ? `${count} ${text.toLowerCase()}` : text, tone);
}

export const topicList = (topics) =>
  h(
    "ul.topics",
    topics.map((topic) => h("li", h("bdi", label(topic)))),
  );

export const since = (at) => h("time", { datetime: at, title: dayAndTime(at) }, ago(at));

export const pageHead = (title, lead, ...actions) =>
  h("header.page-head", h("div", h("h1", title), h("p.muted", lead)), h(".actions", actions));

export function card(title, { count, note, actions }, ...body) {
  const heading = h("h2", title, count > 0 && h("span.count", count));
  const head = h("header", heading, h(".actions", actions), note && h("p.muted.small", note));
  return h("section.card", { "aria-label": title, tabindex: -1 }, head, body);
}

export function field(text, control, hint) {
  const id = `field-${crypto.getRandomValues(new Uint32Array(1))[0]}`;
  control.id = id;
  if (hint) control.setAttribute("aria-describedby", `${id}-hint`);
  return h(".field", h("label", { for: id }, text), control, hint && h("p.hint", { id: `${id}-hint` }, hint));
}

/** `options` are pairs of a value and its text. */
export const select = (options, attributes) =>
  h(
    "select",
    attributes,
    options.map(([value, text]) => h("option", { value }, text)),
  );

/** A tab for each pool, if there are several. `linkTo(pool)` gives its address. */
export function poolTabs(pools, current, linkTo) {
  const tab = (pool) => h("a", { href: linkTo(pool), "aria-current": pool === current && "page" }, pool);
  return pools.length > 1 && h("nav.tabs", { "aria-label": "Pools" }, pools.map(tab));
}

export function avatar(name, id) {
  const words = name?.match(/\p{L}[\p{L}'’-]*/gu) ?? [];
  const initials = [words[0], words.length > 1 && words.at(-1)].filter(Boolean).map((word) => [...word][0]);
  const tint = [...id].reduce((sum, character) => sum + character.charCodeAt(0), 0) % TINTS;
  const face = initials.length ? initials.join("").toUpperCase() : icon("person");
  return h(`span.avatar.tint-${tint}`, { "aria-hidden": "true" }, face);
}

export const table = (kind, headings, rows) =>
  h(
    `table.${kind}`,
    h(
      "thead",
      h(
        "tr",
        headings.map((heading) => h("th", { scope: "col" }, heading)),
      ),
    ),
    h("tbody", rows),
  );
