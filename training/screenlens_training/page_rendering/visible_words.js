// Returns [text, left, top, right, bottom, fontSize] for each word that is wholly visible in the
// viewport, in CSS pixels and document order. A word that wraps gives one row for each fragment.
() => {
  const range = document.createRange();
  const getRects = (node, start, end) => {
    range.setStart(node, start);
    range.setEnd(node, end);
    return [...range.getClientRects()].filter((rect) => rect.width > 0);
  };

  const splitAtWraps = (node, start, end) => {
    const rects = getRects(node, start, end);
    if (rects.every((rect) => Math.abs(rect.top - rects[0].top) < rect.height / 2)) {
      return rects.length ? [[start, end]] : [];
    }
    const starts = [start];
    let top = rects[0].top;
    for (let offset = start + 1; offset < end; offset++) {
      const rect = getRects(node, offset, offset + 1).at(-1);
      if (rect && rect.top - top > rect.height / 2) {
        starts.push(offset);
        top = rect.top;
      }
    }
    return starts.map((offset, index) => [offset, starts[index + 1] ?? end]);
  };

  const transformCase = (text, transform) => {
    if (transform === "uppercase") return text.toUpperCase();
    if (transform === "lowercase") return text.toLowerCase();
    if (transform !== "capitalize") return text;
    return text.replace(/(?<![\p{L}\p{N}'’.])\p{L}/gu, (letter) => letter.toUpperCase());
  };

  const isTransparent = (colour) => /^rgba\(.*, 0\)$/.test(colour);

  // Hit testing also rules out text that an ancestor clips, or that lies outside the viewport.
  const isUncovered = (element, x, y) => {
    for (const hit of document.elementsFromPoint(x, y)) {
      if (hit === element) return true;
      if (element.contains(hit)) continue;
      const style = getComputedStyle(hit);
      const isOpaque = !isTransparent(style.backgroundColor) || style.backgroundImage !== "none";
      if (isOpaque || hit.matches("img, video, canvas, iframe")) return false;
    }
    return false;
  };

  const words = [];
  const walker = document.createTreeWalker(document.documentElement, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const element = node.parentElement;
    if (!element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue;
    range.selectNodeContents(node);
    if (range.getBoundingClientRect().top > innerHeight) continue;
    const style = getComputedStyle(element);
    if (isTransparent(style.color)) continue;
    for (const match of node.data.matchAll(/\S+/g)) {
      for (const [start, end] of splitAtWraps(node, match.index, match.index + match[0].length)) {
        range.setStart(node, start);
        range.setEnd(node, end);
        const { left, top, right, bottom, height } = range.getBoundingClientRect();
        const points = [
          [left + 1, top + 0.3 * height],
          [right - 1, bottom - 0.3 * height],
        ];
        if (points.every(([x, y]) => isUncovered(element, x, y))) {
          const text = transformCase(node.data.slice(start, end), style.textTransform);
          words.push([text, left, top, right, bottom, parseFloat(style.fontSize)]);
        }
      }
    }
  }
  return words;
}
