// Fetches thumbnails a few at a time, and only for pictures that are in view or near it.
import { download } from "./api.js";

const AT_ONCE = 3;
const MOST_KEPT = 600;

const kept = new Map();
const wanted = new Set();
let fetching = 0;

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries)
      wanted[isIntersecting ? "add" : "delete"](target);
    fetchMore();
  },
  { rootMargin: "400px" },
);

export function showThumbnail(image, id) {
  image.dataset.id = id;
  if (kept.has(id)) image.src = kept.get(id);
  else watcher.observe(image);
}

function fetchMore() {
  for (const image of wanted) {
    if (fetching === AT_ONCE) return;
    wanted.delete(image);
    watcher.unobserve(image);
    if (image.isConnected) fetchOne(image, image.dataset.id);
  }
}

async function fetchOne(image, id) {
  fetching++;
  try {
    image.src = URL.createObjectURL(await download("GetScreen", { id }, "image/jpeg"));
    kept.set(id, image.src);
    if (kept.size > MOST_KEPT) {
      const [[oldest, address]] = kept;
      URL.revokeObjectURL(address);
      kept.delete(oldest);
    }
  } catch {
    image.replaceWith(Object.assign(document.createElement("p"), { textContent: "No picture" }));
  }
  fetching--;
  fetchMore();
}
