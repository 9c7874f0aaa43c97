// Pages around one large third-party widget, which the source's resources load.
import * as content from "../content.js";
import { choose, random, randomBoolean, randomInteger, repeat, sample } from "../random.js";
import { createContainer, h, loadStylesheet, setStyles, ui } from "../rendering.js";
import * as sections from "../sections.js";
import { accent, isCompact, isDark, PALETTE, radius, setTokens } from "../theme.js";

const createWidget = (initialise, style = {}) =>
  createContainer({ style: { flex: "1", minHeight: "0", minWidth: "0", isolation: "isolate", ...style } }, initialise);
const createWidgetPage = (initialise) =>
  sections.createShell(sections.createMain(sections.createPageHeader(), createWidget(initialise)));
const createDocumentHtml = () =>
  repeat(2, 4, () => `<h2>${content.randomPhrase()}</h2><p>${content.randomSentences(3, 7)}</p>`).join("");

/** For widgets that have no dark theme. */
function forceLightTheme() {
  document.documentElement.style.colorScheme = "light";
  setTokens({ background: "#fff", surface: "#fafafa", text: "#18181b" });
}

function createRecords(minColumnCount, maxColumnCount) {
  const factories = [
    content.randomName,
    ...repeat(minColumnCount, maxColumnCount, () =>
      choose([
        content.randomEmail,
        content.randomPrice,
        content.randomDate,
        content.randomStatus,
        content.randomLabel,
        content.randomNumber,
        content.randomNumber,
      ]),
    ),
  ];
  return {
    titles: content.randomLabels(factories.length),
    rows: repeat(14, 40, () => factories.map((create) => create())),
  };
}

/** Draws a street map of random geometry, since tiles need a network. */
function drawMap(container) {
  const [land, park, water, street, highway] = isDark
    ? ["#242f3e", "#24402f", "#17263c", "#3d4859", "#746855"]
    : choose([
        ["#f2efe9", "#c8e6b4", "#aad3df", "#fff", "#f9c27c"],
        ["#ebedf0", "#c3f1d5", "#90daee", "#fff", "#b4c3d3"],
      ]);
  container.style.background = land;
  const map = L.map(container, { crs: L.CRS.Simple, zoomControl: innerWidth > 600 }).setView([0, 0], 0);
  const [angle, spacing] = [random() * Math.PI, randomInteger(45, 110)];
  const rotate = (x, y) => [x * Math.sin(angle) + y * Math.cos(angle), x * Math.cos(angle) - y * Math.sin(angle)];
  const randomPoint = () => [(random() - 0.5) * container.clientHeight, (random() - 0.5) * container.clientWidth];
  const createLine = (offset, jitter, isVertical) =>
    repeat(13, 13, (index) => {
      const coordinates = [(index - 6) * 220, offset + random() * jitter];
      return rotate(...(isVertical ? coordinates.reverse() : coordinates));
    });
  const drawLine = (points, color, weight) => L.polyline(points, { color, weight, interactive: false }).addTo(map);
  repeat(3, 8, () => {
    const [y, x] = randomPoint();
    const corners = [
      [0, 0],
      [1, 0],
      [1, 1],
      [0, 1],
    ].map(([column, row]) => rotate(x + column * randomInteger(60, 190), y + row * randomInteger(60, 190)));
    L.polygon(corners, { stroke: false, fillColor: park, fillOpacity: 1, interactive: false }).addTo(map);
  });
  for (const isVertical of [false, true])
    for (let offset = -1300; offset < 1300; offset += spacing * (0.5 + random()))
      drawLine(createLine(offset, 30, isVertical), street, choose([2, 4, 7]));
  drawLine(createLine(randomInteger(-300, 200), 160), water, randomInteger(30, 120));
  repeat(1, 3, () => drawLine(createLine(randomInteger(-400, 300), 120, randomBoolean()), highway, 9));
  repeat(6, 16, () =>
    L.marker(randomPoint(), {
      interactive: false,
      keyboard: false,
      icon: L.divIcon({
        className: "ui-muted",
        html: `${content.randomName().split(" ")[1]} ${choose(["St", "Park", "Ave"])}`,
        iconSize: [110, 16],
      }),
    }).addTo(map),
  );
  repeat(1, 6, () => L.marker(randomPoint()).addTo(map));
}

export default {
  map: () =>
    sections.createShell(
      randomBoolean() &&
        sections.createSidebar(
          300,
          sections.createSearch(),
          sections.createChips(2, 3),
          sections.createPeopleList(4, 9),
        ),
      createWidget(drawMap),
    ),
  "phone-map": () => {
    setTokens({ height: "44px", size: "16px", icon: "24px" });
    const search = h(
      ".ui-padded.ui-column",
      { style: { position: "absolute", top: "0", width: "100%", zIndex: "1" } },
      sections.createSearch(),
    );
    return h(
      ".ui-page",
      search,
      createWidget(drawMap),
      randomBoolean() && sections.createPeopleList(1, 3),
      ui.TabBar(content.randomItems(3, 5, true)),
    );
  },
  "ag-grid-table": () =>
    createWidgetPage(
      (container) =>
        new Promise((onFirstDataRendered) => {
          const { titles, rows } = createRecords(4, 8);
          const theme = choose([agGrid.themeQuartz, agGrid.themeAlpine, agGrid.themeBalham])
            .withPart(isDark ? agGrid.colorSchemeDark : agGrid.colorSchemeLight)
            .withParams({ accentColor: accent, fontFamily: "inherit", borderRadius: radius });
          const columnDefs = titles.map((headerName, index) => ({
            headerName,
            field: `${index}`,
            flex: 1,
            filter: randomBoolean(),
            sortable: true,
          }));
          const grid = agGrid.createGrid(container, {
            theme,
            columnDefs,
            rowData: rows.map((row) => ({ ...row })),
            rowSelection: { mode: "multiRow" },
            pagination: randomBoolean(),
            onFirstDataRendered,
          });
          grid.forEachNode((node) => node.setSelected(randomBoolean(0.15)));
        }),
    ),
  "tabulator-table": () =>
    createWidgetPage(async (container) => {
      await loadStylesheet(
        `tabulator-tables/dist/css/tabulator${isDark ? "_midnight" : choose(["", "_simple", "_modern"])}.min.css`,
      );
      const { titles, rows } = createRecords(3, 6);
      const columns = titles.map((title, index) => ({
        title,
        field: `column${index}`,
        headerFilter: isCompact && "input",
      }));
      const data = rows.map((row) => Object.fromEntries(row.map((value, index) => [`column${index}`, value])));
      await new Promise((resolve) =>
        new Tabulator(container, { columns, data, layout: "fitColumns", pagination: true, paginationSize: 14 }).on(
          "tableBuilt",
          resolve,
        ),
      );
    }),
  calendar: () =>
    createWidgetPage((container) => {
      setStyles(container, {
        "--fc-border-color": "var(--ui-border)",
        "--fc-page-bg-color": "var(--ui-surface)",
        "--fc-neutral-bg-color": "var(--ui-fill)",
        "--fc-button-bg-color": accent,
        "--fc-button-border-color": accent,
      });
      const month = randomInteger(0, 11);
      const events = repeat(15, 45, () => ({
        title: content.randomPhrase(1, 3),
        start: new Date(2026, month, randomInteger(1, 28), randomInteger(7, 16)),
        allDay: randomBoolean(0.4),
        color: choose(PALETTE),
      }));
      const headerToolbar = { left: "prev,next today", center: "title", right: "dayGridMonth,timeGridWeek,listWeek" };
      new FullCalendar.Calendar(container, {
        events,
        headerToolbar,
        now: new Date(2026, month, 12),
        height: container.clientHeight,
        initialView: choose(["dayGridMonth", "dayGridMonth", "timeGridWeek"]),
      }).render();
    }),
  "jodit-editor": () =>
    createWidgetPage((container) => {
      const options = {
        theme: isDark ? "dark" : "default",
        height: container.clientHeight,
        toolbarButtonSize: choose(["small", "middle"]),
        toolbarAdaptive: randomBoolean(),
        sourceEditor: "area",
        beautifyHTML: false,
      };
      Jodit.make(container.appendChild(h("textarea")), options).value = createDocumentHtml();
    }),
  "quill-editor": () => {
    forceLightTheme();
    const groups = [
      [{ header: [1, 2, false] }],
      [{ font: [] }],
      ["bold", "italic", "underline", "strike"],
      [{ list: "ordered" }, { list: "bullet" }],
      ["link", "image", "code-block"],
      ["blockquote", "clean"],
    ];
    return createWidgetPage(
      (container) =>
        new Quill(container.appendChild(h("div", { html: createDocumentHtml() })), {
          theme: "snow",
          modules: { toolbar: sample(groups, 4, 6) },
        }),
    );
  },
  "api-documentation": () => {
    forceLightTheme();
    const createOperation = (tag) => ({
      tags: [tag],
      summary: content.randomPhrase(),
      responses: { 200: { description: content.randomPhrase() } },
      parameters: content
        .randomLabels(1, 3)
        .map((name) => ({
          name,
          in: "query",
          description: content.randomPhrase(),
          schema: { type: choose(["string", "boolean"]) },
        })),
    });
    const paths = Object.fromEntries(
      content
        .randomLabels(2, 4)
        .flatMap((tag) =>
          repeat(2, 4, () => [
            `/${tag}/${content.randomLabel()}`.toLowerCase().replaceAll(" ", "-"),
            { [choose(["get", "get", "post", "put", "delete"])]: createOperation(tag) },
          ]),
        ),
    );
    const spec = {
      openapi: "3.0.3",
      info: { title: `${content.randomLabel()} API`, version: "1.4.0", description: content.randomSentences(1, 3) },
      servers: [{ url: "/v1" }],
      paths,
    };
    return h(
      ".ui-page",
      createWidget(
        (domNode) =>
          new Promise((onComplete) =>
            SwaggerUIBundle({
              domNode,
              spec,
              onComplete,
              validatorUrl: null,
              docExpansion: choose(["list", "full"]),
              tryItOutEnabled: randomBoolean(),
              filter: randomBoolean(),
            }),
          ),
        { overflow: "auto" },
      ),
    );
  },
  spreadsheet: async () => {
    const { createFooter, createMenuBar, createRibbon, createToolbar } = await import("./desktop.js");
    forceLightTheme();
    return sections.createPage(
      randomBoolean() ? createRibbon() : [createMenuBar(), createToolbar()],
      h(
        ".ui-bar.ui-dense",
        sections.createBox(90, ui.Input({ value: "B4" })),
        h(".ui-grow", ui.Input({ value: content.randomNumber() })),
      ),
      createWidget(
        (container) => {
          const { titles, rows } = createRecords(2, 9);
          jspreadsheet(container, {
            data: [titles, ...rows],
            minDimensions: [18, 44],
            defaultColWidth: randomInteger(95, 150),
            defaultColAlign: "left",
          }).updateSelectionFromCoords(1, 3, 1, 3);
        },
        { overflow: "hidden" },
      ),
      h(".ui-bar.ui-dense", sections.createTabs()),
      createFooter(),
    );
  },
};
