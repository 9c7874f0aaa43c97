"""Names what a description may mention of a viewport, beyond the attributes of the filters.

Geometry is in fractions of the viewport, so no attribute depends on the image's scale.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from screenlens.common.kinds import VISIBLE_STATES
from screenlens_services.core.boxes import compute_areas
from screenlens_services.core.layout import Layout
from screenlens_services.core.viewports import Viewport
from screenlens_services.indexer.embedding import colour_histogram

_MANY_COUNT = 4
_LARGE_AREA = 0.15
_ALIGNMENT_TOLERANCE = 0.008
_LABEL_KINDS = ("text", "link", "menu_item")
_Floats = NDArray[np.float32]


def list_descriptive_attributes(viewport: Viewport) -> list[str]:
    """Return attributes such as "many:switch", "large:map", "layout:grid" and "accent:green"."""
    layout = viewport.layout.select_confident()
    is_large = compute_areas(layout.normalise_boxes()) >= _LARGE_AREA
    attributes = {
        *(f"many:{kind}" for kind, count in Counter(layout.kinds).items() if count >= _MANY_COUNT),
        *(f"large:{kind}" for kind in layout.select(is_large).kinds),
        *(f"state:{state}" for state in VISIBLE_STATES if layout.get_state_mask(state).any()),
        *(f"layout:{name}" for name, is_present in _detect_patterns(layout) if is_present),
    }
    if (thumbnail := viewport.appearance.thumbnail) is not None:
        hues = colour_histogram.list_accent_names(thumbnail)
        attributes |= {f"accent:{name}" for name in hues[:2]}
        if len(hues) >= _MANY_COUNT:
            attributes.add("accent:many")
        left_edge = thumbnail[:, : thumbnail.shape[1] // 8]
        if "layout:sidebar" in attributes and colour_histogram.classify_tone(left_edge) == "dark":
            attributes.add("layout:dark_sidebar")
    return sorted(attributes)


def _detect_patterns(layout: Layout) -> Iterator[tuple[str, bool]]:
    """Yield the name of each layout pattern, and whether `layout` has it."""
    boxes, kinds = layout.normalise_boxes(), np.array(layout.kinds, str)
    aspect_ratio = layout.height / layout.width

    def select_boxes(*names: str) -> _Floats:
        selected: _Floats = boxes[np.isin(kinds, names)]
        return selected

    labels, images = select_boxes(*_LABEL_KINDS), select_boxes("image", "background_image")
    texts = select_boxes(*_LABEL_KINDS, "heading", "paragraph")
    yield "portrait", aspect_ratio > 1.2
    yield "landscape", aspect_ratio < 0.9
    yield "sparse", len(texts) <= 15
    yield "dense", len(texts) >= 80
    yield "centred", _is_centred(texts)
    yield "sidebar", aspect_ratio < 1.2 and _count_aligned(labels[labels[:, 2] < 0.2, 0]) >= 5
    yield "table", _has_text_columns(labels[labels[:, 0] > 0.15])
    yield "article", compute_areas(select_boxes("paragraph")).sum() > 0.15
    yield "grid", _has_grid(images[images[:, 2] - images[:, 0] > 0.06])
    yield "columns", _has_columns(select_boxes("card", "container"))
    yield "avatars", _has_avatar_column(images, aspect_ratio)
    yield "dialog", _has_dialog(select_boxes("popup", "window"), select_boxes("button"))
    yield "menu", _has_menu(select_boxes("popup"), labels)
    yield "hero", _has_hero(select_boxes("heading"), images, labels)
    yield "chat", _has_chat(select_boxes("input_field", "text_area"), texts)


def _get_centres(boxes: _Floats) -> _Floats:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def _count_neighbours(coordinates: _Floats) -> NDArray[np.intp]:
    """Return, for each coordinate, how many are within `_ALIGNMENT_TOLERANCE` of it."""
    ordered = np.sort(coordinates)
    return ordered.searchsorted(coordinates + _ALIGNMENT_TOLERANCE, "right") - ordered.searchsorted(
        coordinates - _ALIGNMENT_TOLERANCE
    )


def _count_aligned(coordinates: _Floats) -> int:
    return int(_count_neighbours(coordinates).max(initial=0))


def _is_centred(texts: _Floats) -> bool:
    return len(texts) >= 3 and float(np.mean(abs(_get_centres(texts)[:, 0] - 0.5) < 0.17)) > 0.8


def _has_text_columns(labels: _Floats) -> bool:
    in_columns = labels[_count_neighbours(labels[:, 0]) >= 5]
    return int(np.count_nonzero(_count_neighbours(_get_centres(in_columns)[:, 1]) >= 3)) >= 18


def _has_grid(images: _Floats) -> bool:
    is_cell = (_count_neighbours(images[:, 0]) >= 2) & (_count_neighbours(images[:, 1]) >= 2)
    return int(np.count_nonzero(is_cell)) >= 3


def _has_columns(cards: _Floats) -> bool:
    widths = cards[:, 2] - cards[:, 0]
    return _count_aligned(cards[(widths > 0.12) & (widths < 0.36), 1]) >= 3


def _has_avatar_column(images: _Floats, aspect_ratio: float) -> bool:
    widths, heights = (images[:, 2:] - images[:, :2]).T
    is_avatar = (widths < 0.18) & (abs(heights * aspect_ratio - widths) < 0.2 * widths)
    return _count_aligned(images[is_avatar, 0]) >= 3


def _has_dialog(frames: _Floats, buttons: _Floats) -> bool:
    """Return whether a frame near the centre has a button in its lowest third."""
    frames = frames[(abs(_get_centres(frames)[:, 0] - 0.5) < 0.12) & (compute_areas(frames) < 0.6)]
    frames[:, 1] = (frames[:, 1] + 2 * frames[:, 3]) / 3
    return bool(_count_contained(frames, buttons).any())


def _has_menu(popups: _Floats, labels: _Floats) -> bool:
    return bool((_count_contained(popups[popups[:, 2] - popups[:, 0] < 0.3], labels) >= 3).any())


def _count_contained(frames: _Floats, boxes: _Floats) -> NDArray[np.intp]:
    """Return, for each of `frames`, the number of `boxes` whose centre is in it."""
    centres = _get_centres(boxes)
    is_inside = (frames[:, None, :2] <= centres) & (centres <= frames[:, None, 2:])
    counts: NDArray[np.intp] = is_inside.all(axis=2).sum(axis=1)
    return counts


def _has_hero(headings: _Floats, images: _Floats, labels: _Floats) -> bool:
    if not len(labels):
        return False
    min_height = 2.5 * np.median(labels[:, 3] - labels[:, 1])
    has_headline = ((headings[:, 3] - headings[:, 1] > min_height) & (headings[:, 1] < 0.5)).any()
    return bool(has_headline and ((compute_areas(images) > 0.1) & (images[:, 1] < 0.4)).any())


def _has_chat(fields: _Floats, texts: _Floats) -> bool:
    """Return whether a wide field at the bottom is below several right-aligned messages."""
    left, top, right, bottom = texts.T
    is_sent = (right > 0.85) & (right - left > 0.1) & (top > 0.08) & (bottom < 0.9)
    has_composer = ((fields[:, 1] > 0.78) & (fields[:, 2] - fields[:, 0] > 0.35)).any()
    return bool(has_composer and np.count_nonzero(is_sent) >= 2 and len(fields) <= 3)
