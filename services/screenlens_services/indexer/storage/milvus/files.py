"""File records: which screen each file contains. Of concurrent writes, the later stamp wins."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from screenlens_services.indexer.storage.milvus import metadata
from screenlens_services.indexer.storage.milvus.collections import (
    PRIMARY_KEY,
    MilvusCollections,
    MilvusRow,
    build_in_filter,
)
from screenlens_services.indexer.storage.milvus.metadata import (
    METADATA_COLLECTION,
    build_file_row,
    hash_values,
)
from screenlens_services.indexer.storage.records import FileRecord, IndexedFile


def list_at_source(collections: MilvusCollections, source: str) -> list[FileRecord]:
    """Return the records of a path, oldest first. An empty `source` has none."""
    return (
        metadata.find_file_records(collections, "source", [hash_values(source)]) if source else []
    )


def find_pages(
    collections: MilvusCollections, digest: bytes, source: str
) -> dict[IndexedFile, str]:
    """Return the screen of each page of these bytes, as if at `source`, or {} if one is missing."""
    # One copy is enough, however many there are. All are read only if that one is incomplete.
    records = metadata.find_file_records(collections, "digest", [digest.hex()], limit=1)
    if records and records[0].file.pages:
        records = list_at_source(collections, records[0].file.source)
        if not _collect_pages(records, digest, source):
            records = metadata.find_file_records(collections, "digest", [digest.hex()])
    return _collect_pages(records, digest, source)


def _collect_pages(
    records: Iterable[FileRecord], digest: bytes, source: str
) -> dict[IndexedFile, str]:
    pages = {
        record.file._replace(source=source): record.screen
        for record in records
        if record.file.digest == digest
    }
    is_complete = all(len(pages) == (file.pages or 1) for file in pages)
    return dict(sorted(pages.items())) if is_complete else {}


def record_pages(
    collections: MilvusCollections,
    page_screens: Mapping[IndexedFile, str],
    extra_rows: Sequence[MilvusRow] = (),
) -> tuple[dict[IndexedFile, set[str]], list[FileRecord]]:
    """Record the screen of each page of one file, and write `extra_rows` first.

    Returns:
        The ids of the screens that each page displaced, and the records of the file's path.
    """
    source = next(iter(page_screens)).source
    previous_records = list_at_source(collections, source)
    # Greater than every existing stamp at this path, even if the replicas' clocks disagree.
    stamp = max([time.time_ns(), *(record.stamp + 1 for record in previous_records)])
    existing = {
        (record.file, record.screen): record for record in previous_records if record.current
    }
    page_records = [
        existing.get((file, screen)) or FileRecord(stamp + offset, screen, file, True)
        for offset, (file, screen) in enumerate(page_screens.items())
    ]
    new_rows = [build_file_row(page) for page in page_records if page.stamp >= stamp]
    collections.upsert_rows(METADATA_COLLECTION, [*extra_rows, *new_rows])

    records = list_at_source(collections, source) if new_rows else previous_records
    current = [record for record in records if record.current]
    superseded = {
        page: [
            record for record in current if record < page and page.file.should_replace(record.file)
        ]
        + [page]
        * any(record > page and record.file.should_replace(page.file) for record in current)
        for page in page_records
    }
    if displaced := {record for group in superseded.values() for record in group}:
        collections.upsert_rows(
            METADATA_COLLECTION,
            [build_file_row(record._replace(current=None)) for record in displaced],
        )
        # Reread, so that the last of the concurrent writers of a PDF's pages sees every record.
        records = list_at_source(collections, source)
    screens = {
        page.file: {record.screen for record in group} - {page.screen}
        for page, group in superseded.items()
    }
    return screens, records


def erase_rows(collections: MilvusCollections, rows: Iterable[MilvusRow]) -> None:
    """Delete `rows` from the metadata collection, by primary key."""
    for keys in metadata.iter_batches([row[PRIMARY_KEY] for row in rows]):
        collections.delete_rows(METADATA_COLLECTION, build_in_filter(PRIMARY_KEY, keys))


def set_volumes(
    collections: MilvusCollections, records: Iterable[FileRecord], volumes: Mapping[str, str]
) -> None:
    """Store the volume of each current record's source, where it differs."""
    new_rows = (
        metadata.build_volume_row(record.screen, record.file.source, volumes[record.file.source])
        for record in records
        if record.current
    )
    rows = {row[PRIMARY_KEY]: row for row in new_rows}
    for keys in metadata.iter_batches([*rows]):
        for stored in collections.query_rows(
            METADATA_COLLECTION,
            build_in_filter(PRIMARY_KEY, keys),
            [PRIMARY_KEY, "data"],
            len(keys),
        ):
            if stored["data"] == rows[stored[PRIMARY_KEY]]["data"]:
                del rows[stored[PRIMARY_KEY]]
    collections.upsert_rows(METADATA_COLLECTION, [*rows.values()])


def find_shared_screens(collections: MilvusCollections, records: Iterable[FileRecord]) -> list[str]:
    """Return the ids of the screens of `records` that are recorded under several paths."""
    sources: dict[str, set[str]] = defaultdict(set)
    for record in records:
        sources[record.screen].add(record.file.source)
    for ids in metadata.iter_batches([screen for screen in sources if len(sources[screen]) == 1]):
        for record in metadata.find_file_records(collections, "screen", ids):
            sources[record.screen].add(record.file.source)
    return sorted(screen for screen in sources if len(sources[screen] - {""}) > 1)
