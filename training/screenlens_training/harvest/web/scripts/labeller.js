// Walks the layout tree from the leaves up. Each node yields labels, and the text fragments that
// continue its parent's inline formatting context.
const isFragment = (item) => !("kind" in item);

class Labeller {
  lines = [];

  constructor() {
    this.root = buildLayoutTree();
    this.occlusion = new Occlusion(this.root);
    this.bodyFontSize = this.estimateBodyFontSize();
    locateFormControls(this.root);
    this.toggleNodes = this.root.flatten().filter(({ toggle }) => toggle);
  }

  estimateBodyFontSize() {
    const sizes = this.root.flatten().flatMap((node) => {
      const length = node.contents.reduce((sum, item) => sum + (item.data?.trim().length ?? 0), 0);
      return length
        ? Array(Math.min(Math.ceil(length / 10), 20)).fill(parseFloat(node.style.fontSize))
        : [];
    });
    return Math.min(Math.max(sizes.sort((a, b) => a - b)[sizes.length >> 1] ?? 16, 12), 17);
  }

  // Returns a list of one label for the visible part of `box`, or an empty list.
  labelVisiblePart(node, kind, box, properties) {
    const part = this.occlusion.findVisiblePart(node, box);
    return part ? [createLabel(node, kind, part, properties)] : [];
  }

  // Returns `items` with each run of fragments replaced by text and link labels.
  flushFragments(items) {
    const labels = [];
    let run = [];
    for (const item of [...items, null]) {
      if (item && isFragment(item)) {
        run.push(item);
        continue;
      }
      // An inline icon or chip does not end a paragraph.
      if (run.length && !/^(icon|chip)$/.test(item?.kind)) {
        const lines = joinLines(run);
        this.lines.push(...lines.filter(({ text }) => !SYMBOL_PATTERN.test(text)));
        labels.push(
          ...joinParagraphs(lines).flatMap((paragraph) =>
            labelParagraph(paragraph, this.bodyFontSize),
          ),
        );
        run = [];
      }
      if (item) labels.push(item);
    }
    return labels;
  }

  visitText(node, textNode) {
    if (!node.isPainted || !textNode.data.trim()) return [];
    const fragments = measureFragments(node, textNode, this.occlusion);
    if (!fragments.length || !isIconText(textNode.data, node.style)) return fragments;
    return [createLabel(node, "icon", mergeLabelBoxes(fragments))];
  }

  visitMedia(node, kind) {
    if (!node.isPainted) return [];
    if (node.tag === "canvas") this.lines.push(...measureCanvasFragments(node, this.occlusion));
    for (const part of kind === "icon" ? [] : node.flatten()) {
      const texts = part.contents.filter((item) => !(item instanceof LayoutNode));
      this.lines.push(...texts.flatMap((text) => this.visitText(part, text)).filter(isFragment));
    }
    const box = node.tag === "img" ? node.contentBox : node.box;
    return this.labelVisiblePart(node, kind, box, { name: getAccessibleName(node) });
  }

  visitContents(node) {
    const mediaKind = getMediaKind(node);
    if (mediaKind) return this.visitMedia(node, mediaKind);
    const items = node.contents.flatMap((item) =>
      item instanceof LayoutNode ? this.visit(item) : this.visitText(node, item),
    );
    if (!node.isPainted || node.style.display === "contents") return items;
    if (/^(input|select|textarea)$/.test(node.tag))
      items.push(...measureFieldFragments(node, this.occlusion));
    const graphics = findCssGraphics(node, items.length > 0 || node.tag === "input");
    return [...graphics.flatMap(([kind, box]) => this.labelVisiblePart(node, kind, box)), ...items];
  }

  isTogglePart(label) {
    const isInside = ({ toggle, layer }) =>
      isMostlyInside(label.box, padBox(toggle.box, 4)) && Math.abs(layer - label.node.layer) < 8;
    return (
      this.toggleNodes.some(isInside) && !flattenLabels([label]).some(({ isToggle }) => isToggle)
    );
  }

  // Returns the labels and the unconsumed fragments of the node's subtree.
  visit(node) {
    const items = this.visitContents(node).filter(
      (item) => isFragment(item) || !this.isTogglePart(item),
    );
    if (node.toggle) {
      const { kind, box, states } = node.toggle;
      const part = this.occlusion.findVisiblePart(node, box, node.clip, MIN_VISIBLE_FRACTION, true);
      if (part) items.unshift(createLabel(node, kind, part, { states, isToggle: true }));
    }
    const { display } = node.style;
    const isClickable = !node.isControlPart && (isClickableElement(node) || looksClickable(node));
    if (
      display === "contents" ||
      (display === "inline" && !node.field && !isClickable && !getPaint(node).isFramed)
    )
      return items;
    const isInlineText = display === "inline" && items.length > 0 && items.every(isFragment);
    const isBoxed =
      getPaint(node).isFramed &&
      parseFloat(node.style.paddingLeft) >= 3 &&
      !/^(code|kbd|mark)$/.test(node.tag) &&
      node.element.getClientRects().length === 1;
    if (isInlineText && !isBoxed && !node.field && node.role !== "tab") {
      if (isClickable) for (const fragment of items) fragment.link ??= node;
      return items;
    }
    const children = this.flushFragments(items);
    attachCaptions(children);
    return (node.labels = this.labelNode(node, children, isClickable));
  }

  labelNode(node, children, isClickable) {
    // An inline or collapsed element does not enclose its block or floating children.
    const isEnclosing = node.style.display !== "inline" && getShortSide(node.box) >= 2;
    if (isClickable && !isEnclosing && children.length)
      node.box = mergeLabelBoxes(hasFrame(node) ? [node, ...children] : children);
    const box =
      node.isPainted &&
      this.occlusion.findVisiblePart(
        node,
        node.field?.box ?? node.box,
        node.clip,
        MIN_VISIBLE_FRACTION,
        Boolean(node.field),
      );
    const overlays = ungroupLabels(children).filter(
      ({ kind }) => kind === "popup" || kind === "drawer",
    );
    if (overlays.length) {
      const remaining = unwrapLabels(children, isGroup).filter(
        (label) => !overlays.includes(label),
      );
      return [...this.labelNode(node, remaining, isClickable), ...overlays];
    }
    if (box && node.field) return [labelField(node, box, children)];
    const control = box && isClickable && labelClickable(node, box, children);
    if (control)
      return isCell(node) && isInDataTable(node)
        ? [{ ...control, kind: "table_cell", box }]
        : [control];
    const dividers = findDividerBoxes(node).flatMap((rule) => {
      const part = this.occlusion.findVisiblePart(node, padBox(rule, 0.5), node.clip, 0.2);
      return part
        ? [createLabel(node, "divider", intersectBoxes(expandDividerBox(part), getViewportBox()))]
        : [];
    });
    if (box && node.element.matches(".leaflet-container")) {
      return [
        createLabel(node, "map", box, { children: flattenLabels(children).filter(isInteractive) }),
      ];
    }
    const rows = box && labelListRows(node, this.occlusion);
    if (rows) children = [createLabel(node, "list", mergeLabelBoxes(rows), { children: rows })];
    const kind = box ? classifyStructure(node, box, children, this.occlusion) : "";
    if (!kind)
      return [
        ...(children.length > 1
          ? [createLabel(node, "", mergeLabelBoxes(children), { children })]
          : children),
        ...dividers,
      ];
    return [...this.labelStructure(node, kind, box, children), ...dividers];
  }

  labelStructure(node, kind, box, children) {
    const isPanel = (label) => label.kind === "container" || label.kind === "card";
    const outermost = ungroupLabels(children);
    if (
      isPanel({ kind }) &&
      outermost.length === 1 &&
      outermost[0].kind !== "image" &&
      !isPanel(outermost[0]) &&
      isSimilarBox(outermost[0].box, box)
    )
      return children;
    const isRedundant = (label) =>
      (isPanel(label) && !label.states.length && isSimilarBox(label.box, box)) ||
      (kind === "toolbar" && label.kind === kind);
    children = unwrapLabels(children, isRedundant);
    if (kind === "tabs" && !getPaint(node).isFramed) box = mergeLabelBoxes(children);
    if (kind === "rating" || kind === "page_indicator") {
      // The stars and dots are parts of the control, and only their states remain.
      const targets = flattenLabels(children).filter(isInteractive);
      const parts = targets.map((target) =>
        createLabel(target.node, "", target.box, { states: ["interactive"] }),
      );
      return [createLabel(node, kind, mergeLabelBoxes(children), { children: parts })];
    }
    const hasPlainText =
      kind === "chip" ||
      kind === "table_cell" ||
      (kind === "toolbar" && Math.min(innerWidth, innerHeight) < 500);
    if (hasPlainText)
      for (const label of flattenLabels(children))
        if (label.kind === "heading") label.kind = "text";
    return [createLabel(node, kind, box, { children })];
  }

  // Under a scrim, only toolbars and their contents are labelled, and nothing has a state.
  applyScrims(labels, isInToolbar = false) {
    return labels.flatMap((label) => {
      const isKept = isInToolbar || label.kind === "toolbar";
      label.children = this.applyScrims(label.children, isKept);
      if (!this.occlusion.isUnderScrim(label.node, label.box)) return [label];
      return isKept ? [{ ...label, states: [] }] : label.children;
    });
  }
}

let measuredNodes = [];

// Returns the viewport's element tree and text lines, in CSS pixels.
function labelViewport() {
  const labeller = new Labeller();
  const labels = labeller.applyScrims(labeller.flushFragments(labeller.visit(labeller.root)));
  removeInvisibleStates(labels);
  measuredNodes = flattenLabels(labels).map(({ node }) => [
    node.element,
    node.element.getBoundingClientRect(),
  ]);
  let children = serialiseLabels(labels);
  if (children.length === 1 && isGroup(children[0])) children = children[0].children;
  const root = {
    type: inferLayoutType({ children }),
    kind: "",
    box: getViewportBox(),
    text: "",
    name: "",
    states: [],
    children,
  };
  return { root, lines: labeller.lines.map(({ box, text }) => ({ box, text })) };
}

// Whether the elements have moved since `labelViewport`, so that a screenshot may not match.
function hasLayoutChanged() {
  const moved = measuredNodes.filter(([element, { x, y }]) => {
    const rect = element.getBoundingClientRect();
    return Math.abs(rect.x - x) > 1.5 || Math.abs(rect.y - y) > 1.5;
  });
  return moved.length > 0.02 * measuredNodes.length;
}
