// Measures visible text. A fragment is the part of a DOM text node that lies on one line.
const ICON_FONT_PATTERN = /^[^,]*(icon|awesome|symbols|glyph|feather|themify)/i;
const PRIVATE_USE_PATTERN = /^[\p{Co}\s]+$/u;
const SYMBOL_PATTERN = /^(\p{Extended_Pictographic}\uFE0F?|[×✕✖☰⋮⋯‹›«»❮❯←-⇿▲-◄★☆✓✔])$/u;
const MIN_FONT_SIZE_PX = 5;

function getFont(node) {
  return node.memoise("font", () => {
    const { fontWeight, fontSize, fontFamily, fontStyle } = node.style;
    const css = `${fontStyle} ${fontWeight} ${fontSize} ${fontFamily}`;
    if (canvasContext.lastFont !== css) canvasContext.font = canvasContext.lastFont = css;
    const { fontBoundingBoxAscent: ascent, fontBoundingBoxDescent: descent } =
      canvasContext.measureText("x");
    return { css, size: parseFloat(fontSize), weight: Number(fontWeight), ascent, descent };
  });
}

function measureTextWidth(node, text) {
  canvasContext.font = canvasContext.lastFont = getFont(node).css;
  return canvasContext.measureText(text).width;
}

function transformCase(text, transform) {
  if (transform === "uppercase") return text.toUpperCase();
  if (transform === "lowercase") return text.toLowerCase();
  return transform === "capitalize"
    ? text.replace(/(?<!\S)\p{L}/gu, (letter) => letter.toUpperCase())
    : text;
}

const isIconText = (text, style) =>
  PRIVATE_USE_PATTERN.test(text) || ICON_FONT_PATTERN.test(style.fontFamily);

// Returns the visible fragments of `textNode`, a child of `node`, as `{node, box, text, size}`.
function measureFragments(node, textNode, occlusion) {
  const font = getFont(node);
  const isTransparent =
    parseColour(node.style.webkitTextFillColor)[3] < MIN_OPACITY &&
    !node.findAncestor((other) => other.style.backgroundClip === "text", 2);
  if (isTransparent || !font.size) return [];
  const fragments = [];
  const getRects = (start, end) => {
    range.setStart(textNode, start);
    range.setEnd(textNode, end);
    return [...range.getClientRects()].filter((rect) => rect.width > 0);
  };
  // Returns whether `rect` is visible, after adding it to the last fragment or to a new one.
  const append = (rect, text, minFraction) => {
    const zoom = rect.height / (font.ascent + font.descent);
    const size = Math.abs(zoom - 1) < 0.1 ? font.size : font.size * zoom;
    const isRotated = zoom > 1.5 && text.length > 2 && rect.height > rect.width;
    if (size < MIN_FONT_SIZE_PX || isRotated) return true;
    const fullBox = getBaselineBox(
      rect.left,
      rect.right,
      rect.top + (font.ascent * size) / font.size,
      size,
    );
    const box = occlusion.findVisiblePart(node, fullBox, node.contentClip, minFraction);
    if (!box) return false;
    const last = fragments.at(-1);
    if (last && isSameRow(last.box, box) && computeHorizontalGap(last.box, box) < 1.5 * size) {
      Object.assign(last, { box: mergeBoxes([last.box, box]), text: last.text + text });
    } else fragments.push({ node, box, text, size });
    return true;
  };
  const rects = getRects(0, textNode.length);
  if (!rects.some((rect) => computeOverlap(rectToBox(rect), node.contentClip))) return [];
  const isPadded = /^\s|\s$/.test(textNode.data);
  if (isPadded || rects.length > 1 || !append(rects[0], textNode.data, 0.99)) {
    for (const { 1: space, 2: word, index } of textNode.data.matchAll(/(\s*)(\S+)/g)) {
      const start = index + space.length;
      const wordRects = getRects(start, start + word.length);
      if (wordRects[0]?.top > innerHeight) break;
      if (!wordRects.some((rect) => touchesViewport(rectToBox(rect)))) continue;
      if (wordRects.length === 1 && append(wordRects[0], space + word, 0.9)) continue;
      for (let offset = 0; offset < word.length; offset++) {
        const [rect] = getRects(start + offset, start + offset + 1);
        if (rect) append(rect, (offset ? "" : space) + word[offset], 0.6);
      }
    }
  }
  for (const fragment of fragments) {
    fragment.text = transformCase(
      fragment.text.replace(/\s+/g, " ").trim(),
      node.style.textTransform,
    ).toWellFormed();
  }
  return fragments;
}

// Returns the rows of text that a native field displays. They have no DOM text nodes.
function getFieldRows(node) {
  const { element, tag } = node;
  if (tag === "select") {
    const options =
      element.size > 1 || element.multiple ? element.options : element.selectedOptions;
    return [...options].map((option) => option.label);
  }
  if (element.type === "password" && element.value) return ["•".repeat(element.value.length)];
  if (element.type === "date") return [element.value ? "00/00/0000" : "mm/dd/yyyy"];
  if (element.type === "file") return ["Choose File   No file chosen"];
  if (/^(checkbox|radio|range|color|image)$/.test(element.type)) return [];
  const defaultValue = { submit: "Submit", reset: "Reset" }[element.type];
  const placeholderStyle = getComputedStyle(element, "::placeholder");
  const showsPlaceholder =
    placeholderStyle.opacity > 0 && parseColour(placeholderStyle.color)[3] > 0;
  const text = element.value || defaultValue || (showsPlaceholder ? element.placeholder : "");
  if (tag !== "textarea") return [text];
  return text.split("\n").flatMap((paragraph) => {
    const rows = [""];
    for (const word of paragraph.split(" ")) {
      const extended = `${rows.at(-1)} ${word}`.trim();
      if (measureTextWidth(node, extended) > getWidth(node.contentBox)) rows.push(word);
      else rows[rows.length - 1] = extended;
    }
    return rows;
  });
}

// Returns the fragments of the value or placeholder of an input, select or textarea.
function measureFieldFragments(node, occlusion) {
  const [font, area, rows] = [getFont(node), node.contentBox, getFieldRows(node)];
  const { textAlign, direction, lineHeight, textTransform, textIndent, appearance } = node.style;
  const fontHeight = font.ascent + font.descent;
  const isMultiline = node.tag === "textarea" || rows.length > 1;
  const rowHeight = isMultiline ? parseFloat(lineHeight) || fontHeight : getHeight(area);
  const alignment =
    { center: 0.5, right: 1, left: 0 }[textAlign] ??
    Number((direction === "rtl") !== (textAlign === "end"));
  const indent = parseFloat(textIndent) + (node.tag === "select" && appearance !== "none" ? 4 : 0);
  return rows.flatMap((row, index) => {
    const text = transformCase(row.trim(), textTransform);
    const width = Math.min(measureTextWidth(node, text), getWidth(area));
    const left = area[0] + indent + alignment * (getWidth(area) - width);
    const optionBox = rows.length > 1 && node.element.options?.[index].getBoundingClientRect();
    const middle = optionBox
      ? optionBox.top + optionBox.height / 2
      : area[1] + (index + 0.5) * rowHeight;
    const fullBox = getBaselineBox(
      left,
      left + width,
      middle - fontHeight / 2 + font.ascent,
      font.size,
    );
    const box =
      text && occlusion.findVisiblePart(node, fullBox, intersectBoxes(node.clip, node.box), 0.6);
    return box ? [{ node, box, text, size: font.size }] : [];
  });
}

// Returns the fragments that canvas_text.js recorded for a canvas.
function measureCanvasFragments(node, occlusion) {
  const zoom = getWidth(node.box) / node.element.width;
  return [...(node.element.screenlensTexts?.values() ?? [])].flatMap(
    ({ text, left, right, baseline, size }) => {
      const fullBox = getBaselineBox(left, right, baseline, size).map(
        (edge, i) => node.box[i % 2] + edge * zoom,
      );
      const box = occlusion.findVisiblePart(
        node,
        fullBox,
        intersectBoxes(node.clip, node.box),
        0.6,
      );
      return box ? [{ node, box, text, size: size * zoom }] : [];
    },
  );
}
