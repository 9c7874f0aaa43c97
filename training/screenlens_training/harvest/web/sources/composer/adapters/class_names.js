// Components for CSS frameworks, which style native elements by class name.
import { createIcon } from "../icons.js";
import { h } from "../rendering.js";
import base, { addLabel } from "./base.js";

/** Returns the components that `classes` describes. Each value is a suffix such as `.btn.btn-lg`. */
export function createComponents(classes) {
  const createChoice =
    (type) =>
    ({ label, checked, disabled }) =>
      h(
        "label.ui-row",
        { style: { width: "fit-content" } },
        h(`input${classes[type]}`, { type, checked, disabled }),
        label && h("span", label),
      );
  const centred = { display: "inline-flex", alignItems: "center", justifyContent: "center", gap: "6px" };
  return {
    Button: ({ label, icon, variant, disabled }) =>
      h(`button${classes.button}${classes[variant]}`, { disabled, style: centred }, icon && createIcon(icon), label),
    IconButton: ({ icon, selected, disabled }) =>
      h(
        `button${classes.button}${selected ? classes.primary : classes.iconButton}`,
        {
          disabled,
          "aria-label": icon,
          "aria-pressed": selected,
          style: { ...centred, padding: "6px 8px", minWidth: "0" },
        },
        createIcon(icon),
      ),
    Input: ({ label, icon, multiline, ...attributes }) =>
      addLabel(
        label,
        h(multiline ? `textarea${classes.textarea}` : `input${classes.input}`, {
          rows: 3,
          ...attributes,
          type: attributes.type ?? "text",
          style: { width: "100%", boxSizing: "border-box" },
        }),
      ),
    Select: ({ label, options }) =>
      addLabel(
        label,
        h(
          `select${classes.select}`,
          { style: { width: "100%" } },
          options.map((option) => h("option", option)),
        ),
      ),
    Checkbox: createChoice("checkbox"),
    Radio: createChoice("radio"),
    Slider: ({ value }) => h(`input${classes.slider}`, { type: "range", value, style: { width: "100%" } }),
    Chip: ({ label, tone }) => h(`span${classes.chip}${classes.tones[tone] ?? classes.tones.neutral}`, label),
    Card: ({ children }) =>
      h(classes.card, { style: { padding: "var(--ui-gap)", margin: "0", minWidth: "0" } }, children),
    Table: (properties) =>
      base.Table({
        ...properties,
        className: classes.table.replaceAll(".", " "),
        selectedClassName: classes.selectedRow,
      }),
    Alert: ({ text }) => h(classes.alert, { role: "alert", style: { margin: "0" } }, text),
  };
}

/** Returns an `<a>` for each item, with `activeClass` and `stateAttribute` on the one at `index`. */
export const createLinks = (
  classes,
  { items, index },
  { role, activeClass = "active", stateAttribute = role === "tab" ? "aria-selected" : "aria-current" } = {},
) =>
  items.map(({ label, icon }, itemIndex) =>
    h(
      `a${classes}`,
      { href: "#", role, class: itemIndex === index && activeClass, [stateAttribute]: itemIndex === index },
      h("span.ui-row", icon && createIcon(icon), label),
    ),
  );

export const getPageItems = ({ page, count }) => ({
  items: Array.from({ length: count }, (_, index) => ({ label: `${index + 1}` })),
  index: page - 1,
});
