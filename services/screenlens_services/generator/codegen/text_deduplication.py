"""Removal of duplicate text: OCR assigns the same words to every box that overlaps them."""

from collections import Counter

import numpy as np

from screenlens_services.core.boxes import compute_areas, compute_intersections
from screenlens_services.generator.codegen.ir import InlineLink, IrView

_CHUNK_SIZE = 256
_MAX_COMPARISONS = 32


def deduplicate_text(root: IrView) -> None:
    """Edit the IR in place so that only one of any overlapping views renders each word."""
    text_views = [view for view in root.walk() if view.text and view.role != "picture"]
    text_views.sort(key=lambda view: (len(view.text), view.box.area))
    boxes = np.array([view.box for view in text_views], np.float32).reshape(-1, 4)
    removed_views: set[IrView] = set()
    for start in range(0, len(text_views), _CHUNK_SIZE):
        end = start + _CHUNK_SIZE
        covered = compute_intersections(boxes[start:end], boxes[:end]) > 0.3 * compute_areas(
            boxes[:end]
        )
        for view, row in zip(text_views[start:end], np.tril(covered, start - 1), strict=True):
            shorter_views = [text_views[index] for index in np.flatnonzero(row)[-_MAX_COMPARISONS:]]
            if shorter_views := [
                other for other in shorter_views if other.text and other not in removed_views
            ]:
                removed_views |= _resolve_duplicates(view, shorter_views)
    for view in reversed(list(root.walk())):
        if view.role == "text" and view.text:
            view.children = []
        view.children = [
            child
            for child in view.children
            if child.children or not (child in removed_views or child.is_group)
        ]
        if view.role == "text" and view.children:
            view.role = "box"


def _resolve_duplicates(view: IrView, shorter_views: list[IrView]) -> set[IrView]:
    """Assign the shared words to `view` or to `shorter_views`; return the views left empty."""
    words = Counter(view.text.split())
    unique_words = words - Counter(word for other in shorter_views for word in other.text.split())
    if unique_words.total() <= 0.2 * words.total():
        view.text = ""
        return {view} if view.role == "text" else set()
    removed_views, single_line_text = set(), " ".join(view.text.split())
    for other in sorted(
        shorter_views, key=lambda other: single_line_text.find(" ".join(other.text.split()))
    ):
        other_text = " ".join(other.text.split())
        if view.role == other.role == "text" and f" {other_text} " in f" {single_line_text} ":
            view.links += [InlineLink(other_text, other.box)] * (other.kind == "link") + other.links
            other.text = ""
            removed_views.add(other)
        else:
            view.text = _remove_shared_text(view.text, other.text) or view.text
    return removed_views


def _remove_shared_text(text: str, other_text: str) -> str:
    """Remove the lines of `other_text`, and a word that ends one text and starts the other."""
    lines = [line for line in text.split("\n") if line not in other_text.split("\n")]
    text, other_words = "\n".join(lines), other_text.split()
    if text.endswith(f" {other_words[0]}"):
        return text.removesuffix(f" {other_words[0]}")
    return text.removeprefix(f"{other_words[-1]} ")
