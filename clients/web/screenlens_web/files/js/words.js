// How names and numbers are shown.

export function counted(count, thing) {
  return `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
}

/** "icon_button" is "Icon button". */
export function spoken(name) {
  const words = name
    .replaceAll("_", " ")
    .replace(/\b(jpeg|png|rgb|hsv)\b/g, (one) => one.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function percent(share) {
  return `${Math.round(share * 100)}%`;
}

// A browser tells only a file's name, which other designs may share. With the time of saving
// beside it, none takes another's place in the library.
const SAVED = / \(saved \d{4}-[\d-]+T[\d:.]+Z\)$/;

export function sourceOf(path, file) {
  return `${path} (saved ${new Date(file.lastModified).toISOString()})`;
}

export function nameOf({ source, page }) {
  const name = source.replace(SAVED, "").split(/[\\/]/).pop() || "Unnamed screen";
  return page ? `${name}, page ${page}` : name;
}
