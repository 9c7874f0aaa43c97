// Tabs whose panels arrive one by one.
import { h, put } from "./dom.js";
import { loading } from "./states.js";

const MOVES = { ArrowLeft: -1, ArrowRight: 1 };

export class Tabs {
  #tabs = new Map();
  #current = null;

  /** `onBoxes` gets what the open tab wants outlined on the picture. */
  constructor(names, onBoxes) {
    this.onBoxes = onBoxes;
    for (const [number, name] of names.entries()) {
      const [id, panelId] = [`tab-${number}`, `panel-${number}`];
      const count = h("span.count", {}, h("span.spinner"));
      const onkeydown = ({ key }) => {
        if (Object.hasOwn(MOVES, key))
          this.#open(names.at((number + MOVES[key]) % names.length)).focus();
      };
      const own = {
        type: "button",
        role: "tab",
        id,
        "aria-controls": panelId,
        onclick: () => this.#open(name),
        onkeydown,
      };
      const panel = h(
        "div",
        { role: "tabpanel", id: panelId, "aria-labelledby": id, tabindex: 0 },
        loading("Working…"),
      );
      this.#tabs.set(name, { button: h("button", own, name, count), count, panel, boxes: [] });
    }
    const all = [...this.#tabs.values()];
    const list = h(
      "div.tabs",
      { role: "tablist", "aria-label": "About this screen" },
      all.map(({ button }) => button),
    );
    this.element = h(
      "div.panel.stack",
      {},
      list,
      all.map(({ panel }) => panel),
    );
    this.#open(names[0]);
  }

  /** For a part that is made only if someone looks. `start` gets the function that shows it. */
  whenOpened(name, start) {
    const tab = this.#tabs.get(name);
    put(tab.count);
    tab.start = () => start((part) => this.show(name, part));
  }

  show(name, { content, count = "", boxes = [] }) {
    const tab = this.#tabs.get(name);
    if (tab.panel.firstChild !== content) put(tab.panel, content);
    put(tab.count, String(count));
    tab.boxes = boxes;
    if (tab === this.#current) this.onBoxes(boxes);
  }

  #open(name) {
    const opened = (this.#current = this.#tabs.get(name));
    for (const tab of this.#tabs.values()) {
      tab.button.setAttribute("aria-selected", tab === opened);
      tab.button.tabIndex = tab === opened ? 0 : -1;
      tab.panel.hidden = tab !== opened;
    }
    this.onBoxes(opened.boxes);
    opened.start?.();
    opened.start = null;
    return opened.button;
  }
}
