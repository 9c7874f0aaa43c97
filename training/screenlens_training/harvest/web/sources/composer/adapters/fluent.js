import { createIcon } from "../icons.js";
import { h } from "../rendering.js";
import { accent, isDark, setTokens } from "../theme.js";
import base from "./base.js";

const fluent = window.FluentUIReact;
const darkPalette = {
  white: "#1f1f1f",
  black: "#fff",
  neutralPrimary: "#f3f2f1",
  neutralDark: "#fff",
  neutralSecondary: "#c8c6c4",
  neutralTertiary: "#797775",
  neutralLight: "#3b3a39",
  neutralLighter: "#2d2c2c",
  neutralLighterAlt: "#252423",
};
const theme = fluent.createTheme({
  isInverted: isDark,
  palette: { themePrimary: accent, ...(isDark && darkPalette) },
  defaultFontStyle: { fontFamily: "inherit" },
});
// The library's icon font is on a CDN, under a proprietary licence.
const ICON_NAMES = {
  ChevronDown: "expand-more",
  CheckMark: "check",
  Search: "search",
  Cancel: "close",
  Clear: "close",
  Info: "info",
};
const icons = Object.fromEntries(
  Object.entries(ICON_NAMES).map(([key, name]) => [key, createIcon(name, { style: { width: 14, height: 14 } })]),
);
// The bundle has registered the font's glyphs already, and a second registration is ignored.
fluent.unregisterIcons(Object.keys(icons));
fluent.registerIcons({ icons });
setTokens({
  font: "Open Sans",
  radius: "2px",
  surface: theme.palette.white,
  background: theme.palette.neutralLighterAlt,
});

export default {
  Root: ({ children }) => h(fluent.ThemeProvider, { theme, applyTo: "none" }, children),
  Button: ({ label, icon, variant, disabled }) =>
    h({ primary: fluent.PrimaryButton, secondary: fluent.DefaultButton, text: fluent.ActionButton }[variant], {
      text: label,
      disabled,
      onRenderIcon: () => (icon ? createIcon(icon) : null),
    }),
  IconButton: ({ icon, selected, disabled }) =>
    h(fluent.IconButton, { ariaLabel: icon, toggle: selected, checked: selected, disabled }, createIcon(icon)),
  Input: ({ value, icon, ...properties }) => h(fluent.TextField, { ...properties, defaultValue: value }),
  SearchBar: ({ placeholder }) => h(fluent.SearchBox, { placeholder }),
  Select: ({ label, options }) =>
    h(fluent.Dropdown, {
      label,
      defaultSelectedKey: options[0],
      options: options.map((text) => ({ key: text, text })),
    }),
  Checkbox: ({ label, checked, disabled }) => h(fluent.Checkbox, { label, defaultChecked: checked, disabled }),
  Radio: ({ label, checked, disabled }) =>
    h(fluent.ChoiceGroup, {
      disabled,
      options: [{ key: "option", text: label }],
      defaultSelectedKey: checked ? "option" : undefined,
    }),
  Switch: ({ checked, disabled }) => h(fluent.Toggle, { defaultChecked: checked, disabled }),
  Slider: ({ value }) => h(fluent.Slider, { defaultValue: value, max: 100, showValue: false }),
  Progress: ({ value }) => h(fluent.ProgressIndicator, { percentComplete: value / 100 }),
  Tabs: ({ items, index }) =>
    h(
      fluent.Pivot,
      { defaultSelectedKey: `${index}`, headersOnly: true },
      items.map(({ label }, itemIndex) => h(fluent.PivotItem, { headerText: label, itemKey: `${itemIndex}` })),
    ),
  Navigation: (properties) =>
    properties.items[0].icon
      ? base.Navigation(properties)
      : h(fluent.Nav, {
          selectedKey: `${properties.index}`,
          groups: [{ links: properties.items.map(({ label }, index) => ({ name: label, key: `${index}`, url: "#" })) }],
        }),
  Alert: ({ text }) => h(fluent.MessageBar, { delayedRender: false }, text),
  Dialog: ({ title, children, actions }) =>
    h(
      fluent.Dialog,
      { hidden: false, minWidth: 440, dialogContentProps: { title, showCloseButton: true } },
      children,
      h(fluent.DialogFooter, actions),
    ),
};
