import { signIn, storedKey } from "../api.js";
import { fill, h } from "../dom.js";
import { button, field } from "../parts/controls.js";
import { brand } from "../parts/shell.js";

export function signInPage(entered, notice) {
  const error = h("p.error", { role: "alert" }, notice);
  const key = h("input", {
    type: "password",
    required: true,
    placeholder: "wsp_…",
    autocomplete: "current-password",
    value: storedKey(),
  });

  async function onsubmit(event) {
    event.preventDefault();
    fill(error);
    try {
      await signIn(key.value.trim());
      entered();
    } catch (problem) {
      fill(error, problem.message);
      key.select();
    }
  }

  return h(
    "main.sign-in",
    brand(),
    h(
      "form.card",
      { onsubmit },
      h("div", h("h1", "Sign in"), h("p.muted", "See what your agents remember about each caller.")),
      // A password manager files the key under this name.
      h("input", { hidden: true, autocomplete: "username", value: "wespoke" }),
      field("API key", key, "It is kept only while this tab is open."),
      error,
      button("Sign in", null, { type: "submit", kind: "primary" }),
    ),
    h(
      "p.muted.small",
      "No key? An admin makes one with",
      h("code", "wespoke keys create NAME --role supervisor"),
    ),
  );
}
