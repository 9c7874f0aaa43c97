"""Adds tags to screens, and removes them."""

import time
from collections.abc import Iterable, Sequence

from screenlens_services.indexer.storage import terms
from screenlens_services.indexer.storage.milvus import metadata, viewports
from screenlens_services.indexer.storage.milvus.collections import (
    PRIMARY_KEY,
    MilvusCollections,
    MilvusRow,
    build_in_filter,
)
from screenlens_services.indexer.storage.milvus.metadata import METADATA_COLLECTION, ScreenMetadata


def change_tags(
    collections: MilvusCollections, ids: Sequence[str], add: Sequence[str], remove: Sequence[str]
) -> None:
    """Remove the tags `remove` from the screens, add `add`, and update their viewport rows."""
    for batch in metadata.iter_batches(ids):
        if remove:
            keys = (
                metadata.build_tag_row(screen, name)[PRIMARY_KEY]
                for screen in batch
                for name in remove
            )
            collections.delete_rows(METADATA_COLLECTION, build_in_filter(PRIMARY_KEY, keys))
        screens = metadata.fetch_metadata(collections, batch, all_paths=False).values()
        collections.upsert_rows(
            METADATA_COLLECTION,
            [row for screen in screens for row in build_new_tag_rows(screen, add)],
        )
        viewports.sync_viewports(collections, batch)


def build_new_tag_rows(screen: ScreenMetadata, names: Iterable[str]) -> list[MilvusRow]:
    """Return a row for each of `names` that the screen lacks."""
    tag_terms, rows = set(map(terms.normalise_tag, screen.get_tags())), []
    for name in names:
        if (term := terms.normalise_tag(name)) not in tag_terms:
            tag_terms.add(term)
            rows.append(metadata.build_tag_row(screen.id, name, time.time_ns() + len(tag_terms)))
    return rows
