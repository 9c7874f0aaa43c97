// Randomised groups of components that several layouts share.
import { createPhotoUrl } from "./adapters/base.js";
import * as content from "./content.js";
import { createIcon, randomIconName } from "./icons.js";
import { choose, randomBoolean, randomInteger, repeat, sample } from "./random.js";
import { createContainer, h, ui } from "./rendering.js";
import { accent, isDark, PALETTE } from "./theme.js";

let isOverlayPending = false;

/** Decides whether the next page may have an open menu or dialog. */
export function resetOverlay() {
  isOverlayPending = randomBoolean(0.35);
}

/** Returns true with `probability`, at most once a page, so that menus and dialogs do not stack. */
export function claimOverlay(probability) {
  if (!isOverlayPending || !randomBoolean(probability)) return false;
  isOverlayPending = false;
  return true;
}

export const createRow = (...children) => h(".ui-row", children);
export const createColumn = (...children) => h(".ui-column", children);
export const createGrid = (minWidth, ...children) =>
  h(".ui-grid", { style: { "--ui-column": `${minWidth}px` } }, children);
export const createBox = (width, ...children) => h("div", { style: { width: `${width}px` } }, children);
export const createSpacer = () => h(".ui-grow");
export const createCard = (...children) => ui.Card({ children: createColumn(children) });
export const createTitle = (size, text = content.randomLabel()) =>
  h(`h${size > 22 ? 1 : 3}.ui-title`, { style: { fontSize: `${size}px` } }, text);
export const createCaption = (text = content.randomSentences()) => h(".ui-muted", text);
export const createParagraph = (max = 4) => h("p.ui-text", content.randomSentences(2, max));
export const createLink = (text = content.randomLabel()) => h("a.ui-link", { href: "#" }, text);
export const createPhoto = (aspectRatio) =>
  h("img.ui-photo", { src: createPhotoUrl(), style: { aspectRatio: String(aspectRatio) } });
export const createAvatar = () => ui.Avatar({ name: content.randomName() });
export const createChip = (label = content.randomStatus()) =>
  ui.Chip({ label, tone: choose(["success", "warning", "error", "info", undefined]) });
export const createChips = (min, max) =>
  h(
    ".ui-row.ui-wrap",
    content.randomLabels(min, max).map((label) => createChip(label)),
  );
export const createSearch = () => ui.SearchBar({ placeholder: choose(content.WORDS.search) });
export const createSelect = (label) => ui.Select({ label, options: content.randomLabels(3, 7) });
export const createTabs = (max = 5) => ui.Tabs(content.randomItems(2, max, randomBoolean(0.2)));
export const createSegments = () => ui.Segments(content.randomItems(2, 3, false));
export const createSlider = () => ui.Slider({ value: randomInteger(5, 95) });
export const createProgress = () => ui.Progress({ value: randomInteger(10, 95) });
export const randomToggleState = () => ({ checked: randomBoolean(), disabled: randomBoolean(0.12) });
export const createIconButtons = (min, max) =>
  repeat(min, max, () => ui.IconButton({ icon: randomIconName(), disabled: randomBoolean(0.06) }));

export const createButton = (
  variant = choose(["primary", "secondary", "secondary", "text"]),
  label = content.randomAction(),
) =>
  ui.Button({ label, variant, icon: randomBoolean(0.3) ? randomIconName() : undefined, disabled: randomBoolean(0.1) });

/** Returns `trigger`, sometimes with an open menu below it that is aligned to its `side`. */
export function addMenu(trigger, side = "right", probability = 0.3) {
  if (!claimOverlay(probability)) return trigger;
  const items = content.randomItems(3, 8).items.map((item) => ({ ...item, disabled: randomBoolean(0.12) }));
  return h(".ui-anchor", trigger, h(".ui-popup", { style: { [side]: "0" } }, ui.Menu({ items })));
}

export const createMoreButton = () =>
  addMenu(ui.IconButton({ icon: choose(["more-vert", "more-horiz"]) }), "right", 0.15);

export function createInput(label = choose(content.WORDS.field)) {
  const value = randomBoolean()
    ? choose([content.randomName, content.randomEmail, content.randomPhrase, content.randomNumber])()
    : undefined;
  return ui.Input({
    label,
    value,
    placeholder: randomBoolean() ? content.randomPhrase(2, 3) : undefined,
    disabled: randomBoolean(0.08),
  });
}

export function createChoices(isRadio = randomBoolean()) {
  const { items, index } = content.randomItems(2, 4);
  const choices = items.map(({ label }, itemIndex) =>
    isRadio
      ? ui.Radio({ label, checked: itemIndex === index, disabled: randomBoolean(0.1) })
      : ui.Checkbox({ label, ...randomToggleState() }),
  );
  return randomBoolean()
    ? h(".ui-row.ui-wrap", { style: { gap: "16px" } }, choices)
    : h(".ui-column.ui-tight", choices);
}

export const createSetting = (control = ui.Switch(randomToggleState())) =>
  createRow(
    h(
      ".ui-grow",
      h("div", content.randomPhrase(2, 3)),
      randomBoolean(0.6) && createCaption(content.randomPhrase(4, 8)),
    ),
    control,
  );

export const createField = () =>
  choose([
    createInput,
    createInput,
    createInput,
    createChoices,
    createChoices,
    createSetting,
    () => createSelect(choose(content.WORDS.field)),
    () => ui.Input({ label: content.randomLabel(), placeholder: choose(content.WORDS.prompt), multiline: true }),
    () => h(".ui-column.ui-tight", h("div", content.randomLabel()), createSlider()),
  ])();

export const createPeopleList = (min, max, index) =>
  ui.List({
    index,
    items: repeat(min, max, () => ({
      title: content.randomName(),
      subtitle: content.randomPhrase(3, 7),
      leading: createAvatar(),
      trailing: choose([
        () => createCaption(content.randomTime()),
        () => createCaption(content.randomDate()),
        createChip,
      ])(),
    })),
  });

export function createTable(minRowCount, maxRowCount, maxColumnCount = 6) {
  const cellFactories = [
    choose([
      content.randomName,
      content.randomFileName,
      () => createLink(),
      () => createRow(createAvatar(), h("span", content.randomName())),
    ]),
    ...sample(
      [
        content.randomEmail,
        content.randomPrice,
        content.randomDate,
        content.randomNumber,
        content.randomLabel,
        createChip,
        createChip,
        () => createBox(90, createProgress()),
        () => ui.Switch(randomToggleState()),
      ],
      2,
      maxColumnCount - 1,
    ),
  ];
  const columns = content.randomLabels(cellFactories.length);
  const index = randomBoolean(0.4) ? randomInteger(0, minRowCount - 1) : -1;
  const rows = repeat(minRowCount, maxRowCount, () => cellFactories.map((create) => create()));
  if (randomBoolean())
    [columns, ...rows].forEach((cells, rowIndex) =>
      cells.unshift(ui.Checkbox({ checked: rowIndex > 0 && rowIndex - 1 === index })),
    );
  if (randomBoolean(0.6)) {
    const createActions = choose([
      () => ui.IconButton({ icon: "more-horiz" }),
      () => createRow(["edit", "delete"].map((icon) => ui.IconButton({ icon }))),
      () => ui.Button({ label: "Edit", variant: "secondary" }),
    ]);
    columns.push("");
    rows.forEach((cells) => cells.push(createActions()));
  }
  return h("div", { style: { overflowX: "auto" } }, ui.Table({ columns, rows, index }));
}

export function createChart(height = randomInteger(160, 280)) {
  const type = choose(["line", "line", "bar", "bar", "doughnut"]);
  const isRound = type === "doughnut";
  const labels = content.WORDS.month.slice(0, isRound ? 4 : randomInteger(6, 12)).map((month) => month.slice(0, 3));
  const datasets = repeat(1, isRound ? 1 : 2, (index) => {
    const colour = index ? choose(PALETTE) : accent;
    const backgroundColor = isRound ? sample(PALETTE, 4) : colour + (type === "line" ? "33" : "");
    return {
      data: labels.map(() => randomInteger(20, 100)),
      label: content.randomLabel(),
      backgroundColor,
      borderColor: isRound ? "#0000" : colour,
      fill: randomBoolean(),
      tension: choose([0, 0.4]),
      pointRadius: choose([0, 3]),
      borderRadius: choose([0, 5]),
    };
  });
  const options = {
    animation: false,
    maintainAspectRatio: false,
    plugins: { legend: { display: randomBoolean(0.4) } },
  };
  return createContainer(
    { style: { height: `${height}px`, position: "relative" } },
    (container) => {
      Chart.defaults.color = isDark ? "#aaa" : "#666";
      new Chart(container.firstChild, { type, data: { labels, datasets }, options });
    },
    h("canvas"),
  );
}

export const createStatistics = (min, max, minWidth = 170) => {
  const createDetail = choose([
    createProgress,
    () => createRow(createChip(`+${randomInteger(1, 40)}%`)),
    () => createCaption(content.randomPhrase()),
  ]);
  return createGrid(
    minWidth,
    repeat(min, max, () =>
      ui.Card({
        children: h(
          ".ui-column.ui-tight",
          createRow(createCaption(content.randomLabel()), createSpacer(), createIcon()),
          createTitle(24, content.randomPrice()),
          createDetail(),
        ),
      }),
    ),
  );
};

export const createProducts = (min, max, minWidth) => {
  const [aspectRatio, hasButton, wrap] = [choose([1, 1.3, 1.7]), randomBoolean(), choose([createCard, createColumn])];
  return createGrid(
    minWidth,
    repeat(min, max, () =>
      wrap(
        createPhoto(aspectRatio),
        h("div", createTitle(15, content.randomPhrase(2, 3)), createCaption(content.randomPrice())),
        hasButton && ui.Button({ label: "Add to cart", variant: "secondary" }),
      ),
    ),
  );
};

export const createMessages = () =>
  h(
    ".ui-scroll.ui-padded.ui-column",
    repeat(6, 12, () =>
      h(
        ".ui-bubble",
        { class: randomBoolean() && "ui-outgoing" },
        choose([content.randomPhrase, content.randomSentences])(),
      ),
    ),
  );

export const createMessageBar = () =>
  h(
    ".ui-bar",
    ui.IconButton({ icon: choose(["add", "attach-file"]) }),
    h(".ui-grow", ui.Input({ placeholder: choose(content.WORDS.prompt) })),
    ui.IconButton({ icon: "send" }),
  );

export const createSignInForm = () => [
  createTitle(26, choose(["Sign in", "Welcome back", "Log in to your account"])),
  createCaption(),
  createInput("Email"),
  ui.Input({ label: "Password", type: "password", value: choose(["", "password123"]) }),
  createRow(
    ui.Checkbox({ label: "Remember me", checked: randomBoolean() }),
    createSpacer(),
    createLink("Forgot password?"),
  ),
  createButton("primary", "Sign in"),
  repeat(0, 2, () => createButton("secondary", `Continue with ${content.randomLabel()}`)),
];

export const createDialog = (maxFieldCount = 3) =>
  ui.Dialog({
    title: content.randomPhrase(2, 4),
    children: createColumn(h("p.ui-text", content.randomSentences()), repeat(0, maxFieldCount, createField)),
    actions: [ui.Button({ label: "Cancel", variant: choose(["text", "secondary"]) }), createButton("primary")],
  });

export const createSidebar = (width, ...children) =>
  h("aside.ui-sidebar", { style: { width: `${width}px` } }, children);
export const createBrand = () =>
  h(
    ".ui-row",
    { style: { padding: "6px 10px" } },
    createIcon(undefined, { style: { color: "var(--ui-accent)" } }),
    createTitle(17),
  );
export const createNavigation = () => [
  ui.Navigation(content.randomItems(4, 7)),
  repeat(0, 2, () => [
    h(".ui-muted", { style: { padding: "6px 10px 0" } }, content.randomLabel()),
    ui.Navigation({ ...content.randomItems(2, 4), index: -1 }),
  ]),
];
export const createPage = (...children) => h(".ui-page", children, claimOverlay(0.5) && createDialog());

/** Returns a page with an application bar, and usually a navigation sidebar, around `panes`. */
export function createShell(...panes) {
  const arrangement = choose(["full-height sidebar", "full-height sidebar", "full-width bar", "no sidebar"]);
  const isBarFullWidth = arrangement !== "full-height sidebar";
  const bar = h(
    "header.ui-bar",
    isBarFullWidth ? createBrand() : ui.IconButton({ icon: "menu" }),
    arrangement === "no sidebar"
      ? content.randomLabels(3, 4).map((label) => addMenu(ui.Button({ label, variant: "text" }), "left", 0.1))
      : createBox(randomInteger(200, 320), createSearch()),
    createSpacer(),
    createIconButtons(1, 3),
    addMenu(createAvatar()),
  );
  const sidebar =
    arrangement !== "no sidebar" &&
    createSidebar(randomInteger(210, 260), !isBarFullWidth && createBrand(), createNavigation());
  return createPage(
    isBarFullWidth
      ? [bar, h(".ui-split", sidebar, panes)]
      : h(".ui-split", sidebar, h(".ui-pane", bar, h(".ui-split", panes))),
  );
}

export const createMain = (...children) => h("main.ui-scroll.ui-padded.ui-column", children);
export const createPageHeader = () =>
  createRow(
    h(".ui-grow", createTitle(randomInteger(20, 28)), randomBoolean() && createCaption()),
    randomBoolean(0.3) && createSegments(),
    addMenu(createButton("secondary")),
    createButton("primary"),
  );
