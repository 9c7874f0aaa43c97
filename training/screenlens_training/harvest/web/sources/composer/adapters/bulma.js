import { choose } from "../random.js";
import { h } from "../rendering.js";
import { colourScheme, isCompact, setTokens } from "../theme.js";
import { addLabel } from "./base.js";
import { createComponents, createLinks, getPageItems } from "./class_names.js";

const [size, colour] = [isCompact ? ".is-small" : "", choose(["primary", "link", "info"])];
document.documentElement.dataset.theme = colourScheme;
setTokens({
  background: "var(--bulma-scheme-main-bis)",
  surface: "var(--bulma-scheme-main)",
  accent: `var(--bulma-${colour})`,
});

const createListItems = (classes, properties, options) =>
  createLinks(classes, properties, options).map((link, index) =>
    h("li", { role: "presentation", class: index === properties.index && "is-active" }, link),
  );
const createTabs = (variant, properties) =>
  h(`.tabs.m-0${variant}${size}`, h("ul", { role: "tablist" }, createListItems("", properties, { role: "tab" })));

export default {
  ...createComponents({
    button: `.button${size}`,
    primary: `.is-${colour}`,
    secondary: "",
    text: ".is-ghost",
    iconButton: choose(["", ".is-text"]),
    input: `.input${size}`,
    textarea: ".textarea",
    checkbox: "",
    radio: "",
    slider: "",
    chip: choose([".tag", ".tag.is-light", ".tag.is-rounded"]),
    tones: { success: ".is-success", warning: ".is-warning", error: ".is-danger", info: ".is-info", neutral: "" },
    card: ".card",
    table: `.table.is-fullwidth${choose(["", ".is-striped", ".is-bordered.is-narrow"])}`,
    selectedRow: "is-selected",
    alert: ".notification.is-info.is-light",
  }),
  Select: ({ label, options }) =>
    addLabel(
      label,
      h(
        `.select.is-fullwidth${size}`,
        h(
          "select",
          options.map((option) => h("option", option)),
        ),
      ),
    ),
  Progress: ({ value }) => h(`progress.progress.is-small.m-0.is-${colour}`, { value, max: 100 }),
  Tabs: (properties) => createTabs(choose(["", ".is-boxed"]), properties),
  Segments: (properties) => createTabs(".is-toggle", properties),
  Navigation: (properties) =>
    h("nav.menu", h("ul.menu-list", createListItems("", properties, { activeClass: "is-active" }))),
  Menu: (properties) =>
    h(
      ".dropdown.is-block",
      h(".dropdown-content", { role: "menu" }, createLinks(".dropdown-item", properties, { role: "menuitem" })),
    ),
  Pagination: (properties) =>
    h("nav.pagination", createLinks(".pagination-link", getPageItems(properties), { activeClass: "is-current" })),
};
