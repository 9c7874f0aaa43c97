// Asks for a search, and shows its hits as a gallery.
import { about, call, latest } from "./api.js";
import { button, h, put, whilePointed } from "./dom.js";
import { Picture } from "./picture.js";
import { empty, failed, loading } from "./states.js";
import { counted, nameOf } from "./words.js";

const PAGE = 24;

export class Hits {
  #signal = latest();
  #status = h("h2", { "aria-live": "polite" });
  #body = h("div.stack");
  element = h("section.stack", { "aria-label": "Results" }, this.#status, this.#body);

  /** `onPoint` gets the query's elements that a hit matches, and `onAnswer` each whole answer. */
  constructor({ onPoint, onAnswer = () => {}, whenNone }) {
    Object.assign(this, { onPoint, onAnswer, whenNone });
  }

  /** In place of any search. */
  show(content) {
    this.#signal();
    this.#fill("", content);
  }

  async search(request, k = PAGE) {
    const signal = this.#signal();
    const shown = this.#body.querySelector(".cards");
    if (shown) shown.setAttribute("aria-busy", "true");
    else this.#fill("", loading("Searching…"));
    try {
      let answer = await call("Search", { ...request, k }, signal);
      if (answer.unread) {
        await this.#readText(answer.unread, signal);
        answer = await call("Search", { ...request, k }, signal);
      }
      const none = !answer.hits.length && (await this.whenNone());
      signal.throwIfAborted();
      this.onAnswer(answer);
      if (answer.hits.length) this.#showHits(answer.hits, request, k);
      else
        this.#fill("", none || empty("No screen matches", "Try fewer filters, or another query."));
    } catch (error) {
      if (!signal.aborted)
        this.#fill(
          "",
          failed("The search failed", error, () => this.search(request, k)),
        );
    }
  }

  async #readText(total, signal) {
    const bar = h("progress", { max: total, value: 0, "aria-label": "Screens read" });
    const state = empty(
      "Reading the screens’ text",
      `This happens once. ${counted(total, "screen")} to read.`,
    );
    state.append(bar);
    this.#fill("", state);
    for (let left = total; left; bar.value = total - left) {
      const before = left;
      left = (await call("ReadText", {}, signal)).unread;
      if (left === before) await new Promise((resolve) => setTimeout(resolve, 300));
    }
  }

  #fill(title, ...content) {
    this.#status.textContent = title;
    this.#status.hidden = !title;
    put(this.#body, content);
  }

  #showHits(hits, request, k) {
    const more = async () => {
      await this.search(request, Math.min(k + 2 * PAGE, about.most.hits));
      this.#body.querySelectorAll(".card a")[k]?.focus();
    };
    this.#fill(
      counted(hits.length, "screen"),
      h(
        "ul.cards",
        {},
        hits.map((hit) => this.#card(hit)),
      ),
      hits.length === k && k < about.most.hits && h("div.state", {}, button("Show more", more)),
    );
  }

  #card(hit) {
    const picture = Picture.ofScreen(hit);
    const name = nameOf(hit);
    if (hit.region.bottom - hit.region.top < hit.height) picture.light(hit.region);
    const point = (matches) => () => {
      picture.outline(matches.map((match) => match.hit));
      this.onPoint(matches.map((match) => match.query));
    };
    const copies = hit.duplicates.length > 0 && `+${hit.duplicates.length} alike`;
    const matched = hit.matches.length > 0 && `${hit.matches.length} matched`;
    const like = () => (location.hash = `search/${hit.id}`);
    return h(
      "li.card",
      whilePointed(point(hit.matches), point([])),
      h(
        "a",
        { href: `#screen/${hit.id}`, title: hit.source },
        h("div.well", {}, picture.element),
        h("span.cut", {}, name),
      ),
      h("p.soft.cut", {}, [matched, copies].filter(Boolean).join(" · ")),
      button("More like this", like, ".quiet", { "aria-label": `More like this: ${name}` }),
    );
  }
}
