// Builds the layout tree: one `LayoutNode` for each element of the flat tree (shadow roots and slots
// resolved) that is, or has a descendant, in the viewport. Boxes are in CSS pixels.
const MIN_OPACITY = 0.1;
const SKIPPED_TAGS = new Set(["script", "style", "head", "template", "br", "defs", "iframe"]);

const getWidth = (box) => box[2] - box[0];
const getHeight = (box) => box[3] - box[1];
// `buildLayoutTree` updates this copy, because reading the window's size is slow.
let viewportBox = [0, 0, innerWidth, innerHeight];
const getViewportBox = () => [...viewportBox];
const padBox = (box, padding) => box.map((edge, i) => edge + (i < 2 ? -padding : padding));
const computeOverlap = (a, b) => computeArea(intersectBoxes(a, b));
const isMostlyInside = (inner, outer) => computeOverlap(inner, outer) >= 0.8 * computeArea(inner);
const isSimilarBox = (a, b) => isMostlyInside(a, b) && isMostlyInside(b, a);
const isSameRow = (a, b) =>
  Math.min(a[3], b[3]) - Math.max(a[1], b[1]) > 0.5 * Math.min(getHeight(a), getHeight(b));
const computeHorizontalGap = (a, b) => Math.max(a[0], b[0]) - Math.min(a[2], b[2]);
const touchesViewport = (box) =>
  box[2] > 0 && box[3] > 0 && box[0] < viewportBox[2] && box[1] < viewportBox[3];

class LayoutNode {
  #cache = new Map();
  #style;

  constructor(element, parent) {
    Object.assign(this, { element, parent, tag: element.localName });
    this.box = rectToBox(element.getBoundingClientRect());
    // `contents` also has the DOM text nodes, in order.
    this.contents = [];
    this.children = [];
  }

  memoise(key, compute) {
    if (!this.#cache.has(key)) this.#cache.set(key, compute());
    return this.#cache.get(key);
  }

  get style() {
    return (this.#style ??= getComputedStyle(this.element));
  }

  get role() {
    return this.element.getAttribute("role") ?? "";
  }

  // The tag, role, ID, part and classes as lower-case words, each between spaces.
  get keywords() {
    return this.memoise("keywords", () => {
      const values = ["role", "id", "part", "class"].map((key) => this.element.getAttribute(key));
      // A utility class with a variant, such as `disabled:opacity-50`, describes no current state.
      const names = [this.tag, ...values].join(" ").replace(/\S*[:[]\S*/g, "");
      const words = names.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase();
      return ` ${words.replace(/[^a-z0-9]+/g, " ")} `;
    });
  }

  get position() {
    return this.memoise("position", () => this.style.position);
  }

  get isOutOfFlow() {
    return this.position === "absolute" || this.position === "fixed";
  }

  get isInTopLayer() {
    return this.memoise(
      "top",
      () => this.isOutOfFlow && this.element.matches(":modal, :popover-open"),
    );
  }

  get isTransformed() {
    return this.memoise("transformed", () => {
      const { transform, translate, filter, contain } = this.style;
      const hasEffect = [transform, translate, filter].some((value) => value !== "none");
      return hasEffect || /layout|paint|strict|content/.test(contain);
    });
  }

  get opacity() {
    return this.memoise("opacity", () =>
      this.parent ? this.style.opacity * this.parent.opacity : 1,
    );
  }

  get isPainted() {
    return this.memoise(
      "painted",
      () => this.opacity >= MIN_OPACITY && this.style.visibility === "visible",
    );
  }

  get containingBlock() {
    if (!this.isOutOfFlow) return this.parent;
    if (this.isInTopLayer) return null;
    const isAbsolute = this.position === "absolute";
    return this.parent?.findAncestor(
      (node) => node.isTransformed || (isAbsolute && node.position !== "static"),
    );
  }

  // The region in which this element can paint.
  get clip() {
    return this.memoise("clip", () => {
      const isErased =
        /^inset\((50|100)%|^circle\(0/.test(this.style.clipPath) ||
        (this.isOutOfFlow && /^rect\([01]px,? [01]px,? [01]px/.test(this.style.clip));
      return isErased ? [0, 0, 0, 0] : (this.containingBlock?.contentClip ?? getViewportBox());
    });
  }

  // The region in which this element's contents can paint.
  get contentClip() {
    return this.memoise("contentClip", () => {
      const { overflowX, overflowY, display, contain } = this.style;
      // The overflow of the root and the body applies to the viewport.
      if (/^(html|body)$/.test(this.tag) || /^(inline|contents)$/.test(display)) return this.clip;
      const isContained = /paint|strict|content/.test(contain);
      const clipsAxis = [overflowX, overflowY].map((value) => isContained || value !== "visible");
      return intersectBoxes(this.clip, this.box).map((edge, i) =>
        clipsAxis[i % 2] ? edge : this.clip[i],
      );
    });
  }

  get contentBox() {
    const getInset = (side) =>
      parseFloat(this.style[`padding${side}`]) + parseFloat(this.style[`border${side}Width`]);
    const insets = ["Left", "Top", "Right", "Bottom"].map(getInset);
    return this.box.map((edge, i) => edge + (i < 2 ? insets[i] : -insets[i]));
  }

  // Returns this node or its nearest ancestor that satisfies `predicate`, within `maxDistance` levels.
  findAncestor(predicate, maxDistance = Infinity) {
    for (let node = this; node && maxDistance-- >= 0; node = node.parent) {
      if (predicate(node)) return node;
    }
    return null;
  }

  // Whether the keywords of this node, or of an ancestor below the body, match `pattern`.
  isWithin(pattern, maxDistance = Infinity) {
    const matches = (node) => !/^(html|body)$/.test(node.tag) && pattern.test(node.keywords);
    return Boolean(this.findAncestor(matches, maxDistance));
  }

  contains(other) {
    return this.index <= other.index && other.index <= this.lastDescendantIndex;
  }

  // Returns this node and its descendants in pre-order.
  flatten(nodes = []) {
    nodes.push(this);
    for (const child of this.children) child.flatten(nodes);
    return nodes;
  }
}

// Stencil components, such as Ionic's, override `childNodes` to hide their own markup.
const getChildNodes = Object.getOwnPropertyDescriptor(Node.prototype, "childNodes").get;

function getFlatChildren(element) {
  const assigned = element.localName === "slot" ? element.assignedNodes() : [];
  if (assigned.length) return assigned;
  if (element.localName === "details" && !element.open)
    return element.querySelectorAll(":scope > summary");
  if (/^(select|textarea|video|canvas|object|audio)$/.test(element.localName)) return [];
  return getChildNodes.call(element.shadowRoot ?? element);
}

// Returns the ancestors of the elements that can be in the viewport although their parent is not.
function findAncestorsOfOverlays() {
  const ancestors = new Set();
  const isOverlay = (element) =>
    !element.offsetParent &&
    element.offsetWidth > 0 &&
    touchesViewport(rectToBox(element.getBoundingClientRect()));
  for (const element of document.querySelectorAll(
    "div, nav, header, aside, dialog, button, [class*=top]",
  )) {
    if (!isOverlay(element)) continue;
    for (let parent = element; parent; parent = parent.parentElement) ancestors.add(parent);
  }
  return ancestors;
}

// Returns the root of the layout tree.
function buildLayoutTree() {
  viewportBox = [0, 0, visualViewport.width, visualViewport.height];
  let nodeCount = 0;
  const fixedAncestors = findAncestorsOfOverlays();
  const visit = (element, parent) => {
    if (SKIPPED_TAGS.has(element.localName)) return null;
    const node = new LayoutNode(element, parent);
    node.index = nodeCount++;
    const isContents = !computeArea(node.box) && node.style.display === "contents";
    if (isContents) node.box = parent.box;
    else if (!computeArea(node.box) && node.style.display === "none") return null;
    const isInViewport = touchesViewport(node.box);
    const isDistant = node.box[1] > viewportBox[3] + 200 || node.box[3] < -200;
    const overflows = () => element.scrollHeight > getHeight(node.box) + 100;
    if (
      isDistant &&
      computeArea(node.box) &&
      !fixedAncestors.has(element) &&
      !(node.box[3] < 0 && overflows())
    )
      return null;
    if (isInViewport && node.style.contentVisibility === "hidden") return node;
    for (const child of getFlatChildren(element)) {
      if (child.nodeType === Node.TEXT_NODE && isInViewport) node.contents.push(child);
      const childNode = child.nodeType === Node.ELEMENT_NODE && visit(child, node);
      if (childNode) (node.contents.push(childNode), node.children.push(childNode));
    }
    node.lastDescendantIndex = nodeCount - 1;
    return isInViewport || node.children.length || !parent ? node : null;
  };
  return visit(document.documentElement, null);
}
