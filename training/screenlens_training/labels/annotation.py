"""The format-independent output of the readers, and its validation into a `LabelledScreen`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenlens.common.image_input import format_path
from screenlens_training.labels.image_header import ImageHeader, read_header
from screenlens_training.labels.screen import LabelledScreen
from screenlens_training.labels.validation_report import FileLocation, LabelError, LabelReport

MAX_OVERHANG_FRACTION = 0.25
"""Maximum extent of a box beyond an image edge, as a fraction of the side. It is clipped."""


class BoxLabel(NamedTuple):
    """One unvalidated box (left, top, right, bottom), with its kind and its source location."""

    location: FileLocation
    kind: str
    box: tuple[float, float, float, float]


@dataclass(eq=False)
class RawAnnotation:
    """One image's labels and parse errors, before validation against the image."""

    location: FileLocation
    image_path: Path | None = None
    size: tuple[float, float] = (0, 0)
    """(width, height) according to the label file, or zeros if it has none."""
    labels: list[BoxLabel] = field(default_factory=list)
    errors: list[tuple[FileLocation, LabelError]] = field(default_factory=list)
    vocabulary: frozenset[str] = frozenset()
    style: str = ""
    source: str = ""
    scale: float = 0
    is_normalised: bool = False
    """Whether coordinates are fractions of the image size rather than pixels."""
    is_upright: bool = False
    """Whether the boxes refer to the EXIF-rotated image, even if `size` is the stored size."""
    has_label_file: bool = True


def validate_annotation(annotation: RawAnnotation, report: LabelReport) -> LabelledScreen | None:
    """Check `annotation` against its image's header, recording errors and warnings in `report`.

    Returns:
        The screen, with boxes clipped and in upright pixels, or None if its image is unusable.
    """
    for location, error in annotation.errors:
        report.add_error(location, error)
    if annotation.image_path is None:
        return None
    if not annotation.has_label_file:
        report.add_warning(
            "Images with no label file, read as empty", FileLocation(annotation.image_path)
        )
    with report.capture_errors(annotation.location):
        header = read_header(annotation.image_path)
        boxes = _compute_upright_boxes(annotation, annotation.image_path, header, report)
        size = np.array(header[:2] * 2)
        valid_indices = _validate_boxes(annotation.labels, boxes, size, report)
        return LabelledScreen(
            annotation.image_path,
            header.width,
            header.height,
            tuple(annotation.labels[index].kind for index in valid_indices.tolist()),
            boxes[valid_indices].clip(0, size).astype(np.float32),
            annotation.vocabulary,
            annotation.style,
            annotation.source,
            annotation.scale,
        )
    return None


def _compute_upright_boxes(
    annotation: RawAnnotation, image_path: Path, header: ImageHeader, report: LabelReport
) -> NDArray[np.float64]:
    """Return the boxes in pixels of the image after its EXIF orientation is applied."""
    boxes = np.array([label.box for label in annotation.labels], np.float64).reshape(-1, 4)
    width, height, orientation = header
    if annotation.is_normalised:
        return boxes * (width, height, width, height)
    if not all(annotation.size) or annotation.size == (width, height):
        return boxes
    if not (header.is_transposed and annotation.size == (height, width)):
        raise LabelError(
            f"{format_path(image_path)} is {width} x {height}, "
            f"and its labels are for {annotation.size[0]:g} x {annotation.size[1]:g}"
        )
    if annotation.is_upright:
        return boxes
    report.add_warning(
        "Images labelled before EXIF rotation, whose boxes were rotated", annotation.location
    )
    boxes = boxes[:, [1, 0, 3, 2]]
    if orientation in (6, 7):
        boxes[:, [0, 2]] = width - boxes[:, [2, 0]]
    if orientation in (7, 8):
        boxes[:, [1, 3]] = height - boxes[:, [3, 1]]
    return boxes


def _validate_boxes(
    labels: list[BoxLabel],
    boxes: NDArray[np.float64],
    image_size: NDArray[np.int_],
    report: LabelReport,
) -> NDArray[np.intp]:
    """Report invalid boxes and return the indices of those with a non-zero area."""
    starts, ends, sides = boxes[:, :2], boxes[:, 2:], image_size[:2]
    is_inverted = _is_true_on_any_axis(ends < starts)
    is_outside = _is_true_on_any_axis((ends < 0) | (starts > sides))
    is_outside |= _is_true_on_any_axis(
        np.maximum(-starts, ends - sides) > MAX_OVERHANG_FRACTION * sides
    )
    is_empty = _is_true_on_any_axis(np.minimum(ends, sides) - np.maximum(starts, 0) < 1e-3)
    is_fractional = ~is_empty & (boxes <= 2).all()
    for index in np.flatnonzero(is_inverted | is_outside | is_empty | is_fractional).tolist():
        location, (left, top, right, bottom) = labels[index].location, boxes[index]
        description = f"the box from ({left:g}, {top:g}) to ({right:g}, {bottom:g})"
        if is_inverted[index]:
            report.add_error(location, LabelError(f"{description} has a negative width or height"))
        elif is_outside[index]:
            report.add_error(
                location,
                LabelError(
                    f"{description} lies outside the {image_size[0]} x {image_size[1]} image"
                ),
            )
        elif is_fractional[index]:
            report.add_error(
                location, LabelError(f"{description} is in fractions, and must be in pixels")
            )
        else:
            report.add_warning("Boxes with no area, skipped", location)
    return np.flatnonzero(~is_empty)


def _is_true_on_any_axis(axis_flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return axis_flags[:, 0] | axis_flags[:, 1]
