// Shows the view that the address names. Each keeps its state while another is shown.
import { addFiles, progress } from "./adding.js";
import { h, put } from "./dom.js";
import { watchDrops } from "./drops.js";
import { DrawView } from "./views/draw.js";
import { LibraryView } from "./views/library.js";
import { ScreenView } from "./views/screen.js";
import { SearchView } from "./views/search.js";

const THEME = "screenlens theme";

const search = new SearchView();
const views = new Map([
  ["search", search],
  ["draw", new DrawView()],
  ["library", new LibraryView()],
  ["screen", new ScreenView(() => search.file)],
]);
const scrolled = new Map();
let shown = null;

function route() {
  const [wanted, id] = location.hash.slice(1).split("/");
  const name = views.has(wanted) ? wanted : "search";
  const before = shown;
  scrolled.set(before, scrollY);
  shown = views.get(name);
  for (const view of views.values()) view.element.hidden = view !== shown;
  for (const link of document.querySelectorAll("nav a")) {
    if (link.hash === `#${name}`) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
  const isNew = shown.enter(id);
  document.title = `${shown.title} · Screenlens`;
  scrollTo(0, isNew ? 0 : scrolled.get(shown));
  if (before) shown.element.querySelector("h1").focus({ preventScroll: true });
}

function offerThemes(toggle) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    const theme = localStorage.getItem(THEME) ?? (system.matches ? "dark" : "light");
    document.documentElement.dataset.theme = theme;
    toggle.textContent = theme === "dark" ? "Light" : "Dark";
    toggle.setAttribute("aria-label", `${toggle.textContent} theme`);
  };
  toggle.addEventListener("click", () => {
    localStorage.setItem(THEME, toggle.textContent.toLowerCase());
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}

history.scrollRestoration = "manual";
put(
  document.querySelector("main"),
  h(
    "div.stack",
    {},
    progress,
    [...views.values()].map(({ element }) => element),
  ),
);
offerThemes(document.getElementById("theme"));
watchDrops((files) => {
  if (shown === views.get("library")) addFiles(files);
  else search.takeFile(files[0][1]);
});
addEventListener("hashchange", route);
addEventListener("library", () => {
  for (const view of views.values()) view.stale = true;
  shown.enter(location.hash.split("/")[1]);
});
route();
