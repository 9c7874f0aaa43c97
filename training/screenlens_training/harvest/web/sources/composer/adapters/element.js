import { createIcon } from "../icons.js";
import { choose, randomBoolean } from "../random.js";
import { h, setStyles } from "../rendering.js";
import { isCompact, isDark, setTokens } from "../theme.js";
import { addLabel } from "./base.js";

const element = window.ElementPlus;
const [effect, round] = [choose(["light", "light", "dark", "plain"]), randomBoolean(0.25)];
document.documentElement.classList.toggle("dark", isDark);
setStyles(document.body, { "--el-menu-item-height": "42px", "--el-menu-bg-color": "transparent" });
setTokens({ accent: "#409eff", icon: "16px", surface: "var(--el-bg-color-overlay)" });

const createLabelledIcon = (icon) => icon && createIcon(icon, { style: { marginRight: "8px" } });

export default {
  Root: ({ children }) => h(element.ElConfigProvider, { size: isCompact ? "small" : "default" }, children),
  Button: ({ label, icon, variant, disabled }) =>
    h(
      element.ElButton,
      { type: variant === "primary" ? variant : "", text: variant === "text", round, disabled, style: { margin: 0 } },
      createLabelledIcon(icon),
      label,
    ),
  IconButton: ({ icon, selected, disabled }) =>
    h(
      element.ElButton,
      {
        circle: true,
        text: !round && !selected,
        type: selected ? "primary" : "",
        disabled,
        "aria-label": icon,
        "aria-pressed": selected,
        style: { margin: 0 },
      },
      createIcon(icon),
    ),
  Input: ({ label, icon, value, multiline, type, ...properties }) =>
    addLabel(
      label,
      type === "number"
        ? h(element.ElInputNumber, { modelValue: Number(value) })
        : h(element.ElInput, {
            ...properties,
            modelValue: value,
            type: multiline ? "textarea" : type,
            slots: { prefix: icon && createIcon(icon) },
          }),
    ),
  Select: ({ label, options }) =>
    addLabel(
      label,
      h(
        element.ElSelect,
        { modelValue: options[0] },
        options.map((value) => h(element.ElOption, { value })),
      ),
    ),
  Checkbox: ({ label, checked, disabled }) => h(element.ElCheckbox, { modelValue: checked, disabled }, label),
  Radio: ({ label, checked, disabled }) => h(element.ElRadio, { modelValue: checked, value: true, disabled }, label),
  Switch: ({ checked, disabled }) => h(element.ElSwitch, { modelValue: checked, disabled }),
  Slider: ({ value }) => h(element.ElSlider, { modelValue: value }),
  Progress: ({ value }) => h(element.ElProgress, { percentage: value, showText: false }),
  Chip: ({ label, tone = "primary" }) =>
    h(element.ElTag, { type: tone === "error" ? "danger" : tone, effect, round, disableTransitions: true }, label),
  Tabs: ({ items, index }) =>
    h(
      element.ElTabs,
      { modelValue: index, type: choose(["", "", "card"]) },
      items.map(({ label }, name) => h(element.ElTabPane, { label, name })),
    ),
  Segments: ({ items, index }) =>
    h("div", h(element.ElSegmented, { options: items.map(({ label }) => label), modelValue: items[index].label })),
  Navigation: ({ items, index }) =>
    h(
      element.ElMenu,
      { defaultActive: `${index}`, style: { border: 0 } },
      items.map(({ label, icon }, itemIndex) =>
        h(
          element.ElMenuItem,
          { index: `${itemIndex}`, "aria-current": itemIndex === index },
          createLabelledIcon(icon),
          label,
        ),
      ),
    ),
  Card: ({ children }) => h(element.ElCard, { shadow: round ? "never" : "always" }, children),
  Table: ({ columns, rows }) =>
    h(
      element.ElTable,
      { data: rows, stripe: randomBoolean(), border: randomBoolean(0.4), tableLayout: "auto" },
      columns.map((column, index) =>
        Vue.h(element.ElTableColumn, null, { header: () => column, default: ({ $index }) => rows[$index]?.[index] }),
      ),
    ),
  Pagination: ({ page, count }) =>
    h(element.ElPagination, {
      defaultCurrentPage: page,
      pageCount: count,
      background: randomBoolean(),
      layout: "prev, pager, next",
    }),
  Alert: ({ text }) =>
    h(element.ElAlert, { title: text, showIcon: true, type: choose(["info", "warning", "success"]) }),
  Dialog: ({ title, children, actions }) =>
    h(
      element.ElDialog,
      { modelValue: true, title, width: 480, slots: { footer: h(".ui-row", h(".ui-grow"), actions) } },
      children,
    ),
};
