// Returns, for each visible and uncovered control, its box and those of its labels, in CSS pixels.
() => {
  const SELECTOR = "a, button, input, select, textarea, summary, [role=button], [role=tab]";
  const MIN_SIDE = 2;

  const clipToViewport = ({ left, top, right, bottom }) => [
    Math.max(left, 0),
    Math.max(top, 0),
    Math.min(right, innerWidth),
    Math.min(bottom, innerHeight),
  ];

  const isUncovered = (element, parts) =>
    [...element.getClientRects()].map(clipToViewport).some(([left, top, right, bottom]) => {
      if (right - left < MIN_SIDE || bottom - top < MIN_SIDE) return false;
      const hit = element.getRootNode().elementFromPoint((left + right) / 2, (top + bottom) / 2);
      return parts.some((part) => part.contains(hit));
    });

  const findControls = (root) =>
    [...root.querySelectorAll("*")].flatMap((element) => [
      ...(element.matches(SELECTOR) ? [element] : []),
      ...(element.shadowRoot ? findControls(element.shadowRoot) : []),
    ]);

  const getVisibleBoxes = (control) => {
    const parts = [control, ...(control.labels ?? [])];
    return parts
      .filter((part) => part.checkVisibility({ opacityProperty: true, visibilityProperty: true }))
      .filter((part) => isUncovered(part, parts))
      .map((part) => clipToViewport(part.getBoundingClientRect()));
  };

  return findControls(document)
    .map(getVisibleBoxes)
    .filter((boxes) => boxes.length);
}
