// All that is known of one screen: the library's, or the picture that was last searched with.
import { blobOf, call, latest, stream } from "../api.js";
import { change, erase, tag } from "../changes.js";
import { button, h, put } from "../dom.js";
import { auditPart } from "../parts/audit.js";
import { codePart } from "../parts/code.js";
import { elementsPart, iconsPart, treePart } from "../parts/lists.js";
import { scoresPart } from "../parts/scores.js";
import { Picture } from "../picture.js";
import { empty, failed, loading } from "../states.js";
import { Tabs } from "../tabs.js";
import { nameOf } from "../words.js";

// For each part of `Analyze`, its tab and what shows it.
const PARTS = {
  elements: ["Elements", elementsPart],
  text: ["Elements", elementsPart],
  scores: ["Scores", scoresPart],
  tree: ["Tree", treePart],
  alt_text: ["Alt text", iconsPart],
};

export class ScreenView {
  title = "Screen";
  #shown = undefined;
  #signal = latest();
  #heading = h("h1", { tabindex: -1 });
  #tags = h("div.row.wide");
  #actions = h("div.row");
  #body = h("div");
  element = h(
    "div.stack",
    {},
    h("div.row", {}, this.#heading, this.#tags, this.#actions),
    this.#body,
  );

  constructor(ownFile) {
    this.ownFile = ownFile;
  }

  enter(id) {
    const wanted = id || this.ownFile();
    const isNew = wanted !== this.#shown;
    this.#shown = wanted;
    if (isNew) this.#open(id);
    else if (id && this.stale)
      call("GetScreen", { id }).then(
        ({ screen }) => this.#showTags(screen),
        () => this.#open(id),
      );
    this.stale = false;
    return isNew;
  }

  async #open(id) {
    const signal = this.#signal();
    let image = id ? null : this.ownFile();
    this.#heading.textContent = image?.name ?? "Screen";
    put(this.#tags);
    put(this.#actions);
    if (!id && !image) {
      return put(
        this.#body,
        empty("No picture is open", "", h("a.button", { href: "#search" }, "Choose one")),
      );
    }
    put(this.#body, loading("Opening…"));
    try {
      if (id) {
        const kept = await call("GetScreen", { id, include_image: true }, signal);
        image = blobOf(kept.image);
        this.#showScreen(kept.screen);
      }
      this.#analyze(image, await Picture.ofFile(image, "The screen", 1280, signal), signal);
    } catch (error) {
      if (!signal.aborted)
        put(
          this.#body,
          failed("This screen cannot be opened", error, () => this.#open(id)),
        );
    }
  }

  #showScreen(screen) {
    const { id } = screen;
    const remove = async () => (await erase([id])) && location.replace("#library");
    this.#heading.textContent = nameOf(screen);
    this.#showTags(screen);
    const similar = !screen.replaced && h("a.button", { href: `#search/${id}` }, "More like this");
    put(
      this.#actions,
      similar,
      button("Tag", () => tag([id])),
      button("Delete", remove, ".danger"),
    );
  }

  #showTags({ id, tags }) {
    if (id !== this.#shown) return;
    const chip = (name) =>
      button(`${name} ×`, () => change("TagScreens", [id], { remove: [name] }), ".chip", {
        "aria-label": `Remove the tag ${name}`,
      });
    put(this.#tags, tags.map(chip));
  }

  async #analyze(image, picture, signal) {
    const tabs = new Tabs(["Elements", "Scores", "Tree", "Code", "Alt text", "Audit"], (boxes) =>
      picture.outline(boxes),
    );
    const context = { image, picture, signal, name: this.#heading.textContent };
    tabs.whenOpened("Code", (show) => codePart(context, show));
    tabs.whenOpened("Audit", (show) => auditPart(context, show));
    const side = h(
      picture.isLong ? "div.side.panel.long" : "div.side.panel",
      { tabindex: picture.isLong && 0 },
      picture.element,
    );
    put(this.#body, h("div.split.detail", {}, side, tabs.element));

    const missing = new Set(Object.keys(PARTS));
    let hasText = false;
    const fail = (tab, error) =>
      tabs.show(tab, {
        content: failed("This part failed", error, () => this.#analyze(image, picture, signal)),
        count: "!",
      });
    try {
      for await (const reply of stream("Analyze", { image, parts: [...missing] }, signal)) {
        const [tab, part] = PARTS[reply.part];
        missing.delete(reply.part);
        // The elements come twice, in either order. Those with their text are the better.
        if (!reply.error && !(tab === "Elements" && hasText))
          tabs.show(tab, part(reply[reply.part], context));
        else if (reply.error && reply.part !== "text") fail(tab, new Error(reply.error));
        hasText ||= reply.part === "text" && !reply.error;
      }
    } catch (error) {
      if (!signal.aborted) for (const part of missing) fail(PARTS[part][0], error);
    }
  }
}
