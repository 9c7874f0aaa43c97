// Material Design 3, as web components.
import { createIcon } from "../icons.js";
import { choose } from "../random.js";
import { h } from "../rendering.js";
import { accent, colourScheme, setTokens } from "../theme.js";

const getColour = (name) => `rgb(var(--mdui-color-${name}))`;
const [fieldVariant, cardVariant, secondaryVariant] = [
  choose(["outlined", "filled"]),
  choose(["filled", "elevated", "outlined"]),
  choose(["tonal", "outlined"]),
];
mdui.setTheme(colourScheme);
mdui.setColorScheme(accent);
setTokens({
  background: getColour("surface"),
  surface: getColour("surface-container-low"),
  text: getColour("on-surface"),
  accent: getColour("primary"),
  "on-accent": getColour("on-primary"),
  font: "Roboto",
  radius: "12px",
  icon: "22px",
});

const createSlotIcon = (icon, slot = "icon") => icon && createIcon(icon, { slot });
const createChoice =
  (role) =>
  ({ label, checked, disabled }) =>
    h(`mdui-${role}`, { role, "aria-checked": checked, checked, disabled, style: { width: "fit-content" } }, label);
const createIconButton = ({ icon, selected, disabled }) =>
  h(
    "mdui-button-icon",
    { role: "button", "aria-label": icon, "aria-pressed": selected, variant: selected && "tonal", disabled },
    createIcon(icon),
  );
const createTabs = (type, { items, index }, hasIcons) =>
  items.map(({ label, icon }, itemIndex) =>
    h(
      type,
      { role: "tab", value: `item-${itemIndex}`, "aria-selected": itemIndex === index },
      hasIcons && createSlotIcon(icon),
      label,
    ),
  );

export default {
  Button: ({ label, icon, variant, disabled }) =>
    h(
      "mdui-button",
      { role: "button", variant: { primary: "filled", secondary: secondaryVariant, text: "text" }[variant], disabled },
      createSlotIcon(icon),
      label,
    ),
  IconButton: createIconButton,
  Input: ({ icon, multiline, ...attributes }) =>
    h("mdui-text-field", { variant: fieldVariant, rows: multiline && 3, ...attributes }, createSlotIcon(icon)),
  Select: ({ label, options }) =>
    h(
      "mdui-select",
      { role: "combobox", variant: fieldVariant, label, value: options[0] },
      createSlotIcon("expand-more", "end-icon"),
      options.map((value) => h("mdui-menu-item", { role: "menuitem", value }, value)),
    ),
  Checkbox: createChoice("checkbox"),
  Radio: createChoice("radio"),
  Switch: createChoice("switch"),
  Slider: ({ value }) => h("mdui-slider", { role: "slider", value }),
  Progress: ({ value }) => h("mdui-linear-progress", { role: "progressbar", value, max: 100 }),
  Chip: ({ label, tone }) =>
    h(
      "mdui-chip.chip",
      { variant: "filter", selected: tone === "success", "aria-selected": tone === "success" },
      label,
    ),
  Tabs: (properties) =>
    h(
      "mdui-tabs",
      { role: "tablist", value: `item-${properties.index}`, variant: choose(["primary", "secondary"]) },
      createTabs("mdui-tab", properties),
    ),
  Segments: (properties) =>
    h(
      "mdui-segmented-button-group",
      { role: "tablist", selects: "single", value: `item-${properties.index}` },
      createTabs("mdui-segmented-button", properties),
    ),
  Navigation: ({ items, index }) =>
    h(
      "nav",
      items.map(({ label, icon }, itemIndex) =>
        h(
          "mdui-list-item",
          { role: "menuitem", rounded: true, active: itemIndex === index, "aria-current": itemIndex === index },
          createSlotIcon(icon),
          label,
        ),
      ),
    ),
  Menu: ({ items }) =>
    h(
      "mdui-menu",
      { role: "menu" },
      items.map(({ label, icon, disabled }) =>
        h("mdui-menu-item", { role: "menuitem", disabled }, createSlotIcon(icon), label),
      ),
    ),
  Card: ({ children }) =>
    h(
      "mdui-card.ui-padded.card",
      { variant: cardVariant, style: { display: "block", overflow: "visible", minWidth: "0" } },
      children,
    ),
  Dialog: ({ title, children, actions }) =>
    h(
      ".ui-scrim",
      h(
        ".ui-dialog.ui-column",
        {
          role: "dialog",
          "aria-modal": true,
          style: { border: "0", borderRadius: "28px", background: getColour("surface-container-high") },
        },
        h("h2.ui-title", { style: { fontSize: "24px", fontWeight: "400" } }, title),
        children,
        h(".ui-row", h(".ui-grow"), actions),
      ),
    ),
  AppBar: ({ title, leadingIcon, icons }) =>
    h(
      "header.ui-bar",
      { style: { height: "64px", border: "0", background: "none", padding: "0 8px" } },
      leadingIcon && createIconButton({ icon: leadingIcon }),
      h(".ui-grow", { style: { fontSize: "22px", paddingLeft: "8px" } }, title),
      icons.map((icon) => createIconButton({ icon })),
    ),
  TabBar: (properties) =>
    h(
      "mdui-navigation-bar",
      {
        role: "tablist",
        value: `item-${properties.index}`,
        "label-visibility": "labeled",
        style: { position: "relative", flex: "none", zIndex: "1" },
      },
      createTabs("mdui-navigation-bar-item", properties, true),
    ),
  FloatingButton: ({ icon }) => h("mdui-fab", { role: "button", "aria-label": icon }, createSlotIcon(icon)),
};
