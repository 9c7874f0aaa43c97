// Dense layouts in the manner of desktop tools.
import * as content from "../content.js";
import { createIcon, randomIconName } from "../icons.js";
import { choose, randomBoolean, randomInteger, repeat, sample } from "../random.js";
import { h, ui } from "../rendering.js";
import * as sections from "../sections.js";
import { isDark, PALETTE, setTokens } from "../theme.js";

const { createBox, createCaption, createIconButtons, createRow, createSidebar, createSpacer, createTitle } = sections;

setTokens({ height: choose(["22px", "24px", "28px"]), size: choose(["12px", "13px"]), gap: "8px", icon: "16px" });

const createSeparator = () => h(".ui-separator");
const createToolGroup = () =>
  repeat(2, 5, () =>
    ui.IconButton({ icon: randomIconName(), selected: randomBoolean(0.1) || undefined, disabled: randomBoolean(0.1) }),
  );

export const createMenuBar = () =>
  h(
    ".ui-bar.ui-dense",
    { role: "menubar" },
    content.WORDS.menu
      .slice(0, randomInteger(5, 9))
      .map((label) => sections.addMenu(h(".ui-item", { role: "menuitem" }, label), "left", 0.2)),
  );

export const createToolbar = () =>
  h(
    ".ui-bar.ui-dense",
    { role: "toolbar" },
    repeat(3, 5, () => [
      choose([
        createToolGroup,
        createToolGroup,
        createToolGroup,
        () => createBox(130, sections.createSelect()),
        sections.createButton,
      ])(),
      createSeparator(),
    ]),
  );

export function createRibbon() {
  const createLargeButton = () =>
    h(
      "button.ui-button",
      { style: { flexDirection: "column", height: "66px", padding: "0 8px", gap: "4px", fontWeight: "400" } },
      createIcon(undefined, { style: { "--ui-icon": "28px", color: choose(PALETTE) } }),
      content.randomLabel(),
    );
  const createGroup = () =>
    choose([
      () => repeat(1, 3, createLargeButton),
      () => [
        createLargeButton(),
        h(
          "div",
          repeat(3, 3, () =>
            h("button.ui-item", { disabled: randomBoolean(0.1) }, createIcon(), content.randomAction()),
          ),
        ),
      ],
      () =>
        h(
          ".ui-column.ui-tight",
          createBox(160, sections.createSelect()),
          h(".ui-row", { style: { gap: "0" } }, createToolGroup()),
        ),
      () =>
        h(
          ".ui-column.ui-tight",
          repeat(2, 3, () => ui.Checkbox({ label: content.randomLabel(), ...sections.randomToggleState() })),
        ),
    ])();
  return [
    h(
      ".ui-bar.ui-dense",
      ui.Tabs(content.randomItems(6, 9, false)),
      createSpacer(),
      sections.createButton("primary", "Share"),
    ),
    h(
      ".ui-bar.ui-dense",
      { role: "toolbar", style: { overflow: "hidden" } },
      repeat(6, 8, () => [
        h("div", { style: { textAlign: "center" } }, createRow(createGroup()), createCaption(content.randomLabel())),
        createSeparator(),
      ]),
    ),
  ];
}

export const createFooter = () =>
  h(
    "footer.ui-bar.ui-dense",
    { style: { gap: "14px", borderTop: "1px solid var(--ui-border)" } },
    repeat(2, 4, () => createCaption(`${content.randomLabel()}: ${content.randomNumber()}`)),
    createSpacer(),
    createIconButtons(1, 3),
    randomBoolean() && createBox(110, sections.createSlider()),
  );

function createTree(min, max) {
  const index = randomInteger(0, min - 1);
  let depth = 0;
  return h(
    "div",
    { role: "tree" },
    repeat(min, max, (itemIndex) => {
      const isDirectory = itemIndex === 0 || (depth < 3 && randomBoolean(0.3));
      const style = { paddingLeft: `${6 + depth * 14 + (isDirectory ? 0 : 20)}px`, gap: "4px" };
      depth = isDirectory ? depth + 1 : Math.max(1, depth - randomBoolean(0.3));
      return h(
        ".ui-item",
        { role: "treeitem", "aria-selected": itemIndex === index, style },
        isDirectory && createIcon("expand-more"),
        createIcon(isDirectory ? "folder" : "description", { style: { color: choose(PALETTE) } }),
        isDirectory ? content.randomLabel() : content.randomFileName(),
      );
    }),
  );
}

function createCode(min, max) {
  const colours = isDark ? ["#c792ea", "#82aaff", "#c3e88d"] : ["#a626a4", "#005cc5", "#22863a"];
  const createToken = (colour, text) => h("span", { style: { color: colour } }, text);
  const randomIdentifier = () => content.randomLabel().replaceAll(" ", "_").toLowerCase();
  return h(
    ".ui-code",
    repeat(min, max, (index) =>
      h(
        "div",
        createToken("var(--ui-muted)", `${index + 1}`.padStart(3).padEnd(6 + 2 * randomInteger(0, 3))),
        randomBoolean(0.85) && [
          createToken(colours[0], choose(["const ", "return ", "await ", "if "])),
          `${randomIdentifier()} = `,
          createToken(colours[1], randomIdentifier()),
          "(",
          createToken(colours[2], `"${content.randomPhrase(1, 3)}"`),
          ");",
        ],
      ),
    ),
  );
}

const createProperty = () =>
  createRow(
    createBox(84, h(".ui-clip", content.randomLabel())),
    h(
      ".ui-grow",
      choose([
        sections.createSelect,
        sections.createSlider,
        () => ui.Input({ value: content.randomNumber() }),
        () => ui.Input({ value: `${randomInteger(0, 360)}`, type: "number" }),
        () => ui.Switch(sections.randomToggleState()),
        () => ui.Checkbox(sections.randomToggleState()),
        () => createRow(createIconButtons(2, 3)),
      ])(),
    ),
  );
const createInspector = () =>
  createSidebar(
    290,
    sections.createTabs(2),
    repeat(3, 4, () => [
      createRow(createTitle(13), createSpacer(), ui.IconButton({ icon: "add" })),
      repeat(2, 4, createProperty),
    ]),
  );
const createToolRail = () =>
  h(
    ".ui-sidebar",
    { role: "toolbar", style: { padding: "6px 4px", gap: "4px" } },
    createToolGroup(),
    createToolGroup(),
  );

export default {
  "document-editor": () =>
    sections.createPage(
      randomBoolean(0.7) ? createRibbon() : [createMenuBar(), createToolbar()],
      h(
        ".ui-split",
        randomBoolean(0.4) && createSidebar(220, sections.createSearch(), sections.createNavigation()),
        h(
          ".ui-scroll.ui-padded",
          { style: { background: "var(--ui-fill)" } },
          h(
            ".ui-centre.ui-column",
            { style: { maxWidth: "760px", padding: "64px", background: "#fff", color: "#111", fontSize: "15px" } },
            repeat(3, 5, () => [createTitle(22, content.randomPhrase()), sections.createParagraph(7)]),
          ),
        ),
        randomBoolean(0.4) && createInspector(),
      ),
      createFooter(),
    ),
  "code-editor": () =>
    sections.createPage(
      createMenuBar(),
      randomBoolean() && createToolbar(),
      h(
        ".ui-split",
        randomBoolean() && createToolRail(),
        createSidebar(240, createRow(createTitle(12), createSpacer(), createIconButtons(1, 3)), createTree(12, 30)),
        h(
          ".ui-pane",
          ui.Tabs({ items: repeat(2, 4, () => ({ label: content.randomFileName(), icon: "description" })), index: 0 }),
          h(".ui-scroll", createCode(20, 45)),
          h(".ui-bar.ui-dense", sections.createTabs(4), createSpacer(), createIconButtons(2, 4)),
          createCode(3, 7),
        ),
      ),
      createFooter(),
    ),
  "image-editor": () =>
    sections.createPage(
      createMenuBar(),
      createToolbar(),
      h(
        ".ui-split",
        createToolRail(),
        randomBoolean() && createSidebar(220, sections.createTabs(2), createTree(8, 18)),
        sections.createMain(h(".ui-centre", { style: { maxWidth: "70%" } }, sections.createPhoto(choose([1, 1.5])))),
        createInspector(),
      ),
      createFooter(),
    ),
  "database-table": () =>
    sections.createPage(
      randomBoolean(0.3) ? createRibbon() : [createMenuBar(), createToolbar()],
      h(
        ".ui-split",
        createSidebar(230, sections.createSearch(), createTree(10, 24)),
        sections.createMain(sections.createTabs(), sections.createTable(12, 20, 8)),
      ),
      createFooter(),
    ),
  "system-settings": () =>
    sections.createPage(
      h(
        ".ui-split",
        createSidebar(240, sections.createSearch(), ui.Navigation(content.randomItems(9, 16, true))),
        sections.createMain(
          createTitle(22),
          sections.createGrid(
            340,
            repeat(4, 6, () =>
              sections.createCard(
                createTitle(14),
                sample(
                  [
                    createProperty,
                    createProperty,
                    createProperty,
                    sections.createChoices,
                    sections.createChoices,
                    sections.createSetting,
                  ],
                  3,
                  6,
                ).map((create) => create()),
              ),
            ),
          ),
          createRow(
            createSpacer(),
            ["OK", "Cancel", "Apply"].map((label, index) =>
              sections.createButton(index ? "secondary" : "primary", label),
            ),
          ),
        ),
      ),
    ),
};
