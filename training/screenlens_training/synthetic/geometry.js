// Box geometry that the labels of generated and harvested screens share.
// Boxes are [left, top, right, bottom].
const MIN_VISIBLE_FRACTION = 0.4;
// A visible part with both sides this long is recognisable, however much of the box is clipped.
const RECOGNISABLE_SIZE_PX = 48;
const DIVIDER_THICKNESS_PX = 8;
const canvasContext = new OffscreenCanvas(1, 1).getContext("2d");
const range = new Range();

const rectToBox = (rect) => [rect.left, rect.top, rect.right, rect.bottom];
const computeArea = (b) => Math.max(0, b[2] - b[0]) * Math.max(0, b[3] - b[1]);
const intersectBoxes = (a, b) => a.map((v, i) => (i < 2 ? Math.max : Math.min)(v, b[i]));
const mergeBoxes = (boxes) =>
  boxes.reduce((a, b) => a.map((v, i) => (i < 2 ? Math.min : Math.max)(v, b[i])));

// Returns the part of `box` inside `clip` and not under `covers`, or null if too little is visible.
function getVisiblePart(box, clip, covers, minFraction = MIN_VISIBLE_FRACTION) {
  const part = intersectBoxes(box, clip);
  let hiddenArea = 0;
  for (const cover of covers) {
    const overlap = intersectBoxes(part, cover.box);
    if (!computeArea(overlap)) continue;
    const sharedEdges = overlap.map((v, i) => Math.abs(v - part[i]) < 1);
    const openEdge = sharedEdges.indexOf(false);
    if (sharedEdges.filter(Boolean).length === 3) part[(openEdge + 2) % 4] = overlap[openEdge];
    else hiddenArea += computeArea(overlap);
  }
  const isRecognisable = Math.min(part[2] - part[0], part[3] - part[1]) >= RECOGNISABLE_SIZE_PX;
  const visibleArea = computeArea(part) - hiddenArea;
  return visibleArea >= 4 && visibleArea >= minFraction * computeArea(isRecognisable ? part : box)
    ? part
    : null;
}

// Returns `box` with its shorter side set to DIVIDER_THICKNESS_PX around the same centre.
function expandDividerBox(box) {
  const axis = box[2] - box[0] < box[3] - box[1] ? 0 : 1;
  const middle = (box[axis] + box[axis + 2]) / 2;
  return box
    .with(axis, middle - DIVIDER_THICKNESS_PX / 2)
    .with(axis + 2, middle + DIVIDER_THICKNESS_PX / 2);
}

// Returns the box of a run of text in a font of `size` pixels.
const getBaselineBox = (left, right, baseline, size) => [
  left - 0.5,
  baseline - 0.92 * size,
  right + 0.5,
  baseline + 0.24 * size,
];
