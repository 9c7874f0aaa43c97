"""Public datasets as detector examples, with corrections for each one's label conventions."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from screenlens_services.core.boxes import Box, compute_area, contains_centres, to_box_array
from screenlens_services.core.kinds import CONTROL_KINDS, DEVICE_SCREEN, STATE_CLASSES
from screenlens_services.detector.model import DetectorModel
from screenlens_services.hierarchy.widgets import Widget
from screenlens_training.detector.dataset import DetectorExample
from screenlens_training.detector.pseudo_labels import (
    detect_text_lines,
    with_control_text,
    with_text_lines,
)
from screenlens_training.labels import LabelledScreen, read_labels
from screenlens_training.labels.hierarchy_pairs import read_pairs

SKETCH_SOURCES = ("pages", "sheets", "mobile")
_INTERACTIVE = STATE_CLASSES["interactive"]
_ABSENT_ON_PHONES = frozenset({DEVICE_SCREEN, "window"})
_ABSENT_IN_SKETCHES = _ABSENT_ON_PHONES | {
    *("menu_item", "tab", "chip", "list_item", "table_cell"),
    *(STATE_CLASSES[state] for state in ("selected", "disabled")),
}
_PHONE_WIDTH_DP = 392
"""The datasets state no density. Their phones are from 360 to 414 dp wide."""
# VINS labels only some clocks. This ranks them under the default score threshold.
_STATUS_BAR_CONFIDENCE = 0.25
_MAX_CLICKABLE_FRACTION = 0.4
_LIST_CLASS_SUFFIXES = ("ListView", "GridView")


def iter_vins_examples(data_directory: Path, teacher: DetectorModel) -> Iterator[DetectorExample]:
    """Yield VINS's phone screens. Half of them get `teacher`'s text lines, which is sufficient."""
    # Exclude Enrico's screens, which also come from Rico, because search is evaluated on them.
    with (data_directory / "enrico/topics.csv").open(encoding="utf-8") as topics:
        enrico_stems = {f"rico-{Path(row['file']).stem}" for row in csv.DictReader(topics)}
    for index, screen in enumerate(read_labels(data_directory / "mobile/train.json")):
        if screen.path.stem in enrico_stems:
            continue
        example, kinds = _build_phone_example(screen), np.array(screen.kinds, str)
        is_in_status_bar = contains_centres(screen.boxes[kinds == "status_bar"], screen.boxes)
        example.confidence[is_in_status_bar.any(axis=0) & (kinds == "text")] = (
            _STATUS_BAR_CONFIDENCE
        )
        # Rows and icons may be clickable too, so the other boxes are not negatives.
        example = _with_interactive_controls(example).with_vocabulary(example.screen.vocabulary)
        yield (
            with_text_lines(example, detect_text_lines(example, teacher)) if index % 2 else example
        )


def iter_hierarchy_examples(data_directory: Path) -> Iterator[DetectorExample]:
    """Yield Android screenshots whose only labels are their view hierarchies' clickable views."""
    for pair in read_pairs(data_directory / "trees"):
        max_area = _MAX_CLICKABLE_FRACTION * pair.width * pair.height
        boxes = sorted(set(_iter_clickable_boxes(pair.hierarchy.root, max_area)))
        if boxes and not pair.is_validation and pair.height > pair.width:
            kinds = (_INTERACTIVE,) * len(boxes)
            screen = LabelledScreen(
                pair.image_path,
                pair.width,
                pair.height,
                kinds,
                to_box_array(boxes),
                frozenset(kinds),
            )
            yield _build_phone_example(screen)


def iter_sketch_examples(
    data_directory: Path, source: str, teacher: DetectorModel
) -> Iterator[DetectorExample]:
    """Yield the sketches of one of `SKETCH_SOURCES`, with `teacher`'s text lines."""
    screens = [
        # A sheet's headings are the word "Title" at any size and position.
        replace(screen, kinds=tuple("text" if kind == "heading" else kind for kind in screen.kinds))
        if source == "sheets"
        else screen
        for screen in read_labels(data_directory / "sketch/train.json")
        # A few full pages have only one box.
        if screen.source == source and (source != "pages" or len(screen.kinds) > 1)
    ]
    vocabulary = _ABSENT_IN_SKETCHES | {kind for screen in screens for kind in screen.kinds}
    for screen in screens:
        example = DetectorExample.from_screen(screen, "sketch").with_vocabulary(vocabulary)
        lines = detect_text_lines(example, teacher)
        example = with_control_text(example, lines)
        example = _with_interactive_controls(example)
        # On a sheet of isolated elements, a row of them is misdetected as one text line.
        yield example if source == "sheets" else with_text_lines(example, lines)


def _build_phone_example(screen: LabelledScreen) -> DetectorExample:
    scale = min(screen.width, screen.height) / _PHONE_WIDTH_DP
    vocabulary = screen.vocabulary | _ABSENT_ON_PHONES
    return DetectorExample.from_screen(
        replace(screen, scale=scale, vocabulary=vocabulary), "mobile"
    )


def _with_interactive_controls(example: DetectorExample) -> DetectorExample:
    boxes = example.screen.boxes[np.isin(example.screen.kinds, CONTROL_KINDS)]
    return example.with_added_boxes([_INTERACTIVE] * len(boxes), boxes, 1)


def _iter_clickable_boxes(widget: Widget, max_area: float, is_row: bool = False) -> Iterator[Box]:
    """Yield the boxes of clickable views. A ListView handles clicks on behalf of its rows."""
    is_list = widget.class_name.endswith(_LIST_CLASS_SUFFIXES)
    is_clickable = (widget.clickable or is_row) and widget.visible and not is_list
    if is_clickable and widget.box and 0 < compute_area(widget.box) < max_area:
        yield widget.box
    for child in widget.children:
        yield from _iter_clickable_boxes(child, max_area, is_list)
