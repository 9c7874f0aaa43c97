import { choose, randomBoolean } from "./random.js";
import { setStyles } from "./rendering.js";

export const PALETTE = [
  "#2563eb",
  "#7c3aed",
  "#059669",
  "#e11d48",
  "#ea580c",
  "#0891b2",
  "#4f46e5",
  "#0a84ff",
  "#c026d3",
  "#0f766e",
];
export const isDark = randomBoolean(0.3);
export const colourScheme = isDark ? "dark" : "light";
export const accent = choose(PALETTE);
export const radius = choose([2, 4, 6, 6, 8, 8, 12]);
export const isCompact = randomBoolean(0.4);

/** Sets the `--ui-*` variables that layout.css and adapters/base.css read. */
export function setTokens(tokens) {
  setStyles(document.body, Object.fromEntries(Object.entries(tokens).map(([name, value]) => [`--ui-${name}`, value])));
}

const [background, surface] = choose(
  isDark
    ? [
        ["#0a0a0a", "#171717"],
        ["#0f172a", "#1e293b"],
        ["#1e1f22", "#2b2d31"],
        ["#181818", "#1f1f1f"],
      ]
    : [
        ["#fff", "#fff"],
        ["#f8fafc", "#fff"],
        ["#f3f4f6", "#fff"],
        ["#faf9f7", "#fff"],
      ],
);
document.documentElement.style.colorScheme = colourScheme;
setTokens({
  background,
  surface,
  accent,
  text: isDark ? "#ececee" : "#18181b",
  radius: `${radius}px`,
  height: isCompact ? "28px" : choose(["32px", "36px", "40px"]),
  gap: isCompact ? "10px" : choose(["14px", "16px", "22px"]),
  size: isCompact ? "13px" : "14px",
});
