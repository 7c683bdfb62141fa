// Loading, empty and failed: the states of anything that is fetched.

import { fill, h } from "../dom.js";
import { button } from "./controls.js";
import { icon } from "./icons.js";

const TOAST_MILLISECONDS = 5000;

export const empty = (symbol, title, text, ...actions) =>
  h(".empty", icon(symbol), h("h2", title), h("p", text), h(".actions", actions));

export const none = (text) => h("p.none", text);

export const skeleton = () =>
  h(
    ".skeleton",
    { role: "status", "aria-label": "Loading" },
    [1, 2, 3, 4].map(() => h("span")),
  );

export function failure(problem, retry) {
  const [symbol, title] = problem.status === 403 ? ["lock", "Not allowed"] : ["alert", "This did not load"];
  const element = empty(symbol, title, problem.message, problem.status !== 403 && button("Try again", retry));
  element.setAttribute("role", "alert");
  return element;
}

/**
 * An element that shows what `load(signal)` gives. On `reload()` the old content stays until the new is
 * ready, and a slower, earlier answer never replaces a later one.
 */
export function loaded(load, signal) {
  const element = h(".loaded", skeleton());
  let latest;
  signal?.addEventListener("abort", () => latest.abort());
  element.reload = async () => {
    latest?.abort();
    const own = (latest = new AbortController());
    element.setAttribute("aria-busy", "true");
    const content = await load(own.signal).catch((problem) => failure(problem, element.reload));
    if (own.signal.aborted) return;
    keepingFocus(element, () => fill(element, content));
    element.removeAttribute("aria-busy");
  };
  element.reload();
  return element;
}

/** After a redraw, the keyboard is on the same control, or else on the card that held it. */
export function keepingFocus(element, redraw) {
  const nameOf = (control) => control.getAttribute("aria-label") ?? control.textContent;
  const focused = element.contains(document.activeElement) && document.activeElement;
  const section = focused && focused.closest("section");
  redraw();
  if (!focused) return;
  const sections = [...element.querySelectorAll("section")];
  const place = (section && sections.find((other) => nameOf(other) === nameOf(section))) ?? element;
  const same = [...place.querySelectorAll(focused.tagName)].find(
    (other) => nameOf(other) === nameOf(focused),
  );
  (same && !same.disabled ? same : place.closest("[tabindex]"))?.focus({ preventScroll: true });
}

export function toast(text, tone = "") {
  const element = h(`.toast.${tone}`, icon(tone ? "alert" : "check"), text);
  fill(document.getElementById("toasts"), element);
  setTimeout(() => element.remove(), TOAST_MILLISECONDS);
}

/** On Kafka a change is stored at once, but takes effect only when a worker applies it. */
export function reportChange({ done }, text) {
  if (done) toast(text);
  else toast("Queued. It takes effect as soon as a worker is running.", "warn");
}

export const reportProblem = (problem) => toast(problem.message, "bad");
