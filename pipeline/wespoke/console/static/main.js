// Signs in, and shows the page that the address names. No name, handle or key is ever put in an address.

import { may, session, signIn, signOut, storedKey } from "./api.js";
import { fill } from "./dom.js";
import { callerPage } from "./pages/caller.js";
import { callersPage } from "./pages/callers.js";
import { patternsPage } from "./pages/patterns.js";
import { pipelinePage } from "./pages/pipeline.js";
import { settingsPage } from "./pages/settings.js";
import { signInPage } from "./pages/sign-in.js";
import { trialPage } from "./pages/trial.js";
import { applyTheme, shell } from "./parts/shell.js";
import { empty } from "./parts/states.js";

const SECTIONS = [
  { id: "callers", title: "Callers", needs: "read", page: callersPage, detail: callerPage },
  { id: "patterns", title: "Patterns", needs: "read", page: patternsPage },
  { id: "pipeline", title: "Pipeline", needs: "monitor", page: pipelinePage },
  { id: "try", title: "Try it", needs: "read", page: trialPage },
  { id: "settings", title: "Settings", needs: "administer", page: settingsPage },
];
const EXPIRED = "wespoke.expired";

const app = document.getElementById("app");
let frame;
let leaving = new AbortController();

function route() {
  if (!frame) return;
  leaving.abort();
  leaving = new AbortController();
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  const [name, id] = path.split("/");
  const section = SECTIONS.find((section) => section.id === (name || "callers"));
  const place = { id, query: new URLSearchParams(search), signal: leaving.signal };
  document.title = section ? `${section.title} · wespoke` : "wespoke";
  frame.show(section?.id, pageOf(section, place));
}

function pageOf(section, place) {
  if (!section) return empty("search", "There is no such page", "Choose one from the menu.");
  if (!may(section.needs)) {
    const remedy = `It needs the right to ${section.needs}. Ask an admin for another key.`;
    return empty("lock", `This key cannot open ${section.title}`, remedy);
  }
  return (place.id && section.detail ? section.detail : section.page)(place);
}

function enter() {
  const allowed = SECTIONS.filter((section) => may(section.needs));
  frame = shell(allowed, leave);
  fill(app, frame.element);
  route();
}

/** Loading the page anew leaves nothing of any caller in its memory. */
function leave() {
  signOut();
  location.reload();
}

async function start() {
  let notice = sessionStorage.getItem(EXPIRED);
  sessionStorage.removeItem(EXPIRED);
  if (storedKey()) {
    try {
      await signIn(storedKey());
      return enter();
    } catch (problem) {
      if (problem.status === 401) signOut();
      notice = problem.message;
    }
  }
  fill(app, signInPage(enter, notice));
  app.querySelector("input").focus();
}

session.onExpired = () => {
  sessionStorage.setItem(EXPIRED, "Your key no longer works. It may have been revoked.");
  leave();
};
addEventListener("hashchange", route);
applyTheme();
start();
