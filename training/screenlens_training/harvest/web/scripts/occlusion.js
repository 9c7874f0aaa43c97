// Finds what is on top from the CSS painting order. Unlike hit tests, this gives the exact visible
// part of a box, and is not misled by `pointer-events` or `inert`.
const MIN_COVER_ALPHA = 0.78;
const MIN_SCRIM_ALPHA = 0.08;

// Sets each node's `layer`. A node paints over all nodes whose layer is lower.
function assignLayers(root) {
  const topLayers = [];
  const collect = (node, layer, context) => {
    const { zIndex, opacity, isolation } = node.style;
    const isPositioned = node.position !== "static";
    const hasZIndex =
      zIndex !== "auto" && (isPositioned || /flex|grid/.test(node.parent?.style.display));
    const isContext =
      hasZIndex ||
      node.isTransformed ||
      opacity < 1 ||
      isolation === "isolate" ||
      /fixed|sticky/.test(node.position) ||
      node.isInTopLayer;
    if (node.parent && (isContext || isPositioned)) {
      layer = { zIndex: hasZIndex ? Number(zIndex) : 0, nodes: [], sublayers: [] };
      (node.isInTopLayer ? topLayers : context.sublayers).push(layer);
      if (isContext) context = layer;
    }
    layer.nodes.push(node);
    for (const child of node.children) collect(child, layer, context);
  };
  let layerCount = 0;
  const number = (layer) => {
    const sorted = layer.sublayers.toSorted((a, b) => a.zIndex - b.zIndex);
    sorted.filter((sublayer) => sublayer.zIndex < 0).forEach(number);
    layerCount++;
    for (const node of layer.nodes) node.layer = layerCount;
    sorted.filter((sublayer) => sublayer.zIndex >= 0).forEach(number);
  };
  const rootLayer = { nodes: [], sublayers: [] };
  collect(root, rootLayer, rootLayer);
  [rootLayer, ...topLayers].forEach(number);
}

function computeCoverAlpha(node) {
  const { backgroundColor, backgroundImage, maskImage, clipPath, mixBlendMode } = node.style;
  if (maskImage !== "none" || clipPath.startsWith("polygon") || mixBlendMode !== "normal") return 0;
  const isPhoto =
    node.tag === "video" || (node.tag === "img" && !/svg|\.png/.test(node.element.currentSrc));
  const isOpaqueGradient =
    /^linear-gradient/.test(backgroundImage) && !/rgba|\//.test(backgroundImage);
  return node.opacity * (isPhoto || isOpaqueGradient ? 1 : parseColour(backgroundColor)[3]);
}

class Occlusion {
  covers = [];
  scrims = [];

  constructor(root) {
    assignLayers(root);
    const viewportArea = computeArea(getViewportBox());
    for (const node of root.flatten()) {
      if (!node.isPainted || /^(html|body)$/.test(node.tag)) continue;
      if (node.tag === "dialog" && node.isInTopLayer) {
        this.scrims.push({ node, box: getViewportBox(), layer: node.layer });
      }
      if (
        node.style.display === "contents" ||
        (node.style.display === "inline" && node.tag !== "img")
      )
        continue;
      const [alpha, box] = [computeCoverAlpha(node), intersectBoxes(node.box, node.clip)];
      const cover = { node, box, layer: node.layer };
      const blur = Number(/blur\(([\d.]+)/.exec(node.style.backdropFilter)?.[1] ?? 0);
      const minFraction =
        node.position === "fixed" ||
        (node.isOutOfFlow && /backdrop|scrim/.test(node.keywords)) ||
        (node.isOutOfFlow && node.parent.position === "fixed")
          ? 0.6
          : Infinity;
      const isScrimSize = computeArea(box) >= minFraction * viewportArea;
      if (isScrimSize && alpha < 0.95 && (alpha >= MIN_SCRIM_ALPHA || blur))
        this.scrims.push(cover);
      if (computeArea(box) > 16 && (alpha >= (isScrimSize ? 0.95 : MIN_COVER_ALPHA) || blur >= 3))
        this.covers.push(cover);
    }
  }

  // Returns the visible part of `box`, which `node` paints within `clip`, or null if it is too small.
  // With `hasOverlaidParts`, what lies within `box`, such as a switch's thumb, does not cover it.
  findVisiblePart(
    node,
    box,
    clip = node.clip,
    minFraction = MIN_VISIBLE_FRACTION,
    hasOverlaidParts = false,
  ) {
    const covers = this.covers.filter(
      (cover) =>
        cover.layer > node.layer &&
        cover.box[0] < box[2] &&
        cover.box[2] > box[0] &&
        cover.box[1] < box[3] &&
        cover.box[3] > box[1] &&
        !(hasOverlaidParts && isMostlyInside(cover.box, padBox(box, 4))) &&
        !node.contains(cover.node) &&
        !cover.node.contains(node),
    );
    // Keep the outermost covers, so that a hidden area is subtracted once.
    const outermost = covers.filter(
      (cover) =>
        !covers.some(
          (other) =>
            other !== cover &&
            other.node.contains(cover.node) &&
            isMostlyInside(cover.box, other.box),
        ),
    );
    return getVisiblePart(box, clip, outermost, minFraction);
  }

  isUnderScrim(node, box) {
    return this.scrims.some(
      (scrim) =>
        scrim.layer > node.layer && !node.contains(scrim.node) && isMostlyInside(box, scrim.box),
    );
  }

  isAboveScrim(node) {
    return this.scrims.some(
      (scrim) =>
        (scrim.layer <= node.layer && scrim.node !== node) ||
        (scrim.node === node && node.tag === "dialog"),
    );
  }
}
