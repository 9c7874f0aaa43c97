// Lists whose rows each light up their box on the picture.
import { button, h, whilePointed } from "../dom.js";
import { swatch } from "../picture.js";
import { empty } from "../states.js";
import { percent, spoken } from "../words.js";

export function item(picture, box, content, ...more) {
  const light = () => picture.light(box);
  return h(
    "li",
    {},
    button(
      content,
      light,
      "",
      whilePointed(light, () => picture.light(null)),
    ),
    more,
  );
}

/** Up and Down move through the rows, and Tab leaves them. */
export function items(rows) {
  const onkeydown = (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    buttons[buttons.indexOf(event.target) + step]?.focus();
  };
  const onfocusin = ({ target }) =>
    buttons.forEach((one) => (one.tabIndex = one === target ? 0 : -1));
  const list = h("ul.items", { onkeydown, onfocusin }, rows);
  const buttons = [...list.querySelectorAll("button")];
  onfocusin({ target: buttons[0] });
  return list;
}

const VISIBLE_STATES = ["checked", "selected", "disabled"];

export function elementsPart({ elements }, { picture }) {
  const inOrder = elements.toSorted((a, b) => a.box.top - b.box.top || a.box.left - b.box.left);
  const rows = inOrder.map(({ kind, box, text, score, ...states }) =>
    item(picture, box, [
      swatch(kind),
      h("b", {}, [spoken(kind), ...VISIBLE_STATES.filter((state) => states[state])].join(", ")),
      h("span.cut", {}, text),
      h("span.end", {}, percent(score)),
    ]),
  );
  const content = rows.length ? items(rows) : empty("No elements were found");
  return { content, count: rows.length, boxes: elements };
}

export function treePart({ root }, { picture }) {
  const nodes = [];
  const row = (node) => {
    const { type, kind, box, text, children } = node;
    nodes.push(node);
    const name = [kind, type !== "leaf" && type !== kind && type]
      .filter(Boolean)
      .map(spoken)
      .join(" · ");
    const words = !children.length && h("span.cut", {}, text);
    return item(
      picture,
      box,
      [kind && swatch(kind), h("b", {}, name), words],
      children.length > 0 && h("ul", {}, children.map(row)),
    );
  };
  return {
    content: items([row(root)]),
    count: nodes.length,
    boxes: nodes.filter(({ type }) => type !== "leaf"),
  };
}

export function iconsPart({ icons }, { picture }) {
  const rows = icons.map(({ box, alt_text, decorative, confidence }) => {
    const label = alt_text
      ? h("b", {}, alt_text)
      : h("span.soft", {}, decorative ? "Decorative: needs no label" : "Nothing to go on");
    return item(picture, box, [
      label,
      alt_text && h("span.end", {}, `${percent(confidence)} sure`),
    ]);
  });
  const hint = h("p.soft", {}, "What a screen reader could say for each icon.");
  const content = rows.length
    ? h("div.stack", {}, hint, items(rows))
    : empty("No icons were found");
  return { content, count: rows.length, boxes: icons.map(({ box }) => ({ box, kind: "icon" })) };
}
