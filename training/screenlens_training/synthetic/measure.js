// Renders a screen's HTML and extracts its element tree and text lines.
// Boxes are [left, top, right, bottom]: in CSS pixels internally, in image pixels in the result.
const MAX_CAPTION_GAP_PX = 320;
// These may have no fill or border, so they are invisible if all their content is clipped.
const CONTENT_DEFINED_KINDS = ["link", "icon_button", "menu_item", "tab", "list_item"];
// Sets the font of `canvasContext` to the element's, and returns its size and case.
function selectFont(element) {
  const style = getComputedStyle(element);
  canvasContext.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
  return { size: parseFloat(style.fontSize), isUppercase: style.textTransform === "uppercase" };
}

// Returns functions that convert the element's range rectangles and strings to what is displayed.
// A range's height depends on font metrics, which vary widely, so boxes are based on the baseline.
function createTextHelpers(element) {
  const { size, isUppercase } = selectFont(element);
  const ascent = canvasContext.measureText("x").fontBoundingBoxAscent;
  const bars = element.closest(".bars");
  const getTextBox = (rect) => {
    if (bars)
      return [
        rect.left,
        (rect.top + rect.bottom - size) / 2,
        rect.right,
        (rect.top + rect.bottom + size) / 2,
      ];
    return getBaselineBox(rect.left, rect.right, rect.top + ascent, size);
  };
  return {
    getTextBox,
    getDisplayedText: (text) => (bars ? "" : isUppercase ? text.toUpperCase() : text).trim(),
  };
}

// Returns the box and text of each visible line of the element.
function measureLines(element, clip, covers) {
  const { getTextBox, getDisplayedText } = createTextHelpers(element);
  const lines = [];
  const appendText = (box, text) => {
    const last = lines.at(-1);
    const continuesLine = last && Math.abs(last.box[1] - box[1]) < 4 && box[0] - last.box[2] < 24;
    if (continuesLine)
      Object.assign(last, {
        box: text.trim() ? mergeBoxes([last.box, box]) : last.box,
        text: last.text + text,
      });
    else if (text.trim()) lines.push({ box, text });
  };
  const textWalker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let node; (node = textWalker.nextNode());) {
    range.selectNodeContents(node);
    const rects = range.getClientRects();
    if (!rects.length) continue;
    if (rects.length === 1 && getVisiblePart(getTextBox(rects[0]), clip, covers, 0.999)) {
      appendText(getTextBox(rects[0]), node.data);
      continue;
    }
    for (let i = 0; i < node.length; i++) {
      range.setStart(node, i);
      range.setEnd(node, i + 1);
      const part = getVisiblePart(getTextBox(range.getBoundingClientRect()), clip, covers, 0.5);
      if (part) appendText(part, node.data[i]);
    }
  }
  return lines.map((line) => ({ box: line.box, text: getDisplayedText(line.text) }));
}

// Returns the bounds of an icon's glyph, with 1 px of padding.
function measureGlyphBox(icon) {
  selectFont(icon);
  range.selectNodeContents(icon);
  const rect = range.getBoundingClientRect();
  const metrics = canvasContext.measureText(icon.textContent);
  const baseline = rect.top + metrics.fontBoundingBoxAscent;
  return [
    rect.left - metrics.actualBoundingBoxLeft - 1,
    baseline - metrics.actualBoundingBoxAscent - 1,
    rect.left + metrics.actualBoundingBoxRight + 1,
    baseline + metrics.actualBoundingBoxDescent + 1,
  ];
}

// Returns whether `element` follows `other` in document order, which is the painting order here.
const isPaintedAfter = (element, other) =>
  other.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING;

// Moves the text that follows, or else precedes, a checkbox or radio button in `siblings` into it.
function attachCaption(siblings) {
  const isCaption = (node) =>
    node?.kind === "text" || (node?.kind === "" && isCaption(node.children[0]));
  const index = siblings.findIndex(
    (node) => ["checkbox", "radio_button"].includes(node.kind) && !node.children.length,
  );
  if (index < 0) return;
  const captionIndex = [index + 1, index - 1].find((i) => isCaption(siblings[i]));
  if (captionIndex === undefined) return;
  const [control, caption] = [siblings[index], siblings[captionIndex]];
  if (control.box[0] - caption.box[2] > MAX_CAPTION_GAP_PX) return;
  if (caption.box[0] - control.box[2] > MAX_CAPTION_GAP_PX) return;
  const box = mergeBoxes([control.box, caption.box]);
  Object.assign(control, { type: "row", box, children: [caption] });
  siblings.splice(captionIndex, 1);
}

// Returns `{root, lines}` as JSON, with boxes multiplied by the device scale factor `scale`.
function measureScreen(screen, scale) {
  const lines = [];
  // The traversal removes each cover it reaches, so the rest are drawn above the current element.
  const pendingCovers = [...screen.querySelectorAll("[data-covers]")].map((element) => ({
    element,
    box: rectToBox(element.getBoundingClientRect()),
    scrim: element.dataset.covers === "scrim",
  }));
  const scaleBox = (box) => box.map((v) => Math.round(v * scale * 10) / 10);
  const createNode = (type, kind, box, children = [], text = "", icon = "", states = []) => ({
    type,
    kind,
    box,
    text,
    icon,
    children,
    states,
  });

  function visitElement(element, clip, inBar) {
    while (pendingCovers.length && !isPaintedAfter(pendingCovers[0].element, element))
      pendingCovers.shift();
    if (element.tagName === "svg" || element.tagName === "IMG") return [];
    let kind = element.dataset.kind ?? "";
    const covers = pendingCovers.filter(
      (cover) => !cover.scrim && !element.contains(cover.element),
    );
    // As in the real data sets, only toolbars and status bars keep their labels under a scrim.
    inBar ||= kind === "toolbar" || kind === "status_bar";
    const isUnderScrim = pendingCovers.some((cover) => cover.scrim);
    if (isUnderScrim && !inBar) kind = "";
    const states = isUnderScrim ? [] : (element.dataset.states?.split(" ") ?? []);
    let box = rectToBox(element.getBoundingClientRect());
    const innerClip = element.style.overflow === "hidden" ? intersectBoxes(clip, box) : clip;
    if (!computeArea(intersectBoxes(box, clip)) && computeArea(box)) return [];

    if (element.tagName === "P") {
      const textLines = measureLines(element, innerClip, covers);
      lines.push(...textLines.filter((line) => line.text));
      if (!kind || !textLines.length) return [];
      if (kind === "paragraph" && textLines.length === 1) kind = "text";
      const links = [...element.querySelectorAll("a")].flatMap((link) =>
        measureLines(link, innerClip, covers).map((line) =>
          createNode("leaf", "link", line.box, [], line.text, "", ["interactive"]),
        ),
      );
      const text = textLines
        .map((line) => line.text)
        .join(" ")
        .trim();
      return [
        createNode(
          links.length ? "stack" : "leaf",
          kind,
          mergeBoxes(textLines.map((line) => line.box)),
          links,
          text,
        ),
      ];
    }
    const children = [...element.children].flatMap((child) =>
      visitElement(child, innerClip, inBar),
    );
    if (element.className === "row") attachCaption(children);
    if (kind === "divider") [box, clip] = [expandDividerBox(intersectBoxes(box, clip)), frame];
    if (element.tagName === "I") box = measureGlyphBox(element);
    // Skip an icon for which the font has no glyph.
    if (element.tagName === "I" && computeArea(box) < 16) return [];
    if (kind === "link" && children.length) box = mergeBoxes(children.map((child) => child.box));
    const part = kind && getVisiblePart(box, clip, covers);
    const type = kind === "list" ? "list" : element.className;
    const isEmptyControl = !children.length && element.querySelector("[data-kind]");
    if (isEmptyControl && CONTENT_DEFINED_KINDS.includes(kind)) return [];
    if (part)
      return [
        createNode(
          children.length ? type : "leaf",
          kind,
          part,
          children,
          "",
          element.dataset.icon,
          states,
        ),
      ];
    return children.length > 1
      ? [createNode(type, "", mergeBoxes(children.map((child) => child.box)), children)]
      : children;
  }

  const frame = rectToBox(screen.getBoundingClientRect());
  const nodes = visitElement(screen, frame, false);
  const root =
    nodes.length === 1 && !nodes[0].kind ? nodes[0] : createNode("column", "", frame, nodes);
  const scaleBoxValues = (key, value) => (key === "box" ? scaleBox(value) : value);
  return JSON.stringify({ root: { ...root, box: frame }, lines }, scaleBoxValues);
}

// Replaces the body with `markup`, waits for its images, and returns the labels as JSON.
async function renderAndMeasure(markup, scale) {
  document.body.innerHTML = markup;
  await Promise.all(
    [...document.images].filter((image) => !image.complete).map((image) => image.decode()),
  );
  return measureScreen(document.body.firstElementChild, scale);
}
