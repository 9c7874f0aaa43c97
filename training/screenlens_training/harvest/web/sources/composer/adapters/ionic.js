import { createIcon } from "../icons.js";
import { choose, parameters, randomBoolean } from "../random.js";
import { createContainer, h, loadStylesheet, setStyles } from "../rendering.js";
import { accent, isDark, setTokens } from "../theme.js";

const mode = parameters.get("variant");
const isIos = mode === "ios";
const [inset, shape] = [isIos && randomBoolean(0.7), choose([undefined, "round"])];
const field = {
  fill: isIos ? undefined : choose(["outline", "solid"]),
  "label-placement": isIos ? "stacked" : "floating",
};
window.Ionic = { config: { mode, animated: false } };
await Promise.all([
  import("/node_modules/@ionic/core/dist/ionic/ionic.esm.js"),
  isDark && loadStylesheet("@ionic/core/css/palettes/dark.always.css"),
]);
await customElements.whenDefined("ion-button");
setStyles(document.documentElement, {
  "--ion-font-family": isIos ? "Inter" : "Roboto",
  "--ion-color-primary": accent,
  "--ion-color-primary-contrast": "#fff",
});
setTokens({
  font: "var(--ion-font-family)",
  background: isDark ? "#000" : inset ? "#f2f2f7" : "#fff",
  surface: isDark ? "#1c1c1d" : "#fff",
});

const createIconButton = ({ icon, disabled }) =>
  h("ion-button", { fill: "clear", "aria-label": icon, disabled }, createIcon(icon));
const createChoice = (type, attributes) =>
  h(type, { ...attributes, "label-placement": "end", style: { width: "fit-content" } }, attributes.label);
const createSegments = ({ items, index }) =>
  h(
    "ion-segment",
    { value: `item-${index}` },
    items.map(({ label }, itemIndex) => h("ion-segment-button", { value: `item-${itemIndex}` }, h("ion-label", label))),
  );
const wrapField = (control) => (isIos ? h("ion-item", { style: { borderRadius: "10px" } }, control) : control);
const presentOverlay = (type, properties) =>
  createContainer({}, async (container) => {
    const overlay = Object.assign(container.appendChild(h(type)), properties);
    await overlay.componentOnReady();
    await overlay.present();
  });

export default {
  Button: ({ label, icon, variant, disabled }) =>
    h(
      "ion-button",
      { fill: { primary: "solid", secondary: "outline", text: "clear" }[variant], shape, disabled },
      icon && createIcon(icon, { slot: "start", style: { marginRight: "6px" } }),
      label,
    ),
  IconButton: createIconButton,
  Input: ({ icon, multiline, ...attributes }) =>
    wrapField(h(multiline ? "ion-textarea" : "ion-input", { ...field, ...attributes })),
  SearchBar: ({ placeholder }) => h("ion-searchbar", { placeholder, style: { padding: "0" } }),
  Select: ({ label, options }) =>
    wrapField(
      h(
        "ion-select",
        { ...field, label, value: options[0] },
        options.map((value) => h("ion-select-option", { value }, value)),
      ),
    ),
  Checkbox: (state) => createChoice("ion-checkbox", state),
  Radio: ({ label, checked, disabled }) =>
    h("ion-radio-group", { value: checked && "on" }, createChoice("ion-radio", { label, disabled, value: "on" })),
  Switch: (state) => h("ion-toggle", { ...state, color: isIos && "success" }),
  Slider: ({ value }) => h("ion-range", { value }),
  Progress: ({ value }) => h("ion-progress-bar", { value: value / 100 }),
  Chip: ({ label, tone }) =>
    h("ion-chip.chip", { color: { error: "danger", info: "primary" }[tone] ?? tone, style: { margin: "0" } }, label),
  Tabs: createSegments,
  Segments: createSegments,
  Card: ({ children }) =>
    h(
      "ion-card.ui-padded.card",
      { style: { margin: "0", overflow: "visible", contain: "none", color: "inherit" } },
      children,
    ),
  List: ({ items }) =>
    h(
      "ion-list",
      { inset },
      items.map(({ title, subtitle, leading, trailing, hasChevron }) =>
        h(
          "ion-item",
          { button: hasChevron, detail: hasChevron ? "true" : "false" },
          leading && h("div", { slot: "start", style: { display: "flex", marginRight: "16px" } }, leading),
          h("ion-label", title, subtitle && h("p", subtitle)),
          trailing && h("div", { slot: "end" }, trailing),
        ),
      ),
    ),
  AppBar: ({ title, leadingIcon, icons }) =>
    h(
      "ion-header",
      h(
        "ion-toolbar",
        { color: !isIos && randomBoolean(0.4) && "primary" },
        leadingIcon && h("ion-buttons", { slot: "start" }, createIconButton({ icon: leadingIcon })),
        h("ion-title", title),
        h(
          "ion-buttons",
          { slot: "end" },
          icons.map((icon) => createIconButton({ icon })),
        ),
      ),
    ),
  TabBar: ({ items, index }) =>
    h(
      "ion-tab-bar",
      { "selected-tab": `item-${index}`, style: { flex: "none", paddingBottom: "14px" } },
      items.map(({ label, icon }, itemIndex) =>
        h(
          "ion-tab-button",
          { tab: `item-${itemIndex}`, selected: itemIndex === index },
          createIcon(icon),
          h("ion-label", label),
        ),
      ),
    ),
  FloatingButton: ({ icon }) => h("ion-fab-button", { "aria-label": icon }, createIcon(icon)),
  Dialog: ({ title, children }) =>
    presentOverlay("ion-alert", { header: title, message: children.textContent, buttons: ["Cancel", "OK"] }),
  Sheet: ({ items }) =>
    presentOverlay("ion-action-sheet", {
      buttons: [...items.map(({ label }) => ({ text: label })), { text: "Cancel", role: "cancel" }],
    }),
};
