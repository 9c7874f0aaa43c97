// Finds designs that hold a few drawn boxes, and suggests what they add.
import { offerIfEmpty } from "../adding.js";
import { about } from "../api.js";
import { button, field, h, put, restyle, select, whilePointed } from "../dom.js";
import { Filters } from "../filters.js";
import { Hits } from "../hits.js";
import { swatch } from "../picture.js";
import { Sheet } from "../sheet.js";
import { empty } from "../states.js";
import { percent, spoken } from "../words.js";

const SIZES = { mobile: [360, 640], web: [1280, 800] };
const MILLISECONDS_BETWEEN_SEARCHES = 120;
const MOST_SUGGESTIONS = 8;
const HELP =
  "Drag to draw. Arrow keys move a box, Shift with them resizes it, and Delete removes it.";

function scaled({ left, top, right, bottom }, across, down) {
  return { left: left * across, top: top * down, right: right * across, bottom: bottom * down };
}

export class DrawView {
  title = "Draw";
  stale = true;
  #searching = false;
  #kind = select(
    Object.keys(about.kinds)
      .sort()
      .map((kind) => [kind, spoken(kind)]),
  );
  #style = select(
    [
      ["mobile", "Phone"],
      ["web", "Desktop"],
    ],
    { onchange: () => this.#refresh() },
  );
  #sheet = new Sheet(
    () => this.#kind.value,
    () => this.#refresh(),
  );
  #help = h("p.soft", { "aria-live": "polite" });
  #suggestions = h("div.stack");
  #filters = new Filters(() => this.#refresh(), { open: false });
  #hits = new Hits({
    onPoint: () => {},
    onAnswer: ({ suggestions }) => this.#suggest(suggestions),
    whenNone: offerIfEmpty,
  });

  constructor() {
    const sheet = this.#sheet;
    this.#kind.value = "button";
    const add = () => {
      const top = 0.1 + (sheet.drawn.length % 7) * 0.12;
      sheet.add(this.#kind.value, { left: 0.1, top, right: 0.9, bottom: top + 0.08 });
    };
    const actions = h(
      "div.row",
      {},
      button("Add box", add),
      button("Remove box", () => sheet.chosen && sheet.remove(sheet.chosen)),
      button("Clear", () => sheet.remove(...sheet.drawn), ".quiet"),
    );
    const side = h(
      "div.side.panel.stack",
      {},
      h("h1", { tabindex: -1 }, "Draw a layout"),
      h("div.pair", {}, field("Next box", this.#kind), field("Screen", this.#style)),
      sheet.element,
      actions,
      this.#help,
      this.#filters.element,
    );
    this.element = h(
      "div.split.drawing",
      {},
      side,
      h("div.stack", {}, this.#suggestions, this.#hits.element),
    );
  }

  enter() {
    if (this.stale) this.#refresh();
  }

  /** One search at a time, and then another if the drawing has changed meanwhile. */
  async #refresh() {
    const [width, height] = SIZES[this.#style.value];
    restyle(this.#sheet.element, { "--shape": width / height });
    this.#help.textContent = this.#sheet.isFull
      ? `A drawing holds at most ${about.most.boxes} boxes.`
      : HELP;
    this.stale = true;
    if (this.#searching) return;
    this.#searching = true;
    while (this.stale) {
      this.stale = false;
      await Promise.all([
        this.#search(),
        new Promise((resolve) => setTimeout(resolve, MILLISECONDS_BETWEEN_SEARCHES)),
      ]);
    }
    this.#searching = false;
  }

  async #search() {
    const [width, height] = SIZES[this.#style.value];
    const elements = this.#sheet.drawn.map(({ kind, box }) => ({
      kind,
      box: scaled(box, width, height),
    }));
    if (elements.length) {
      const layout = { width, height, style: this.#style.value, elements };
      return this.#hits.search({
        layout,
        options: { partial: true, constraints: this.#filters.constraints },
      });
    }
    this.#suggest([]);
    const start = empty(
      "Draw a box or two",
      "Screens that hold them in about those places appear as you draw.",
    );
    this.#hits.show((await offerIfEmpty().catch(() => null)) ?? start);
  }

  #suggest(suggestions) {
    const [width, height] = SIZES[this.#style.value];
    const some = suggestions
      .slice(0, MOST_SUGGESTIONS)
      .map((one) => ({ ...one, box: scaled(one.box, 1 / width, 1 / height) }));
    const ghosts = this.#sheet.suggest(some);
    const chips = some.map(({ kind, box, score }, index) => {
      const light = (on) => () => ghosts[index].classList.toggle("lit", on);
      const label = [swatch(kind), ` ${spoken(kind)} ${percent(score)}`];
      return button(
        label,
        () => this.#sheet.add(kind, box),
        ".chip",
        whilePointed(light(true), light(false)),
      );
    });
    this.#suggestions.hidden = !chips.length;
    put(
      this.#suggestions,
      h("h2", {}, "These designs often add"),
      h("div.row", { role: "group", "aria-label": "Suggestions to add" }, chips),
    );
  }
}
