// Runs before the page's scripts. Records the upright text that is drawn on each canvas, such as a
// chart's axis labels, in `canvas.screenlensTexts`.
{
  const { fillText, clearRect } = CanvasRenderingContext2D.prototype;
  Object.assign(CanvasRenderingContext2D.prototype, {
    clearRect(...parameters) {
      this.canvas.screenlensTexts?.clear();
      return clearRect.apply(this, parameters);
    },
    fillText(text, x, y, ...parameters) {
      const { a: zoom, b: skew, e: originX, f: originY } = this.getTransform();
      if (Math.abs(skew) < 0.01 && String(text).trim()) {
        const metrics = this.measureText(text);
        const left = originX + zoom * (x - metrics.actualBoundingBoxLeft);
        const right = originX + zoom * (x + metrics.actualBoundingBoxRight);
        const baseline = originY + zoom * (y - metrics.alphabeticBaseline);
        const size = zoom * Number(/([\d.]+)px/.exec(this.font)?.[1] ?? 10);
        this.canvas.screenlensTexts ??= new Map();
        this.canvas.screenlensTexts.set(`${left} ${baseline}`, {
          text: String(text),
          left,
          right,
          baseline,
          size,
        });
      }
      return fillText.call(this, text, x, y, ...parameters);
    },
  });
}
