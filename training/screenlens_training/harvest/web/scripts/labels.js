// The nodes of the element tree, which mirror `ElementNode` in Python.
const TEXT_KINDS = new Set(["text", "heading", "paragraph"]);

// `node` is the layout node that the label came from.
const createLabel = (node, kind, box, properties = {}) => ({
  node,
  kind,
  box,
  children: [],
  states: [],
  text: "",
  name: "",
  ...properties,
});

const flattenLabels = (labels) =>
  labels.flatMap((label) => [label, ...flattenLabels(label.children)]);
const isInteractive = (label) => label.states.includes("interactive");
const isText = (label) => TEXT_KINDS.has(label.kind);
const isGroup = (label) => !label.kind && !label.states.length;
const mergeLabelBoxes = (labels) => mergeBoxes(labels.map((label) => label.box));

// Returns the outermost labels that are more than groups.
const ungroupLabels = (labels) =>
  labels.flatMap((label) => (isGroup(label) ? ungroupLabels(label.children) : [label]));

// Returns `labels` with those that satisfy `predicate`, at any depth, replaced by their children.
const unwrapLabels = (labels, predicate) =>
  labels.flatMap((label) => {
    label.children = unwrapLabels(label.children, predicate);
    return predicate(label) ? label.children : [label];
  });

// Returns row, column, stack, grid, list or leaf, from the arrangement of the label's children.
function inferLayoutType({ kind, children }) {
  if (!children.length) return "leaf";
  if (kind === "list") return "list";
  if (TEXT_KINDS.has(kind)) return "stack";
  const countBands = (axis) => {
    let [bandCount, end] = [0, -Infinity];
    for (const { box } of children.toSorted((a, b) => a.box[axis] - b.box[axis])) {
      const tolerance = Math.min(8, (box[axis + 2] - box[axis]) / 3);
      if (box[axis] >= end - tolerance) bandCount++;
      end = Math.max(end, box[axis + 2]);
    }
    return bandCount;
  };
  const [columnCount, rowCount] = [countBands(0), countBands(1)];
  if (rowCount === children.length) return "column";
  if (columnCount === children.length) return "row";
  if (rowCount > 1) return columnCount > 1 ? "grid" : "column";
  return columnCount > 1 ? "row" : "stack";
}

// Returns `labels` without empty groups, groups of one, or references to the layout tree.
function serialiseLabels(labels) {
  return labels.flatMap((label) => {
    const children = serialiseLabels(label.children);
    if (isGroup(label) && children.length < 2) return children;
    const { kind, text, name, states } = label;
    const box = isGroup(label) ? mergeLabelBoxes(children) : label.box;
    return [{ type: inferLayoutType({ kind, children }), kind, box, text, name, states, children }];
  });
}
