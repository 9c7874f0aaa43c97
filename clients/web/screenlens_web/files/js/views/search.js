// Finds the screens like a picture, or like one of the library's own.
import { offerIfEmpty } from "../adding.js";
import { about, call, latest } from "../api.js";
import { button, h, picker, put } from "../dom.js";
import { Filters } from "../filters.js";
import { Hits } from "../hits.js";
import { Picture } from "../picture.js";
import { empty, loading } from "../states.js";
import { nameOf } from "../words.js";

export class SearchView {
  title = "Search";
  stale = true;
  file = null;
  #like = "";
  #picture = null;
  #signal = latest();
  #query = h("div.stack");
  #filters = new Filters(() => this.#search(), { open: innerWidth > 760 });
  #hits = new Hits({ onPoint: (own) => this.#picture?.outline(own), whenNone: offerIfEmpty });

  constructor() {
    const heading = h("h1", { tabindex: -1 }, "Find similar screens");
    const side = h("div.side.panel.stack", {}, heading, this.#query, this.#filters.element);
    this.element = h("div.split", {}, side, this.#hits.element);
    this.#showQuery();
  }

  /** With no id the query stays, unless it was a screen of the library: then "back" has undone it. */
  enter(like = "") {
    const isNew = like !== this.#like;
    this.#like = like;
    if (isNew || this.stale) this.#search();
    if (isNew) this.#showQuery();
    return isNew;
  }

  takeFile(file) {
    [this.file, this.#like] = [file, ""];
    this.#showQuery(this.#search());
    location.hash = "search";
    scrollTo(0, 0);
  }

  async #search() {
    this.stale = false;
    const constraints = this.#filters.constraints;
    const image = this.#like ? undefined : (this.file ?? undefined);
    if (image || this.#like || Object.keys(constraints).length) {
      return this.#hits.search({ image, options: { like: this.#like, constraints } });
    }
    const text =
      "Drop or paste a screenshot, a wireframe or a photo of a sketch. Filters also work alone.";
    const start = empty("Start with a picture", text);
    this.#hits.show(start);
    const offer = await offerIfEmpty().catch(() => null);
    if (offer && start.isConnected) this.#hits.show(offer);
  }

  /** The preview waits for `searched`, or the two would share the server's cores. */
  async #showQuery(searched) {
    const signal = this.#signal();
    const choose = (label, classes) =>
      picker(label, ([file]) => this.takeFile(file), { accept: about.suffixes.join() }, classes);
    this.#picture = null;
    if (!this.file && !this.#like) {
      const hint = h("p.soft", {}, "or drop or paste one anywhere");
      return put(this.#query, h("div.dropzone", {}, choose("Choose a picture", ".primary"), hint));
    }
    const caption = h("p.cut", {}, this.#like ? "" : this.file.name);
    const frame = h("div", {}, loading("Opening…"));
    const inspect = h("a.button", { href: `#screen/${this.#like}` }, "Inspect");
    const actions = h(
      "div.row",
      {},
      inspect,
      choose("Change"),
      button("Clear", () => this.takeFile(null), ".quiet"),
    );
    put(this.#query, frame, caption, actions);
    try {
      if (this.#like) {
        const { screen } = await call("GetScreen", { id: this.#like }, signal);
        this.#picture = Picture.ofScreen(screen, "The query");
        caption.textContent = nameOf(screen);
      } else {
        await searched;
        signal.throwIfAborted();
        this.#picture = await Picture.ofFile(this.file, "The query", 560, signal);
      }
      put(frame, this.#picture.element);
    } catch {
      // The search meets the same fault, and says what it is.
      frame.remove();
      inspect.remove();
    }
  }
}
