import { createIcon } from "../icons.js";
import { choose, parameters, randomBoolean } from "../random.js";
import { h } from "../rendering.js";
import { accent, isDark, setTokens } from "../theme.js";

const theme = parameters.get("variant");
const listClasses = `.list.list-strong.list-dividers-ios${randomBoolean(0.75) ? ".inset" : ""}`;
const buttonShape = choose(["", ".button-round", ".button-round.button-large"]);
// Only the theme's classes and colour variables are used, so the application is never initialised.
new Framework7({ el: document.createElement("div"), theme, colors: { primary: accent }, init: false }).setColors();
document.documentElement.classList.add(theme, isDark ? "dark" : "light");
setTokens({
  font: theme === "ios" ? "Inter" : "Roboto",
  background: "var(--f7-page-bg-color)",
  surface: "var(--f7-list-strong-bg-color)",
  radius: "14px",
});

const createChoice =
  (type) =>
  ({ label, checked, disabled }) =>
    h(
      "label.ui-choice",
      h(
        `span.${type}`,
        { class: disabled && "disabled" },
        h("input", { type, checked, disabled }),
        h(`i.icon-${type}`),
      ),
      label,
    );
const createBarLink = (icon) => h("a.link.icon-only", { href: "#", "aria-label": icon }, createIcon(icon));
const createSegments = ({ items, index }) =>
  h(
    ".segmented.segmented-strong.segmented-round",
    { role: "tablist" },
    items.map(({ label }, itemIndex) =>
      h(
        "button.button",
        { role: "tab", "aria-selected": itemIndex === index, class: itemIndex === index && "button-active" },
        label,
      ),
    ),
    h("span.segmented-highlight"),
  );

export default {
  Button: ({ label, variant, disabled }) =>
    h(
      `button.button${buttonShape}${{ primary: ".button-fill", secondary: ".button-tonal", text: "" }[variant]}`,
      { disabled, class: disabled && "disabled", style: { width: "auto" } },
      label,
    ),
  Checkbox: createChoice("checkbox"),
  Radio: createChoice("radio"),
  Switch: ({ checked, disabled }) =>
    h(
      "label.toggle",
      { role: "switch", "aria-checked": checked, "aria-disabled": disabled, class: disabled && "disabled" },
      h("input", { type: "checkbox", checked, disabled }),
      h("span.toggle-icon"),
    ),
  Chip: ({ label, tone }) => h(".chip", { class: !tone && "chip-outline" }, h(".chip-label", label)),
  Tabs: createSegments,
  Segments: createSegments,
  Card: ({ children }) => h(".card.ui-padded", { style: { margin: "0" } }, children),
  List: ({ items }) =>
    h(
      listClasses,
      { style: { marginBlock: "6px" } },
      h(
        "ul",
        items.map(({ title, subtitle, leading, trailing, hasChevron }) => {
          const row = h(
            ".item-content",
            leading && h(".item-media", leading),
            h(
              ".item-inner",
              h(".item-title", title, subtitle && h(".item-footer", subtitle)),
              trailing && h(".item-after", trailing),
            ),
          );
          return h("li", hasChevron ? h("a.item-link", { href: "#" }, row) : row);
        }),
      ),
    ),
  AppBar: ({ title, leadingIcon, icons }) =>
    h(
      "header.navbar",
      { style: { flex: "none", position: "relative" } },
      h(".navbar-bg"),
      h(
        ".navbar-inner",
        leadingIcon && h(".left", createBarLink(leadingIcon)),
        h(".title", title),
        icons.length > 0 ? h(".right", icons.map(createBarLink)) : h("div"),
      ),
    ),
  TabBar: ({ items, index }) =>
    h(
      "nav.toolbar.toolbar-bottom.tabbar.tabbar-icons",
      { style: { flex: "none", position: "relative" } },
      h(
        ".toolbar-inner",
        h(
          ".toolbar-pane",
          { role: "tablist" },
          items.map(({ label, icon }, itemIndex) =>
            h(
              "a.tab-link",
              {
                href: "#",
                role: "tab",
                "aria-selected": itemIndex === index,
                class: itemIndex === index && "tab-link-active",
              },
              h("i.icon", createIcon(icon)),
              h("span.tabbar-label", label),
            ),
          ),
        ),
      ),
    ),
};
