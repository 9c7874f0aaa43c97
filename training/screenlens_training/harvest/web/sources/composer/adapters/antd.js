import { createIcon } from "../icons.js";
import { choose, randomBoolean } from "../random.js";
import { h } from "../rendering.js";
import { accent, isCompact, isDark, setTokens } from "../theme.js";
import { addLabel } from "./base.js";

const { antd } = window;
const algorithm = [
  isDark ? antd.theme.darkAlgorithm : antd.theme.defaultAlgorithm,
  ...(isCompact ? [antd.theme.compactAlgorithm] : []),
];
setTokens({ icon: "16px", surface: isDark ? "#141414" : "#fff", background: isDark ? "#000" : "#f5f5f5" });

const convertItems = (items) =>
  items.map(({ label, icon, disabled }, index) => ({
    key: `${index}`,
    label,
    disabled,
    icon: icon && createIcon(icon),
  }));
const createChoice =
  (type) =>
  ({ label, checked, disabled }) =>
    h(type, { defaultChecked: checked, disabled, style: { width: "fit-content" } }, label);

export default {
  Root: ({ children }) =>
    h(
      antd.ConfigProvider,
      { theme: { algorithm, token: { colorPrimary: accent, fontFamily: "inherit", motion: false } } },
      children,
    ),
  Button: ({ label, icon, variant, disabled }) =>
    h(
      antd.Button,
      { type: variant === "secondary" ? "default" : variant, disabled, icon: icon && createIcon(icon) },
      label,
    ),
  IconButton: ({ icon, selected, disabled }) =>
    h(antd.Button, {
      type: selected ? "primary" : "text",
      disabled,
      icon: createIcon(icon),
      "aria-label": icon,
      "aria-pressed": selected,
    }),
  Input: ({ label, icon, value, multiline, type, ...properties }) =>
    addLabel(
      label,
      h(
        multiline
          ? antd.Input.TextArea
          : ({ password: antd.Input.Password, number: antd.InputNumber }[type] ?? antd.Input),
        { ...properties, defaultValue: value, prefix: icon && createIcon(icon) },
      ),
    ),
  Select: ({ label, options }) =>
    addLabel(
      label,
      h(antd.Select, {
        defaultValue: options[0],
        options: options.map((value) => ({ value })),
        style: { width: "100%" },
      }),
    ),
  Checkbox: createChoice(antd.Checkbox),
  Radio: createChoice(antd.Radio),
  Switch: createChoice(antd.Switch),
  Slider: ({ value }) => h(antd.Slider, { defaultValue: value }),
  Progress: ({ value }) => h(antd.Progress, { percent: value, showInfo: false }),
  Chip: ({ label, tone }) => h(antd.Tag, { color: tone === "info" ? "processing" : tone }, label),
  Tabs: ({ items, index }) =>
    h(antd.Tabs, {
      items: convertItems(items),
      defaultActiveKey: `${index}`,
      type: choose(["line", "line", "card"]),
      tabBarStyle: { margin: 0 },
    }),
  Segments: ({ items, index }) =>
    h("div", h(antd.Segmented, { options: items.map(({ label }) => label), defaultValue: items[index].label })),
  Navigation: ({ items, index }) =>
    h(antd.Menu, {
      items: convertItems(items),
      defaultSelectedKeys: [`${index}`],
      mode: "inline",
      style: { border: 0 },
    }),
  Menu: ({ items }) =>
    h(antd.Menu, { items: convertItems(items), style: { borderRadius: 8, boxShadow: "0 6px 16px #0004" } }),
  Card: ({ children }) => h(antd.Card, { size: "small", style: { minWidth: 0 } }, children),
  Table: ({ columns, rows }) =>
    h(antd.Table, {
      size: choose(["small", "middle"]),
      bordered: randomBoolean(0.3),
      pagination: false,
      dataSource: rows.map((cells, key) => ({ cells, key })),
      columns: columns.map((title, index) => ({
        title,
        render: (_, row) => row.cells[index],
        sorter: index > 1 && Boolean(title) && randomBoolean(0.3),
      })),
    }),
  Pagination: ({ page, count }) => h(antd.Pagination, { defaultCurrent: page, total: count * 10 }),
  Alert: ({ text }) =>
    h(antd.Alert, { message: text, showIcon: true, closable: true, type: choose(["info", "warning", "success"]) }),
  Dialog: ({ title, children, actions }) => h(antd.Modal, { open: true, title, footer: actions }, children),
};
