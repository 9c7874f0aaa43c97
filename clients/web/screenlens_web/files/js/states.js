// What stands in a view's place while it is empty, loading or failed.
import { button, h } from "./dom.js";

export function empty(title, text, ...actions) {
  const row = actions.length > 0 && h("div.row", {}, actions);
  return h("div.state", {}, h("h2", {}, title), text && h("p", {}, text), row);
}

export function loading(text) {
  return h("div.state", { role: "status" }, h("span.spinner"), h("p", {}, text));
}

export function failed(title, error, retry) {
  const again = retry && button("Try again", retry);
  const why = h("p", {}, sentence(error.message));
  return h("div.state.failed", { role: "alert" }, h("h2", {}, title), why, again);
}

export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");
}
