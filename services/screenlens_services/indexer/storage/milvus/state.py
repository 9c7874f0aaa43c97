"""Library-wide state, stored as metadata rows with an empty screen id."""

import json
import time
from collections.abc import Sequence
from typing import NamedTuple

from screenlens_services.indexer.storage.milvus.collections import MilvusCollections, MilvusRow
from screenlens_services.indexer.storage.milvus.metadata import fetch_metadata
from screenlens_services.indexer.storage.records import ModelFingerprints

FORMAT_VERSION = 1
WRITE_BARRIER_SECONDS = 30


class MilvusLibraryState(NamedTuple):
    """A library's format version, models and write barrier."""

    format_version: int
    models: ModelFingerprints | None
    """The models that searches use."""
    registered_models: list[ModelFingerprints]
    """Every pair that has a viewport collection: `models`, and the target of any reindex."""
    has_write_barrier: bool
    """Whether a reindex is running its final check, during which no screen may be added."""

    @classmethod
    def from_rows(cls, rows: Sequence[MilvusRow]) -> "MilvusLibraryState":
        """Parse the library's metadata rows."""

        def filter_rows(kind: str) -> list[MilvusRow]:
            return [row for row in rows if row["kind"] == kind]

        formats = [json.loads(row["data"]) for row in filter_rows("format")]
        active, registered = (
            [ModelFingerprints(*json.loads(row["data"])) for row in filter_rows(kind)]
            for kind in ("used", "listed")
        )
        # The barrier expires, so that a reindex that crashed does not block writes indefinitely.
        min_stamp = time.time_ns() - WRITE_BARRIER_SECONDS * 10**9
        has_barrier = any(row["stamp"] > min_stamp for row in filter_rows("closing"))
        return cls(
            max(formats, default=FORMAT_VERSION),
            active[0] if active else None,
            registered,
            has_barrier,
        )

    @classmethod
    def read(cls, collections: MilvusCollections) -> "MilvusLibraryState":
        """Fetch the current state."""
        return cls.from_rows(fetch_metadata(collections, [""])[""].rows)
