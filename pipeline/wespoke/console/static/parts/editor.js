// The dialogs that add, change, close and delete items: a caller's, or those of shared memory.

import { api, pathOf } from "../api.js";
import { h } from "../dom.js";
import { label } from "../words.js";
import { field, select } from "./controls.js";
import { formDialog } from "./dialog.js";
import { reportChange, reportProblem } from "./states.js";

const MASKED = "Card numbers and other secrets are masked, as in a call.";
const USUAL_KEYS = {
  fact: ["name", "preferred_name", "address", "language", "employer", "plan", "device", "accessibility"],
  preference: ["contact_method", "time_of_day", "day_of_week", "delivery", "billing", "general"],
  open_item: ["callback", "refund", "visit", "promise", "customer_task"],
  do_not: ["contact", "marketing", "delivery", "request"],
  entity: ["order", "ticket", "booking", "product", "reference"],
  resource: [],
};

function keyField(kind) {
  const input = h("input", { name: "key", required: true, maxlength: 64, list: "usual-keys" });
  const usual = h(
    "datalist",
    { id: "usual-keys" },
    USUAL_KEYS[kind].map((key) => h("option", { value: label(key) })),
  );
  return [field(kind === "resource" ? "Name" : "About", input), usual];
}

function valueFields(kind, item) {
  const value = h("input", {
    name: "value",
    required: true,
    maxlength: 300,
    dir: "auto",
    value: item?.value,
  });
  const polarities = [
    ["like", "Likes it"],
    ["dislike", "Dislikes it"],
  ];
  const hasPolarity = item ? Boolean(item.polarity) : kind === "preference";
  return [
    field(kind === "resource" ? "Where it is" : "Value", value, MASKED),
    hasPolarity && field("The caller", select(polarities, { name: "polarity", value: item?.polarity })),
    kind === "open_item" && dueField(dueDay(item)),
  ];
}

function dueField(day) {
  const input = h("input", { name: "due", type: "date", value: day, required: Boolean(day) });
  return field("Due", input, day && "The date can be moved, but not removed.");
}

const dueDay = (item) => item?.due_at?.slice(0, 10);

/** Only what was changed: a key that hides a field is shown a value with words left out. */
function bodyOf({ due, ...values }, item) {
  const body = Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== item?.[name]));
  if (due && due !== dueDay(item)) body.due_at = `${due}T23:59:59Z`;
  return body;
}

/** `path` is the collection's. `changed` is called after each change. */
export function editorOf(path, pool, changed) {
  const send = (method, segments, body) =>
    api(method, [path, pathOf(...segments)].filter(Boolean).join("/"), { body, query: { pool } });
  const report = (text) => (result) => {
    reportChange(result, text);
    changed();
  };
  return {
    add: ({ kind, noun }) =>
      formDialog({
        title: `Add ${noun}`,
        body: [keyField(kind), valueFields(kind)],
        action: "Add",
        submit: (values) => send("POST", [], { kind, ...bodyOf(values) }),
        then: report("Added."),
      }),
    change: (item) =>
      formDialog({
        title: `Edit ${label(item.key).toLowerCase()}`,
        body: valueFields(item.kind, item),
        action: "Save",
        submit: (values) => {
          const body = bodyOf(values, item);
          return Object.keys(body).length ? send("PATCH", [item.id], body) : { done: true };
        },
        then: report("Saved."),
      }),
    close: (item) =>
      send("POST", [item.id, "close"]).then(report("Closed, and moved to the history."), reportProblem),
    delete: (item) =>
      formDialog({
        title: "Delete this item?",
        body: [
          h(".subject", h("span.muted.small", label(item.key)), h("p", { dir: "auto" }, item.value)),
          h("p", "The values that it replaced, and the turns that say it, go too. This cannot be undone."),
        ],
        action: "Delete",
        danger: true,
        submit: () => send("DELETE", [item.id]),
        then: report("Deleted."),
      }),
  };
}
