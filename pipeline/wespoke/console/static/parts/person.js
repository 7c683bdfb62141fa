// The head of a caller's page: who they are, their summary, and what can be done to the whole person.

import { api, download, may, pathOf, session } from "../api.js";
import { h } from "../dom.js";
import { counted, ago, dotted, handlesOf, label } from "../words.js";
import { avatar, button, card, field, iconButton, topicList } from "./controls.js";
import { formDialog, typedConfirmation } from "./dialog.js";
import { icon } from "./icons.js";
import { none, reportChange, reportProblem } from "./states.js";
import { withMasks } from "./transcript.js";

const pathFor = (profile, ...more) => pathOf("profiles", profile.individual_id, ...more);

const factOf = (profile, key) => profile.facts.find((fact) => fact.key === key)?.value;

/** Linking and unlinking can give the caller another id, so the page follows a handle that they keep. */
function changeHandles(profile, verb, customer, kept) {
  return api("POST", pathFor(profile, verb), { body: { customer } }).then(async (result) => {
    const body = { customer: kept, pool: profile.pool };
    const found = await api("POST", "profiles/find", { body }).catch(() => profile);
    return { ...result, id: found.individual_id };
  });
}

function handleList(profile, moved) {
  const handles = handlesOf(profile.identities);
  const then = (text) => (result) => {
    reportChange(result, text);
    moved(result.id);
  };
  const link = () =>
    formDialog({
      title: "Link a handle",
      body: field(
        "External id, phone number or e-mail address",
        h("input", { name: "handle", required: true, maxlength: 256, spellcheck: "false" }),
        "If it belongs to another caller, the two are merged, with all that is remembered of them.",
      ),
      action: "Link",
      submit: ({ handle }) => changeHandles(profile, "link", handle.trim(), handles[0]),
      then: then("Linked."),
    });
  const unlink = (handle) =>
    formDialog({
      title: "Unlink this handle?",
      body: h(
        "p",
        "Conversations that showed only ",
        h("strong", handle),
        " go with it, to a separate caller.",
      ),
      action: "Unlink",
      danger: true,
      submit: () =>
        changeHandles(
          profile,
          "unlink",
          handle,
          handles.find((other) => other !== handle),
        ),
      then: then("Unlinked."),
    });
  const mayUnlink = may("identify") && handles.length > 1;
  const chips = Object.entries(profile.identities).map(([kind, found]) =>
    found.map((handle) =>
      h(
        "li.handle",
        { title: label(kind) },
        icon(kind),
        h("bdi", handle),
        mayUnlink && iconButton("close", `Unlink ${handle}`, () => unlink(handle)),
      ),
    ),
  );
  const adding = may("identify") && h("li", button("Link a handle", link, { symbol: "add", kind: "quiet" }));
  return h("ul.handles", { "aria-label": "Handles" }, chips, adding);
}

function erase(profile, name) {
  typedConfirmation({
    title: "Erase this caller?",
    body: h(
      "p",
      "Everything about ",
      h("strong", h("bdi", name)),
      " is erased, in every pool: profile, conversations, turns and handles. A replay will not bring it back.",
    ),
    word: "erase",
    action: "Erase for good",
    submit: () => api("POST", "erase", { body: { individual_id: profile.individual_id } }),
    then: (result) => {
      reportChange(result, "The caller has been erased.");
      location.replace("#/callers");
    },
  });
}

/** `moved(id)` is called when the caller's handles have changed. */
export function personHead(profile, moved) {
  const name = factOf(profile, "name") ?? factOf(profile, "preferred_name");
  const title = name ?? handlesOf(profile.identities)[0] ?? "Unnamed caller";
  const [last] = profile.recent_interactions;
  const exporting = (text, route, ending) => {
    const file = `caller-${profile.individual_id}.${ending}`;
    const onclick = () => download(file, "GET", pathFor(profile, route)).catch(reportProblem);
    return button(text, onclick, { symbol: "download", "aria-label": `Export as ${text}` });
  };
  return h(
    "header.person",
    avatar(name, profile.individual_id),
    h(
      ".who",
      h("h1", h("bdi", title)),
      h(
        "p.muted",
        dotted(counted(profile.interaction_count, "conversation"), last && `last contact ${ago(last.at)}`),
      ),
    ),
    h(
      ".actions",
      may("export") && [exporting("JSON", "export", "json"), exporting("CSV", "csv", "csv")],
      may("erase") && button("Erase", () => erase(profile, title), { symbol: "delete", kind: "wary" }),
    ),
    handleList(profile, moved),
  );
}

function rewrite(profile, changed) {
  const topics = profile.topics.map(label).join(", ").toLowerCase();
  const text = h("textarea", { name: "summary", rows: 6, dir: "auto", value: profile.summary });
  formDialog({
    title: "Edit the summary and topics",
    body: [
      field("Summary", text, "It stands until their next conversation. Empty it for the automatic one."),
      field(
        "Topics",
        h("input", { name: "topics", value: topics }),
        "Up to eight, with commas between them.",
      ),
    ],
    action: "Save",
    // What was not touched stays automatic.
    submit: async (typed) => {
      const body = {};
      if (typed.summary !== profile.summary) body.summary = typed.summary;
      if (typed.topics !== topics)
        body.topics = typed.topics
          .split(",")
          .map((t) => t.trim())
          .filter(Boolean);
      const query = { pool: profile.pool };
      return Object.keys(body).length ? api("PATCH", pathFor(profile), { body, query }) : { done: true };
    },
    then: (result) => {
      reportChange(result, "Saved.");
      changed();
    },
  });
}

/** Without `changed`, it cannot be edited. */
export function summaryCard(profile, changed) {
  const { kinds, fields, hidden_fields: hidden } = session.me.grant;
  const editable = Boolean(changed) && may("edit") && !(kinds || fields || hidden?.length);
  const actions =
    editable && iconButton("edit", "Edit the summary and topics", () => rewrite(profile, changed));
  const note = profile.summary_edited && "Edited. It stands until their next conversation.";
  return card(
    "Summary",
    { actions, note },
    profile.summary
      ? h("p.summary", { dir: "auto" }, withMasks(profile.summary))
      : none("There is none to show."),
    profile.topics.length > 0 && topicList(profile.topics),
  );
}
