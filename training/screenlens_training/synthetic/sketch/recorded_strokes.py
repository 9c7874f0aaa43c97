"""Extract real pen strokes from labelled sketches and recorded doodles.

Ink is thinned to centre lines, so that one simulated pen draws every stroke of a page.
"""

import gzip
import json
import zlib
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from screenlens.common.errors import InvalidInput
from screenlens_training.labels import read_labels
from screenlens_training.synthetic.sketch.strokes import (
    Strokes,
    compute_bounds,
    compute_extent,
    trace_centre_lines,
)

RecordedStrokes = dict[str, list[Strokes]]
"""Drawings by subject: `words`, `frame`, an element class, or `doodle:` and a doodle's label."""

_HELD_OUT_MODULUS = 8
_MAX_ELEMENTS_PER_SHEET = 4
_KINDS_BY_SOURCE = {
    "pages": ("text", "heading", "image", "input_field", "button", "checkbox", "radio_button"),
    "sheets": ("image", "input_field", "dropdown", "paragraph", "text_area", "table"),
    "mobile": ("text", "image", "icon"),
}


def read_recorded_strokes(directory: Path, held_out: bool) -> RecordedStrokes:
    """Read reusable drawings from a directory of real sketches.

    Args:
        directory: Contains `train.json`, its images and `doodles.jsonl.gz`.
        held_out: Whether to read the eighth of the images and doodles that is reserved for held-out
            sketches, instead of the rest.
    Raises:
        InvalidInput: If the doodle file is missing or malformed.
    """
    recorded_strokes: RecordedStrokes = defaultdict(list)
    for screen in read_labels(directory / "train.json"):
        source = screen.path.name.split("-")[0]
        kinds = _KINDS_BY_SOURCE.get(source, _KINDS_BY_SOURCE["pages"])
        candidates = [
            pair for pair in zip(screen.kinds, screen.boxes, strict=True) if pair[0] in kinds
        ]
        if not candidates or _is_held_out(screen.path.name.encode()) != held_out:
            continue
        darkness_map = compute_darkness(screen.read_image())
        for kind, box in candidates[: _MAX_ELEMENTS_PER_SHEET if source == "sheets" else None]:
            if (components := extract_components(darkness_map, box)) and (
                named_strokes := _select_reusable_strokes(kind, components)
            ):
                recorded_strokes[named_strokes[0]].append(named_strokes[1])
    path = directory / "doodles.jsonl.gz"
    try:
        for row in gzip.decompress(path.read_bytes()).splitlines():
            if _is_held_out(row) == held_out:
                doodle = json.loads(row)
                strokes = [np.array(stroke[:2], np.float32).T for stroke in doodle["strokes"]]
                if (strokes := [s for s in strokes if len(s) > 1]) and min(
                    compute_extent(strokes)
                ) > 8:
                    recorded_strokes[f"doodle:{doodle['label']}"].append(strokes)
    except (OSError, EOFError, KeyError, TypeError, ValueError, zlib.error) as error:
        raise InvalidInput(f"{path} is not a valid doodle file: {error}") from None
    return dict(recorded_strokes)


def compute_darkness(image: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Return each pixel's darkness relative to the surrounding paper, which cancels shadows.

    Args:
        image: RGB array of shape (height, width, 3).
    Returns:
        Array of shape (height, width): about 0 for paper and 1 for black.
    """
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    paper = cv2.blur(cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((15, 15), np.uint8)), (9, 9))
    return np.asarray(1 - grey / np.maximum(paper, 1).astype(np.float32), np.float32)


def extract_components(
    darkness_map: NDArray[np.float32], box: NDArray[np.float32]
) -> list[Strokes]:
    """Trace the connected ink components in `box`, from left to right.

    Args:
        darkness_map: Result of `compute_darkness`.
        box: (left, top, right, bottom) in image pixels.
    Returns:
        Each component's strokes in image pixels. Empty if the box is too small, has low contrast,
            or its ink is connected to a neighbour's.
    """
    left, top = np.maximum(box[:2].astype(int) - 2, 0)
    crop = darkness_map[top : int(box[3]) + 3, left : int(box[2]) + 3]
    if min(crop.shape) < 14 or (peak_darkness := np.quantile(crop, 0.99)) < 0.2:
        return []
    scale = float(np.clip(90 / min(crop.shape), 1, 3))
    enlarged = cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    ink_mask = enlarged > 0.36 * peak_darkness
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink_mask.astype(np.uint8))
    x, y, width, height, area = stats.T
    is_interior = (
        (x > 0) & (y > 0) & (x + width < ink_mask.shape[1]) & (y + height < ink_mask.shape[0])
    )
    is_interior[0] = False
    extracted_mask = (is_interior & (area > 2 * scale**2))[labels]
    rows, columns = (slice(side // 5, -(side // 5)) for side in ink_mask.shape)
    if extracted_mask.sum() < 0.6 * ink_mask.sum() or extracted_mask[rows, columns].sum() < (
        0.93 * ink_mask[rows, columns].sum()
    ):
        return []
    components = defaultdict(list)
    for stroke in trace_centre_lines(extracted_mask):
        components[labels[int(stroke[0, 1]), int(stroke[0, 0])]].append(
            stroke / scale + (left, top)
        )
    return [components[label] for label in sorted(components, key=lambda label: x[label])]


def _select_reusable_strokes(kind: str, components: list[Strokes]) -> tuple[str, Strokes] | None:
    """Return a `RecordedStrokes` key and strokes, or None if the shape does not suit `kind`."""
    strokes = [stroke for component in components for stroke in component]
    width, height = compute_extent(strokes)
    sizes = [compute_extent(component) for component in components]
    if kind in ("text", "heading"):
        has_long_lines = any(
            component_width > 6 * component_height and component_width > 2 * height
            for component_width, component_height in sizes
        )
        speck_count = sum(max(size) < 0.2 * height for size in sizes)
        tall_count = sum(component_height > 0.4 * height for _, component_height in sizes)
        is_single_line = tall_count >= max(3, len(components) / 2) and width > 1.5 * height
        return (
            ("words", strokes)
            if is_single_line and not has_long_lines and speck_count < 4 and height > 10
            else None
        )
    if kind in ("checkbox", "radio_button"):
        component_width, component_height = sizes[0]
        indicator_right = compute_bounds(components[0])[2]
        indicator = [
            stroke
            for component in components
            if compute_bounds(component)[2] <= indicator_right
            for stroke in component
        ]
        enclosed_area = max(cv2.contourArea(stroke.astype(np.float32)) for stroke in indicator)
        closed = (
            enclosed_area > 0.6 * component_width * component_height
            and 0.75 < component_width / component_height < 1.35
            and component_height > 10
        )
        return (kind, indicator) if closed else None
    if kind == "paragraph":
        has_long_lines = all(component_width > 0.4 * width for component_width, _ in sizes)
        return (kind, strokes) if has_long_lines and len(components) > 1 else None
    largest = int(
        np.argmax(
            [component_width * component_height for component_width, component_height in sizes]
        )
    )
    if sizes[largest][0] * sizes[largest][1] < 0.85 * width * height or len(components) > 6:
        return None
    if kind in ("button", "input_field"):
        frame = components[largest]
        left, top, _, _ = compute_bounds(frame)
        offsets = np.abs((np.concatenate(frame) - (left, top)) / sizes[largest] - 0.5)
        return None if (offsets < (0.42, 0.2)).all(axis=1).any() else ("frame", frame)
    return kind, strokes


def _is_held_out(name: bytes) -> bool:
    return zlib.crc32(name) % _HELD_OUT_MODULUS == 0
