// The markup of Radix Themes' React components, which have no prebuilt bundle.
import { createIcon } from "../icons.js";
import { choose } from "../random.js";
import { h } from "../rendering.js";
import { colourScheme, isCompact, setTokens } from "../theme.js";
import { addLabel } from "./base.js";

const size = `.rt-r-size-${isCompact ? 1 : 2}`;
const surface = `${size}.rt-variant-${choose(["surface", "surface", "classic", "soft"])}`;
const BUTTON_VARIANTS = { primary: "solid", secondary: choose(["soft", "outline", "surface"]), text: "ghost" };
const TONE_COLOURS = { success: "green", warning: "orange", error: "red", info: "blue" };
document.body.classList.add("radix-themes", colourScheme);
Object.assign(document.body.dataset, {
  accentColor: choose(["indigo", "violet", "blue", "teal", "crimson", "gray", "orange"]),
  grayColor: choose(["slate", "mauve", "sand"]),
  radius: choose(["small", "medium", "large", "full"]),
  scaling: "100%",
  panelBackground: "solid",
});
setTokens({
  background: "var(--color-background)",
  surface: "var(--color-panel-solid)",
  accent: "var(--accent-9)",
  icon: "16px",
});

const getToggleAttributes = (role, { checked, disabled }) => ({
  role,
  disabled,
  "data-disabled": disabled,
  "aria-checked": checked,
  "data-state": checked ? "checked" : "unchecked",
});
const addCaption = (label, control) => h("label.ui-choice", control, label);

export default {
  Button: ({ label, icon, variant, disabled }) =>
    h(
      `button.rt-reset.rt-BaseButton.rt-Button${size}.rt-variant-${BUTTON_VARIANTS[variant]}`,
      { disabled, "data-disabled": disabled, style: { margin: "0" } },
      icon && createIcon(icon),
      label,
    ),
  IconButton: ({ icon, selected, disabled }) =>
    h(
      `button.rt-reset.rt-BaseButton.rt-IconButton.rt-r-size-2.rt-variant-${selected ? "solid" : "ghost"}`,
      { disabled, "data-disabled": disabled, "aria-label": icon, "aria-pressed": selected, style: { margin: "0" } },
      createIcon(icon),
    ),
  Input: ({ label, icon, multiline, ...attributes }) =>
    addLabel(
      label,
      multiline
        ? h(`.rt-TextAreaRoot${surface}`, h("textarea.rt-reset.rt-TextAreaInput", attributes))
        : h(
            `.rt-TextFieldRoot${surface}`,
            h("input.rt-reset.rt-TextFieldInput", attributes),
            icon && h(".rt-TextFieldSlot", createIcon(icon)),
          ),
    ),
  Select: ({ label, options }) =>
    addLabel(
      label,
      h(
        `button.rt-reset.rt-SelectTrigger${surface}`,
        { role: "combobox", style: { width: "100%" } },
        h("span.rt-SelectTriggerInner", options[0]),
        createIcon("expand-more"),
      ),
    ),
  Checkbox: (state) =>
    addCaption(
      state.label,
      h(
        `button.rt-reset.rt-BaseCheckboxRoot.rt-CheckboxRoot${surface}`,
        getToggleAttributes("checkbox", state),
        state.checked && createIcon("check", { class: "rt-BaseCheckboxIndicator", style: { "--ui-icon": "13px" } }),
      ),
    ),
  Radio: (state) =>
    addCaption(state.label, h(`button.rt-reset.rt-BaseRadioRoot${surface}`, getToggleAttributes("radio", state))),
  Switch: (state) =>
    h(
      `button.rt-reset.rt-SwitchRoot${surface}`,
      getToggleAttributes("switch", state),
      h("span.rt-SwitchThumb", { "data-state": state.checked ? "checked" : "unchecked" }),
    ),
  Chip: ({ label, tone }) =>
    h("span.rt-reset.rt-Badge.rt-r-size-1.rt-variant-soft", { "data-accent-color": TONE_COLOURS[tone] }, label),
  Tabs: ({ items, index }) =>
    h(
      `.rt-BaseTabList${size}`,
      { role: "tablist" },
      items.map(({ label }, itemIndex) =>
        h(
          "button.rt-reset.rt-BaseTabListTrigger",
          {
            role: "tab",
            "aria-selected": itemIndex === index,
            "data-state": itemIndex === index ? "active" : "inactive",
          },
          h("span.rt-BaseTabListTriggerInner", label),
        ),
      ),
    ),
};
