// What an element paints: fills, borders, shadows and pseudo-elements.
const SIDES = ["Left", "Top", "Right", "Bottom"];
// The smallest difference in an 8-bit channel that is visible as an edge.
const MIN_COLOUR_DISTANCE = 4;
const colourContext = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
const parsedColours = new Map();

// Returns [red, green, blue, alpha] for any CSS colour, with alpha from 0 to 1.
function parseColour(colour) {
  if (!parsedColours.has(colour)) {
    colourContext.clearRect(0, 0, 1, 1);
    colourContext.fillStyle = colour;
    colourContext.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = colourContext.getImageData(0, 0, 1, 1).data;
    parsedColours.set(colour, [red, green, blue, alpha / 255]);
  }
  return parsedColours.get(colour);
}

const blendColours = (top, base) => base.map((value, i) => value + (top[i] - value) * top[3]);
const isDistinct = (colour, base) =>
  blendColours(colour, base).some((value, i) => Math.abs(value - base[i]) >= MIN_COLOUR_DISTANCE);

// Returns the RGB colour behind the node's contents, from its own and its ancestors' fills.
function getBackdrop(node) {
  if (!node) return [255, 255, 255];
  return node.memoise("backdrop", () =>
    blendColours(parseColour(node.style.backgroundColor), getBackdrop(node.parent)),
  );
}

function hasLoadedImage(backgroundImage) {
  const url = /url\("(.*?)"\)/.exec(backgroundImage)?.[1];
  if (!url) return false;
  return (
    url.startsWith("data:") ||
    !performance.getEntriesByName(url).some(({ responseStatus }) => responseStatus >= 400)
  );
}

function describePaint(style, backdrop) {
  const hasBorder = (side) =>
    parseFloat(style[`border${side}Width`]) > 0 &&
    isDistinct(parseColour(style[`border${side}Color`]), backdrop);
  const { backgroundImage, boxShadow } = style;
  const borders = style.borderWidth === "0px" ? [] : SIDES.filter(hasBorder);
  const hasFill =
    isDistinct(parseColour(style.backgroundColor), backdrop) ||
    (backgroundImage.includes("gradient(") && !style.backgroundClip.includes("text"));
  const hasShadow = [...boxShadow.matchAll(/(\w+\([^)]*\))([^,]*)/g)].some(
    ([, colour, lengths]) => /[1-9]/.test(lengths) && parseColour(colour)[3] > 0.02,
  );
  const isFramed = hasFill || hasShadow || borders.length >= 3;
  return { borders, hasFill, hasShadow, isFramed, hasImage: hasLoadedImage(backgroundImage) };
}

const NO_PAINT = { borders: [] };
const getPaint = (node) =>
  node.memoise("paint", () =>
    node.isPainted && node.style.display !== "contents"
      ? describePaint(node.style, getBackdrop(node.parent))
      : NO_PAINT,
  );

// Whether the node, a pseudo-element or a descendant of about its size draws a frame.
function hasFrame(node) {
  const fillsNode = (part) => isSimilarBox(part.box, node.box);
  return node.memoise(
    "frame",
    () =>
      getPaint(node).isFramed ||
      getPseudoElements(node).some((pseudo) => pseudo.paint.isFramed && fillsNode(pseudo)) ||
      node.children.some((child) => fillsNode(child) && hasFrame(child)),
  );
}

// Returns the bounds of the node's text and in-flow children, or null if it has none.
function measureContents(node) {
  const boxes = node.contents.flatMap((item) => {
    if (item instanceof LayoutNode) return item.isOutOfFlow ? [] : [item.box];
    range.selectNodeContents(item);
    return item.data.trim() ? [rectToBox(range.getBoundingClientRect())] : [];
  });
  const nonEmpty = boxes.filter((box) => computeArea(box) > 1);
  return nonEmpty.length ? mergeBoxes(nonEmpty) : null;
}

// The DOM has no geometry for pseudo-elements, so this estimates it from the computed style.
function estimatePseudoBox(node, style, isBefore) {
  const fontSize = parseFloat(style.fontSize);
  const [width, height] = [style.width, style.height].map((size) =>
    size.endsWith("px") ? parseFloat(size) : 1.2 * fontSize,
  );
  if (style.position === "absolute") {
    const block = node.findAncestor((other) => other.position !== "static" || other.isTransformed);
    const { e: shiftX, f: shiftY } = new DOMMatrix(style.transform);
    const left =
      (block?.box[0] ?? 0) + parseFloat(style.left) + parseFloat(style.marginLeft) + shiftX;
    const top = (block?.box[1] ?? 0) + parseFloat(style.top) + parseFloat(style.marginTop) + shiftY;
    return [left, top, left + width, top + height];
  }
  const [area, contents] = [node.contentBox, measureContents(node)];
  const isShape =
    style.content === '""' && style.width.endsWith("px") && style.height.endsWith("px");
  if (!contents && isShape && width < getWidth(area)) {
    const isCentred = [node.style.textAlign, node.style.justifyContent].includes("center");
    const left =
      area[0] + (isCentred ? (getWidth(area) - width) / 2 : parseFloat(style.marginLeft));
    return [left, area[1], left + width, area[3]];
  }
  if (!contents) return area;
  const middle = (contents[1] + Math.min(contents[3], contents[1] + 2.5 * fontSize)) / 2;
  const [top, bottom] = [middle - height / 2, middle + height / 2];
  if (isBefore === (style.direction === "ltr")) {
    const right = contents[0] - parseFloat(style.marginRight) - parseFloat(style.paddingRight);
    return [Math.max(area[0], right - width), top, right, bottom];
  }
  const isPushedToEnd = style.float === "right" || node.style.display.includes("flex");
  const left = isPushedToEnd ? area[2] - width : contents[2] + parseFloat(style.marginLeft);
  return [left, top, Math.min(area[2], left + width), bottom];
}

// Returns the node's painted ::before and ::after, each as `{style, text, paint, box}`.
function getPseudoElements(node) {
  return node.memoise("pseudo", () =>
    ["::before", "::after"].flatMap((name) => {
      const style = getComputedStyle(node.element, name);
      if (style.content === "none" || style.display === "none" || !node.isPainted) return [];
      if (style.opacity < MIN_OPACITY || style.visibility !== "visible") return [];
      const text = /^"(.*?)"/.exec(style.content)?.[1].trim() ?? "";
      const paint = describePaint(style, getBackdrop(node));
      paint.hasImage ||= style.content.startsWith("url(");
      if (!text && !paint.isFramed && !paint.hasImage && !paint.borders.length) return [];
      const box = estimatePseudoBox(node, style, name === "::before");
      return box.every(Number.isFinite) ? [{ style, text, paint, box }] : [];
    }),
  );
}
