// Labels the controls that are clicked: links, buttons, tabs, menu items, chips and cards.
const CLICKABLE_SELECTOR =
  "a:not([name]), a[href], button, summary, input:is([type=submit], [type=button], [type=reset], [type=image], [type=color]), " +
  "[role=button], [role=tab], [role=link], [role^=menuitem], [role=option]";
const TAB_BAR_PATTERN = / (tablist|tabs|tab ?bar|nav pills|bottom nav\w*|tabnav) /;
const NAVIGATION_PATTERN =
  / (nav|navigation|aside|side ?bar|side ?nav|sider|menu|drawer|dropdown|listbox|popover) /;
const CHIP_PATTERN = / (chip|tag|badge|pill|label) /;
const CALENDAR_PATTERN = /calendar|date ?picker|flatpickr| picker /;
const MAX_BUTTON_HEIGHT_PX = 84;

const isClickableElement = (node) =>
  Boolean(node.buttonStates) || node.element.matches(CLICKABLE_SELECTOR);

// Whether only the cursor, or a role that can also contain controls, marks the node as clickable.
function looksClickable(node) {
  if (node.isControlPart || node.tag === "label" || node.tag === "body" || !node.parent)
    return false;
  if (node.role === "treeitem" || node.element.hasAttribute("onclick")) return true;
  return node.style.cursor === "pointer" && node.parent.style.cursor !== "pointer";
}

// Whether the node is one of several rows of equal width in a column.
function isStackedRow(node) {
  const item = node.findAncestor(
    (other) =>
      getHeight(other.box) < 600 &&
      other.parent?.children.some(
        (sibling) =>
          sibling !== other &&
          sibling.tag === other.tag &&
          !isSameRow(sibling.box, other.box) &&
          getHeight(sibling.box) >= 20 &&
          Math.abs(sibling.box[0] - other.box[0]) < 2 &&
          Math.abs(sibling.box[2] - other.box[2]) < 2,
      ),
    3,
  );
  return Boolean(item) && getWidth(node.box) >= 0.7 * getWidth(item.box);
}

// Returns the kind of a clickable node that contains `contents`, a flat list of labels.
function classifyClickable(node, contents, isFramed) {
  const [width, height] = [getWidth(node.box), getHeight(node.box)];
  const texts = contents.filter(isText);
  const hasIcon = contents.some(({ kind }) => kind === "icon");
  const hasImage = contents.some(
    ({ kind, box }) => /image|video|chart/.test(kind) && getLongSide(box) > 48,
  );
  const isButtonSize = height <= MAX_BUTTON_HEIGHT_PX;
  const isTab =
    node.role === "tab" ||
    (node.isWithin(TAB_BAR_PATTERN, 3) &&
      !node.isWithin(/ (pane|panel|tabpanel|content|dropdown menu) /, 3));
  const isStacked = width >= 90 && isStackedRow(node);
  if (
    isTab &&
    isButtonSize &&
    contents.length &&
    (!isStacked || (node.role === "tab" && width < 300))
  )
    return "tab";
  if (!texts.length) {
    if (!hasIcon && contents.some(({ kind }) => /image/.test(kind))) return "image";
    return getLongSide(node.box) <= MAX_BUTTON_HEIGHT_PX || hasIcon ? "icon_button" : "button";
  }
  if (/^\d\d?$/.test(texts[0].text) && width < 70 && node.isWithin(CALENDAR_PATTERN, 8))
    return "button";
  const hasSeveralLines = texts.some(({ box }) => box[1] >= texts[0].box[3] - 2);
  if (node.role.startsWith("menuitem") || node.role === "option")
    return hasSeveralLines ? "list_item" : "menu_item";
  if (node.findAncestor(({ role }) => role === "treeitem", 1)) return "list_item";
  const isButtonClass = / (btn|button) /.test(
    node.keywords.replace(/^ \w+ (button )?|list item button|button base/g, " "),
  );
  if (
    isStacked &&
    height >= 22 &&
    height <= 130 &&
    !(isFramed && isButtonClass && !isSelected(node))
  ) {
    const isNavigation =
      node.isWithin(NAVIGATION_PATTERN, 8) &&
      !node.parent.isWithin(/ footer /) &&
      node.style.display !== "inline";
    if (isNavigation && width <= 420 && height <= 64 && !hasSeveralLines) return "menu_item";
    const isRow =
      node.isWithin(/ (list|li|item|treeitem|accordion|summary) /, 1) || texts.length > 1;
    if (
      isRow &&
      height >= 32 &&
      (contents.length > 1 || getPaint(node).borders.length || getPaint(node.parent).borders.length)
    )
      return "list_item";
  }
  if (node.buttonStates && isButtonSize) return / chip /.test(node.keywords) ? "chip" : "button";
  if (!isFramed) return "link";
  if (!isButtonSize || hasImage || texts.length > 2) return "card";
  if (
    height <= 36 &&
    ((CHIP_PATTERN.test(node.keywords) && !isButtonClass) ||
      /chip $|^ \w+ chip /.test(node.parent.keywords))
  )
    return "chip";
  return hasIcon ? "icon_text_button" : "button";
}

// Returns the label of a clickable node whose visible part is `box`, or null if it has none.
function labelClickable(node, box, children) {
  const inner = flattenLabels(children).filter(isInteractive);
  const isExplicit = isClickableElement(node);
  if (inner.length && !isExplicit) return null;
  // A control inside that shows all of this one's content is the same control.
  const getLeaves = (labels) =>
    flattenLabels(labels).filter((label) => !label.children.length && label.kind !== "divider");
  const isRepeat = (label) =>
    isInteractive(label) &&
    (!isClickableElement(label.node) || getLeaves([label]).length === getLeaves(children).length);
  if (inner.some((label) => isRepeat(label) && (label.node.toggle || label.node.field)))
    return null;
  const repeats = inner.filter(isRepeat);
  for (const label of repeats.filter(({ kind }) => kind === "image")) label.states = [];
  const isOwnFrame = (label) =>
    /^(container|card|chip|divider)$/.test(label.kind) &&
    (label.kind === "divider" || isSimilarBox(label.box, box));
  const inheritedStates = repeats.flatMap(({ states }) => states);
  children = unwrapLabels(
    children,
    (label) => (repeats.includes(label) && label.kind !== "image") || isOwnFrame(label),
  );
  const contents = flattenLabels(children).filter(({ kind }) => kind);
  const isFramed =
    hasFrame(node) ||
    (getPaint(node).hasImage && contents.some(isText)) ||
    (isSimilarBox(node.parent.box, node.box) && getPaint(node.parent).isFramed);
  const isDrawnIcon =
    getLongSide(box) <= 56 &&
    node.flatten().some((part) => getPaint(part).isFramed || getPseudoElements(part).length);
  if (!contents.length && !(isExplicit && (isFramed || isDrawnIcon))) return null;
  const kind = classifyClickable(node, contents, isFramed);
  const states = [
    ...new Set([...(node.buttonStates ?? getControlStates(node)), ...inheritedStates]),
  ];
  const name = contents.some(isText) ? "" : getAccessibleName(node);
  if (kind === "image" && contents.length === 1) return { ...contents[0], states, name };
  if (contents.length && (kind === "link" || kind === "image")) box = mergeLabelBoxes(contents);
  // The pixels do not show the extent of an unframed icon button, so it is relative to the icon.
  if (kind === "icon_button" && !isFramed && contents.length)
    box = intersectBoxes(padBox(mergeLabelBoxes(contents), 4), getViewportBox());
  if (kind !== "link" && kind !== "card")
    for (const label of contents) if (label.kind === "heading") label.kind = "text";
  return createLabel(node, kind, box, { children, states, name });
}
