"""The metadata collection as the log that a `Catalog` is synced from."""

import json
import time
from collections.abc import Iterator

from screenlens_services.indexer.storage.catalog_log import CatalogRow
from screenlens_services.indexer.storage.milvus.collections import (
    MilvusCollections,
    build_in_filter,
)
from screenlens_services.indexer.storage.milvus.metadata import (
    CURRENT_FILE_FILTER,
    METADATA_COLLECTION,
    parse_file_record,
)

# A row is stamped before it is written, and by another host's clock. One that arrives even later
# than this is still found, because it increases the checksum.
SETTLING_SECONDS = 120
_KIND_FILTER = build_in_filter("kind", ["screen", "file", "tag"])


class MetadataLog:
    """Implements `CatalogLog` on the "screen", "file" and "tag" rows. A position is a stamp."""

    def __init__(self, collections: MilvusCollections) -> None:
        self._collections = collections

    def get_settled_position(self) -> int:
        return time.time_ns() - SETTLING_SECONDS * 10**9

    def compute_checksum(self, after: int, last: int) -> int:
        return sum(
            self._collections.count_rows(METADATA_COLLECTION, _restrict_filter(where, after, last))
            for where in (_KIND_FILTER, CURRENT_FILE_FILTER)
        )

    def iter_rows(self, after: int, last: int) -> Iterator[CatalogRow]:
        for row in self._collections.iter_rows(
            METADATA_COLLECTION,
            _restrict_filter(_KIND_FILTER, after, last),
            ["screen", "kind", "stamp", "data"],
        ):
            stamp, screen = row["stamp"], row["screen"]
            if row["kind"] == "screen":
                yield CatalogRow(stamp, screen, key=stamp)
            elif row["kind"] == "tag":
                yield CatalogRow(stamp, screen, tag=json.loads(row["data"]))
            else:
                _, _, file, current = parse_file_record(row)
                yield CatalogRow(
                    stamp, screen, source=file.source, page=file.page, current=bool(current)
                )


def _restrict_filter(where: str, after: int, last: int) -> str:
    return f"{where} and stamp > {after} and stamp <= {last}"
