// Builds elements. Children are appended as nodes or text, so nothing is ever read as markup.

function fill(element, properties, children) {
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") restyle(element, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  put(element, children);
  return element;
}

/** `tag` may have classes, as in "div.row". */
export function h(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = fill(document.createElement(name), properties, children);
  element.classList.add(...classes);
  return element;
}

export function svg(name, properties, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", name), properties, children);
}

/** Replaces the element's children. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

export function restyle(element, style) {
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
}

export function button(label, onclick, classes = "", properties = {}) {
  return h(`button${classes}`, { type: "button", onclick, ...properties }, label);
}

export function field(label, control) {
  return h("label.field", {}, h("span", {}, label), control);
}

/** `choices` are pairs of a value and its label. */
export function select(choices, properties) {
  return h(
    "select",
    properties,
    choices.map(([value, label]) => h("option", { value }, label)),
  );
}

/** A button that asks for files, and gives them to `take`. */
export function picker(label, take, properties, classes) {
  const input = h("input", { type: "file", hidden: true, ...properties });
  input.addEventListener("change", () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) take(files);
  });
  return [button(label, () => input.click(), classes), input];
}

/** Listeners for what points at an element, or focuses it. */
export function whilePointed(enter, leave) {
  return { onpointerenter: enter, onfocusin: enter, onpointerleave: leave, onfocusout: leave };
}
