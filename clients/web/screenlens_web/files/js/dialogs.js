// Questions that need an answer before anything goes on.
import { button, field, h } from "./dom.js";

/** Gives the text of `input`, or true if there is none, or null if the user declines. */
export function ask({ title, text, action, danger = false, label, input }) {
  const cancel = button("Cancel", () => dialog.close(), "", { autofocus: danger });
  const agree = h(danger ? "button.danger" : "button.primary", { type: "submit" }, action);
  const submit = (event) => {
    event.preventDefault();
    dialog.close("yes");
  };
  const form = h(
    "form.stack",
    { onsubmit: submit },
    h("h2", {}, title),
    text && h("p.soft", {}, text),
    input && field(label, input),
    h("div.row", {}, agree, cancel),
  );
  const dialog = h("dialog", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue ? (input?.value.trim() ?? true) : null);
    });
  });
}
