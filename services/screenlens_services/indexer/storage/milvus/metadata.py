"""The metadata collection (`NAME__facts`), which is the source of truth for a library's screens.

Milvus has no transactions. Each item is therefore an independent row, so that concurrent writers
never read, modify and write a shared row. A row has a screen id (empty for the library itself), a
`kind`, a `stamp` in nanoseconds, and JSON `data`.
"""

import base64
import hashlib
import json
import re
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pymilvus import DataType

from screenlens_services.indexer.storage import terms
from screenlens_services.indexer.storage.base import StaleSnapshot
from screenlens_services.indexer.storage.milvus.collections import (
    MAX_TEXT_LENGTH,
    PRIMARY_KEY,
    VECTOR_COLUMN,
    MilvusCollections,
    MilvusRow,
    build_in_filter,
    build_varchar_column,
)
from screenlens_services.indexer.storage.records import (
    TEXT_VERSION,
    FileRecord,
    IndexedFile,
    ModelFingerprints,
    ScreenRecord,
    ScreenText,
    StoredViewport,
    serialize_lines,
)

METADATA_COLLECTION = "facts"
COLUMNS = {
    **dict.fromkeys(("screen", "kind", "source", "digest"), build_varchar_column(64)),
    "stamp": (DataType.INT64, {}),
    "data": build_varchar_column(MAX_TEXT_LENGTH),
}
_OUTPUT_COLUMNS = [PRIMARY_KEY, "screen", "kind", "digest", "stamp", "data"]
_CHUNK_LENGTH = 60_000
_ID_BATCH_SIZE = 64
_SAMPLED_ROWS_PER_SCREEN = 32
_PER_PATH_KINDS = ("file", "volume")
CURRENT_FILE_FILTER = 'kind == "file" and data like "%true]"'


def hash_values(*parts: object) -> str:
    """Return a 32-digit hex hash of `parts`, which is safe in keys and filter expressions."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def build_row(
    screen_id: str, kind: str, data: object = None, name: str = "", stamp: int = 0
) -> MilvusRow:
    """Return a metadata row. Upserting it replaces any row of the same screen, kind and name.

    Args:
        screen_id: The screen's id, or "" for a row about the library.
        kind: The row's type, such as "screen", "file" or "tag".
        data: A JSON-serializable value.
        name: Distinguishes the rows of one screen and kind.
        stamp: The row's sort order. 0 means the current time in nanoseconds.
    """
    return {
        PRIMARY_KEY: f"{screen_id}/{kind}/{name}",
        "screen": screen_id,
        "kind": kind,
        "source": "",
        "digest": "",
        "stamp": stamp or time.time_ns(),
        "data": json.dumps(data),
        VECTOR_COLUMN: [0.0, 0.0],
    }


def build_blob_rows(screen_id: str, kind: str, content: bytes) -> list[MilvusRow]:
    """Return the rows that store `content` as base64, in the order in which to write them.

    Long content is split into chunks keyed by its digest. They precede the row that refers to them,
    so no reader sees partial content.
    """
    encoded = base64.b64encode(content).decode()
    if len(encoded) <= _CHUNK_LENGTH:
        return [build_row(screen_id, kind, encoded)]
    digest, starts = hashlib.sha256(content).hexdigest()[:32], range(0, len(encoded), _CHUNK_LENGTH)
    chunk_rows = [
        build_row(
            screen_id, "piece", encoded[start : start + _CHUNK_LENGTH], f"{kind}/{digest}/{number}"
        )
        for number, start in enumerate(starts)
    ]
    return [*chunk_rows, build_row(screen_id, kind, [chunk_rows[0][PRIMARY_KEY], len(chunk_rows)])]


def get_viewports_name(models: ModelFingerprints) -> str:
    """Return the name of the viewport collection of `models`, which is also a metadata row kind."""
    return f"views_{hash_values(*models)}"


def build_viewport_blob_rows(
    screen_id: str, models: ModelFingerprints, elements: str, viewports: Sequence[StoredViewport]
) -> list[MilvusRow]:
    """Return the rows that store a screen's `elements` (JSON) and `viewports` for `models`."""
    viewport_fields = [
        [value.hex() if isinstance(value, bytes) else value for value in viewport]
        for viewport in viewports
    ]
    return build_blob_rows(
        screen_id,
        get_viewports_name(models),
        zlib.compress(json.dumps([elements, viewport_fields]).encode(), 1),
    )


def build_text_rows(screen_id: str, text: ScreenText) -> list[MilvusRow]:
    """Return the rows that store a screen's text. The version is in the column `digest`."""
    content = zlib.compress(json.dumps([serialize_lines(text.lines), text.words]).encode(), 1)
    *chunk_rows, text_row = build_blob_rows(screen_id, "text", content)
    return [*chunk_rows, text_row | {"digest": _format_text_version(text.version)}]


def build_outdated_text_filter() -> str:
    """Return the filter for the "text" rows that are older than `TEXT_VERSION`."""
    versions = map(_format_text_version, range(TEXT_VERSION))
    return f'kind == "text" and {build_in_filter("digest", versions)}'


def _format_text_version(version: int) -> str:
    """Version 0 is empty, as Screenlens 0.6.0 left the column."""
    return str(version or "")


def build_tag_row(screen_id: str, name: str, stamp: int = 0) -> MilvusRow:
    """Return the row of one tag, keyed by its normalised name."""
    return build_row(screen_id, "tag", name.strip(), hash_values(terms.normalise_tag(name)), stamp)


def parse_file_record(row: MilvusRow) -> FileRecord:
    """Parse a row that `build_file_row` returned."""
    source, digest, page, pages, current = json.loads(row["data"])
    file = IndexedFile(source, bytes.fromhex(digest), page, pages)
    return FileRecord(row["stamp"], row["screen"], file, current)


def build_file_row(record: FileRecord) -> MilvusRow:
    """Return the row that stores `record`."""
    source, digest, page, pages = record.file
    data = [source, digest.hex(), page, pages, record.current]
    # The key includes the stamp, so that retiring this record cannot overwrite a later one.
    name = hash_values(source, digest.hex(), page, record.stamp if source else 0)
    lookups = {"source": hash_values(source), "digest": digest.hex()}
    return build_row(record.screen, "file", data, name, record.stamp) | lookups


def build_volume_row(screen_id: str, source: str, volume: str = "") -> MilvusRow:
    """Return the row that stores the volume of the screen's path `source`."""
    return build_row(screen_id, "volume", [source, volume], hash_values(source))


@dataclass
class ScreenMetadata:
    """A screen's metadata rows, as fetched at one time. Falsy if it is not in the library."""

    collections: MilvusCollections
    id: str
    rows: list[MilvusRow]

    def __bool__(self) -> bool:
        return self.has_kind("screen")

    def has_kind(self, kind: str) -> bool:
        """Return whether a row of `kind` was fetched."""
        return bool(self._filter_rows(kind))

    def list_file_records(self) -> list[FileRecord]:
        """Return the screen's file records, oldest first."""
        return [*map(parse_file_record, self._filter_rows("file"))]

    def list_files(self) -> list[tuple[IndexedFile, bool]]:
        """Return its files, oldest first, each with whether it is current."""
        return [*{record.file: bool(record.current) for record in self.list_file_records()}.items()]

    def get_volumes(self) -> dict[str, str]:
        """Return the volume of each source path that has one."""
        return dict(json.loads(row["data"]) for row in self._filter_rows("volume"))

    def get_viewport_inputs(self) -> tuple[bool, list[MilvusRow]]:
        """Return the state that determines the screen's viewport rows, for change detection.

        For a deleted screen it includes every remaining row.
        """
        rows = [row for row in self.rows if not self or row["kind"] not in _PER_PATH_KINDS]
        return self.is_referenced(), rows

    def is_referenced(self) -> bool:
        """Return whether the screen exists and has a current file record."""
        return bool(self) and any(record.current for record in self.list_file_records())

    def get_tags(self) -> list[str]:
        """Return the screen's tags, in the order in which they were added."""
        return [json.loads(row["data"]) for row in self._filter_rows("tag")]

    def to_screen_record(self) -> ScreenRecord:
        """Return the screen's record. The screen must exist."""
        (row,) = self._filter_rows("screen")
        width, height, added = json.loads(row["data"])
        size, files = (width, height), self.list_files()
        return ScreenRecord.from_files(row["stamp"], self.id, size, added, self.get_tags(), files)

    def get_text_version(self) -> int | None:
        """Return the version of the screen's text, or None if OCR has not run on it."""
        return next((int(row["digest"] or 0) for row in self._filter_rows("text")), None)

    def read_text(self) -> tuple[str, dict[str, int]]:
        """Return the screen's OCR lines, as JSON, and its word weights."""
        lines, words = self._read_compressed_json("text") or ("[]", {})
        return lines, words

    def read_viewports(self, models: ModelFingerprints) -> tuple[str, list[StoredViewport]]:
        """Return the screen's elements, as JSON, and its viewports for `models`."""
        elements, viewport_fields = self._read_compressed_json(get_viewports_name(models)) or (
            "[]",
            [],
        )
        binary_flags = [
            field_type is bytes for field_type in StoredViewport.__annotations__.values()
        ]
        return elements, [
            StoredViewport._make(
                bytes.fromhex(value) if is_binary else value
                for value, is_binary in zip(fields, binary_flags, strict=True)
            )
            for fields in viewport_fields
        ]

    def read_blob(self, kind: str) -> bytes:
        """Return the content that `build_blob_rows` stored as `kind`, or b"" if there is none.

        Raises:
            StaleSnapshot: The screen was deleted before its chunks were fetched.
        """
        head = json.loads(rows[0]["data"]) if (rows := self._filter_rows(kind)) else ""
        if not isinstance(head, str):
            first_key, count = head
            names = [f"{first_key.removesuffix('0')}{number}" for number in range(count)]
            chunks = {
                row[PRIMARY_KEY]: json.loads(row["data"])
                for batch in iter_batches(names)
                for row in self.collections.query_rows(
                    METADATA_COLLECTION,
                    build_in_filter(PRIMARY_KEY, batch),
                    [PRIMARY_KEY, "data"],
                    len(batch),
                )
            }
            if len(chunks) < count:
                raise StaleSnapshot(f"screen {self.id} was deleted while it was being read")
            head = "".join(chunks[name] for name in names)
        return base64.b64decode(head)

    def _read_compressed_json(self, kind: str) -> Any:
        return (content := self.read_blob(kind)) and json.loads(zlib.decompress(content))

    def _filter_rows(self, kind: str) -> list[MilvusRow]:
        return [row for row in self.rows if row["kind"] == kind]


def fetch_metadata(
    collections: MilvusCollections,
    ids: Iterable[str],
    extra_kinds: Sequence[str] = (),
    *,
    all_paths: bool = True,
) -> dict[str, ScreenMetadata]:
    """Fetch the metadata rows of screens.

    Args:
        collections: The library.
        ids: Screen ids. The id "" selects the rows about the library itself.
        extra_kinds: Which of the large kinds, "image" and "thumbnail", to fetch as well.
        all_paths: If False, a screen with many paths may have only as many file records as
            `ScreenMetadata.is_referenced` needs.

    Returns:
        An entry for every id, which is falsy if the screen does not exist.
    """
    screens = {screen: ScreenMetadata(collections, screen, []) for screen in ids}
    excluded_kinds = build_in_filter("kind", {"image", "thumbnail", "piece"} - set(extra_kinds))
    for batch in iter_batches(
        [screen for screen in screens if re.fullmatch(r"\w{0,64}", screen, re.ASCII)]
    ):
        where = f"{build_in_filter('screen', batch)} and not ({excluded_kinds})"
        rows = (
            collections.iter_rows(METADATA_COLLECTION, where, _OUTPUT_COLUMNS)
            if all_paths
            else _sample_rows(collections, where, batch)
        )
        for row in sorted(rows, key=lambda row: (row["stamp"], row[PRIMARY_KEY])):
            screens[row["screen"]].rows.append(row)
    return screens


def _sample_rows(collections: MilvusCollections, where: str, ids: Sequence[str]) -> list[MilvusRow]:
    """Return the matching rows. If there are many, keep one current file row per screen."""
    limit = _SAMPLED_ROWS_PER_SCREEN * len(ids)
    rows = collections.query_rows(METADATA_COLLECTION, where, _OUTPUT_COLUMNS, limit)
    if len(rows) < limit:
        return rows
    rows = [
        *collections.iter_rows(
            METADATA_COLLECTION,
            f"{where} and not ({build_in_filter('kind', _PER_PATH_KINDS)})",
            _OUTPUT_COLUMNS,
        )
    ]
    for screen in filter(None, ids):
        rows += collections.query_rows(
            METADATA_COLLECTION,
            f"{build_in_filter('screen', [screen])} and {CURRENT_FILE_FILTER}",
            _OUTPUT_COLUMNS,
            1,
        )
    return rows


def find_file_records(
    collections: MilvusCollections, column: str, values: Iterable[str], limit: int | None = None
) -> list[FileRecord]:
    """Return the file records, or any `limit` of them, whose `column` is in `values`, by stamp."""
    where = f'kind == "file" and {build_in_filter(column, values)}'
    rows = (
        collections.query_rows(METADATA_COLLECTION, where, _OUTPUT_COLUMNS, limit)
        if limit
        else collections.iter_rows(METADATA_COLLECTION, where, _OUTPUT_COLUMNS)
    )
    return sorted(map(parse_file_record, rows), key=lambda record: record[:3])


def iter_batches(ids: Sequence[str], size: int = _ID_BATCH_SIZE) -> Iterator[Sequence[str]]:
    """Split `ids` into batches that are small enough for one filter expression."""
    return (ids[start : start + size] for start in range(0, len(ids), size))
