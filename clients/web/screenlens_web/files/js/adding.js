// Adds files to the library, with progress that stays in sight in every view.
import { about, call } from "./api.js";
import { button, h, picker, put } from "./dom.js";
import { empty } from "./states.js";
import { counted, sourceOf } from "./words.js";

const AT_ONCE = 3;
const FAULTS_OF_ONE_FILE = [undefined, "INVALID_ARGUMENT", "RESOURCE_EXHAUSTED"];

export const progress = h("section.panel.stack", { hidden: true, "aria-label": "Adding screens" });
let queue = Promise.resolve();

export function libraryChanged() {
  dispatchEvent(new Event("library"));
}

/** Pairs of a path and a file. In a folder, what is hidden or no picture is passed over. */
export function addFiles(files) {
  const wanted = ([path]) =>
    !path.includes("/") ||
    (!path.includes("/.") && about.suffixes.some((suffix) => path.toLowerCase().endsWith(suffix)));
  const jobs = files.filter(wanted).map(([name, image]) => ({
    name,
    add: () => call("Index", { image, source: sourceOf(name, image) }),
  }));
  queue = queue.then(() => addAll(jobs));
}

function addDemo() {
  const jobs = about.demo.map((name) => ({
    name,
    async add() {
      const image = await (await fetch(`demo/${name}`)).blob();
      const reply = await call("Index", { image, source: `demo/${name}` });
      await call("TagScreens", { ids: [reply.id], add: ["demo"] });
      return reply;
    },
  }));
  queue = queue.then(() => addAll(jobs));
}

export function addButtons() {
  const add = (files) =>
    addFiles(files.map((file) => [file.webkitRelativePath || file.name, file]));
  return [
    picker("Add a folder", add, { webkitdirectory: true }),
    picker("Add pictures", add, { multiple: true, accept: about.suffixes.join() }),
  ];
}

/** An offer to fill the library, or null if it has screens. */
export async function offerIfEmpty() {
  if ((await call("ListScreens", { page_size: 1 })).screens.length) return null;
  const text = "Add your own screenshots, or look around with drawn ones. They are tagged “demo”.";
  const demo = button("Load the demo gallery", () => (demo.remove(), addDemo()), ".primary");
  return empty("The library is empty", text, demo, addButtons());
}

async function addAll(jobs) {
  const counts = { added: 0, known: 0, failed: 0 };
  const status = h("p.wide", { role: "status" }, `Adding ${counted(jobs.length, "file")}…`);
  const bar = h("progress", { max: jobs.length, value: 0, "aria-label": "Files done" });
  const failures = h("ul.failures.problem", {
    hidden: true,
    tabindex: 0,
    "aria-label": "Files that failed",
  });
  const waiting = jobs.toReversed();
  const stop = button("Stop", () => (waiting.length = 0));
  const warn = (event) => event.preventDefault();
  put(progress, h("div.row", {}, status, stop), bar, failures);
  progress.hidden = false;
  addEventListener("beforeunload", warn);

  async function work() {
    for (let job; (job = waiting.pop()); bar.value++) {
      try {
        counts[(await job.add()).outcome === "INDEX_OUTCOME_KNOWN" ? "known" : "added"]++;
      } catch (error) {
        counts.failed++;
        failures.hidden = false;
        failures.append(h("li", {}, `${job.name}: ${error.message}`));
        if (!FAULTS_OF_ONE_FILE.includes(error.code)) waiting.length = 0;
      }
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));

  removeEventListener("beforeunload", warn);
  const left = jobs.length - counts.added - counts.known - counts.failed;
  status.textContent = jobs.length
    ? `${counts.added} added, ${counts.known} already there, ${counts.failed} failed${left ? `, ${left} not tried` : ""}.`
    : "That folder holds no pictures.";
  bar.remove();
  stop.replaceWith(button("Close", () => (progress.hidden = true)));
  libraryChanged();
}
