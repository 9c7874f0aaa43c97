"""The `FileHistory` of a library in Milvus."""

from collections.abc import Sequence

from screenlens_services.indexer.storage.base import StaleSnapshot
from screenlens_services.indexer.storage.milvus import files, metadata, tags
from screenlens_services.indexer.storage.milvus.collections import (
    MilvusCollections,
    build_in_filter,
)
from screenlens_services.indexer.storage.milvus.metadata import (
    CURRENT_FILE_FILTER,
    METADATA_COLLECTION,
    ScreenMetadata,
    build_file_row,
)
from screenlens_services.indexer.storage.records import FileRecord


class MilvusFileHistory:
    """Implements `tag_transfer.FileHistory` on the metadata collection."""

    def __init__(self, collections: MilvusCollections) -> None:
        self._collections = collections

    def list_at_source(self, source: str) -> list[FileRecord]:
        return files.list_at_source(self._collections, source)

    def list_other_sources(self, screen_id: str, source: str) -> list[str]:
        records = metadata.find_file_records(self._collections, "screen", [screen_id])
        return sorted({record.file.source for record in records} - {source})

    def is_referenced(self, screen_id: str, except_source: str | None = None) -> bool:
        where = f"{build_in_filter('screen', [screen_id])} and {CURRENT_FILE_FILTER}"
        if except_source is not None:
            where += (
                f" and not ({build_in_filter('source', [metadata.hash_values(except_source)])})"
            )
        return bool(self._collections.query_rows(METADATA_COLLECTION, where, ["screen"], 1))

    def get_tags(self, screen_id: str) -> list[str]:
        return self._read_metadata(screen_id).get_tags()

    def get_thumbnail(self, screen_id: str) -> bytes:
        if thumbnail := self._read_metadata(screen_id, "thumbnail").read_blob("thumbnail"):
            return thumbnail
        raise StaleSnapshot(f"screen {screen_id} was deleted while it was being read: try again")

    def change_tags(self, screen_id: str, add: Sequence[str], remove: Sequence[str]) -> None:
        if add or remove:
            tags.change_tags(self._collections, [screen_id], add, remove)

    def close_records(self, retired: Sequence[FileRecord], erased: Sequence[FileRecord]) -> None:
        rows = [build_file_row(record._replace(current=False)) for record in retired]
        self._collections.upsert_rows(METADATA_COLLECTION, rows)
        files.erase_rows(self._collections, map(build_file_row, erased))

    def _read_metadata(self, screen_id: str, *extra_kinds: str) -> ScreenMetadata:
        screens = metadata.fetch_metadata(
            self._collections, [screen_id], extra_kinds, all_paths=False
        )
        return screens[screen_id]
