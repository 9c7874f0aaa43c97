import { createIcon } from "../icons.js";
import { choose, randomBoolean } from "../random.js";
import { h } from "../rendering.js";
import { accent, colourScheme, isCompact, isDark, setTokens } from "../theme.js";
import base from "./base.js";

const { components: vuetify, createVuetify } = window.Vuetify;
const control = { hideDetails: true, density: isCompact ? "compact" : "comfortable", color: "primary" };
const field = { ...control, variant: choose(["outlined", "outlined", "filled", "solo-filled", "underlined"]) };
const [inset, rounded, secondaryVariant] = [
  randomBoolean(),
  choose([undefined, "lg", "xl"]),
  choose(["outlined", "tonal"]),
];
const chipVariant = choose(["flat", "outlined"]);
setTokens({ font: "Roboto", icon: "22px", surface: isDark ? "#212121" : "#fff" });

const createList = (properties, { items, index }, itemProperties) =>
  h(
    vuetify.VList,
    { density: "compact", ...properties },
    items.map(({ label, icon, disabled }, itemIndex) =>
      h(vuetify.VListItem, {
        title: label,
        link: true,
        disabled,
        color: "primary",
        active: itemIndex === index,
        "aria-current": itemIndex === index,
        ...itemProperties,
        slots: { prepend: icon && createIcon(icon, { class: "mr-4" }) },
      }),
    ),
  );

export const vuePlugin = createVuetify({
  theme: { defaultTheme: colourScheme, themes: { [colourScheme]: { colors: { primary: accent } } } },
});

export default {
  Button: ({ label, icon, variant, disabled }) =>
    h(
      vuetify.VBtn,
      {
        color: "primary",
        variant: { primary: "flat", secondary: secondaryVariant, text: "text" }[variant],
        rounded,
        disabled,
        slots: { prepend: icon && createIcon(icon) },
      },
      label,
    ),
  IconButton: ({ icon, selected, disabled }) =>
    h(
      vuetify.VBtn,
      {
        icon: true,
        size: "small",
        variant: selected ? "tonal" : "text",
        disabled,
        "aria-label": icon,
        "aria-pressed": selected,
      },
      createIcon(icon),
    ),
  Input: ({ icon, value, multiline, ...properties }) =>
    h(multiline ? vuetify.VTextarea : vuetify.VTextField, {
      ...field,
      ...properties,
      rows: 3,
      modelValue: value,
      slots: { "prepend-inner": icon && createIcon(icon) },
    }),
  Select: ({ label, options }) => h(vuetify.VSelect, { ...field, label, items: options, modelValue: options[0] }),
  Checkbox: ({ label, checked, disabled }) =>
    h(vuetify.VCheckboxBtn, {
      color: "primary",
      density: "compact",
      inline: true,
      label,
      modelValue: checked,
      disabled,
    }),
  Radio: ({ label, checked, disabled }) =>
    h(vuetify.VRadio, { color: "primary", density: "compact", inline: true, label, modelValue: checked, disabled }),
  Switch: ({ checked, disabled }) =>
    h(
      "div",
      { role: "switch", "aria-checked": checked, "aria-disabled": disabled, style: { width: "fit-content" } },
      h(vuetify.VSwitch, { ...control, inset, modelValue: checked, disabled }),
    ),
  Slider: ({ value }) => h(vuetify.VSlider, { ...control, modelValue: value }),
  Progress: ({ value }) => h(vuetify.VProgressLinear, { modelValue: value, color: "primary", rounded: true }),
  Chip: ({ label, tone }) =>
    h(vuetify.VChip, { color: tone, variant: chipVariant, size: "small", label: !inset }, label),
  Tabs: ({ items, index }) =>
    h(
      vuetify.VTabs,
      { modelValue: index, color: "primary" },
      items.map(({ label }, value) => h(vuetify.VTab, { value }, label)),
    ),
  Navigation: (properties) => createList({ nav: true, tag: "nav", role: "navigation" }, properties, { rounded }),
  Menu: (properties) => createList({ elevation: 8, rounded: true, role: "menu" }, properties, { role: "menuitem" }),
  Card: ({ children }) =>
    h(vuetify.VCard, { class: "pa-4 overflow-visible", rounded, style: { zIndex: "auto", minWidth: 0 } }, children),
  Table: (properties) =>
    h(
      ".v-table.v-table--density-compact",
      h(".v-table__wrapper", base.Table({ ...properties, index: -1, className: "" })),
    ),
  Alert: ({ text }) =>
    h(vuetify.VAlert, { text, type: choose(["info", "warning", "success"]), variant: "tonal", class: "flex-0-0" }),
};
