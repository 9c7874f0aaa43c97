// One element factory for React, Vue and the plain DOM, whichever the page has loaded.
const { React, ReactDOM, Vue } = window;
const mountCallbacks = [];
let application;

/** The abstract components, which main.js fills from the adapter. */
export const ui = {};

const isProperties = (value) => value?.constructor === Object && !value.$$typeof && !value.__v_isVNode;

/**
 * Creates an element.
 * @param type A library's component, or a tag and classes such as `button.large`. `.row` is a div.
 * @param rest Optional properties, then children. Under Vue, `slots` holds the named slots.
 */
export function h(type, ...rest) {
  const properties = isProperties(rest[0]) ? { ...rest.shift() } : {};
  const children = rest.flat(Infinity).filter((child) => child || child === 0);
  const isTag = typeof type === "string";
  if (isTag) {
    const [tag, ...classes] = type.split(".");
    type = tag || "div";
    properties.class = [...classes, properties.class].filter(Boolean).join(" ") || undefined;
  }
  if (React) {
    const { class: className, html, ...others } = properties;
    const content = html && { dangerouslySetInnerHTML: { __html: html } };
    return React.createElement(type, { ...others, ...(className && { className }), ...content }, ...children);
  }
  if (Vue) {
    const { slots, html, ...others } = properties;
    if (isTag) return html ? Vue.h(type, { ...others, innerHTML: html }) : Vue.h(type, others, children);
    const entries = Object.entries({ ...slots, default: children.length && children }).filter(([, nodes]) => nodes);
    return Vue.h(type, others, Object.fromEntries(entries.map(([name, nodes]) => [name, () => nodes])));
  }
  const element =
    type === "svg" ? document.createElementNS("http://www.w3.org/2000/svg", type) : document.createElement(type);
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") setStyles(element, value);
    else if (name === "html") element.innerHTML = value;
    else if (name.startsWith("aria-") && value !== undefined) element.setAttribute(name, value);
    else if (value || value === 0) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children);
  return element;
}

export function setStyles(element, styles) {
  for (const [name, value] of Object.entries(styles)) {
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.style[name] = value;
  }
}

/** Creates a div, and calls `initialise(div)` once it is in the document. */
export function createContainer(properties, initialise, ...children) {
  const id = `container-${mountCallbacks.length}`;
  mountCallbacks.push(() => initialise(document.getElementById(id)));
  return h("div", { ...properties, id }, children);
}

/** Adds a stylesheet from /node_modules before the composer's own, and waits for it. */
export function loadStylesheet(path) {
  const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href: `/node_modules/${path}` });
  document.querySelector('link[href="layout.css"]').before(link);
  // A stylesheet that imports a blocked web font applies, but fires `error` instead of `load`.
  return new Promise((resolve) => Object.assign(link, { onload: resolve, onerror: resolve }));
}

/** Removes the page, with the overlays that its library added to the body. */
export function unmountPage() {
  application?.unmount();
  mountCallbacks.length = 0;
  document.body.replaceChildren(Object.assign(document.createElement("div"), { id: "root" }));
  scrollTo(0, 0);
}

/** Renders `page` into #root, and resolves when its containers and fonts are ready. */
export async function mountPage(page, vuePlugin) {
  const root = document.getElementById("root");
  if (React) ReactDOM.flushSync(() => (application = ReactDOM.createRoot(root)).render(page));
  else if (Vue) (application = Vue.createApp({ render: () => page })).use(vuePlugin ?? (() => {})).mount(root);
  else root.append(page);
  // Ionic loads each component's code on first use.
  await Promise.all([...root.querySelectorAll("*")].map((element) => element.componentOnReady?.()));
  for (const callback of mountCallbacks) await callback();
  await document.fonts.ready;
}
