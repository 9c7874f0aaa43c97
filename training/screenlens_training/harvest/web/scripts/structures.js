// Classifies the nodes that hold other elements: bars, overlays, tables, lists, cards and panels.
const POPUP_PATTERN =
  / (dialog|alertdialog|modal|popup|popover|popper|dropdown|menu|submenu|listbox|tooltip|toast|snackbar|sheet|picker|datepicker|flatpickr|overlay|offcanvas|drawer) /;
const TOOLBAR_PATTERN = / (header|navbar|nav|toolbar|top ?bar|app ?bar|banner|menubar|masthead) /;
const PAGE_INDICATOR_PATTERN =
  / (carousel indicators?|swiper pagination|slick dots|owl dots|dots) /;

const isCell = (node) =>
  /^(td|th)$/.test(node.tag) || /^(cell|gridcell|columnheader|rowheader)$/.test(node.role);
const isTableElement = (node) => node.tag === "table" || /^(table|grid|treegrid)$/.test(node.role);

// Whether the node is a table of data, as opposed to a page layout or a date picker.
function isDataTable(node) {
  return node.memoise("dataTable", () => {
    if (!isTableElement(node) || (getWidth(node.box) < 420 && node.isWithin(CALENDAR_PATTERN, 5)))
      return false;
    const descendants = node.flatten().slice(1);
    const cells = descendants.filter(isCell).filter(({ box }) => computeArea(box));
    const countDistinct = (axis) => new Set(cells.map(({ box }) => Math.round(box[axis]))).size;
    if (descendants.some(({ tag }) => tag === "table") || countDistinct(0) < 2) return false;
    if (cells.some(({ box }) => getHeight(box) > 220)) return false;
    const isRuled =
      cells.filter((cell) =>
        [cell, cell.parent].some((part) => getPaint(part).borders.length || getPaint(part).hasFill),
      ).length >=
      cells.length / 3;
    const hasHeader = cells.some(({ tag, role }) => tag === "th" || role === "columnheader");
    return (
      hasHeader ||
      (countDistinct(1) >= 2 && isRuled) ||
      (countDistinct(1) >= 4 && countDistinct(0) >= 3)
    );
  });
}

function isInDataTable(node) {
  const table = node.findAncestor(isTableElement);
  return Boolean(table) && isDataTable(table);
}

function classifyOverlay(node, box, occlusion) {
  if (getWidth(box) < 60 || getHeight(box) < 24 || computeCoverAlpha(node) < 0.6) return "";
  if (computeArea(box) > 0.9 * computeArea(getViewportBox())) return "";
  const isAboveScrim = occlusion.isAboveScrim(node);
  const anchor = node.findAncestor((other) => other.isOutOfFlow, isAboveScrim ? 6 : 3);
  if (!anchor || (!isAboveScrim && !node.isWithin(POPUP_PATTERN, 2))) return "";
  const isOutermost = !node.parent.findAncestor(
    (other) => anchor.contains(other) && computeCoverAlpha(other) >= MIN_COVER_ALPHA,
  );
  if (!isOutermost) return "";
  const isFullHeight =
    getHeight(box) > 0.8 * innerHeight && (box[0] < 2 || box[2] > innerWidth - 20);
  if (isFullHeight) return isAboveScrim ? "drawer" : "";
  const isBar = getWidth(box) > 0.7 * innerWidth && box[1] < 2 && getHeight(box) < 120;
  return !isBar && (isAboveScrim || getPaint(node).isFramed || hasFrame(node.parent))
    ? "popup"
    : "";
}

function isToolbar(node, box, contents) {
  const isBarShape =
    getWidth(box) >= 0.55 * innerWidth && getHeight(box) >= 30 && getHeight(node.box) <= 110;
  if (
    !isBarShape ||
    (box[1] > 110 && node.role !== "toolbar") ||
    !TOOLBAR_PATTERN.test(node.keywords)
  )
    return false;
  if (/ (card|modal|page|content|table|breadcrumb|tabs) /.test(node.keywords) && box[1] > 10)
    return false;
  return contents.some(isInteractive) || (box[1] < 2 && hasFrame(node));
}

// Returns the labels of the rows of a list, or null if the node's children do not look like one.
function labelListRows(node, occlusion) {
  const rows = node.children.filter(({ labels }) => labels?.some(({ kind }) => kind !== "divider"));
  const isListElement =
    /^(ul|ol)$/.test(node.tag) ||
    /^(list|tree|listbox)$/.test(node.role) ||
    / list /.test(node.keywords);
  if (rows.length < (isListElement ? 2 : 3) || /^(tbody|table|form)$/.test(node.tag)) return null;
  const getFirstClass = ({ element }) => element.classList[0];
  const hasClickableRow = rows.some(({ labels }) =>
    flattenLabels(labels).some(({ kind }) => kind === "list_item"),
  );
  const isRow = (row, index) => {
    const contents = flattenLabels(row.labels);
    const isAligned =
      row.tag === rows[0].tag &&
      Math.abs(getWidth(row.box) - getWidth(rows[0].box)) < 2 &&
      getHeight(row.box) <= 140;
    if (!isAligned || (index && row.box[1] < rows[index - 1].box[3] - 2)) return false;
    if (
      contents.some(({ kind }) =>
        /^(menu_item|tab|input_field|dropdown|text_area|card|list|slider)$/.test(kind),
      ) ||
      !contents.some(isText)
    )
      return false;
    if (hasClickableRow) return true;
    if (!isListElement && getFirstClass(row) !== getFirstClass(rows[0])) return false;
    const hasMarker = row.style.display === "list-item" && row.style.listStyleType !== "none";
    const isRuled = rows.some((other) => getPaint(other).borders.length);
    return (
      hasMarker ||
      isRuled ||
      (getHeight(row.box) >= 28 && contents.some(({ kind }) => kind === "icon" || kind === "image"))
    );
  };
  if (!rows.every(isRow)) return null;
  return rows.flatMap((row) => {
    // The pixels do not show how far a plain row of text extends.
    const isPlain = !rows.some(
      (other) =>
        getPaint(other).borders.length ||
        getPaint(other).hasFill ||
        hasClickableRow ||
        getHeight(other.box) >= 44,
    );
    const box = isPlain ? mergeLabelBoxes(row.labels) : occlusion.findVisiblePart(row, row.box);
    if (!box || flattenLabels(row.labels).some(({ kind }) => kind === "list_item"))
      return row.labels;
    const children = unwrapLabels(
      row.labels,
      (label) => label.node === row && /^(container|)$/.test(label.kind) && !label.states.length,
    );
    return [createLabel(row, "list_item", box, { children })];
  });
}

function classifyPanel(node, box, contents) {
  const { isFramed, hasShadow, hasFill, borders } = getPaint(node);
  if (!isFramed || /^(html|body|tr|thead|tbody|tfoot)$/.test(node.tag)) return "";
  const [width, height] = [getWidth(node.box), getHeight(node.box)];
  const isRounded = parseFloat(node.style.borderTopLeftRadius) >= 2;
  const texts = contents.filter(isText);
  const isChipShape =
    height <= 34 &&
    width <= 220 &&
    texts.length === 1 &&
    contents.length <= 4 &&
    width - getWidth(texts[0].box) < 64;
  const isAvatar = / avatar /.test(node.keywords) || (height >= 28 && Math.abs(width - height) < 2);
  if (
    isChipShape &&
    !isAvatar &&
    !/^(code|kbd|mark)$/.test(node.tag) &&
    (isRounded || CHIP_PATTERN.test(node.keywords))
  )
    return "chip";
  if (
    width < 72 ||
    height < 28 ||
    node.style.display === "inline" ||
    computeArea(box) > 0.85 * computeArea(getViewportBox())
  )
    return "";
  const isRaised =
    (isRounded && (hasFill || borders.length === 4 || hasShadow)) ||
    (hasShadow && borders.length !== 1);
  const spansViewport = getWidth(box) > innerWidth - 18 || getHeight(box) > innerHeight - 2;
  const isCardPart = isRounded && parseFloat(node.style.borderBottomLeftRadius) < 2;
  return isRaised && height >= 56 && !spansViewport && !isCardPart && contents.length > 1
    ? "card"
    : "container";
}

// Returns the kind of a node whose visible part is `box` and that holds `children`, or "".
function classifyStructure(node, box, children, occlusion) {
  const contents = flattenLabels(children).filter(({ kind }) => kind);
  const outermost = ungroupLabels(children).filter(({ kind }) => kind !== "divider");
  if (isCell(node) && isInDataTable(node)) return "table_cell";
  if (!contents.length) return "";
  if (isDataTable(node)) return "table";
  const overlayKind = classifyOverlay(node, box, occlusion);
  if (overlayKind) return overlayKind;
  if (
    outermost.filter(({ kind }) => kind === "tab").length >= Math.max(2, 0.6 * outermost.length)
  ) {
    return box[3] > innerHeight - 40 &&
      getWidth(box) > 0.85 * innerWidth &&
      innerWidth < 1100 &&
      getHeight(box) < 100
      ? "bottom_navigation"
      : "tabs";
  }
  if (getHeight(box) < 50 && outermost.length >= 2 && !contents.some(isText)) {
    if (PAGE_INDICATOR_PATTERN.test(node.keywords)) return "page_indicator";
    const isStar = (label) =>
      /^icon|radio/.test(label.kind) && label.node.isWithin(/ (stars?|rating|rate) /, 3);
    if (outermost.length >= 4 && outermost.every(isStar)) return "rating";
  }
  if (isToolbar(node, box, contents)) return "toolbar";
  return classifyPanel(node, box, contents);
}

// Returns the boxes of the rules that the node draws, as a thin box or as lone borders.
function findDividerBoxes(node) {
  const { box } = node;
  const { borders, hasFill } = getPaint(node);
  if (
    (!borders.length && !hasFill) ||
    node.style.display === "inline" ||
    node.findAncestor(isTableElement, 3)
  )
    return [];
  if (getShortSide(box) <= 3)
    return getLongSide(box) >= 48 && !node.isWithin(/progress|indicator|slider|ink/, 1)
      ? [box]
      : [];
  if (borders.length > 2 || hasFill || getWidth(box) < 100) return [];
  const edges = {
    Top: [box[0], box[1], box[2], box[1] + 1],
    Bottom: [box[0], box[3] - 1, box[2], box[3]],
  };
  return borders.flatMap((side) => (edges[side] ? [edges[side]] : []));
}
