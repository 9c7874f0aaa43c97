"""Reindexing in Milvus: fill a second viewport collection, then switch the library to it."""

import random
import uuid
from collections.abc import Callable, Sequence
from itertools import islice

from screenlens_services.indexer.storage.base import SCREENS_PER_STEP
from screenlens_services.indexer.storage.milvus import metadata, viewports
from screenlens_services.indexer.storage.milvus.collections import (
    PRIMARY_KEY,
    MilvusCollections,
    build_in_filter,
)
from screenlens_services.indexer.storage.milvus.metadata import (
    METADATA_COLLECTION,
    build_row,
    get_viewports_name,
)
from screenlens_services.indexer.storage.milvus.state import MilvusLibraryState
from screenlens_services.indexer.storage.records import (
    ModelFingerprints,
    ReindexedScreen,
    ReindexStatus,
    serialize_elements,
)

_CHECK_BATCH_SIZE = 512


def stage_screens(
    collections: MilvusCollections,
    state: MilvusLibraryState,
    models: ModelFingerprints,
    reindexed_screens: Sequence[ReindexedScreen],
) -> None:
    """Store the screens' elements and viewports for `models`, and mark the screens as done."""
    if models not in state.registered_models:
        viewports.create_collection(collections, models, reindexed_screens[0].viewports[0])
    screens = metadata.fetch_metadata(collections, (screen.id for screen in reindexed_screens))
    rows = []
    for screen_id, layout, stored_viewports in reindexed_screens:
        if screens[screen_id] and not screens[screen_id].has_kind(get_viewports_name(models)):
            screen = screens[screen_id].to_screen_record()
            elements = serialize_elements(layout, screen.width, screen.height)
            rows += metadata.build_viewport_blob_rows(screen_id, models, elements, stored_viewports)
    collections.upsert_rows(METADATA_COLLECTION, rows)
    # Write the markers last: the process may crash before the viewports are in their collection.
    _, synced_screens = viewports.sync_viewports(collections, screens)
    collections.upsert_rows(
        METADATA_COLLECTION,
        [
            build_row(screen.id, _get_marker_kind(models))
            for screen in synced_screens.values()
            if screen
        ],
    )


def advance_reindex(collections: MilvusCollections, models: ModelFingerprints) -> ReindexStatus:
    """Return the next screens to stage. If none is left, switch to `models` and drop the others."""
    total, done = (
        collections.count_rows(METADATA_COLLECTION, build_in_filter("kind", [kind]))
        for kind in ("screen", _get_marker_kind(models))
    )
    if done < total and (ids := _find_pending_ids(collections, models, lambda: None)):
        return ReindexStatus(done, total, ids)

    # A writer checks for the barrier after it has written. So either the writer sees the barrier
    # and fails, or the final check below sees the writer's screen.
    barrier_name = uuid.uuid4().hex

    def refresh_write_barrier() -> None:
        collections.upsert_rows(METADATA_COLLECTION, [build_row("", "closing", name=barrier_name)])

    refresh_write_barrier()
    try:
        if ids := _find_pending_ids(collections, models, refresh_write_barrier):
            return ReindexStatus(min(done, total - 1), total, ids)
        collections.upsert_rows(METADATA_COLLECTION, [build_row("", "used", models)])
        collections.delete_rows(METADATA_COLLECTION, build_in_filter("kind", ["closing"]))
    finally:
        collections.delete_rows(
            METADATA_COLLECTION,
            build_in_filter(
                PRIMARY_KEY, [build_row("", "closing", name=barrier_name)[PRIMARY_KEY]]
            ),
        )
    for previous in MilvusLibraryState.read(collections).registered_models:
        if previous != models:
            collections.delete_rows(
                METADATA_COLLECTION, build_in_filter("kind", [_get_marker_kind(previous)])
            )
            collections.delete_rows(
                METADATA_COLLECTION, build_in_filter("kind", [get_viewports_name(previous)])
            )
            collections.delete_rows(
                METADATA_COLLECTION,
                build_in_filter(
                    PRIMARY_KEY,
                    [build_row("", "listed", name=get_viewports_name(previous))[PRIMARY_KEY]],
                ),
            )
            collections.drop(get_viewports_name(previous))
    return ReindexStatus(total, total, [])


def _get_marker_kind(models: ModelFingerprints) -> str:
    return f"moved_{metadata.hash_values(*models)}"


def _find_pending_ids(
    collections: MilvusCollections, models: ModelFingerprints, on_batch: Callable[[], None]
) -> list[str]:
    """Return unstaged ids from a random id on, so that concurrent processes rarely repeat work."""
    start = f"{random.getrandbits(32):08x}"
    for operator in (">=", "<"):
        screens = collections.iter_rows(
            METADATA_COLLECTION, f'kind == "screen" and screen {operator} "{start}"', ["screen"]
        )
        while batch_ids := {row["screen"] for row in islice(screens, _CHECK_BATCH_SIZE)}:
            marker_filter = build_in_filter("kind", [_get_marker_kind(models)])
            where = f"{marker_filter} and {build_in_filter('screen', batch_ids)}"
            batch_ids -= {
                row["screen"]
                for row in collections.query_rows(
                    METADATA_COLLECTION, where, ["screen"], len(batch_ids)
                )
            }
            if batch_ids:
                return list(batch_ids)[:SCREENS_PER_STEP]
            on_batch()
    return []
