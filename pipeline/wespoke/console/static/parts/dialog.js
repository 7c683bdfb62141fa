// Modal dialogs. The browser's own element keeps the keyboard inside, and closes on Escape.

import { fill, h } from "../dom.js";
import { button, field, iconButton } from "./controls.js";

export function openDialog(title, content, kind = "") {
  const head = h(
    "header",
    h("h2", title),
    iconButton("close", "Close", () => dialog.close()),
  );
  const dialog = h(`dialog.${kind}`, { "aria-label": title, onclose: () => dialog.remove() }, head, content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * `submit(values)` makes the change, and `then(result)` follows once the dialog has closed. If the change is
 * refused, the dialog stays open with the cause and all that was typed.
 */
export function formDialog({ title, body, action, danger, submit, then }) {
  const error = h("p.error", { role: "alert" });
  const confirm = button(action, null, { type: "submit", kind: danger ? "danger" : "primary" });
  const cancel = button("Cancel", () => dialog.close());
  const form = h("form", { autocomplete: "off", onsubmit }, body, error, h("footer", cancel, confirm));
  const dialog = openDialog(title, form);
  (form.querySelector("input, textarea, select") ?? cancel).focus();

  async function onsubmit(event) {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    fill(error);
    try {
      const result = await submit(Object.fromEntries(new FormData(form)));
      dialog.close();
      then(result);
    } catch (problem) {
      fill(error, problem.message);
    } finally {
      form.ariaBusy = null;
    }
  }
  return { form, confirm };
}

/** For what cannot be undone: the button works only once `word` has been typed. */
export function typedConfirmation({ word, body, ...rest }) {
  const oninput = () => (confirm.disabled = input.value.trim().toLowerCase() !== word);
  const input = h("input", { oninput, autocapitalize: "off", spellcheck: "false" });
  const prompt = field(["Type ", h("strong", word), " to confirm"], input);
  const { confirm } = formDialog({ ...rest, danger: true, body: [body, prompt] });
  confirm.disabled = true;
}
