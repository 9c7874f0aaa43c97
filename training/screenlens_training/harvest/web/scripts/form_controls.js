// Locates fields, sliders, checkboxes, radio buttons and switches. A kit often hides the native
// input and draws the control with other elements, so the input's own box is only a starting point.
const TEXT_FIELD_SELECTOR =
  "input:not([type=checkbox], [type=radio], [type=range], [type=submit], [type=button], [type=reset], " +
  "[type=image], [type=color], [type=hidden]), select, textarea, [role=combobox], [role=textbox], " +
  "[role=searchbox], [role=spinbutton], [contenteditable=true], [aria-haspopup=listbox], ion-select, mdui-select";
const TOGGLE_SELECTOR =
  "input[type=checkbox], input[type=radio], [role=checkbox], [role=radio], [role=switch]";
const MAX_CAPTION_GAP_PX = 28;

function classifyField(node, frame) {
  const { element, tag } = node;
  if (tag === "textarea" || element.isContentEditable)
    return getHeight(frame.box) > 48 ? "text_area" : "input_field";
  if (tag === "select") return element.multiple || element.size > 1 ? "list" : "dropdown";
  if (tag.endsWith("-select")) return "dropdown";
  if (/^(date|datetime-local|month|week|time)$/.test(element.type)) return "date_picker";
  const isCombobox = element.matches("[role=combobox], [aria-haspopup=listbox]");
  if (isCombobox && (tag !== "input" || element.readOnly)) return "dropdown";
  return tag === "input" && node.isWithin(/ select2? /, 3) ? "dropdown" : "input_field";
}

// Returns the node that draws the field's outline, fill or underline.
function findFieldFrame(node) {
  const isUnderlined = (other) =>
    [getPaint(other), ...getPseudoElements(other).map(({ paint }) => paint)].some(({ borders }) =>
      borders.includes("Bottom"),
    );
  const isCandidate = (other) =>
    getHeight(other.box) <= Math.max(64, getHeight(node.box) + 36) &&
    (getWidth(other.box) <= getWidth(node.box) + 150 || other.isWithin(/select|input|field/, 0));
  const hasOutlineChild = (other) =>
    other.children.some((child) => child.isOutOfFlow && /outline/.test(child.keywords));
  return node.findAncestor(
    (other) =>
      isCandidate(other) && (hasFrame(other) || isUnderlined(other) || hasOutlineChild(other)),
    8,
  );
}

function locateField(node) {
  const isTiny = getShortSide(intersectBoxes(node.box, node.clip)) < 6;
  if ((isTiny || node.style.visibility !== "visible") && node.role !== "combobox") return;
  // Some kits keep an empty input transparent inside its frame.
  const frame = findFieldFrame(node) ?? node;
  if (frame.isPainted && !frame.parent?.findAncestor((other) => other.field, 6))
    frame.field ??= { kind: classifyField(node, frame), input: node };
  node.isControlPart = true;
}

function locateSlider(node) {
  const isTrack = ({ box, isPainted }) =>
    isPainted && getLongSide(box) >= 60 && getShortSide(box) <= 56;
  const track = node.findAncestor(isTrack, 4);
  if (!track) return;
  const thumbs = track
    .flatten()
    .filter(({ box }) => getLongSide(box) <= 32 && getShortSide(box) >= 8);
  track.field ??= { kind: "slider", input: node, box: mergeLabelBoxes([track, ...thumbs]) };
  node.isControlPart = true;
}

// Returns `{node, box}` for the box, circle or track that a toggle displays, or null.
function findToggleIndicator(input, scopes) {
  const isIndicatorSize = (box) =>
    getHeight(box) >= 9 && getHeight(box) <= 42 && getWidth(box) >= 9 && getWidth(box) <= 84;
  const isNative = input.tag === "input" && input.style.appearance !== "none";
  const isShown = (node) => node.isPainted && computeArea(node.clip) > 0;
  if (
    isShown(input) &&
    isIndicatorSize(input.box) &&
    (isNative || hasFrame(input)) &&
    !input.element.textContent.trim()
  ) {
    return { node: input, box: input.box };
  }
  const parts = scopes
    .flatMap((scope) => scope.flatten())
    .filter((node) => isShown(node) && !node.isWithin(/ (ripple|state layer) /, 1))
    .flatMap((node) => {
      const paint = getPaint(node);
      const hasCaption =
        !/^(on|off|yes|no|onoff|)$/i.test(node.element.textContent.replace(/[\s\p{Co}✓✔]/gu, "")) &&
        !isIconText("x", node.style);
      const isDrawn = !hasCaption && (paint.isFramed || paint.hasImage || node.tag === "svg");
      return [...(isDrawn ? [node] : []), ...getPseudoElements(node)].map(({ box }) => ({
        node,
        box,
      }));
    });
  const [largest, ...others] = parts
    .filter(({ box }) => isIndicatorSize(box))
    .sort((a, b) => computeArea(b.box) - computeArea(a.box));
  if (!largest) return null;
  return {
    node: largest.node,
    box: mergeLabelBoxes([
      largest,
      ...others.filter(({ box }) => computeOverlap(box, largest.box)),
    ]),
  };
}

function locateToggle(input, nodesByElement) {
  const captions = [...(input.element.labels ?? [])].flatMap(
    (label) => nodesByElement.get(label) ?? [],
  );
  const isCompact = (node) =>
    node && getHeight(node.box) <= 64 && node.element.querySelectorAll(TOGGLE_SELECTOR).length <= 1;
  const switchWrapper = input.parent.findAncestor(
    (node) =>
      / (switch|toggle)/.test(node.keywords) && getWidth(node.box) >= 1.4 * getHeight(node.box),
    3,
  );
  const scopes = [input, ...captions, ...[switchWrapper, input.parent].filter(isCompact)];
  const indicator = findToggleIndicator(input, scopes);
  const states = [
    "interactive",
    ...(isChecked(input) ? ["checked"] : []),
    ...(isDisabled(input) ? ["disabled"] : []),
  ];
  const segment = [...captions, input].find((node) => hasFrame(node) && getHeight(node.box) >= 22);
  if (
    !indicator ||
    (segment &&
      indicator.node !== input &&
      segment.isWithin(/ (btn|(?<!radio )button|chip|segmented) /, segment === input ? 2 : 0))
  ) {
    // A segmented control or a toggle button.
    const button = segment ?? captions[0] ?? (input.tag === "input" ? null : input);
    if (button)
      button.buttonStates = states.map((state) => (state === "checked" ? "selected" : state));
    return;
  }
  const isRadio = input.element.type === "radio" || input.role === "radio";
  const isSwitch =
    getWidth(indicator.box) >=
    (input.isWithin(/ switch /, 3) ? 1.2 : 1.45) * getHeight(indicator.box);
  const kind = isSwitch ? "switch" : isRadio ? "radio_button" : "checkbox";
  // A custom element with a toggle's role can also contain a native input.
  const isRepeat = indicator.node.findAncestor(
    ({ toggle }) => toggle && computeOverlap(toggle.box, indicator.box),
    6,
  );
  if (!isRepeat) indicator.node.toggle = { kind, box: indicator.box, states };
  for (const node of [input, ...captions]) node.isControlPart = true;
}

// Sets `field`, `toggle`, `buttonStates` or `isControlPart` on the layout nodes of form controls.
function locateFormControls(root) {
  const nodes = root.flatten();
  const nodesByElement = new Map(nodes.map((node) => [node.element, node]));
  for (const node of nodes) {
    const { element } = node;
    if (element.matches(TOGGLE_SELECTOR)) {
      if (
        !node.parent.findAncestor(
          (other) => other.isControlPart && other.element.matches(TOGGLE_SELECTOR),
          4,
        )
      )
        locateToggle(node, nodesByElement);
    } else if (element.matches("input[type=range], [role=slider], .irs-handle, .ui-slider-handle"))
      locateSlider(node);
    else if (element.matches(TEXT_FIELD_SELECTOR)) locateField(node);
    else if (
      node.tag === "label" &&
      element.control?.matches(TOGGLE_SELECTOR) &&
      !nodesByElement.has(element.control)
    ) {
      // The input has `display: none`, or is positioned outside the viewport.
      locateToggle(new LayoutNode(element.control, node), nodesByElement);
    }
  }
}

// Moves the text beside each checkbox and radio button in `labels` into it.
function attachCaptions(labels) {
  for (const toggle of labels.filter(
    ({ kind, children }) => /^(checkbox|radio_button)$/.test(kind) && !children.length,
  )) {
    const isLeftToRight = toggle.node.style.direction === "ltr";
    const getDistance = ({ box }) =>
      computeHorizontalGap(box, toggle.box) + (box[0] > toggle.box[0] === isLeftToRight ? 0 : 14);
    const [caption] = ungroupLabels(labels)
      .filter(
        (label) => isText(label) || (label.kind === "link" && !label.node.element.matches("a")),
      )
      .filter(
        (label) =>
          isSameRow(label.box, toggle.box) &&
          getDistance(label) <= MAX_CAPTION_GAP_PX &&
          getHeight(label.box) < 70,
      )
      .sort((a, b) => getDistance(a) - getDistance(b));
    if (!caption) continue;
    toggle.children = isText(caption)
      ? [{ ...caption, kind: caption.kind.replace("heading", "text") }]
      : caption.children;
    toggle.box = mergeLabelBoxes([toggle, caption]);
    Object.assign(caption, { kind: "", states: [], children: [] });
  }
}

function labelField(node, box, children) {
  const { kind, input } = node.field;
  const isDuplicate = (label) =>
    isInteractive(label) &&
    (kind === "dropdown" ||
      !/button|chip/.test(label.kind) ||
      computeArea(label.box) > 0.6 * computeArea(box));
  const isCaret = (label) =>
    kind === "dropdown" &&
    /^icon/.test(label.kind) &&
    getWidth(box) - Math.abs(label.box[2] - box[0]) < 40;
  const isDecoration = (label) => /^(divider|container|card)$/.test(label.kind);
  const contents =
    kind === "slider"
      ? []
      : unwrapLabels(
          children,
          (label) => isDuplicate(label) || isCaret(label) || isDecoration(label),
        );
  for (const label of flattenLabels(contents)) if (label.kind === "heading") label.kind = "text";
  const states = ["interactive", ...(isDisabled(input) ? ["disabled"] : [])];
  return createLabel(node, kind, box, { children: contents, states });
}
