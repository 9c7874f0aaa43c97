"""Generated or harvested screens with their element trees, and their label files."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from screenlens.common.errors import InvalidInput
from screenlens_services.core.boxes import Box
from screenlens_services.core.kinds import AUXILIARY_CLASSES, KINDS, STATE_CLASSES, TEXT_LINE


@dataclass(frozen=True)
class ElementNode:
    """A node of an element tree. `box` is (left, top, right, bottom) in image pixels."""

    type: str
    """row, column, stack, grid, list or leaf."""
    kind: str
    """Element class. Empty for a node that only groups its children."""
    box: Box
    text: str = ""
    icon: str = ""
    children: tuple["ElementNode", ...] = ()
    states: tuple[str, ...] = ()
    """Those of `STATES` that apply."""
    name: str = ""
    """The accessible name, if it differs from the visible text."""

    def walk(self) -> Iterator["ElementNode"]:
        """Yield this node and its descendants in pre-order."""
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True)
class TextLine:
    """A line of text and its box in image pixels."""

    box: Box
    text: str


@dataclass(frozen=True)
class AnnotatedScreen:
    """The labels of an image. The field names are the keys in `screens.jsonl`.

    Attributes:
        file: Image path relative to the data set directory, such as `images/NAME.webp`.
        width: Image width in pixels.
        height: Image height in pixels.
        style: `mobile`, `web` or `sketch`.
        finish: `screenshot`, `wireframe` or `sketch`.
        look: Name of the theme, or of a sketch's paper type.
        layout: ID that all renderings of a layout share.
        root: Root of the element tree.
        lines: Visible text lines.
        scale: Image pixels per CSS pixel or dp. 0 if unknown, as for a sketch.
        source: The site, kit or application that was harvested. Empty for a generated screen.
        purpose: What the screen is for, such as `sign-in`. Empty if unknown.
    """

    file: str
    width: int
    height: int
    style: str
    finish: str
    look: str
    layout: str
    root: ElementNode
    lines: tuple[TextLine, ...]
    scale: float = 0
    source: str = ""
    purpose: str = ""


def parse_screen(record: dict[str, Any]) -> AnnotatedScreen:
    """Convert a decoded row of `screens.jsonl` to a `AnnotatedScreen`."""
    lines = tuple(TextLine(tuple(line["box"]), line["text"]) for line in record["lines"])
    return AnnotatedScreen(**{**record, "root": _parse_node(record["root"]), "lines": lines})


def read_screens(directory: Path) -> list[AnnotatedScreen]:
    """Read the screens listed in `screens.jsonl` in `directory`.

    Raises:
        InvalidInput: If the file is missing or malformed.
    """
    path = directory / "screens.jsonl"
    try:
        return [parse_screen(json.loads(row)) for row in path.read_bytes().splitlines() if row]
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InvalidInput(
            f"{directory} is not a directory of generated screens: {error}"
        ) from None


def read_vocabulary(directory: Path) -> list[str]:
    """Return the classes that `labels.json` in `directory` lists.

    Raises:
        InvalidInput: If the file is missing or malformed.
    """
    path = directory / "labels.json"
    try:
        return [category["name"] for category in json.loads(path.read_bytes())["categories"]]
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InvalidInput(f"Cannot read the categories of {path}: {error}") from None


def write_screens(
    directory: Path,
    screens: Sequence[AnnotatedScreen],
    vocabulary: Sequence[str] = (*KINDS, *AUXILIARY_CLASSES),
) -> None:
    """Write `screens.jsonl` and the COCO file `labels.json`. The caller saves the images.

    Args:
        directory: The dataset's directory.
        screens: The labels.
        vocabulary: The classes of which every instance is labelled. `labels.json` omits others.
    """
    directory.mkdir(parents=True, exist_ok=True)
    with (directory / "screens.jsonl").open("w", encoding="utf-8") as jsonl_file:
        for screen in screens:
            record = {**vars(screen), "lines": [asdict(line) for line in screen.lines]}
            jsonl_file.write(json.dumps(record, default=vars, separators=(",", ":")) + "\n")
    (directory / "labels.json").write_text(
        json.dumps(_build_coco_dataset(screens, vocabulary), separators=(",", ":"))
    )


def _parse_node(record: dict[str, Any]) -> ElementNode:
    children = tuple(_parse_node(child) for child in record["children"])
    box, states = tuple(record["box"]), tuple(record.get("states", ()))
    return ElementNode(**{**record, "box": box, "children": children, "states": states})


def _iter_labels(root: ElementNode) -> Iterator[tuple[str, Box]]:
    """Yield (class, box) for each kind and state of the nodes under and including `root`."""
    for node in root.walk():
        yield node.kind, node.box
        yield from ((STATE_CLASSES[state], node.box) for state in node.states)


def _build_coco_dataset(
    screens: Sequence[AnnotatedScreen], vocabulary: Sequence[str]
) -> dict[str, Any]:
    category_ids = {name: category_id for category_id, name in enumerate(vocabulary, 1)}
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, screen in enumerate(screens, 1):
        images.append(
            {
                "id": image_id,
                "file_name": screen.file,
                "width": screen.width,
                "height": screen.height,
                "style": screen.style,
                "source": screen.source or screen.finish,
                "scale": screen.scale,
            }
        )
        labels = list(_iter_labels(screen.root))
        labels += [(TEXT_LINE, line.box) for line in screen.lines]
        for kind, (left, top, right, bottom) in labels:
            if kind not in category_ids:
                continue
            width, height = round(right - left, 1), round(bottom - top, 1)
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": category_ids[kind],
                    "bbox": [left, top, width, height],
                    "area": round(width * height, 1),
                    "iscrowd": 0,
                }
            )
    categories = [{"id": category_id, "name": name} for name, category_id in category_ids.items()]
    return {"images": images, "annotations": annotations, "categories": categories}
