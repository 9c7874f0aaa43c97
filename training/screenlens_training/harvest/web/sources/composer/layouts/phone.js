// Screens of phone applications.
import * as content from "../content.js";
import { createIcon, randomIconName } from "../icons.js";
import { choose, randomBoolean, randomInteger, repeat } from "../random.js";
import { h, ui } from "../rendering.js";
import * as sections from "../sections.js";
import { PALETTE, setTokens } from "../theme.js";

const { createButton, createCaption, createCard, createRow, createSpacer, createTitle } = sections;

setTokens({ height: "44px", size: choose(["15px", "16px"]), gap: "14px", icon: "24px" });

const createPadded = (...children) => h(".ui-padded.ui-column", children);
const createTile = () =>
  h(
    "span",
    {
      style: {
        display: "inline-flex",
        padding: "5px",
        borderRadius: "8px",
        color: "#fff",
        background: choose(PALETTE),
        "--ui-icon": "19px",
      },
    },
    createIcon(),
  );

function createScreen(children, footer = randomBoolean(0.65) && ui.TabBar(content.randomItems(3, 5, true))) {
  return h(
    ".ui-page",
    ui.AppBar({
      title: content.randomLabel(),
      leadingIcon: choose(["chevron-left", "chevron-left", "menu", undefined]),
      icons: repeat(0, 2, randomIconName),
    }),
    h("main.ui-scroll", children),
    randomBoolean(0.2) &&
      h(
        "div",
        { style: { position: "absolute", right: "16px", bottom: "100px", zIndex: "20" } },
        ui.FloatingButton({ icon: choose(["add", "edit"]) }),
      ),
    footer,
    sections.claimOverlay(0.6) && choose([() => sections.createDialog(0), () => ui.Sheet(content.randomItems(3, 5))])(),
  );
}

function createSettingsList() {
  const [createLeading, hasSubtitles] = [choose([createTile, createIcon, () => undefined]), randomBoolean(0.4)];
  return ui.List({
    items: repeat(2, 5, () => ({
      title: content.randomLabel(),
      subtitle: hasSubtitles && content.randomPhrase(),
      leading: createLeading(),
      ...choose([
        () => ({ trailing: ui.Switch(sections.randomToggleState()) }),
        () => ({ trailing: choose([ui.Switch, ui.Checkbox, ui.Radio])(sections.randomToggleState()) }),
        () => ({ trailing: randomBoolean() && createCaption(content.randomStatus()), hasChevron: true }),
      ])(),
    })),
  });
}

export default {
  settings: () =>
    createScreen([
      randomBoolean(0.4) && createPadded(sections.createSearch()),
      repeat(3, 4, () => [
        h(".ui-muted", { style: { padding: "14px 20px 4px" } }, content.randomLabel()),
        createSettingsList(),
      ]),
    ]),
  inbox: () =>
    createScreen([
      createPadded(
        sections.createSearch(),
        choose([sections.createSegments, () => sections.createTabs(3), () => sections.createChips(2, 4)])(),
      ),
      sections.createPeopleList(7, 12),
    ]),
  feed: () =>
    createScreen([
      sections.createTabs(3),
      createPadded(
        repeat(2, 4, () =>
          createCard(
            createRow(
              sections.createAvatar(),
              h(".ui-grow", h("b", content.randomName()), createCaption(content.randomDate())),
              sections.createMoreButton(),
            ),
            randomBoolean(0.7) && sections.createPhoto(1.7),
            h("p.ui-text", content.randomSentences()),
            createRow(sections.createIconButtons(2, 3), createSpacer(), createButton("text")),
          ),
        ),
      ),
    ]),
  form: () =>
    createScreen(createPadded(repeat(6, 9, sections.createField), createButton("primary"), createButton("secondary"))),
  "sign-in": () => createScreen(createPadded(sections.createSignInForm()), false),
  chat: () => createScreen(sections.createMessages(), sections.createMessageBar()),
  products: () =>
    createScreen(createPadded(sections.createSearch(), sections.createChips(2, 4), sections.createProducts(4, 8, 150))),
  dashboard: () =>
    createScreen([
      createPadded(
        sections.createSegments(),
        sections.createStatistics(2, 2, 140),
        createCard(createTitle(16), sections.createChart(160)),
        createRow(createButton("primary"), createButton()),
      ),
      sections.createPeopleList(3, 5),
    ]),
  profile: () =>
    createScreen([
      createPadded(
        createRow(
          sections.createAvatar(),
          h(".ui-grow", createTitle(20, content.randomName()), createCaption(content.randomEmail())),
          createButton("secondary", "Edit"),
        ),
        sections.createParagraph(2),
        sections.createChips(2, 5),
        sections.createProgress(),
      ),
      createSettingsList(),
      createSettingsList(),
    ]),
  player: () =>
    createScreen([
      createPadded(
        sections.createPhoto(choose([1, 1.4])),
        createTitle(randomInteger(20, 26), content.randomPhrase(2, 3)),
        createCaption(content.randomName()),
        sections.createSlider(),
        h(".ui-row", { style: { justifyContent: "space-between" } }, sections.createIconButtons(4, 5)),
      ),
      sections.createPeopleList(2, 4),
    ]),
};
