// Labels images, icons, videos, charts and maps. pixel_checks.py fits an icon's box to its glyph.
const MAX_ICON_SIZE_PX = 64;
const MAX_RASTER_ICON_SIZE_PX = 26;
const MAP_PATTERN =
  / (leaflet container|jvm container|jvectormap|jqvmap|maplibregl map|ol viewport|vmap|map) /;
const CHART_PATTERN = /chart|graph |plot|sparkline|morris|peity|gauge|vega/;

const getLongSide = (box) => Math.max(getWidth(box), getHeight(box));
const getShortSide = (box) => Math.min(getWidth(box), getHeight(box));

function classifyImage(box, url) {
  const isVector = /svg|icon/.test(url);
  const isIcon = getLongSide(box) <= (isVector ? MAX_ICON_SIZE_PX : MAX_RASTER_ICON_SIZE_PX);
  return isIcon && getLongSide(box) < 2.2 * getShortSide(box) ? "icon" : "image";
}

// Returns the kind of a node whose contents are not elements, or "" for any other node.
function getMediaKind(node) {
  const { tag, box, element } = node;
  if (getShortSide(box) < 4) return "";
  if (tag === "video") return "video";
  if (tag === "img" || (tag === "input" && element.type === "image")) {
    const isBroken = tag === "img" && !element.naturalWidth;
    return isBroken && getShortSide(box) < 30
      ? "icon"
      : classifyImage(box, element.currentSrc ?? "");
  }
  if (tag !== "svg" && tag !== "canvas") return "";
  const isLarge = getLongSide(box) > MAX_ICON_SIZE_PX;
  if (isLarge && node.isWithin(MAP_PATTERN, 3)) return "map";
  if (
    getLongSide(box) > 40 &&
    node.isWithin(CHART_PATTERN, isLarge ? 3 : 0) &&
    !/icon/.test(node.keywords)
  )
    return "chart";
  if (tag === "canvas")
    return computeArea(box) < 0.7 * computeArea(getViewportBox()) ? "chart" : "image";
  if (isLarge && element.querySelectorAll("text").length >= 4) return "chart";
  return isLarge ? "image" : "icon";
}

// Returns the region of a small background image that does not repeat, or null.
function locateBackgroundIcon({ style, box }) {
  const [width, height = width] = style.backgroundSize
    .split(" ")
    .map((size) => (size.endsWith("px") ? parseFloat(size) : NaN));
  if (style.backgroundRepeat !== "no-repeat" || !(width <= MAX_ICON_SIZE_PX)) return null;
  const size = [width, height || width];
  const [left, top] = [style.backgroundPositionX, style.backgroundPositionY].map(
    (position, axis) => {
      const freeSpace = box[axis + 2] - box[axis] - size[axis];
      return box[axis] + parseFloat(position) * (position.endsWith("%") ? freeSpace / 100 : 1);
    },
  );
  return Number.isFinite(left + top) ? [left, top, left + size[0], top + size[1]] : null;
}

// Returns `[kind, box]` for each icon and image that the node paints through CSS.
function findCssGraphics(node, hasContents) {
  const graphics = [];
  const isIconSize = (box) => getShortSide(box) >= 5 && getLongSide(box) <= MAX_ICON_SIZE_PX;
  for (const { style, text, paint, box } of getPseudoElements(node)) {
    const isGlyph = text && (isIconText(text, style) || SYMBOL_PATTERN.test(text));
    if (isGlyph && getShortSide(box) >= 3) {
      // The glyph can overflow a small box, and is centred in a large one.
      const [fontSize, centreY] = [parseFloat(style.fontSize), (box[1] + box[3]) / 2];
      const halfHeight = Math.min(Math.max(getHeight(box), fontSize), 1.6 * fontSize) / 2;
      graphics.push(["icon", [box[0], centreY - halfHeight, box[2], centreY + halfHeight]]);
    } else if ((paint.hasImage || style.maskImage !== "none") && isIconSize(box))
      graphics.push(["icon", box]);
  }
  const { backgroundImage, maskImage, backgroundRepeat, backgroundSize } = node.style;
  if (maskImage.includes("url(") && isIconSize(node.box)) graphics.push(["icon", node.box]);
  else if (getPaint(node).hasImage && !/^(html|body|select)$/.test(node.tag)) {
    const iconBox = locateBackgroundIcon(node);
    const isPattern =
      backgroundRepeat !== "no-repeat" &&
      backgroundSize === "auto" &&
      backgroundImage.includes("data:");
    if (iconBox) graphics.push(["icon", iconBox]);
    else if (!hasContents && getShortSide(node.box) >= 8)
      graphics.push([classifyImage(node.box, backgroundImage), node.box]);
    else if (getShortSide(node.box) >= 100 && !isPattern)
      graphics.push(["background_image", node.box]);
  }
  return graphics;
}
