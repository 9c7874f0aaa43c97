import { h } from "../rendering.js";
import { setTokens } from "../theme.js";
import { createComponents } from "./class_names.js";

document.documentElement.style.colorScheme = "light";
setTokens({
  background: "#f0f0f0",
  surface: "#fbfbfb",
  text: "#000",
  accent: "#3c7fb1",
  radius: "2px",
  font: "Open Sans",
});

let choiceCount = 0;
// The stylesheet hides the input and draws the control on the adjacent label.
function createChoice(type, { label, checked, disabled }) {
  const id = `choice-${choiceCount++}`;
  return h("div", h("input", { id, type, checked, disabled }), h("label", { for: id }, label ?? "\u00a0"));
}

const { Button, Input, Select, Slider } = createComponents({
  button: "",
  primary: ".default",
  secondary: "",
  text: "",
  input: "",
  textarea: "",
  select: "",
  slider: "",
});

export default {
  Button,
  Input,
  Select,
  Slider,
  Checkbox: (state) => createChoice("checkbox", state),
  Switch: (state) => createChoice("checkbox", state),
  Radio: (state) => createChoice("radio", state),
  Progress: ({ value }) => h("div", { role: "progressbar" }, h("div", { style: { width: `${value}%` } })),
  Tabs: ({ items, index }) =>
    h(
      "menu",
      { role: "tablist" },
      items.map(({ label }, itemIndex) => h("button", { role: "tab", "aria-selected": itemIndex === index }, label)),
    ),
};
