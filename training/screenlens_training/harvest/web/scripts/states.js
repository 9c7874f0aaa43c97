// Reads the states of controls.
const SELECTED_PATTERN = /(?<! (not|no)) (active|selected|current|activated) /;
const SELECTABLE_KINDS = new Set([
  "tab",
  "menu_item",
  "list_item",
  "chip",
  "button",
  "icon_button",
  "icon_text_button",
  "link",
]);

// Whether `predicate` holds for the node, or for a wrapper that has no other purpose.
function holdsForControl(node, predicate) {
  const isWrapper = (other) =>
    other === node ||
    isMostlyInside(other.box, padBox(node.box, 20)) ||
    (other === node.parent && other.tag === "li");
  return Boolean(node.findAncestor((other) => isWrapper(other) && predicate(other), 2));
}

const isDisabled = (node) =>
  holdsForControl(
    node,
    ({ element, keywords }) =>
      element.matches(":disabled, [aria-disabled=true]") || / disabled /.test(keywords),
  );

const isChecked = ({ element }) =>
  element.matches("input:checked, [aria-checked=true], [data-state=checked]");

const isSelected = (node) =>
  holdsForControl(
    node,
    ({ element, keywords }) =>
      element.matches(
        "[aria-selected=true], [aria-current]:not([aria-current=false]), [data-state=active], [data-active=true]",
      ) || SELECTED_PATTERN.test(keywords),
  );

function getControlStates(node) {
  const states = { interactive: true, disabled: isDisabled(node), selected: isSelected(node) };
  states.checked = node.element.matches("[aria-pressed=true], [aria-checked=true]");
  return Object.keys(states).filter((state) => states[state]);
}

function describeAppearance(label) {
  const content = flattenLabels(label.children).find(isText) ?? label.children[0] ?? label;
  const { color, fontWeight, textDecorationLine } = content.node.style;
  const decorations = [label.node, label.node.parent].map((node) => [
    getPaint(node).borders,
    getPseudoElements(node).map(({ paint, box }) => paint.hasFill && computeArea(box) > 0),
  ]);
  return JSON.stringify([
    color,
    fontWeight,
    textDecorationLine,
    getBackdrop(content.node),
    label.node.style.borderColor,
    decorations,
  ]);
}

// Removes `selected` and `disabled` from the controls that look the same as their neighbours.
function removeInvisibleStates(labels) {
  const controls = flattenLabels(labels).filter(isInteractive);
  for (const label of controls) {
    for (const state of label.states.filter((name) => name === "selected" || name === "disabled")) {
      const scope = label.node.parent?.findAncestor(
        (node) => controls.some((other) => other !== label && node.contains(other.node)),
        4,
      );
      const peers = controls.filter(
        (other) =>
          scope?.contains(other.node) &&
          !other.states.includes(state) &&
          other.node.tag === label.node.tag,
      );
      const hasTwin = peers.some(
        (peer) =>
          peer.node.opacity === label.node.opacity &&
          describeAppearance(peer) === describeAppearance(label),
      );
      // A tab's indicator is often a separate element, and a native field dims itself.
      const isVisible =
        state === "selected"
          ? label.kind === "tab" ||
            (SELECTABLE_KINDS.has(label.kind) && peers.length > 0 && !hasTwin)
          : !hasTwin || !SELECTABLE_KINDS.has(label.kind);
      if (!isVisible) label.states = label.states.filter((name) => name !== state);
    }
  }
}

function getAccessibleName(node) {
  const named = node
    .flatten()
    .find(({ element }) => element.matches("[aria-label], [title], img[alt]"));
  const attributes = ["aria-label", "alt", "title"].map((key) => named?.element.getAttribute(key));
  return (attributes.find(Boolean) ?? "").trim().slice(0, 100).toWellFormed();
}
