// Files and folders that are dropped or pasted anywhere on the page.

async function* walk(entry) {
  if (entry.isFile) {
    yield [entry.fullPath.slice(1), await new Promise((...outcomes) => entry.file(...outcomes))];
    return;
  }
  const reader = entry.createReader();
  // Each read gives only some of a folder.
  for (
    let some;
    (some = await new Promise((...outcomes) => reader.readEntries(...outcomes))).length;
  ) {
    for (const inner of some) yield* walk(inner);
  }
}

async function filesOf({ items }) {
  // They can be taken only during the event.
  const given = [...items]
    .filter(({ kind }) => kind === "file")
    .map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const files = [];
  for (const [entry, file] of given) {
    if (entry?.isDirectory) for await (const pair of walk(entry)) files.push(pair);
    else if (file) files.push([file.name, file]);
  }
  return files;
}

/** `take` gets pairs of a path and a file. */
export function watchDrops(take) {
  const receive = async (event, transfer) => {
    document.body.classList.remove("dragging");
    if (!transfer.types.includes("Files")) return;
    event.preventDefault();
    const files = await filesOf(transfer);
    if (files.length) take(files);
  };
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  addEventListener(
    "dragleave",
    (event) => event.relatedTarget || document.body.classList.remove("dragging"),
  );
  addEventListener("drop", (event) => receive(event, event.dataTransfer));
  addEventListener("paste", (event) => receive(event, event.clipboardData));
}
