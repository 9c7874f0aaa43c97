// Every abstract component, in plain HTML. The parameters here are the contract of all adapters.
import { createIcon } from "../icons.js";
import { choose, randomBoolean } from "../random.js";
import { h, ui } from "../rendering.js";
import { PALETTE } from "../theme.js";

const TONE_COLOURS = { success: "#16a34a", warning: "#d97706", error: "#ef4444", info: "#3b82f6" };
const hasPhotoAvatars = randomBoolean(0.6);

/** Returns the props of an uncontrolled native input, whose names differ under React. */
const getInitialState = ({ value, checked }) =>
  window.React ? { defaultValue: value, defaultChecked: checked } : { value, checked };
const createChoice =
  (type) =>
  ({ label, checked, disabled }) =>
    h("label.ui-choice", h("input", { type, disabled, ...getInitialState({ checked }) }), label);
const createTabList =
  (type) =>
  ({ items, index }) =>
    h(
      type,
      { role: "tablist" },
      items.map(({ label, icon }, itemIndex) =>
        h("button.ui-button", { role: "tab", "aria-selected": itemIndex === index }, icon && createIcon(icon), label),
      ),
    );

export const getInitials = (name) => name.match(/\b\w/g).join("");
export const addLabel = (label, control) => (label ? h(".ui-column.ui-tight", h("label", label), control) : control);
export const createPhotoUrl = () => `photos/${choose([..."0123456789"])}${choose([..."0123456789"])}.jpg`;

export default {
  Root: ({ children }) => children,
  /** `variant` is primary, secondary or text. */
  Button: ({ label, icon, variant, disabled }) =>
    h(`button.ui-button.ui-${variant}`, { disabled }, icon && createIcon(icon), label),
  IconButton: ({ icon, selected, disabled }) =>
    h("button.ui-button.ui-square", { "aria-label": icon, "aria-pressed": selected, disabled }, createIcon(icon)),
  Input: ({ label, icon, value, multiline, ...attributes }) =>
    addLabel(
      label,
      h(
        ".ui-input",
        icon && createIcon(icon),
        multiline
          ? h("textarea", { rows: 3, ...attributes })
          : h("input", { ...attributes, ...getInitialState({ value }) }),
      ),
    ),
  /** The first of `options` is the value. */
  Select: ({ label, options }) =>
    addLabel(
      label,
      h(
        "select.ui-input",
        options.map((option) => h("option", option)),
      ),
    ),
  Checkbox: createChoice("checkbox"),
  Radio: createChoice("radio"),
  Switch: ({ checked, disabled }) => h("button.ui-switch", { role: "switch", "aria-checked": checked, disabled }),
  /** `value` is a percentage, as for Progress. */
  Slider: ({ value }) => h("input.ui-slider", { type: "range", ...getInitialState({ value }) }),
  Progress: ({ value }) => h("progress.ui-progress", { value, max: 100 }),
  /** `tone` is a key of TONE_COLOURS, or undefined for a neutral chip. */
  Chip: ({ label, tone }) => h("span.ui-chip", { style: { color: TONE_COLOURS[tone] } }, label),
  Avatar: ({ name }) =>
    hasPhotoAvatars
      ? h("img.ui-avatar", { src: createPhotoUrl() })
      : h("span.ui-avatar", { style: { background: choose(PALETTE) } }, getInitials(name)),
  Tabs: createTabList(".ui-tabs"),
  Segments: createTabList(".ui-segments"),
  Navigation: ({ items, index }) =>
    h(
      "nav",
      items.map(({ label, icon }, itemIndex) =>
        h("a.ui-item", { href: "#", "aria-current": itemIndex === index }, icon && createIcon(icon), label),
      ),
    ),
  /** The panel of an open menu. */
  Menu: ({ items }) =>
    h(
      ".ui-menu",
      { role: "menu" },
      items.map(({ label, icon, disabled }) =>
        h(".ui-item", { role: "menuitem", "aria-disabled": disabled }, icon && createIcon(icon), label),
      ),
    ),
  Card: ({ children }) => h(".ui-card", children),
  /** `rows` holds arrays of nodes, and `index` is the selected row. */
  Table: ({ columns, rows, index, className = "ui-table", selectedClassName }) =>
    h(
      "table",
      { class: className },
      h(
        "thead",
        h(
          "tr",
          columns.map((column) => h("th", column)),
        ),
      ),
      h(
        "tbody",
        rows.map((cells, rowIndex) =>
          h(
            "tr",
            rowIndex === index ? { "aria-selected": true, class: selectedClassName } : {},
            cells.map((cell) => h("td", cell)),
          ),
        ),
      ),
    ),
  Pagination: ({ page, count }) =>
    h(
      "nav.ui-row",
      { "aria-label": "pagination" },
      ui.IconButton({ icon: "chevron-left", disabled: page === 1 }),
      Array.from({ length: count }, (_, index) =>
        h(
          "button.ui-button.ui-square",
          index + 1 === page ? { class: "ui-primary", "aria-current": "page" } : {},
          index + 1,
        ),
      ),
      ui.IconButton({ icon: "chevron-right" }),
    ),
  Alert: ({ text }) => h(".ui-alert.ui-row", { role: "alert" }, createIcon("info"), h(".ui-grow", text)),
  Dialog: ({ title, children, actions }) =>
    h(
      ".ui-scrim",
      h(
        ".ui-dialog.ui-column",
        { role: "dialog", "aria-modal": true },
        h("h2.ui-title", { style: { fontSize: "18px" } }, title),
        children,
        h(".ui-row", h(".ui-grow"), actions),
      ),
    ),
  /** Each of `items` has a `title`, and may have a `subtitle`, `leading` and `trailing` nodes, and `hasChevron`. */
  List: ({ items, index }) =>
    h(
      "div",
      { role: "list" },
      items.map(({ title, subtitle, leading, trailing, hasChevron }, itemIndex) =>
        h(
          ".ui-item.ui-tall",
          { role: "listitem", "aria-current": itemIndex === index },
          leading,
          h(".ui-grow", h(".ui-clip", title), subtitle && h(".ui-muted.ui-clip", subtitle)),
          trailing,
          hasChevron && createIcon("chevron-right"),
        ),
      ),
    ),
  SearchBar: ({ placeholder }) => ui.Input({ placeholder, icon: "search" }),
  /** `leadingIcon` and `icons` are icon names. */
  AppBar: ({ title, leadingIcon, icons }) =>
    h(
      "header.ui-bar",
      leadingIcon && ui.IconButton({ icon: leadingIcon }),
      h(".ui-grow", { style: { fontSize: "19px", fontWeight: "600" } }, title),
      icons.map((icon) => ui.IconButton({ icon })),
    ),
  TabBar: createTabList("nav.ui-tab-bar"),
  FloatingButton: ({ icon }) => h("button.ui-button.ui-primary.ui-fab", { "aria-label": icon }, createIcon(icon)),
  Sheet: ({ items }) =>
    h(
      ".ui-scrim",
      h(
        ".ui-sheet",
        { role: "dialog", "aria-modal": true },
        ui.List({ items: items.map(({ label, icon }) => ({ title: label, leading: icon && createIcon(icon) })) }),
      ),
    ),
};
