import { createIcon } from "../icons.js";
import { choose, randomBoolean } from "../random.js";
import { h } from "../rendering.js";
import { isCompact, isDark, setTokens } from "../theme.js";
import { addLabel } from "./base.js";

const { naive } = window;
const [size, round] = [isCompact ? "small" : "medium", randomBoolean(0.3)];
setTokens({ accent: "#18a058", surface: isDark ? "#18181c" : "#fff", font: "Lato" });

const createChoice =
  (type) =>
  ({ label, checked, disabled }) =>
    h(type, { defaultChecked: checked, disabled, style: { width: "fit-content" } }, label);
const createTabs = (type, { items, index }) =>
  h(
    naive.NTabs,
    { type, size, defaultValue: index },
    items.map(({ label }, name) => h(naive.NTab, { name, role: "tab", "aria-selected": name === index }, label)),
  );

export default {
  Root: ({ children }) =>
    h(naive.NConfigProvider, { theme: isDark ? naive.darkTheme : null, preflightStyleDisabled: true }, children),
  Button: ({ label, icon, variant, disabled }) =>
    h(
      naive.NButton,
      {
        type: variant === "primary" ? variant : "default",
        quaternary: variant === "text",
        size,
        round,
        disabled,
        slots: { icon: icon && createIcon(icon) },
      },
      label,
    ),
  IconButton: ({ icon, selected, disabled }) =>
    h(
      naive.NButton,
      {
        circle: true,
        quaternary: !selected,
        secondary: selected,
        size,
        disabled,
        "aria-label": icon,
        "aria-pressed": selected,
      },
      createIcon(icon),
    ),
  Input: ({ label, icon, value, multiline, type, placeholder = "", disabled }) =>
    addLabel(
      label,
      h(naive.NInput, {
        defaultValue: value,
        type: multiline ? "textarea" : type === "password" ? type : "text",
        size,
        placeholder,
        disabled,
        slots: { prefix: icon && createIcon(icon) },
      }),
    ),
  Select: ({ label, options }) =>
    addLabel(
      label,
      h(naive.NSelect, {
        size,
        role: "combobox",
        defaultValue: options[0],
        options: options.map((value) => ({ value, label: value })),
      }),
    ),
  Checkbox: createChoice(naive.NCheckbox),
  Radio: createChoice(naive.NRadio),
  Switch: ({ checked, disabled }) => h(naive.NSwitch, { defaultValue: checked, disabled }),
  Slider: ({ value }) => h(naive.NSlider, { defaultValue: value }),
  Progress: ({ value }) => h(naive.NProgress, { percentage: value, showIndicator: false }),
  Chip: ({ label, tone }) => h(naive.NTag, { type: tone, size: "small", round }, label),
  Tabs: (properties) => h("div", createTabs(choose(["line", "card"]), properties)),
  Navigation: ({ items, index }) =>
    h(naive.NMenu, {
      defaultValue: index,
      indent: 18,
      nodeProps: ({ key }) => ({ "aria-current": key === index }),
      options: items.map(({ label, icon }, key) => ({ label, key, icon: icon && (() => createIcon(icon)) })),
    }),
  Card: ({ children }) => h(naive.NCard, { size: "small", style: { minWidth: 0 } }, children),
  Table: ({ columns, rows }) =>
    h(
      naive.NTable,
      { size: "small", singleLine: randomBoolean(), striped: randomBoolean() },
      h(
        "thead",
        h(
          "tr",
          columns.map((column) => h("th", column)),
        ),
      ),
      h(
        "tbody",
        rows.map((cells) =>
          h(
            "tr",
            cells.map((cell) => h("td", cell)),
          ),
        ),
      ),
    ),
  Alert: ({ text }) => h(naive.NAlert, { type: choose(["info", "warning", "success"]) }, text),
  Dialog: ({ title, children, actions }) =>
    h(naive.NModal, { show: true, preset: "dialog", title, slots: { action: actions } }, children),
};
