// A screen to draw boxes on, with a pointer or the keyboard. Edges are fractions of it.
import { about } from "./api.js";
import { h, restyle } from "./dom.js";
import { colourOf } from "./picture.js";
import { percent, spoken } from "./words.js";

const SMALLEST = 0.02;
const STEP = 0.02;
const HANDLE_PIXELS = 16;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function place(element, kind, { left, top, right, bottom }) {
  const [x, y, width, height] = [left, top, right - left, bottom - top].map(
    (part) => `${part * 100}%`,
  );
  restyle(element, { left: x, top: y, width, height, "--kind": colourOf(kind) });
  return element;
}

function moved({ left, top, right, bottom }, across, down) {
  const [x, y] = [clamp(across, -left, 1 - right), clamp(down, -top, 1 - bottom)];
  return { left: left + x, top: top + y, right: right + x, bottom: bottom + y };
}

function stretched(box, across, down) {
  const right = clamp(box.right + across, box.left + SMALLEST, 1);
  return { ...box, right, bottom: clamp(box.bottom + down, box.top + SMALLEST, 1) };
}

export class Sheet {
  /** Each has a `kind`, a `box` and its `element`. */
  drawn = [];
  chosen = null;
  #ghosts = [];

  constructor(nextKind, onChange) {
    Object.assign(this, { nextKind, onChange });
    const onpointerdown = (event) => this.#drag(event);
    this.element = h("div.sheet", { role: "group", "aria-label": "Your drawing", onpointerdown });
  }

  get isFull() {
    return this.drawn.length >= about.most.boxes;
  }

  add(kind, box) {
    if (this.isFull) return;
    this.#make(kind, box).element.focus();
    this.onChange();
  }

  remove(...gone) {
    for (const one of gone) one.element.remove();
    this.drawn = this.drawn.filter((one) => !gone.includes(one));
    this.chosen = null;
    this.drawn.at(-1)?.element.focus();
    this.onChange();
  }

  /** Dashed boxes. Gives their elements. */
  suggest(things) {
    for (const ghost of this.#ghosts) ghost.remove();
    this.#ghosts = things.map(({ kind, box }) => place(h("div.ghost"), kind, box));
    this.element.append(...this.#ghosts);
    return this.#ghosts;
  }

  #make(kind, box) {
    const one = { kind };
    const choose = () => {
      this.chosen = one;
      for (const other of this.drawn) other.element.setAttribute("aria-pressed", other === one);
    };
    const onkeydown = (event) => this.#press(one, event);
    one.element = h("button.box", { type: "button", onfocus: choose, onkeydown }, spoken(kind));
    this.#reshape(one, box);
    this.drawn.push(one);
    this.element.append(one.element);
    return one;
  }

  #reshape(one, box) {
    one.box = box;
    const size = `${percent(box.right - box.left)} by ${percent(box.bottom - box.top)}`;
    const label = `${spoken(one.kind)}, ${size}, ${percent(box.left)} across and ${percent(box.top)} down`;
    place(one.element, one.kind, box).setAttribute("aria-label", label);
  }

  #press(one, event) {
    if (event.key === "Delete" || event.key === "Backspace") return this.remove(one);
    if (!Object.hasOwn(ARROWS, event.key)) return;
    event.preventDefault();
    const steps = ARROWS[event.key].map((way) => way * STEP);
    this.#reshape(one, (event.shiftKey ? stretched : moved)(one.box, ...steps));
    this.onChange();
  }

  #drag(down) {
    let one = this.drawn.find(({ element }) => element === down.target);
    if (down.button || (!one && this.isFull)) return;
    down.preventDefault();
    const frame = this.element.getBoundingClientRect();
    const at = ({ clientX, clientY }) => [
      clamp((clientX - frame.left) / frame.width, 0, 1),
      clamp((clientY - frame.top) / frame.height, 0, 1),
    ];
    const [startX, startY] = at(down);
    const before = one?.box;
    const own = one?.element.getBoundingClientRect();
    const byCorner =
      own && Math.max(own.right - down.clientX, own.bottom - down.clientY) < HANDLE_PIXELS;
    one?.element.focus();

    const follow = (event) => {
      const [x, y] = at(event);
      const [left, right] = [Math.min(x, startX), Math.max(x, startX)];
      const spanned = { left, top: Math.min(y, startY), right, bottom: Math.max(y, startY) };
      if (before)
        this.#reshape(one, (byCorner ? stretched : moved)(before, x - startX, y - startY));
      else if (Math.min(right - left, spanned.bottom - spanned.top) < SMALLEST) return;
      else if (one) this.#reshape(one, spanned);
      else (one = this.#make(this.nextKind(), spanned)).element.focus();
      this.onChange();
    };
    this.element.setPointerCapture(down.pointerId);
    this.element.addEventListener("pointermove", follow);
    const stop = () => this.element.removeEventListener("pointermove", follow);
    this.element.addEventListener("lostpointercapture", stop, { once: true });
  }
}
