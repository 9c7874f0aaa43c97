// A picture with boxes over it, in the picture's own pixels.
import { about, blobOf, call } from "./api.js";
import { h, svg } from "./dom.js";
import { showThumbnail } from "./thumbnails.js";

export function colourOf(kind) {
  return about.kinds[kind] ?? "#777788";
}

export function swatch(kind) {
  return h("span.swatch", { style: { background: colourOf(kind) } });
}

function rectangle({ left, top, right, bottom }, properties) {
  return svg("rect", { x: left, y: top, width: right - left, height: bottom - top, ...properties });
}

export class Picture {
  #outlined = svg("g");
  #lit = svg("g");

  constructor({ width, height }, alt = "") {
    this.width = width;
    this.isLong = height > 3 * width;
    this.image = h("img", { alt, decoding: "async" });
    const viewBox = `0 0 ${width} ${height}`;
    const overlay = svg("svg", { viewBox, "aria-hidden": "true" }, this.#outlined, this.#lit);
    this.element = h("div.picture", { style: { "--shape": width / height } }, this.image, overlay);
  }

  static ofScreen(screen, alt) {
    const picture = new Picture(screen, alt);
    showThumbnail(picture.image, screen.id);
    return picture;
  }

  /** As the services see the file, so that their boxes fit: a browser may turn or refuse it. */
  static async ofFile(image, alt, width, signal) {
    const preview = await call("Preview", { image, max_width: width, max_height: 16000 }, signal);
    const picture = new Picture(preview, alt);
    picture.image.src = URL.createObjectURL(blobOf(preview.jpeg, "image/jpeg"));
    picture.image.onload = () => URL.revokeObjectURL(picture.image.src);
    return picture;
  }

  /** Each has a `box` and a `kind`. */
  outline(things) {
    const shapes = things
      .filter(({ box }) => box)
      .map(({ box, kind }) => rectangle(box, { stroke: colourOf(kind) }));
    this.#outlined.replaceChildren(...shapes);
  }

  light(box) {
    this.#lit.replaceChildren(...(box ? [rectangle(box, { class: "lit" })] : []));
    const frame = this.element.closest(".long");
    if (!box || !frame) return;
    const [shape, view] = [this.#lit, frame].map((one) => one.getBoundingClientRect());
    if (shape.top < view.top || shape.top > view.bottom - 40)
      frame.scrollBy(0, shape.top - view.top - 80);
  }
}
