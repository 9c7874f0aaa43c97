// Joins the fragments of an inline formatting context into lines, paragraphs, headings and links.
const MAX_HEADING_LINE_COUNT = 3;

const hasWords = (text) => /[\p{L}\p{N}]/u.test(text);

// Returns lines as `{box, text, size, fragments}`. A gap wider than about a character ends a line.
function joinLines(fragments) {
  const lines = [];
  for (const fragment of fragments) {
    const line = lines.at(-1);
    const gap =
      line && isSameRow(line.box, fragment.box)
        ? computeHorizontalGap(line.box, fragment.box)
        : Infinity;
    if (gap > 0.9 * fragment.size) {
      lines.push({ ...fragment, fragments: [fragment] });
      continue;
    }
    line.text += (gap > 0.1 * fragment.size - 1 ? " " : "") + fragment.text;
    line.box = mergeBoxes([line.box, fragment.box]);
    line.size = Math.max(line.size, fragment.size);
    line.fragments.push(fragment);
  }
  return lines;
}

const isBoldLine = (line) => line.fragments.every(({ node }) => getFont(node).weight >= 600);

function joinParagraphs(lines) {
  const paragraphs = [];
  for (const line of lines) {
    const last = paragraphs.at(-1)?.at(-1);
    const continuesParagraph =
      last &&
      !isSameRow(last.box, line.box) &&
      Math.abs(line.box[1] - last.box[3]) < 1.05 * line.size &&
      computeHorizontalGap(last.box, line.box) < 0 &&
      Math.abs(last.size - line.size) < 0.15 * line.size &&
      !(paragraphs.at(-1).length === 1 && isBoldLine(last) && !isBoldLine(line));
    if (continuesParagraph) paragraphs.at(-1).push(line);
    else paragraphs.push([line]);
  }
  return paragraphs;
}

function createTextLabel(lines, bodyFontSize) {
  const { node, size } = lines[0];
  const text = lines.map((line) => line.text).join(" ");
  const hasHeadingTag = node.isWithin(/^ h[1-6] | (heading|title) /, 2);
  const isBold = lines.every(isBoldLine) || (hasHeadingTag && getFont(node).weight >= 500);
  const minRatio = isBold
    ? hasHeadingTag
      ? 0.98
      : 1.1
    : hasHeadingTag
      ? 1.2
      : lines.length > 1
        ? 1.6
        : 1.35;
  const isHeading =
    size >= minRatio * bodyFontSize &&
    (lines.length <= MAX_HEADING_LINE_COUNT || size >= 2 * bodyFontSize) &&
    hasWords(text);
  const kind = isHeading ? "heading" : lines.length > 1 ? "paragraph" : "text";
  return createLabel(node, kind, mergeLabelBoxes(lines), { text });
}

// Returns the labels of one paragraph. A fragment's `link` is the inline control that contains it.
function labelParagraph(lines, bodyFontSize) {
  const fragments = lines.flatMap((line) => line.fragments);
  const linkLines = [
    ...Map.groupBy(
      fragments.filter(({ link }) => link),
      ({ link }) => link,
    ),
  ].map(([link, linkFragments]) => [link, joinLines(linkFragments)]);
  if (linkLines.length && !fragments.some(({ link, text }) => !link && hasWords(text))) {
    return linkLines.map(([link, parts]) =>
      createLabel(link, "link", mergeLabelBoxes(parts), {
        children: [createTextLabel(parts, bodyFontSize)],
        states: getControlStates(link),
      }),
    );
  }
  const label = createTextLabel(lines, bodyFontSize);
  // A link that wraps has a label on each line, and the widest is the interactive one.
  label.children = linkLines.flatMap(([link, parts]) => {
    const maxWidth = Math.max(...parts.map(({ box }) => getWidth(box)));
    return parts.map(({ box, text }) =>
      createLabel(link, "link", box, {
        text,
        states: getWidth(box) === maxWidth ? ["interactive"] : [],
      }),
    );
  });
  if (!label.children.length && SYMBOL_PATTERN.test(label.text)) {
    return [createLabel(label.node, "icon", label.box)];
  }
  return [label];
}
