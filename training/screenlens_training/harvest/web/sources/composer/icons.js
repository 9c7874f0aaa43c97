import { choose, parameters } from "./random.js";
import { h } from "./rendering.js";

// Each Iconify set, and the template of the names of one of its styles.
const STYLES = [
  ["lucide", "*"],
  ["lucide", "*"],
  ["bi", "*"],
  ["ph", "*"],
  ["ph", "*-fill"],
  ["ic", "baseline-*"],
  ["ic", "outline-*"],
];
const MATERIAL_STYLES = [
  ["ic", "baseline-*"],
  ["ic", "outline-*"],
  ["ic", "round-*"],
];
// Each string lists what the sets call one icon.
const COMMON_NAMES =
  `search|magnifying-glass menu|list more-horiz|ellipsis|three-dots|dots-three close|x-lg|x add|plus-lg|plus
  chevron-right|caret-right chevron-left|caret-left expand-more|chevron-down|caret-down check home|house settings|gear
  person|user notifications|bell mail|envelope folder star favorite|heart delete|trash edit|pencil share download upload
  calendar-today|calendar filter-list|funnel info|info-circle lock send|paper-plane-right image link bookmark
  chat|message-square shopping-cart|cart description|file-text play-arrow|play refresh|refresh-cw|arrow-clockwise
  more-vert|ellipsis-vertical|three-dots-vertical|dots-three-vertical mic|microphone cloud undo|arrow-counterclockwise|arrow-counter-clockwise
  content-copy|copy attach-file|paperclip schedule|clock visibility|eye code print|printer group|users|people`
    .split(/\s+/)
    .map((names) => names.split("|"));

const [setName, nameTemplate] = choose(
  ["mui", "vuetify", "mdui"].includes(parameters.get("adapter")) ? MATERIAL_STYLES : STYLES,
);
const iconSet = await (await fetch(`/node_modules/@iconify-json/${setName}/icons.json`)).json();
const namePattern = new RegExp(`^${nameTemplate.replace("*", "(.+)")}$`);
const allNames = Object.keys(iconSet.icons).flatMap((name) =>
  name.endsWith("duotone") ? [] : (name.match(namePattern)?.[1] ?? []),
);

export const randomIconName = () => choose([choose(allNames), choose(choose(COMMON_NAMES))]);

/** Creates an SVG icon. `name` is any name in COMMON_NAMES or in the page's icon set. */
export function createIcon(name = randomIconName(), properties = {}) {
  const synonyms = COMMON_NAMES.find((names) => names.includes(name)) ?? [name];
  const icon = synonyms.map((synonym) => iconSet.icons[nameTemplate.replace("*", synonym)]).find(Boolean);
  const viewBox = `0 0 ${iconSet.width ?? 16} ${iconSet.height ?? 16}`;
  return h("svg.ui-icon", {
    viewBox,
    html: (icon ?? iconSet.icons[nameTemplate.replace("*", "star")]).body,
    ...properties,
  });
}
