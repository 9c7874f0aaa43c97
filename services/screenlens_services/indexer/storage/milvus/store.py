"""The Milvus `Store`.

Each change writes metadata rows and then syncs the viewport rows, so repeating an interrupted
change completes it.
"""

import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from screenlens.common.errors import NotFound, Unavailable, Unusable
from screenlens_services.core.layout import Layout
from screenlens_services.indexer.storage.base import (
    SCREENS_PER_STEP,
    StaleSnapshot,
    build_library_not_found_error,
    build_screen_not_found_error,
    require_same_models,
)
from screenlens_services.indexer.storage.catalog import Catalog
from screenlens_services.indexer.storage.milvus import files, metadata, reindex, tags, viewports
from screenlens_services.indexer.storage.milvus.catalog_log import MetadataLog
from screenlens_services.indexer.storage.milvus.collections import (
    PRIMARY_KEY,
    MilvusCollections,
    MilvusRow,
    build_in_filter,
)
from screenlens_services.indexer.storage.milvus.file_history import MilvusFileHistory
from screenlens_services.indexer.storage.milvus.metadata import (
    METADATA_COLLECTION,
    ScreenMetadata,
    build_row,
    get_viewports_name,
)
from screenlens_services.indexer.storage.milvus.snapshot import MilvusSnapshot
from screenlens_services.indexer.storage.milvus.state import FORMAT_VERSION, MilvusLibraryState
from screenlens_services.indexer.storage.records import (
    FileRecord,
    ImportedHistory,
    IndexedFile,
    IndexedScreen,
    IndexState,
    LibrarySummary,
    ModelFingerprints,
    NewScreen,
    ReindexedScreen,
    ReindexStatus,
    ScreenContents,
    ScreenRecord,
    ScreenText,
    StoredTextLine,
    deserialize_lines,
    serialize_elements,
)
from screenlens_services.indexer.storage.tag_transfer import transfer_tags


class MilvusStore:
    """Implements `Store` in the Milvus library at `address`. It caches only the catalog."""

    def __init__(self, address: str) -> None:
        self._collections = MilvusCollections(address)
        self._exists = False
        self._catalog, self._catalog_lock = Catalog(), threading.Lock()

    def create(self) -> None:
        if not self._exists:
            # Milvus requires a vector column in every collection.
            self._collections.create(METADATA_COLLECTION, metadata.COLUMNS, dimensions=2)
            if MilvusLibraryState.read(self._collections).format_version == FORMAT_VERSION:
                self._collections.upsert_rows(
                    METADATA_COLLECTION,
                    [build_row("", "format", FORMAT_VERSION, str(FORMAT_VERSION))],
                )
            self._exists = True

    def load_index(self) -> None:
        self._read_state()

    def close(self) -> None:
        self._collections.close()

    def describe(self) -> LibrarySummary:
        state = self._read_state()
        count = viewports.count_searchable(self._collections, state.models)
        index_state = IndexState(state.models, True) if state.models and count else None
        return LibrarySummary(
            state.format_version,
            count,
            index_state,
            self._collections.count_rows(METADATA_COLLECTION, _PENDING_OCR_FILTER),
        )

    def add_screens(
        self, new_screens: Iterable[NewScreen], models: ModelFingerprints
    ) -> list[IndexedScreen]:
        return [self._add_screen(screen, models) for screen in new_screens]

    def restore_screen(
        self, screen: NewScreen, history: ImportedHistory, models: ModelFingerprints
    ) -> IndexedScreen:
        existing = self._prepare_insert(screen, models)
        rows = _build_missing_rows(
            existing, replace(screen, text=history.text), models, history.added
        )
        recorded = (
            metadata.find_file_records(self._collections, "screen", [screen.id]) if existing else []
        )
        recorded_files, stamp = {record.file for record in recorded}, time.time_ns()
        for number, (file, current) in enumerate(history.files):
            if file not in recorded_files:
                path_records = files.list_at_source(self._collections, file.source)
                is_unoccupied = not any(
                    other.current and file.should_replace(other.file) for other in path_records
                )
                record = FileRecord(stamp + number, screen.id, file, current and is_unoccupied)
                rows.append(metadata.build_file_row(record))
                if volume := history.volumes.get(file.source):
                    rows.append(metadata.build_volume_row(screen.id, file.source, volume))
        # The pages of one PDF share a volume row.
        rows = [*{row[PRIMARY_KEY]: row for row in rows}.values()]
        rows += tags.build_new_tag_rows(existing, history.tags)
        self._collections.upsert_rows(METADATA_COLLECTION, rows)
        self._sync_and_verify([screen.id], models)
        if existing and history.text:
            self._write_texts({screen.id: history.text})
        return IndexedScreen(screen.id, "known" if existing else "added")

    def recognise_file(self, digest: bytes, source: str) -> dict[IndexedFile, IndexedScreen]:
        try:
            models = self._read_state().models
        except NotFound:
            return {}
        page_screens = files.find_pages(self._collections, digest, source)
        if not models or not page_screens:
            return {}
        screens = metadata.fetch_metadata(
            self._collections, page_screens.values(), all_paths=False
        ).values()
        if not all(
            screen.is_referenced() and screen.has_kind(get_viewports_name(models))
            for screen in screens
        ):
            return {}
        displaced_ids = self._record_pages(page_screens, models)
        return {
            file: IndexedScreen(page_screens[file], "replaced" if displaced_ids[file] else "known")
            for file in page_screens
        }

    def finish_indexing(self, volumes: Mapping[str, str]) -> list[str]:
        self._read_state()
        records = metadata.find_file_records(
            self._collections, "source", map(metadata.hash_values, volumes)
        )
        files.set_volumes(self._collections, records, volumes)
        for source in {record.file.source for record in records if record.current is None}:
            transfer_tags(MilvusFileHistory(self._collections), source, final=True)
        return files.find_shared_screens(self._collections, records)

    def erase_file_records(
        self, screen_id: str, files_to_erase: Iterable[tuple[IndexedFile, bool]]
    ) -> None:
        self._read_state()
        (screen,) = self._require_screens([screen_id])
        matches, records = set(files_to_erase), screen.list_file_records()
        erased = {record for record in records if (record.file, record.current) in matches}
        if sources := {record.file.source for record in records if record not in erased}:
            rows = [*map(metadata.build_file_row, erased)]
            rows += [
                metadata.build_volume_row(screen_id, source)
                for source in screen.get_volumes().keys() - sources
            ]
            files.erase_rows(self._collections, rows)
            viewports.sync_viewports(self._collections, [screen_id])

    @contextmanager
    def open_snapshot(self, models: ModelFingerprints) -> Iterator[MilvusSnapshot]:
        stored = self._read_state().models
        if stored and stored != models and not self._has_viewports(stored):
            stored = None
        if stored:
            require_same_models(self._collections.address, stored, models)
        yield MilvusSnapshot(self._collections, stored)

    def list_screens(
        self, after_key: int, count: int, newest_first: bool = False
    ) -> list[ScreenRecord]:
        self._read_state()
        where = (
            f'kind == "screen" and stamp {"<" if newest_first and after_key else ">"} {after_key}'
        )
        while True:
            rows = self._collections.query_by_stamp(
                METADATA_COLLECTION, where, ["screen"], count, newest_first
            )
            ids = [row["screen"] for row in rows]
            screens = metadata.fetch_metadata(self._collections, ids).values()
            # Retry if a screen was deleted meanwhile: a short page would look like the last one.
            if all(screens):
                return [screen.to_screen_record() for screen in screens]

    @contextmanager
    def open_catalog(self) -> Iterator[Catalog]:
        self._read_state()
        with self._catalog_lock:
            self._catalog.sync([MetadataLog(self._collections)])
            yield self._catalog

    def find_screens_by_key(self, keys: Sequence[int]) -> list[ScreenRecord]:
        if not keys:
            return []
        where = f'kind == "screen" and stamp in {[*keys]}'
        indices = {key: index for index, key in enumerate(keys)}
        rows = self._collections.iter_rows(METADATA_COLLECTION, where, ["screen", "stamp"])
        return self.find_screens_by_id(
            [row["screen"] for row in sorted(rows, key=lambda row: indices[row["stamp"]])]
        )

    def find_screens_by_id(self, ids: Sequence[str]) -> list[ScreenRecord]:
        screens = metadata.fetch_metadata(self._collections, ids).values()
        return [screen.to_screen_record() for screen in screens if screen]

    def list_file_records(self, sources: Iterable[str]) -> list[FileRecord]:
        records = (
            record
            for hashes in metadata.iter_batches([*map(metadata.hash_values, sources)])
            for record in metadata.find_file_records(self._collections, "source", hashes)
        )
        return sorted(records, key=lambda record: record[:3])

    def get_contents(self, screen_id: str, *, include_image: bool) -> ScreenContents:
        models = self._read_state().models
        (screen_metadata,) = self._require_screens(
            [screen_id], ["thumbnail", *["image"] * include_image]
        )
        try:
            screen, lines = (
                screen_metadata.to_screen_record(),
                deserialize_lines(screen_metadata.read_text()[0]),
            )
            elements = json.loads(screen_metadata.read_viewports(models)[0]) if models else []
            images = screen_metadata.read_blob("thumbnail"), screen_metadata.read_blob("image")
        except StaleSnapshot:
            raise build_screen_not_found_error(screen_id) from None
        layout = Layout.from_rows(screen.width, screen.height, elements)
        file_states, volumes = screen_metadata.list_files(), screen_metadata.get_volumes()
        return ScreenContents(
            screen, layout, *images, lines, file_states, screen_metadata.get_text_version(), volumes
        )

    def get_thumbnail(self, screen_id: str) -> bytes:
        (screen,) = self._require_screens([screen_id], ["thumbnail"], all_paths=False)
        try:
            return screen.read_blob("thumbnail")
        except StaleSnapshot:
            raise build_screen_not_found_error(screen_id) from None

    def change_tags(self, ids: Iterable[str], add: Sequence[str], remove: Sequence[str]) -> None:
        self._read_state()
        screens = self._require_screens(ids, all_paths=False)
        tags.change_tags(self._collections, [screen.id for screen in screens], add, remove)

    def record_texts(
        self, ocr_results: Sequence[tuple[str, Sequence[StoredTextLine], Mapping[str, int]]]
    ) -> tuple[int, list[str]]:
        self._read_state()
        self._write_texts(
            {screen_id: ScreenText(lines, words) for screen_id, lines, words in ocr_results}
        )
        pending_rows = self._collections.query_by_stamp(
            METADATA_COLLECTION, _PENDING_OCR_FILTER, ["screen"], SCREENS_PER_STEP
        )
        pending_count = self._collections.count_rows(METADATA_COLLECTION, _PENDING_OCR_FILTER)
        return pending_count, [row["screen"] for row in pending_rows]

    def list_outdated_texts(self) -> tuple[int, list[str]]:
        self._read_state()
        where = metadata.build_outdated_text_filter()
        rows = self._collections.query_rows(
            METADATA_COLLECTION, where, ["screen"], SCREENS_PER_STEP
        )
        count = self._collections.count_rows(METADATA_COLLECTION, where)
        return count, [row["screen"] for row in rows]

    def delete_screens(self, ids: Iterable[str]) -> None:
        registered_models = self._read_state().registered_models
        for batch in metadata.iter_batches([screen.id for screen in self._require_screens(ids)]):
            # Delete the viewports first: without the metadata, a retry could not find them.
            self._collections.upsert_rows(METADATA_COLLECTION, self._build_retired_rows(batch))
            for models in registered_models:
                self._collections.delete_rows(
                    get_viewports_name(models), build_in_filter("screen", batch)
                )
            self._collections.delete_rows(METADATA_COLLECTION, build_in_filter("screen", batch))
            viewports.sync_viewports(self._collections, batch)

    def advance_reindex(
        self,
        models: ModelFingerprints,
        reindexed_screens: Iterable[ReindexedScreen],
        can_reindex: Callable[[IndexState], bool] = lambda _: True,
    ) -> ReindexStatus:
        state = self._read_state()
        previous = state.models
        if not previous or previous == models or not self._has_viewports(previous):
            return ReindexStatus(0, 0, [])
        if not can_reindex(IndexState(previous, True)):
            return ReindexStatus(0, 0, [])
        if screens := [screen for screen in reindexed_screens if screen.id]:
            reindex.stage_screens(self._collections, state, models, screens)
        return reindex.advance_reindex(self._collections, models)

    def _read_state(self) -> MilvusLibraryState:
        if not self._exists and not self._collections.has_collection(METADATA_COLLECTION):
            raise build_library_not_found_error(self._collections.address)
        state = MilvusLibraryState.read(self._collections)
        if state.format_version > FORMAT_VERSION:
            raise Unusable(
                f"the library at {self._collections.address} has format {state.format_version}, "
                f"and this version reads up to {FORMAT_VERSION}: upgrade Screenlens"
            )
        self._exists = self._exists or bool(state.models)
        return state

    def _has_viewports(self, models: ModelFingerprints) -> bool:
        return bool(
            self._collections.query_rows(get_viewports_name(models), "number == 0", ["number"], 1)
        )

    def _require_screens(
        self, ids: Iterable[str], extra_kinds: Sequence[str] = (), *, all_paths: bool = True
    ) -> list[ScreenMetadata]:
        screens = list(
            metadata.fetch_metadata(
                self._collections, ids, extra_kinds, all_paths=all_paths
            ).values()
        )
        if missing := [screen.id for screen in screens if not screen]:
            raise build_screen_not_found_error(missing[0])
        return screens

    def _build_retired_rows(self, ids: Sequence[str]) -> list[MilvusRow]:
        """Return retired file rows, so an interrupted deletion lists its screens as replaced."""
        records = (
            record
            for screen in metadata.fetch_metadata(self._collections, ids).values()
            for record in screen.list_file_records()
        )
        return [
            metadata.build_file_row(record._replace(current=False))
            for record in records
            if record.current
        ]

    def _prepare_insert(self, screen: NewScreen, models: ModelFingerprints) -> ScreenMetadata:
        """Create the library, check `models`, and return the screen's stored metadata."""
        self.create()
        state = self._read_state()
        if (previous := state.models) != models:
            if previous and self._has_viewports(previous):
                require_same_models(self._collections.address, previous, models)
            viewports.create_collection(self._collections, models, screen.viewports[0])
            # An empty library adopts its first writer's models: check for a concurrent writer.
            if (previous := self._read_state().models) and self._has_viewports(previous):
                require_same_models(self._collections.address, previous, models)
            self._collections.upsert_rows(METADATA_COLLECTION, [build_row("", "used", models)])
        return metadata.fetch_metadata(self._collections, [screen.id], all_paths=False)[screen.id]

    def _add_screen(self, screen: NewScreen, models: ModelFingerprints) -> IndexedScreen:
        existing = self._prepare_insert(screen, models)
        screen_rows = _build_missing_rows(existing, screen, models, time.time())
        (displaced_ids,) = self._record_pages(
            {screen.file: screen.id}, models, screen_rows
        ).values()
        if existing and screen.text:
            self._write_texts({screen.id: screen.text})
        return IndexedScreen(
            screen.id,
            "replaced" if displaced_ids else "known" if existing.is_referenced() else "added",
        )

    def _write_texts(self, texts: Mapping[str, ScreenText]) -> None:
        """Store the text of each screen id that has none, or only an earlier version."""
        screens = metadata.fetch_metadata(self._collections, filter(None, texts), all_paths=False)
        if not (ids := [screen.id for screen in screens.values() if screen.rows]):
            return
        rows, final_rows = [], []
        for screen in filter(None, screens.values()):
            text, stored_version = texts[screen.id], screen.get_text_version()
            if stored_version is None:
                rows += metadata.build_text_rows(screen.id, text)
            elif stored_version < text.version:
                # It stays outdated until its viewports are synced, so an interruption repeats this.
                rows += metadata.build_text_rows(screen.id, text._replace(version=stored_version))
                final_rows += metadata.build_text_rows(screen.id, text)
        self._collections.upsert_rows(METADATA_COLLECTION, rows)
        viewports.sync_viewports(self._collections, ids)
        if final_rows:
            self._collections.upsert_rows(METADATA_COLLECTION, final_rows)
            # This deletes those rows again if their screen was deleted meanwhile.
            viewports.sync_viewports(self._collections, ids)
        self._collections.delete_rows(
            METADATA_COLLECTION, f"{_PENDING_OCR_FILTER} and {build_in_filter('screen', ids)}"
        )

    def _record_pages(
        self,
        page_screens: Mapping[IndexedFile, str],
        models: ModelFingerprints,
        extra_rows: Sequence[MilvusRow] = (),
    ) -> dict[IndexedFile, set[str]]:
        """Record the screens of one file's pages, and return those that each page displaced."""
        displaced_ids, records = files.record_pages(self._collections, page_screens, extra_rows)
        self._sync_and_verify(
            [*page_screens.values()], models, set().union(*displaced_ids.values())
        )
        transfer_tags(
            MilvusFileHistory(self._collections), next(iter(page_screens)).source, records
        )
        return displaced_ids

    def _sync_and_verify(
        self, ids: Sequence[str], models: ModelFingerprints, displaced_ids: Iterable[str] = ()
    ) -> None:
        """Sync the viewport rows, and raise unless the next search will include `ids`."""
        state, screens = viewports.sync_viewports(self._collections, [*ids, *displaced_ids])
        require_same_models(self._collections.address, state.models or models, models)
        if state.has_write_barrier:
            raise Unavailable("a reindex is switching the library to other models: try again")
        if not all(
            screens[screen_id] and screens[screen_id].has_kind(get_viewports_name(models))
            for screen_id in ids
        ):
            raise StaleSnapshot("the screen was deleted while it was being added: try again")


_PENDING_OCR_FILTER = build_in_filter("kind", ["unread"])


def _build_missing_rows(
    screen_metadata: ScreenMetadata, screen: NewScreen, models: ModelFingerprints, added: float
) -> list[MilvusRow]:
    """Return the rows that the screen lacks. The "screen" row is last: it commits the rest."""
    layout, rows = screen.layout, []
    if not screen_metadata.has_kind(get_viewports_name(models)):
        elements = serialize_elements(layout, layout.width, layout.height)
        rows += metadata.build_viewport_blob_rows(screen.id, models, elements, screen.viewports)
    if not screen_metadata:
        rows += metadata.build_blob_rows(screen.id, "image", screen.image)
        rows += metadata.build_blob_rows(screen.id, "thumbnail", screen.thumbnail)
        if screen.text:
            rows += metadata.build_text_rows(screen.id, screen.text)
        else:
            rows.append(build_row(screen.id, "unread"))
        rows.append(build_row(screen.id, "screen", [layout.width, layout.height, added]))
    return rows
