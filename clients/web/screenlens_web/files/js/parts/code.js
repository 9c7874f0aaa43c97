// Generated code: its files, a preview that can run and fetch nothing, and a download.
import { blobOf, call, download, latest } from "../api.js";
import { button, field, h, put, restyle, select } from "../dom.js";
import { failed, loading } from "../states.js";

const TARGETS = [
  ["html", "HTML"],
  ["android", "Android XML"],
  ["compose", "Jetpack Compose"],
];
const PICTURE = /\.(png|jpe?g|webp)$/;

const textOf = ({ content }) => blobOf(content).text();

async function previewOf(files, width) {
  const inlined = new Map(
    files
      .filter(({ path }) => PICTURE.test(path))
      .map(({ path, content }) => [path, `data:image/${path.split(".").pop()};base64,${content}`]),
  );
  const page = new DOMParser().parseFromString(await textOf(files[0]), "text/html");
  for (const image of page.images) image.src = inlined.get(image.getAttribute("src")) ?? "";
  for (const link of page.querySelectorAll("link")) {
    const sheet = await textOf(files.find(({ path }) => path === link.getAttribute("href")));
    const style = sheet.replace(/url\("([^"]*)"\)/g, (_, path) => `url("${inlined.get(path)}")`);
    link.href = `data:text/css;charset=utf-8,${encodeURIComponent(style)}`;
  }
  const srcdoc = `<!doctype html>${page.documentElement.outerHTML}`;
  const frame = h("iframe", { sandbox: "", title: "Preview of the generated page", srcdoc });
  const holder = h("div.preview", {}, frame);
  // Laid out at the picture's own width, and then shrunk to fit.
  new ResizeObserver(() => {
    const scale = Math.min(holder.clientWidth / width, 1) || 1;
    restyle(frame, { width: `${width}px`, height: `${holder.clientHeight / scale}px`, scale });
  }).observe(holder);
  return holder;
}

export function codePart({ image, name, picture }, show) {
  const newSignal = latest();
  const target = select(TARGETS, { onchange: write });
  const actions = h("div.row.fields");
  const body = h("div");

  async function save() {
    try {
      const href = URL.createObjectURL(
        await download("Code", { image, target: target.value }, "application/zip"),
      );
      h("a", { href, download: `${name.replace(/\.\w+$/, "")}-${target.value}.zip` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      put(body, failed("The download failed", error, write));
    }
  }

  async function write() {
    const signal = newSignal();
    put(actions);
    put(body, loading("Writing the code…"));
    try {
      const { files } = await call("Code", { image, target: target.value }, signal);
      const sources = files.filter(({ path }) => !PICTURE.test(path));
      const listing = h("pre", { tabindex: 0, role: "region", "aria-label": "Source" });
      const open = async () => (listing.textContent = await textOf(sources[file.value]));
      const file = select(
        sources.map(({ path }, index) => [index, path]),
        { onchange: open },
      );
      const [preview] = await Promise.all([
        target.value === "html" && previewOf(files, picture.width),
        open(),
      ]);
      signal.throwIfAborted();
      put(actions, field("File", file), button("Download", save, ".primary"));
      put(body, h("div.source", {}, preview, listing));
    } catch (error) {
      if (!signal.aborted) put(body, failed("The code cannot be written", error, write));
    }
  }

  show({
    content: h(
      "div.stack",
      {},
      h("div.row.fields", {}, field("Write it as", target), actions),
      body,
    ),
  });
  write();
}
