// Tagging and deleting, each after its question. They give whether anything was changed.
import { libraryChanged } from "./adding.js";
import { about, call } from "./api.js";
import { ask } from "./dialogs.js";
import { h } from "./dom.js";
import { sentence } from "./states.js";
import { counted } from "./words.js";

export async function change(method, ids, fields = {}) {
  try {
    for (let first = 0; first < ids.length; first += about.most.ids) {
      await call(method, { ids: ids.slice(first, first + about.most.ids), ...fields });
    }
    return true;
  } catch (error) {
    await ask({ title: "That did not work", text: sentence(error.message), action: "OK" });
    return false;
  } finally {
    libraryChanged();
  }
}

export async function tag(ids) {
  const input = h("input", { required: true, maxlength: 200, pattern: ".*\\S.*" });
  const name = await ask({
    title: `Tag ${counted(ids.length, "screen")}`,
    action: "Add tag",
    label: "Tag",
    input,
  });
  return Boolean(name) && change("TagScreens", ids, { add: [name] });
}

export async function erase(ids) {
  const title = `Delete ${counted(ids.length, "screen")}?`;
  const text = "The library’s copy is erased for good. Your own files are not touched.";
  return (
    (await ask({ title, text, action: "Delete", danger: true })) && change("DeleteScreens", ids)
  );
}
