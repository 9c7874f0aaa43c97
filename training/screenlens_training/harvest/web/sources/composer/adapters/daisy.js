import { choose } from "../random.js";
import { h } from "../rendering.js";
import { isCompact, isDark, setTokens } from "../theme.js";
import { createComponents, createLinks, getPageItems } from "./class_names.js";

const LIGHT_THEMES = "light cupcake emerald corporate retro garden lofi fantasy cmyk autumn winter nord silk";
const DARK_THEMES = "dark synthwave forest dracula business night dim sunset";
document.documentElement.dataset.theme = choose((isDark ? DARK_THEMES : LIGHT_THEMES).split(" "));
setTokens({
  background: "var(--color-base-200)",
  surface: "var(--color-base-100)",
  text: "var(--color-base-content)",
  accent: "var(--color-primary)",
  "on-accent": "var(--color-primary-content)",
});

const addSize = (name) => (isCompact ? `.${name}.${name}-sm` : `.${name}`);
const createMenu = (type, properties, role) =>
  h(
    `${type}.menu`,
    { role: role && "menu", style: { width: "100%", boxSizing: "border-box", margin: "0" } },
    createLinks("", properties, { role, activeClass: "menu-active" }).map((link) =>
      h("li", { role: "presentation" }, link),
    ),
  );
const createTabs = (variant, properties) =>
  h(
    `.tabs.${variant}`,
    { role: "tablist" },
    createLinks(".tab", properties, { role: "tab", activeClass: "tab-active" }),
  );

export default {
  ...createComponents({
    button: addSize("btn"),
    primary: ".btn-primary",
    secondary: choose(["", ".btn-outline", ".btn-soft.btn-primary"]),
    text: ".btn-ghost",
    iconButton: ".btn-ghost",
    input: addSize("input"),
    textarea: ".textarea",
    select: addSize("select"),
    checkbox: `${addSize("checkbox")}.checkbox-primary`,
    radio: `${addSize("radio")}.radio-primary`,
    slider: ".range.range-xs.range-primary",
    chip: `${addSize("badge")}${choose(["", ".badge-soft", ".badge-outline"])}`,
    tones: {
      success: ".badge-success",
      warning: ".badge-warning",
      error: ".badge-error",
      info: ".badge-info",
      neutral: ".badge-primary",
    },
    card: ".card.ui-card",
    table: `.ui-table${addSize("table")}${choose(["", ".table-zebra"])}`,
    alert: ".alert.alert-info.alert-soft",
  }),
  Switch: ({ checked, disabled }) =>
    h(`input${addSize("toggle")}.toggle-primary`, { type: "checkbox", role: "switch", checked, disabled }),
  Progress: ({ value }) => h("progress.progress.progress-primary", { value, max: 100 }),
  Tabs: (properties) => createTabs(choose(["tabs-border", "tabs-lift"]), properties),
  Segments: (properties) => createTabs("tabs-box", properties),
  Navigation: (properties) => h("nav", createMenu("ul", properties)),
  Menu: (properties) => createMenu("ul.ui-menu", properties, "menuitem"),
  Pagination: (properties) =>
    h(".join", createLinks(".join-item.btn", getPageItems(properties), { activeClass: "btn-primary" })),
};
