import { choose } from "../random.js";
import { h, loadStylesheet } from "../rendering.js";
import { colourScheme, isCompact, isDark, setTokens } from "../theme.js";
import { createComponents, createLinks, getPageItems } from "./class_names.js";

const LIGHT_THEMES =
  "brite cerulean cosmo flatly journal litera lumen lux materia minty morph pulse sandstone simplex spacelab united yeti zephyr";
const DARK_THEMES = "cyborg darkly slate solar superhero vapor zephyr cosmo";
await loadStylesheet(`bootswatch/dist/${choose((isDark ? DARK_THEMES : LIGHT_THEMES).split(" "))}/bootstrap.min.css`);
document.documentElement.dataset.bsTheme = colourScheme;
setTokens({
  background: "var(--bs-body-bg)",
  surface: "var(--bs-body-bg)",
  text: "var(--bs-body-color)",
  accent: "var(--bs-primary)",
  font: "var(--bs-body-font-family)",
});

const addSize = (name) => (isCompact ? `.${name}.${name}-sm` : `.${name}`);
const wrapItems = (type, links) => links.map((link) => h(type, { role: "presentation" }, link));

export default {
  ...createComponents({
    button: addSize("btn"),
    primary: ".btn-primary",
    secondary: choose([".btn-secondary", ".btn-outline-primary"]),
    text: ".btn-link",
    iconButton: choose([".border-0", ".btn-secondary"]),
    input: addSize("form-control"),
    textarea: ".form-control",
    select: addSize("form-select"),
    checkbox: ".form-check-input.m-0",
    radio: ".form-check-input.m-0",
    slider: ".form-range",
    chip: choose([".badge", ".badge.rounded-pill"]),
    tones: {
      success: ".text-bg-success",
      warning: ".text-bg-warning",
      error: ".text-bg-danger",
      info: ".text-bg-info",
      neutral: ".text-bg-secondary",
    },
    card: ".card",
    table: `.table.align-middle${choose(["", ".table-striped", ".table-bordered.table-sm"])}`,
    selectedRow: "table-active",
    alert: ".alert.alert-info",
  }),
  Switch: ({ checked, disabled }) =>
    h(".form-check.form-switch", h("input.form-check-input", { type: "checkbox", role: "switch", checked, disabled })),
  Progress: ({ value }) =>
    h(".progress", { role: "progressbar" }, h(".progress-bar", { style: { width: `${value}%` } })),
  Tabs: (properties) =>
    h(
      `ul.nav.${choose(["nav-tabs", "nav-pills", "nav-underline"])}`,
      { role: "tablist" },
      wrapItems("li.nav-item", createLinks(".nav-link", properties, { role: "tab" })),
    ),
  Navigation: (properties) => h("nav.nav.nav-pills.flex-column", createLinks(".nav-link", properties)),
  Menu: (properties) =>
    h(
      ".dropdown-menu.show.position-static.shadow",
      { role: "menu" },
      createLinks(".dropdown-item", properties, { role: "menuitem" }),
    ),
  Pagination: (properties) =>
    h("ul.pagination.m-0", wrapItems("li.page-item", createLinks(".page-link", getPageItems(properties)))),
};
