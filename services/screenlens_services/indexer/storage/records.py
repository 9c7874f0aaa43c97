"""The value types that a `Store` accepts and returns, and their serialization."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from screenlens_services.core.layout import ElementRow, Layout
from screenlens_services.core.viewports import Region
from screenlens_services.imaging.pixels import Pixels

STORED_FLOAT = np.dtype("<f4")
TEXT_VERSION = 1
"""The version of OCR and tokenising, which was 0 in Screenlens 0.6.0. Increase it when either
changes enough that stored text should be recomputed."""


class ModelFingerprints(NamedTuple):
    """The fingerprints of the models behind a vector."""

    detector: str
    embedder: str


class IndexState(NamedTuple):
    """How a library's vectors were computed."""

    models: ModelFingerprints
    has_viewports: bool
    """False if Screenlens 0.6.0 migrated the library from an older format, which stored only
    a vector per screen, and has not reindexed it. Searching it needs a reindex."""


class IndexedFile(NamedTuple):
    """The file, or PDF page, that a screen came from.

    Attributes:
        source: The file's path or name. Empty for an unnamed image.
        digest: The SHA-256 of the file's bytes.
        page: The page number, from 1. 0 unless the file is a PDF.
        pages: The page count. 0 unless the file is a PDF.
    """

    source: str
    digest: bytes
    page: int = 0
    pages: int = 0

    def should_replace(self, previous: "IndexedFile") -> bool:
        """Return whether indexing this file supersedes the record `previous`.

        A PDF page supersedes only the same page, and pages beyond the new page count.
        """
        is_same_page = previous.page in (0, self.page) or previous.page > self.pages
        return bool(self.source) and self.source == previous.source and is_same_page


class FileRecord(NamedTuple):
    """A record that a file contains a screen, or used to. Later records compare greater."""

    stamp: int
    screen: str
    file: IndexedFile
    current: bool | None
    """None if the file has changed, and its tags have not yet been passed to its new screen."""


class SourceLocation(NamedTuple):
    """A path, and a PDF page number or 0."""

    source: str
    page: int


class StoredViewport(NamedTuple):
    """A serialized viewport. Field names and order are those of the SQLite columns.

    Attributes:
        vector: The embedding, as little-endian float32.
        traits: The packed index entries of its filter attributes.
        places: The packed spatial index entries of its elements.
        style: "mobile", "web" or "sketch".
        finished: The probability that it is a high-fidelity screen.
        region: Its box in fractions of the screen, as JSON.
        elements: Its confident elements in fractions of the viewport, as JSON.
        glance: Its zlib-compressed 64 x 64 RGB thumbnail, or empty.
    """

    vector: bytes
    traits: bytes
    places: bytes
    style: str
    finished: float
    region: str
    elements: str
    glance: bytes


class ViewportRecord(NamedTuple):
    """The parsed metadata and elements of a stored viewport."""

    style: str
    high_fidelity_probability: float
    region: Region
    layout: Layout
    """The confident elements, with boxes in fractions of the viewport."""

    @classmethod
    def from_columns(
        cls, style: str, high_fidelity_probability: float, region: str, elements: str
    ) -> "ViewportRecord":
        """Parse the stored columns. `region` and `elements` are JSON."""
        layout = Layout.from_rows(1, 1, json.loads(elements))
        return cls(style, high_fidelity_probability, tuple(json.loads(region)), layout)


class StoredTextLine(NamedTuple):
    """An element with its OCR text. The box is in fractions of the screen."""

    text: str
    row: ElementRow

    def scale_to_screen(self, screen: "ScreenRecord") -> "StoredTextLine":
        """Return a copy whose box is in the pixels of `screen`."""
        kind, score, *box = self.row
        left, top, right, bottom = np.multiply(box, (screen.width, screen.height) * 2).round(1)
        return StoredTextLine(self.text, (kind, score, left, top, right, bottom))


class ScreenText(NamedTuple):
    """A screen's OCR lines, their word weights, and the `TEXT_VERSION` that produced them."""

    lines: Sequence[StoredTextLine]
    words: Mapping[str, int]
    version: int = TEXT_VERSION


@dataclass(frozen=True)
class NewScreen:
    """A screen to store: its encoded image, JPEG thumbnail, elements and viewports."""

    id: str
    file: IndexedFile
    image: bytes
    thumbnail: bytes
    layout: Layout
    viewports: Sequence[StoredViewport]
    text: ScreenText | None = None
    """None if OCR is deferred."""


class ImportedHistory(NamedTuple):
    """The data of an exported screen that cannot be recomputed from its image."""

    added: float
    files: Sequence[tuple[IndexedFile, bool]]
    """Oldest first, each with whether its record was current."""
    tags: Sequence[str]
    text: ScreenText | None
    """None if OCR had not run."""
    volumes: Mapping[str, str] = {}
    """The volume of each source, where it is known."""


class ReindexedScreen(NamedTuple):
    """The elements and viewports that new models computed for a stored screen."""

    id: str
    layout: Layout
    viewports: Sequence[StoredViewport]


class ReindexStatus(NamedTuple):
    """The progress of a reindex, in screens. It has finished when `next_ids` is empty."""

    done: int
    total: int
    next_ids: list[str]


class LibrarySummary(NamedTuple):
    """The result of `Store.describe`. `state` is None if no screen is searchable."""

    format_version: int
    searchable_count: int
    state: IndexState | None
    pending_ocr_count: int


class IndexedScreen(NamedTuple):
    """The outcome of indexing one image or PDF page."""

    id: str
    outcome: Literal["added", "known", "replaced"]


class ScreenRecord(NamedTuple):
    """The metadata of a stored screen. `added` is in seconds since the Unix epoch."""

    key: int
    """Increases with each screen added."""
    id: str
    source: str
    width: int
    height: int
    added: float
    replaced: bool
    page: int
    tags: list[str]
    locations: list[SourceLocation]
    """The named files that currently contain the screen, oldest first."""
    unverified: bool
    """Whether one path no longer contains the screen while another, possibly renamed, does."""

    @classmethod
    def from_files(
        cls,
        key: int,
        screen_id: str,
        size: tuple[int, int],
        added: float,
        tags: list[str],
        files: Iterable[tuple[IndexedFile, bool]],
    ) -> "ScreenRecord":
        """Describe a screen, given its files, oldest first, each with whether it is current."""
        current: dict[SourceLocation, None] = {}
        previous: list[SourceLocation] = []
        replaced = True
        for file, is_current in files:
            replaced &= not is_current
            if file.source and is_current:
                current[SourceLocation(file.source, file.page)] = None
            elif file.source:
                previous.append(SourceLocation(file.source, file.page))
        source, page = next(iter(current), previous[-1] if previous else SourceLocation("", 0))
        edited = {path for path, _ in previous} - {path for path, _ in current}
        unverified = bool(current and edited)
        return cls(
            key, screen_id, source, *size, added, replaced, page, tags, [*current], unverified
        )


class ScreenContents(NamedTuple):
    """Everything stored for one screen. `image` is empty unless it was requested."""

    screen: ScreenRecord
    layout: Layout
    thumbnail: bytes
    image: bytes
    lines: list[StoredTextLine]
    files: list[tuple[IndexedFile, bool]]
    text_version: int | None
    """The `TEXT_VERSION` that produced `lines`, or None until OCR has run."""
    volumes: dict[str, str]


def serialize_elements(layout: Layout, width: int, height: int) -> str:
    """Return the elements as JSON rows, with boxes scaled to an image of `width` x `height`."""
    scales = [1, *[width / layout.width, height / layout.height] * 2]
    rows = [
        (kind, *(round(number * scale, 4) for number, scale in zip(numbers, scales, strict=True)))
        for kind, *numbers in layout.to_rows()
    ]
    return json.dumps(rows, separators=(",", ":"))


def serialize_lines(lines: Sequence[StoredTextLine]) -> str:
    """Return OCR lines as JSON rows of text, kind, score and box."""
    rows = [(text, kind, *(round(n, 6) for n in numbers)) for text, (kind, *numbers) in lines]
    return json.dumps(rows, separators=(",", ":"))


def deserialize_lines(serialized: str) -> list[StoredTextLine]:
    """Parse the output of `serialize_lines`."""
    return [StoredTextLine(text, tuple(rest)) for text, *rest in json.loads(serialized)]


def compute_screen_id(pixels: Pixels) -> str:
    """Hash the size and pixels, so that the id is independent of file name, format and metadata."""
    digest = hashlib.sha256(b"%dx%d" % pixels.shape[1::-1])
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.hexdigest()[:32]
