// Prepares a loaded page for capture, and varies its appearance.
const PHOTO_ORIGIN = "https://photos.invalid";
const PLACEHOLDER_PATTERN = /rick\.jpg|placehold/;
const STILL_CSS =
  "iframe, embed, object { visibility: hidden !important } * { caret-color: transparent !important; scroll-behavior: auto !important }";
let randomState = 1;

// A Lehmer generator, because `Math.random` cannot be seeded.
const sampleUniform = () => (randomState = (randomState * 48271) % 2147483647) / 2147483647;
const sampleItem = (items) => items[Math.floor(sampleUniform() * items.length)];

function queryAll(selector, root = document) {
  const hosts = [...root.querySelectorAll("*")].filter((element) => element.shadowRoot);
  return [
    ...root.querySelectorAll(selector),
    ...hosts.flatMap((host) => queryAll(selector, host.shadowRoot)),
  ];
}

function addStyleSheet(css) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
}

function preparePage(seed) {
  randomState = seed;
  addStyleSheet(STILL_CSS);
  navigation?.addEventListener(
    "navigate",
    (event) => event.destination.sameDocument || event.preventDefault(),
  );
  addEventListener(
    "submit",
    (event) => (event.preventDefault(), event.stopImmediatePropagation()),
    true,
  );
  window.open = () => null;
}

// Finishes animations, and returns whether the fonts and the visible images have loaded.
function settlePage() {
  for (const animation of document.getAnimations()) {
    if (animation.effect.getComputedTiming().endTime === Infinity || !animation.playbackRate)
      animation.pause();
    else animation.finish();
  }
  const isLoading = (image) =>
    !image.complete && computeOverlap(rectToBox(image.getBoundingClientRect()), getViewportBox());
  return document.fonts.status === "loaded" && ![...document.images].some(isLoading);
}

// Replaces broken and placeholder images with photographs of the same size.
function replacePlaceholders() {
  const sampleUrl = (width, height) =>
    `${PHOTO_ORIGIN}/${Math.floor(sampleUniform() * 1e6)}/${Math.round(width)}x${Math.round(height)}`;
  const images = queryAll("img[src]").filter(
    (image) => PLACEHOLDER_PATTERN.test(image.src) || (image.complete && !image.naturalWidth),
  );
  const rects = images.map((image) => image.getBoundingClientRect());
  images.forEach((image, index) => {
    const { width, height, top } = rects[index];
    if (!width || top > 4 * innerHeight) return;
    const isAvatar = /avatar|user|face|profile|logo|circle|rounded-full/i.test(
      image.src + image.className,
    );
    const defaultSize = isAvatar ? [64, 64] : [Math.max(width, 320), 0.66 * Math.max(width, 320)];
    for (const source of image.closest("picture")?.querySelectorAll("source") ?? [])
      source.remove();
    // An image without a CSS size would fill the viewport at the placeholder's own size.
    const zoom =
      width === image.naturalWidth ? Math.min(1, (100 + 400 * sampleUniform()) / width) : 1;
    const size = image.naturalWidth || height > 26 ? [zoom * width, zoom * height] : defaultSize;
    Object.assign(image, { srcset: "", loading: "eager", src: sampleUrl(...size) });
  });
}

// Gives the links of a page whose addresses were stripped their usual colour and underline.
function restoreLinks() {
  for (const link of document.querySelectorAll("a:not([href], [name])")) link.href = "#restored";
}

function setFontFamily(family) {
  const selector =
    ":is(body, h1, h2, h3, h4, h5, h6, p, a, li, td, label, button, input, select, textarea)";
  addStyleSheet(
    `${selector}:not([class*=icon], [class*=fa-]) { font-family: "${family}", sans-serif !important }`,
  );
}

// Replaces the page's words with `words`, keeping about the length of each text.
function replaceLanguage({ words, separator, direction }) {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const replacements = [];
  for (let text; (text = walker.nextNode()) && replacements.length < 3000;) {
    const parent = text.parentElement;
    if (
      !/[a-z]{2}/i.test(text.data) ||
      parent.closest("script, style, code, svg") ||
      isIconText(text.data, getComputedStyle(parent))
    )
      continue;
    const length = text.data.trim().length * (separator ? 0.85 : 0.4);
    let replacement = sampleItem(words);
    while (replacement.length < length - 2) replacement += separator + sampleItem(words);
    replacements.push([text, text.data.replace(/\S(.*\S)?/s, replacement)]);
  }
  for (const [text, replacement] of replacements) text.data = replacement;
  document.documentElement.dir = direction;
}

function setPaintingEnabled(isEnabled) {
  window.screenlensPaintGate.disabled = isEnabled;
}

const overflowsHorizontally = () => document.documentElement.scrollWidth > 1.15 * innerWidth;
