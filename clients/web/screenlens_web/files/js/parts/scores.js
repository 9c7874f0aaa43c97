// Predicted ratings, what drives them, and the metrics behind them.
import { about } from "../api.js";
import { h } from "../dom.js";
import { sentence } from "../states.js";
import { spoken } from "../words.js";

const meanings = Object.assign({}, ...Object.values(about.metrics));
const along = (rating) => `${((rating - 1) / 6) * 100}%`;

function card(name, { value, low, high, percentile, drivers }, percentiles) {
  const reasons = drivers.slice(0, 3).map(({ metric, effect }) => {
    const level = percentiles[metric] > 50 ? "high" : "low";
    const change = `${effect < 0 ? "−" : "+"}${Math.abs(effect).toFixed(2)}`;
    return h(
      "li",
      {},
      h("b", {}, change),
      h("span", {}, `${spoken(metric)} is ${level}`, h("p.soft", {}, meanings[metric])),
    );
  });
  const range = h("div", { style: { left: along(low), right: `calc(100% - ${along(high)})` } });
  return h(
    "section.score.stack",
    {},
    h("h2", {}, spoken(name)),
    h("p.value", {}, value.toFixed(1), h("small", {}, " of 7")),
    h("div.scale", {}, range, h("div.dot", { style: { left: along(value) } })),
    h(
      "p.soft",
      {},
      `Likely ${low.toFixed(1)} to ${high.toFixed(1)}. Above ${Math.round(percentile)}% of rated pages.`,
    ),
    h("ul", { "aria-label": `What drives ${name}` }, reasons),
  );
}

function group([title, own], metrics) {
  const shown = (value) =>
    value.toLocaleString(
      "en",
      Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
    );
  const rows = Object.entries(own)
    .filter(([name]) => name in metrics)
    .map(([name, meaning]) => [
      h("dt.soft", {}, spoken(meaning)),
      h("dd", {}, shown(metrics[name])),
    ]);
  return rows.length > 0 && h("section", {}, h("h2", {}, title), h("dl", {}, rows));
}

export function scoresPart({ scores, percentiles, metrics, outside }) {
  const scales = [...new Set([...about.scales, ...Object.keys(scores)])].filter(
    (name) => name in scores,
  );
  const groups = h(
    "div.metrics",
    {},
    Object.entries(about.metrics).map((one) => group(one, metrics)),
  );
  const note = outside
    ? `These are only a guess. ${sentence(outside)}`
    : "The mean rating that people would give.";
  const content = h(
    "div.stack",
    {},
    h("p.soft", {}, scales.length ? note : "This server has no model of ratings."),
    h(
      "div.scores",
      {},
      scales.map((name) => card(name, scores[name], percentiles)),
    ),
    h("details", { open: !scales.length }, h("summary", {}, "All metrics"), groups),
  );
  return { content };
}
