// A grid of any length, of which only the rows near the window exist.
import { h, restyle } from "./dom.js";

const SPARE_ROWS = 2;

export class Shelf {
  element = h("ul.cards.shelf");
  #items = [];
  #cards = new Map();

  constructor(cardOf, onNearEnd) {
    Object.assign(this, { cardOf, onNearEnd });
    for (const name of ["scroll", "resize"])
      addEventListener(name, () => this.update(), { passive: true });
  }

  /** `items` may grow later, and `update` then shows that. */
  fill(items) {
    this.#items = items;
    this.#cards.clear();
    this.element.replaceChildren();
    this.update();
  }

  update() {
    if (!this.element.offsetParent) return;
    const style = getComputedStyle(this.element);
    const columns = style.gridTemplateColumns.split(" ").length;
    const pitch = parseFloat(style.gridAutoRows) + parseFloat(style.rowGap);
    const rows = Math.ceil(this.#items.length / columns);
    restyle(this.element, { height: `${rows * pitch}px` });
    const top = -this.element.getBoundingClientRect().top;
    const firstRow = Math.max(0, Math.min(Math.floor(top / pitch), rows) - SPARE_ROWS);
    const endRow = Math.ceil((top + innerHeight) / pitch) + SPARE_ROWS;
    const [first, end] = [firstRow * columns, Math.min(endRow * columns, this.#items.length)];
    restyle(this.element, { "padding-top": `${firstRow * pitch}px` });

    // Cards that stay are not moved, so that none loses the focus.
    for (const [index, card] of this.#cards) {
      if (index >= first && index < end) continue;
      card.remove();
      this.#cards.delete(index);
    }
    for (let index = end - 1; index >= first; index--) {
      if (this.#cards.has(index)) continue;
      this.#cards.set(index, this.cardOf(this.#items[index]));
      this.element.insertBefore(this.#cards.get(index), this.#cards.get(index + 1) ?? null);
    }
    if (endRow + 30 > rows) this.onNearEnd();
  }
}
