// Makes a generated screen accessible, injects violations if `faulty` is 1, and returns JSON with
// its view hierarchy and the violations. `scale` is device pixels per CSS pixel.
// The ground truth comes from the page's styles and boxes, never from pixels.
// It uses rectToBox, intersectBoxes and computeArea from the generator's measure.js.
function injectViolations(seed, faulty, scale) {
  let state = seed;
  const random = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const randomBetween = (min, max) => min + random() * (max - min);
  const popRandom = (list) => list.splice(Math.floor(random() * list.length), 1)[0];
  const screen = document.body.firstElementChild;
  const queryAll = (selector, root = screen) => [...root.querySelectorAll(selector)];
  const front = queryAll("[data-kind=popup], [data-kind=drawer]").at(-1) ?? screen;
  const getBox = (element) => rectToBox(element.getBoundingClientRect());
  const violations = [];

  function getVisibleBox(element) {
    let box = getBox(element);
    for (let ancestor = element.parentElement; ancestor !== document.body; ancestor = ancestor.parentElement)
      if (ancestor.style.overflow === "hidden") box = intersectBoxes(box, getBox(ancestor));
    return box;
  }
  function isFullyVisible(element) {
    const box = getBox(element);
    const top = document.elementFromPoint((box[0] + box[2]) / 2, (box[1] + box[3]) / 2);
    return computeArea(box) > 0 && computeArea(getVisibleBox(element)) > 0.99 * computeArea(box) && element.contains(top);
  }

  // Touch targets. A small control keeps its appearance, inside a larger touch target.
  const CLASSES = {
    button: "Button", link: "TextView", icon_button: "ImageButton", icon: "ImageButton",
    icon_text_button: "LinearLayout", checkbox: "CheckBox", radio_button: "RadioButton",
    switch: "Switch", dropdown: "Spinner",
  };
  const controls = new Map();
  // The screen's edge would clip the touch targets of a shorter toolbar.
  for (const bar of queryAll("[data-kind=toolbar]", front)) bar.style.minHeight = "48px";
  for (const element of queryAll("[data-kind]", front)) {
    const kind = element.dataset.kind;
    if (!CLASSES[kind] || (kind === "icon" && !element.closest("[data-kind=toolbar]"))) continue;
    if ([...controls.keys()].some((other) => other.contains(element))) continue;
    let target = element;
    if (!/^(button|dropdown|icon_text_button)$/.test(kind) && !element.style.position) {
      element.replaceWith((target = document.createElement("div")));
      target.append(element);
      target.style.cssText = "display:flex;align-items:center;justify-content:center";
    }
    Object.assign(target.style, { minWidth: "48px", minHeight: "48px" });
    for (let ancestor = target.parentElement; ancestor !== screen; ancestor = ancestor.parentElement)
      if (ancestor.style.overflow === "hidden" && ancestor.clientHeight < 48) ancestor.style.minHeight = "54px";
    controls.set(target, { cls: CLASSES[kind], desc: "", enabled: true });
  }
  const getText = (element) =>
    queryAll("p", element).filter((p) => computeArea(getBox(p))).map((p) => p.textContent).join(", ");
  const usedLabels = new Set();
  for (const [element, view] of controls) {
    const words = getText(element);
    const parts = words.toLowerCase().split(", ");
    if (!words || parts.some((part) => usedLabels.has(part))) view.desc = `${words || "Open"} ${usedLabels.size + 1}`;
    [...parts, view.desc].forEach((part) => usedLabels.add(part));
    usedLabels.add(usedLabels.size);
  }
  if (faulty) {
    const element = popRandom([...controls.keys()].filter(isFullyVisible));
    if (element) {
      const side = `${Math.floor(randomBetween(24, 47))}px`;
      Object.assign(element.style, { minHeight: side, maxHeight: side, paddingBlock: 0 });
      controls.get(element).small = true;
    }
  }
  for (const [element, view] of controls)
    if (view.small && computeArea(getVisibleBox(element))) violations.push(["small-target", element]);

  // Labels.
  if (faulty) {
    const visibleControls = [...controls.keys()].filter(isFullyVisible);
    const textlessControls = visibleControls.filter((element) => !getText(element));
    const unlabelled = popRandom(textlessControls);
    if (unlabelled) {
      controls.get(visibleControls.splice(visibleControls.indexOf(unlabelled), 1)[0]).desc = popRandom(["", "", " "]);
      violations.push(["missing-label", unlabelled]);
    }
    const useless = popRandom(visibleControls);
    if (useless) {
      controls.get(useless).desc = popRandom([
        "button", "Image", "icon", "ic_arrow_24", "btnSubmit", "@string/desc", "IMG_0042.png",
        "image button", "TODO", "Button 2", "null", "contentDescription",
      ]);
      violations.push(["useless-label", useless]);
    }
    if (visibleControls.length > 1) {
      const pair = [popRandom(visibleControls), popRandom(visibleControls)];
      pair.forEach((element, n) => (controls.get(element).desc = ["Show more", "show more"][n]));
      violations.push(["duplicate-label", ...pair]);
    }
  }

  // Colours.
  const swatch = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  function compositeColours(...colours) {
    swatch.clearRect(0, 0, 1, 1);
    for (const colour of colours) {
      swatch.fillStyle = colour;
      swatch.fillRect(0, 0, 1, 1);
    }
    return [...swatch.getImageData(0, 0, 1, 1).data];
  }
  const css = (colour) => `rgb(${colour.slice(0, 3)})`;
  const linear = (v) => (v <= 10.31 ? v / 3294.6 : ((v / 255 + 0.055) / 1.055) ** 2.4);
  const getLuminance = (c) => 0.2126 * linear(c[0]) + 0.7152 * linear(c[1]) + 0.0722 * linear(c[2]) + 0.05;
  const getContrastRatio = (a, b) => Math.max(getLuminance(a) / getLuminance(b), getLuminance(b) / getLuminance(a));
  function getBackground(run) {
    const r = run.getClientRects()[0];
    const stack = r ? document.elementsFromPoint(r.x + r.width / 2, r.y + r.height / 2) : [];
    const above = stack.includes(run) ? stack.slice(stack.indexOf(run)) : [];
    for (let ancestor = run; !above.includes(screen) && ancestor; ancestor = ancestor.parentElement) above.push(ancestor);
    const layers = [];
    for (const element of above) {
      const style = getComputedStyle(element);
      if (style.backgroundImage !== "none" || element.closest("img, svg")) return null;
      layers.unshift(style.backgroundColor);
      if (compositeColours(layers[0])[3] === 255) break;
    }
    return compositeColours(...layers);
  }
  // Blends the text colour towards or away from the background until it reaches `targetRatio`.
  function recolour(run, targetRatio) {
    const rising = getContrastRatio(run.foreground, run.background) < targetRatio;
    const far = getContrastRatio([0, 0, 0], run.background) > getContrastRatio([255, 255, 255], run.background) ? 0 : 255;
    let last = run.foreground;
    for (let step = 0; step <= 255; step++) {
      const foreground = run.foreground.map((v, i) => Math.round(v + (((rising ? far : run.background[i]) - v) * step) / 255));
      if (!rising && getContrastRatio(foreground, run.background) < targetRatio) break;
      last = foreground;
      if (rising && getContrastRatio(foreground, run.background) >= targetRatio) break;
    }
    run.element.style.color = css((run.foreground = last));
  }
  queryAll("*").forEach((element) => (element.style.opacity = 1));
  const runs = queryAll("p > span, p a").flatMap((element) => {
    // Styles do not give an image's colour, so text over an image gets an opaque background.
    if (!getBackground(element))
      Object.assign(element.style, { background: "#234", boxShadow: "0 0 0 4px #234" });
    const background = getBackground(element);
    const style = getComputedStyle(element);
    const large = parseFloat(style.fontSize) >= (style.fontWeight >= 700 ? 14 : 18);
    return background ? [{ element, background, foreground: compositeColours(css(background), style.color), requiredRatio: large ? 3 : 4.5 }] : [];
  });
  // A quarter of the text only just passes, as does all that failed before.
  for (const run of runs)
    if (getContrastRatio(run.foreground, run.background) < run.requiredRatio || random() < 0.25)
      recolour(run, run.requiredRatio * randomBetween(1.01, 1.3));
  const legible = runs.filter(({ element }) =>
    front.contains(element) && isFullyVisible(element) && !element.closest("[data-kind=status_bar]") &&
    element.closest("p").dataset.kind && !element.closest("p").querySelector("a") &&
    /[\p{L}\d]{2}/u.test(element.textContent));
  const disabled = popRandom([...controls].filter(([, view]) => view.cls === "Button"));
  if (disabled) {
    disabled[1].enabled = false;
    for (const run of runs) if (disabled[0].contains(run.element)) recolour(run, 2);
  }
  const active = legible.filter((run) => !disabled?.[0].contains(run.element));
  for (let count = 2 * faulty, run; count-- && (run = popRandom(active)); ) {
    recolour(run, randomBetween(1.5, 0.95 * run.requiredRatio));
    violations.push(["low-contrast", run.element]);
  }

  const getPixelBounds = (element) => getVisibleBox(element).map((v) => Math.round(v * scale));
  function buildViews(element) {
    if (!computeArea(getVisibleBox(element)) && computeArea(getBox(element))) return [];
    if (element.dataset?.kind === "status_bar" || element.tagName === "svg") return [];
    const bounds = getPixelBounds(element);
    if (element.tagName === "P") return [{ cls: "TextView", text: element.textContent, bounds }];
    const children = [...element.children].flatMap(buildViews);
    const control = controls.get(element);
    if (control) return [{ ...control, clickable: true, bounds, children }];
    const overflows = element.scrollHeight > element.clientHeight || element.scrollWidth > element.clientWidth;
    const scrollable = element.style.overflow === "hidden" && overflows;
    return scrollable || element === front ? [{ cls: "FrameLayout", scrollable, bounds, children }] : children;
  }
  return JSON.stringify({
    dump: buildViews(front)[0],
    violations: violations.map(([rule, ...elements]) => ({ rule, boxes: elements.map(getPixelBounds) })),
  });
}
