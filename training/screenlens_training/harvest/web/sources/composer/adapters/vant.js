import { createIcon } from "../icons.js";
import { randomBoolean } from "../random.js";
import { h } from "../rendering.js";
import { colourScheme, isDark, setTokens } from "../theme.js";

const { vant } = window;
const [inset, round] = [randomBoolean(), randomBoolean()];
setTokens({ accent: "#1989fa", background: isDark ? "#000" : "#f7f8fa", surface: isDark ? "#1c1c1e" : "#fff" });

const createTabs =
  (type) =>
  ({ items, index }) =>
    h(
      vant.Tabs,
      { type, active: index },
      items.map(({ label }) => h(vant.Tab, { title: label })),
    );
const createBarButton = (icon) =>
  h("button.ui-button", { "aria-label": icon, style: { padding: "0 6px" } }, createIcon(icon));

export default {
  Root: ({ children }) => h(vant.ConfigProvider, { theme: colourScheme }, children),
  Button: ({ label, variant, disabled }) =>
    h(
      vant.Button,
      { type: variant === "text" ? "default" : "primary", plain: variant === "secondary", round, disabled },
      label,
    ),
  Input: ({ icon, value, multiline, type, ...properties }) =>
    h(vant.Field, { ...properties, modelValue: value, type: multiline ? "textarea" : type }),
  SearchBar: ({ placeholder }) => h(vant.Search, { placeholder, shape: round ? "round" : "square" }),
  Checkbox: ({ label, checked, disabled }) =>
    h(vant.Checkbox, { modelValue: checked, disabled, shape: "square" }, label),
  Radio: ({ label, checked, disabled }) =>
    h(vant.RadioGroup, { modelValue: checked, shape: "dot" }, h(vant.Radio, { name: true, disabled }, label)),
  Switch: ({ checked, disabled }) => h(vant.Switch, { modelValue: checked, disabled, size: 22 }),
  Slider: ({ value }) => h("div", { style: { padding: "12px 0" } }, h(vant.Slider, { modelValue: value })),
  Progress: ({ value }) => h(vant.Progress, { percentage: value, showPivot: false }),
  Chip: ({ label, tone }) =>
    h(vant.Tag, { type: { error: "danger", info: "primary" }[tone] ?? tone, size: "large", round }, label),
  Tabs: createTabs("line"),
  Segments: createTabs("card"),
  List: ({ items }) =>
    h(
      vant.CellGroup,
      { inset, role: "list" },
      items.map(({ title, subtitle, leading, trailing, hasChevron }) =>
        h(vant.Cell, {
          role: "listitem",
          title,
          label: subtitle || undefined,
          center: true,
          isLink: hasChevron,
          slots: { icon: leading && h(".ui-row", { style: { marginRight: "12px" } }, leading), extra: trailing },
        }),
      ),
    ),
  AppBar: ({ title, leadingIcon, icons }) =>
    h(
      "header",
      h(vant.NavBar, {
        title,
        clickable: false,
        slots: { left: leadingIcon && createBarButton(leadingIcon), right: icons.map(createBarButton) },
      }),
    ),
  TabBar: ({ items, index }) =>
    h(
      vant.Tabbar,
      { modelValue: index, fixed: false },
      items.map(({ label, icon }) => h(vant.TabbarItem, { slots: { icon: createIcon(icon) } }, label)),
    ),
  Dialog: ({ title, children }) =>
    h(
      vant.Dialog,
      { show: true, title, showCancelButton: true, cancelButtonText: "Cancel", confirmButtonText: "OK" },
      h(".ui-padded", children),
    ),
  Sheet: ({ items }) =>
    h(vant.ActionSheet, { show: true, cancelText: "Cancel", actions: items.map(({ label }) => ({ name: label })) }),
};
