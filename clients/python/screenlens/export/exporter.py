"""Exports images one at a time into a new directory, and their annotations at the end."""

import io
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Self

from PIL import ExifTags, Image

from screenlens.common.errors import InvalidInput
from screenlens.common.image_input import (
    ImageLike,
    format_path,
    prefix_errors_with_path,
    to_image_bytes,
)
from screenlens.common.kinds import COARSE_KINDS, FINE_KINDS
from screenlens.common.limits import MAX_PREVIEW_SIDE
from screenlens.common.paths import require_nonempty_paths
from screenlens.common.unique_names import UniqueNames
from screenlens.export.formats import FORMATS, ExportedScreen
from screenlens.sdk.client import Client
from screenlens.v1.gateway_pb2 import DetectResponse

_SUFFIXES = {"PNG": ".png", "JPEG": ".jpg"}
_MAX_STEM_BYTES = 200


class Export:
    """A dataset directory that receives images and their detections.

    Use it in a `with` block. Leaving the block writes the annotations, even after an error.

    Args:
        lens: Converts images that annotation tools would not display as Screenlens decodes them.
        folder: A new or empty directory. No file is ever replaced.
        format: "coco", "voc" or "yolo".
        kinds: Custom element kinds, so that their class indices do not depend on what is detected.

    Raises:
        InvalidInput: `format` is unknown, or `folder` is not empty or cannot be written.
    """

    def __init__(
        self, lens: Client, folder: str | os.PathLike[str], format: str, kinds: Sequence[str] = ()
    ) -> None:
        require_nonempty_paths(folder=folder)
        if format not in FORMATS:
            raise InvalidInput(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
        self._client, self._directory, self._format = lens, Path(folder), FORMATS[format]
        self._kinds = [*COARSE_KINDS, *kinds]
        self._screens: list[ExportedScreen] = []
        self._stems = UniqueNames("classes")
        self._closed = False
        with _translate_write_errors(self._directory):
            self._directory.mkdir(parents=True, exist_ok=True)
            if any(not path.name.startswith(".") for path in self._directory.iterdir()):
                raise InvalidInput(
                    f"{format_path(folder)} is not empty, and may hold corrected labels: "
                    "export into a new directory"
                )

    def __len__(self) -> int:
        return len(self._screens)

    def add(self, image: ImageLike, found: DetectResponse) -> Path:
        """Copy an image into the dataset, and queue its annotations.

        Args:
            image: The image. Any but an upright PNG or JPEG is converted to JPEG.
            found: The result of `Client.detect` for `image`.

        Returns:
            The path of the copy.

        Raises:
            InvalidInput: The export is closed, or the copy cannot be written.
        """
        if self._closed:
            raise InvalidInput("the export is closed")
        with prefix_errors_with_path(image):
            data = to_image_bytes(image, compress=True)
            suffix = _get_portable_suffix(data)
            if suffix is None:
                data, suffix = (
                    self._client.preview(data, MAX_PREVIEW_SIDE, MAX_PREVIEW_SIDE),
                    ".jpg",
                )
        name = PurePosixPath(self._stems.allocate_name(_build_safe_stem(image)) + suffix)
        path = self._write_file(f"{self._format.image_directory}/{name}", data)
        self._screens.append(
            ExportedScreen(name, _scale_detections(found, *Image.open(io.BytesIO(data)).size))
        )
        return path

    def close(self) -> None:
        """Write the annotation files, if any image was added. Later calls do nothing."""
        if self._screens and not self._closed:
            self._closed = True
            detected_kinds = {
                element.kind for screen in self._screens for element in screen.detections.elements
            }
            # Custom kinds precede the fine kinds, so they have the indices that 0.6.0 gave them.
            custom_kinds = sorted(detected_kinds.difference(FINE_KINDS))
            kinds = list(dict.fromkeys([*self._kinds, *custom_kinds, *FINE_KINDS]))
            for name, text in self._format.render_files(self._screens, kinds):
                self._write_file(name, text.encode())
            for alias, name in self._format.list_aliases(self._screens):
                self._link_or_copy(name, alias)
        self._closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _write_file(self, name: str, data: bytes) -> Path:
        path = self._directory / name
        with _translate_write_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(data)
        return path

    def _link_or_copy(self, name: str, alias: str) -> None:
        path = self._directory / name
        try:
            (self._directory / alias).hardlink_to(path)
        except OSError:  # FAT and some network file systems have no hard links.
            with _translate_write_errors(path):
                self._write_file(alias, path.read_bytes())


@contextmanager
def _translate_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"{format_path(path)} cannot be written: {error.strerror}") from None


def _get_portable_suffix(data: bytes) -> str | None:
    """Return the suffix of an upright PNG or JPEG, or None if `data` must be converted.

    Every tool opens these two formats, but tools differ in how they handle EXIF orientation.
    """
    # The gateway's decoder handles anything that Pillow cannot read here.
    with suppress(Exception):
        image = Image.open(io.BytesIO(data), formats=list(_SUFFIXES))
        if image.getexif().get(ExifTags.Base.Orientation, 1) == 1:
            return _SUFFIXES.get(image.format or "", ".jpg")  # A camera's JPEG may be an "MPO".
    return None


def _build_safe_stem(image: ImageLike) -> str:
    """Return a file stem that is valid on every platform, on one line of a list, and in XML."""
    stem = format_path(Path(image).stem) if isinstance(image, str | os.PathLike) else ""
    stem = " ".join(unicodedata.normalize("NFC", stem).split())
    stem = re.sub('[\x00-\x1f\x7f-\x9f\ufffe\uffff<>:"/\\\\|?*]', "_", stem)
    return stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore").strip(" .") or "screen"


def _scale_detections(detections: DetectResponse, width: int, height: int) -> DetectResponse:
    """Scale detections to the exported image, which conversion shrinks to `MAX_PREVIEW_SIDE`."""
    copy = DetectResponse(
        width=width, height=height, style=detections.style, elements=detections.elements
    )
    scale_x, scale_y = width / detections.width, height / detections.height
    for box in (element.box for element in copy.elements):
        box.left, box.right = box.left * scale_x, box.right * scale_x
        box.top, box.bottom = box.top * scale_y, box.bottom * scale_y
    return copy
