// Builds one page from the query parameters `adapter`, `layout` and `seed`.
// A layout calls the abstract components in `ui`. An adapter implements them with one library,
// and adapters/base.js supplies those that it lacks.
import base from "./adapters/base.js";
import { mountPage, ui, unmountPage } from "./rendering.js";
import { parameters } from "./random.js";
import { resetOverlay } from "./sections.js";

const adapter = await import(`./adapters/${parameters.get("adapter")}.js`);
Object.assign(ui, base, adapter.default);

/** Replaces the page with a new one of `layout`, which is much faster than loading it. */
window.composePage = async (layout) => {
  const [moduleName, layoutName] = layout.split("/");
  const { default: layouts } = await import(`./layouts/${moduleName}.js`);
  unmountPage();
  resetOverlay();
  await mountPage(ui.Root({ children: await layouts[layoutName]() }), adapter.vuePlugin);
};
await window.composePage(parameters.get("layout"));
document.documentElement.dataset.ready = "";
