// Browses the library, newest first, and changes it.
import { addButtons, offerIfEmpty } from "../adding.js";
import { call, latest } from "../api.js";
import { erase, tag } from "../changes.js";
import { button, h, put } from "../dom.js";
import { Picture } from "../picture.js";
import { Shelf } from "../shelf.js";
import { failed, loading } from "../states.js";
import { counted, nameOf } from "../words.js";

const PAGE = 500;

export class LibraryView {
  title = "Library";
  stale = true;
  #screens = [];
  #chosen = new Set();
  #lastChosen = null;
  #nextPage = null;
  #newSignal = latest();
  #signal = null;
  #shelf = new Shelf(
    (screen) => this.#card(screen),
    () => this.#loadMore(),
  );
  #count = h("p.soft.wide", { role: "status" });
  #total = "";
  #actions = h("div.row");
  #state = h("div");

  constructor() {
    const toolbar = h(
      "div.toolbar.row",
      {},
      h("h1", { tabindex: -1 }, "Library"),
      this.#count,
      this.#actions,
    );
    this.element = h("div.stack", {}, toolbar, this.#shelf.element, this.#state);
  }

  enter() {
    if (this.stale) this.#reload();
    else requestAnimationFrame(() => this.#shelf.update());
  }

  /** As many screens as were loaded before, so that the place in them is kept. */
  async #reload() {
    this.stale = false;
    this.#nextPage = null;
    const signal = (this.#signal = this.#newSignal());
    if (!this.#screens.length) put(this.#state, loading("Opening the library…"));
    try {
      const screens = [];
      let token = "";
      do token = await this.#fetchPage(screens, token, signal);
      while (token && screens.length < this.#screens.length);
      const offer = !screens.length && (await offerIfEmpty());
      signal.throwIfAborted();
      [this.#screens, this.#nextPage] = [screens, token];
      put(this.#state, offer);
      this.#shelf.fill(screens);
      this.#showChoice();
      this.#total = counted((await call("DescribeLibrary", {}, signal)).screens, "screen");
      this.#showChoice();
    } catch (error) {
      this.#fail(error, signal);
    }
  }

  async #loadMore() {
    const [token, signal] = [this.#nextPage, this.#signal];
    if (!token) return;
    this.#nextPage = null;
    try {
      this.#nextPage = await this.#fetchPage(this.#screens, token, signal);
      this.#shelf.update();
    } catch (error) {
      this.#fail(error, signal);
    }
  }

  async #fetchPage(screens, page_token, signal) {
    const page = await call(
      "ListScreens",
      { page_size: PAGE, page_token, newest_first: true },
      signal,
    );
    screens.push(...page.screens);
    return page.next_page_token;
  }

  #fail(error, signal) {
    if (!signal.aborted)
      put(
        this.#state,
        failed("The library cannot be read", error, () => this.#reload()),
      );
  }

  #card(screen) {
    const name = nameOf(screen);
    const onclick = (event) => this.#choose(screen, event.target.checked, event.shiftKey);
    const checked = this.#chosen.has(screen.id);
    const notes = [...(screen.replaced ? ["Replaced"] : []), ...screen.tags];
    return h(
      "li.card",
      {},
      h(
        "a",
        { href: `#screen/${screen.id}`, title: screen.source },
        h("div.well", {}, Picture.ofScreen(screen).element),
        h("span.cut", {}, name),
      ),
      h("p.soft.cut", {}, notes.join(", ")),
      h("input", {
        type: "checkbox",
        value: screen.id,
        checked,
        "aria-label": `Select ${name}`,
        onclick,
      }),
    );
  }

  /** With Shift, all from the last one chosen. */
  #choose(screen, checked, asRange) {
    const ends = [asRange ? this.#lastChosen : screen.id, screen.id].map((id) =>
      this.#screens.findIndex((one) => one.id === id),
    );
    const range =
      ends[0] < 0 ? [screen] : this.#screens.slice(Math.min(...ends), Math.max(...ends) + 1);
    for (const { id } of range) this.#chosen[checked ? "add" : "delete"](id);
    this.#lastChosen = screen.id;
    this.#showChoice();
  }

  #showChoice() {
    const ids = [...this.#chosen];
    const clear = () => {
      this.#chosen.clear();
      this.#showChoice();
      this.element.querySelector("h1").focus({ preventScroll: true });
    };
    const act = (change) => async () => (await change(ids)) && clear();
    for (const box of this.element.querySelectorAll(".card input"))
      box.checked = this.#chosen.has(box.value);
    this.#count.textContent = ids.length
      ? `${ids.length.toLocaleString("en")} selected`
      : this.#total;
    const changes = [
      button("Tag", act(tag)),
      button("Delete", act(erase), ".danger"),
      button("Deselect", clear, ".quiet"),
    ];
    put(this.#actions, ids.length ? changes : this.#screens.length > 0 && addButtons());
  }
}
