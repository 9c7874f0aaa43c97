// What every hit must have.
import { about } from "./api.js";
import { button, field, h, select } from "./dom.js";
import { spoken } from "./words.js";

const TYPING_MILLISECONDS = 350;

export class Filters {
  constructor(onChange, { open }) {
    const choice = (name, values, label = spoken) =>
      select([["", "Any"], ...values.map((value) => [value, label(value)])], {
        name,
        onchange: onChange,
      });
    let timer;
    const typed = (name) => {
      const oninput = () => {
        clearTimeout(timer);
        timer = setTimeout(onChange, TYPING_MILLISECONDS);
      };
      return h("input", { name, type: "search", autocomplete: "off", oninput });
    };
    const kinds = Object.keys(about.kinds).sort();
    const clear = () => {
      this.form.reset();
      onChange();
    };
    this.form = h(
      "form",
      { onsubmit: (event) => event.preventDefault() },
      field("Words on the screen", typed("words")),
      field("Colour", choice("colours", about.colours)),
      field("Tone", choice("tone", ["light", "dark"])),
      field("With", choice("kinds", kinds)),
      field("Without", choice("without_kinds", kinds)),
      field("Style", choice("style", ["mobile", "web", "sketch"])),
      field("Tag", typed("tags")),
      button("Clear filters", clear, ".quiet"),
    );
    this.element = h("details.filters", { open }, h("summary", {}, "Filters"), this.form);
  }

  get constraints() {
    const single = ["words", "tone", "style"];
    const given = [...new FormData(this.form)].filter(([, value]) => value.trim());
    return Object.fromEntries(
      given.map(([name, value]) => [name, single.includes(name) ? value : [value]]),
    );
  }
}
