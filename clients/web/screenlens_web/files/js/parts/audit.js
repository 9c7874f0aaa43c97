// Accessibility faults. A view hierarchy and a density let it check more.
import { base64Of, call, latest } from "../api.js";
import { field, h, picker, put } from "../dom.js";
import { empty, failed, loading, sentence } from "../states.js";
import { spoken } from "../words.js";
import { item, items } from "./lists.js";

// The page has its own controls for what the command's options give.
const COMMAND_OPTIONS = /, as with --.*/;

export function auditPart({ image, picture }, show) {
  const newSignal = latest();
  let dump = null;
  const density = h("input", { type: "number", min: 60, max: 1000, onchange: check });
  const dumpName = h("p.soft.cut.wide");
  const takeDump = ([file]) => {
    [dump, dumpName.textContent] = [file, file.name];
    check();
  };
  const options = h(
    "div.row.fields",
    {},
    field("Density, in dpi", density),
    picker("Add a view hierarchy", takeDump, {}),
    dumpName,
  );
  const body = h("div.stack");
  const content = h("div.stack", {}, options, body);

  const list = (findings) =>
    items(
      findings.map(({ rule, message, fix, box }) => {
        const lines = [
          h("b", {}, spoken(rule.replaceAll("-", " "))),
          h("span", {}, sentence(message)),
          fix && h("span.soft", {}, sentence(fix.replace(COMMAND_OPTIONS, ""))),
        ];
        return item(picture, box, h("span.lines", {}, lines));
      }),
    );

  async function check() {
    const signal = newSignal();
    put(body, loading("Checking…"));
    try {
      const files = dump
        ? { image: await base64Of(image), hierarchy: await base64Of(dump) }
        : { image };
      const { findings, cannot_tell } = await call(
        "Audit",
        { ...files, density: density.value || undefined },
        signal,
      );
      const unsure = cannot_tell.length > 0 && [
        h("h2", {}, "Could not be checked"),
        list(cannot_tell),
      ];
      put(
        body,
        findings.length ? [h("h2", {}, "Faults"), list(findings)] : empty("No faults were found"),
        unsure,
      );
      show({
        content,
        count: findings.length,
        boxes: findings.map(({ box }) => ({ box, kind: "button" })),
      });
    } catch (error) {
      if (!signal.aborted) put(body, failed("The audit failed", error, check));
    }
  }

  show({ content });
  check();
}
