// Pages of web applications and sites.
import * as content from "../content.js";
import { createIcon } from "../icons.js";
import { choose, randomBoolean, randomInteger, repeat } from "../random.js";
import { h, ui } from "../rendering.js";
import * as sections from "../sections.js";

const {
  createButton,
  createCaption,
  createCard,
  createColumn,
  createGrid,
  createMain,
  createRow,
  createShell,
  createSidebar,
  createSpacer,
  createTitle,
} = sections;

const createPanel = (...children) =>
  createCard(
    createRow(
      createTitle(16),
      createSpacer(),
      choose([sections.createMoreButton, sections.createLink, sections.createSegments])(),
    ),
    children,
  );
const createActions = () =>
  createRow(randomBoolean() && createSpacer(), createButton("secondary", "Cancel"), createButton("primary"));
const createAlert = () => randomBoolean(0.3) && ui.Alert({ text: content.randomSentences() });
const createCentred = (maxWidth, ...children) =>
  h(".ui-centre.ui-column", { style: { maxWidth: `${maxWidth}px` } }, children);
const createSite = (...children) =>
  sections.createPage(
    h(
      "header.ui-bar",
      sections.createBrand(),
      h(
        "nav.ui-row.ui-grow",
        { style: { gap: "24px", "--ui-accent": "inherit" } },
        repeat(3, 5, () => sections.createLink()),
      ),
      createButton("text", "Log in"),
      createButton("primary"),
    ),
    createMain(createCentred(1100, children)),
  );

export default {
  dashboard: () =>
    createShell(
      createMain(
        sections.createPageHeader(),
        createAlert(),
        sections.createStatistics(3, 4),
        createGrid(
          330,
          createPanel(sections.createChart()),
          createPanel(choose([sections.createChart, () => sections.createPeopleList(3, 4)])()),
        ),
        createPanel(sections.createTable(4, 6)),
      ),
    ),
  table: () =>
    createShell(
      createMain(
        sections.createPageHeader(),
        randomBoolean() && sections.createTabs(),
        createRow(
          sections.createBox(220, sections.createSearch()),
          repeat(1, 2, () => sections.createBox(150, sections.createSelect())),
          createSpacer(),
          sections.createIconButtons(1, 3),
        ),
        choose([createCard, createColumn])(
          sections.createTable(6, 13, 7),
          createRow(
            createCaption(`${content.randomNumber()} results`),
            createSpacer(),
            ui.Pagination({ page: randomInteger(1, 3), count: randomInteger(3, 6) }),
          ),
        ),
      ),
    ),
  settings: () =>
    createShell(
      createMain(
        createCentred(
          randomInteger(640, 1000),
          createTitle(24, "Settings"),
          sections.createTabs(),
          repeat(2, 3, () =>
            createCard(
              createTitle(16),
              repeat(3, 5, () =>
                sections.createSetting(
                  choose([
                    () => undefined,
                    () => undefined,
                    createButton,
                    sections.createSegments,
                    () => sections.createBox(170, choose([sections.createSelect, sections.createSlider])()),
                  ])(),
                ),
              ),
              randomBoolean() && sections.createChoices(),
            ),
          ),
          createActions(),
        ),
      ),
    ),
  form: () =>
    createShell(
      createMain(
        sections.createPageHeader(),
        createAlert(),
        createGrid(
          320,
          repeat(2, 3, () => createCard(createTitle(16), repeat(5, 8, sections.createField), createActions())),
        ),
      ),
    ),
  "sign-in": () =>
    sections.createPage(
      h(
        ".ui-split",
        createMain(createCentred(400, choose([createCard, createColumn])(sections.createSignInForm()))),
        randomBoolean(0.4) && h(".ui-pane", sections.createPhoto(0.5)),
      ),
    ),
  checkout: () =>
    createSite(
      createTitle(26, "Checkout"),
      createGrid(
        340,
        createColumn(
          createGrid(
            160,
            repeat(4, 6, () => sections.createInput()),
          ),
          sections.createSelect("Country"),
          sections.createChoices(true),
          sections.createChoices(false),
          createActions(),
        ),
        createCard(
          createTitle(17, "Order summary"),
          repeat(2, 4, () =>
            createRow(
              sections.createBox(64, sections.createPhoto(1)),
              h(".ui-grow", content.randomPhrase()),
              h("b", content.randomPrice()),
              ui.IconButton({ icon: "delete" }),
            ),
          ),
          createButton("primary", "Pay now"),
        ),
      ),
    ),
  pricing: () =>
    createSite(
      createTitle(38, content.randomPhrase()),
      createCaption(),
      createRow(sections.createSegments()),
      createGrid(
        220,
        repeat(3, 4, (index) =>
          createCard(
            createRow(createTitle(18), createSpacer(), index === 1 && sections.createChip("Popular")),
            createTitle(34, content.randomPrice()),
            createCaption(),
            repeat(4, 6, () => createRow(createIcon("check"), h(".ui-grow", content.randomPhrase(2, 3)))),
            createButton(index === 1 ? "primary" : "secondary"),
          ),
        ),
      ),
    ),
  landing: () =>
    createSite(
      createGrid(
        340,
        createColumn(
          sections.createChips(1, 1),
          createTitle(randomInteger(40, 60), content.randomPhrase(4, 7)),
          sections.createParagraph(3),
          createRow(createButton("primary"), createButton()),
        ),
        sections.createPhoto(1.4),
      ),
      createGrid(
        240,
        repeat(3, 6, () =>
          createCard(
            createIcon(),
            createTitle(17),
            sections.createParagraph(2),
            createRow(sections.createLink("Learn more")),
          ),
        ),
      ),
    ),
  products: () =>
    createShell(
      createSidebar(
        220,
        repeat(2, 3, () => [createTitle(14), sections.createChoices()]),
        sections.createSlider(),
      ),
      createMain(
        createRow(h(".ui-grow", sections.createChips(2, 5)), sections.createBox(160, sections.createSelect())),
        sections.createProducts(8, 12, 190),
      ),
    ),
  mail: () =>
    createShell(
      createSidebar(340, sections.createTabs(2), sections.createPeopleList(9, 14, randomInteger(0, 5))),
      h(
        ".ui-pane",
        h(
          ".ui-bar",
          { role: "toolbar" },
          sections.createIconButtons(3, 6),
          createSpacer(),
          sections.createMoreButton(),
        ),
        createMain(
          createTitle(20, content.randomPhrase(3, 6)),
          sections.createPeopleList(1, 1),
          repeat(2, 4, () => sections.createParagraph()),
          sections.createChips(0, 3),
          createRow(createButton("secondary", "Reply"), createButton("secondary", "Forward")),
        ),
      ),
    ),
  chat: () =>
    createShell(
      randomBoolean(0.6) &&
        createSidebar(290, sections.createSearch(), sections.createPeopleList(7, 13, randomInteger(0, 5))),
      h(".ui-pane", sections.createMessages(), sections.createMessageBar()),
    ),
  files: () =>
    createShell(
      createMain(
        sections.createPageHeader(),
        createGrid(
          170,
          repeat(4, 8, () =>
            createCard(
              createRow(
                createIcon("folder"),
                h(".ui-grow.ui-clip", content.randomLabel()),
                sections.createMoreButton(),
              ),
            ),
          ),
        ),
        sections.createTable(6, 12, 4),
      ),
      randomBoolean() &&
        createSidebar(
          260,
          sections.createPhoto(1.4),
          createTitle(15, content.randomFileName()),
          sections.createTabs(2),
          repeat(3, 5, () =>
            createRow(createCaption(content.randomLabel()), createSpacer(), h("span", content.randomDate())),
          ),
          sections.createProgress(),
        ),
    ),
  board: () =>
    createShell(
      createMain(
        sections.createPageHeader(),
        createGrid(
          200,
          repeat(3, 4, () =>
            createColumn(
              createRow(
                createTitle(14),
                sections.createChip(content.randomNumber()),
                createSpacer(),
                ui.IconButton({ icon: "add" }),
              ),
              repeat(1, 4, () =>
                createCard(
                  h("div", content.randomPhrase(3, 8)),
                  sections.createChips(1, 2),
                  createRow(createIcon(), createCaption(content.randomDate()), createSpacer(), sections.createAvatar()),
                ),
              ),
            ),
          ),
        ),
      ),
    ),
  documentation: () =>
    createShell(
      createMain(
        createCentred(
          760,
          createTitle(32),
          sections.createParagraph(),
          repeat(3, 4, () => [
            createTitle(21),
            h(
              "p.ui-text",
              content.randomSentences(1, 2),
              " ",
              sections.createLink(),
              " ",
              content.randomSentences(1, 2),
            ),
            createAlert(),
            randomBoolean() &&
              createCard(sections.createTabs(3), h(".ui-code", `npm install ${content.randomFileName()}`)),
          ]),
        ),
      ),
      createSidebar(
        200,
        createTitle(13, "On this page"),
        repeat(4, 8, () => createRow(sections.createLink())),
      ),
    ),
};
