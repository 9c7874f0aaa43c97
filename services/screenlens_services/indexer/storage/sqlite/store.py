"""The SQLite `Store`: adds, lists, tags, reindexes and deletes screens."""

import json
import sqlite3
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from screenlens.common.errors import NotFound, Unusable
from screenlens_services.core.layout import Layout
from screenlens_services.indexer.storage import tag_transfer
from screenlens_services.indexer.storage.base import SCREENS_PER_STEP, require_same_models
from screenlens_services.indexer.storage.catalog import Catalog
from screenlens_services.indexer.storage.records import (
    STORED_FLOAT,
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
    serialize_elements,
)
from screenlens_services.indexer.storage.sqlite import (
    files,
    reindex_staging,
    screens,
    tags_and_text,
    viewports,
)
from screenlens_services.indexer.storage.sqlite.catalog_logs import FileLog, TagLog
from screenlens_services.indexer.storage.sqlite.database import Database
from screenlens_services.indexer.storage.sqlite.file_history import SqliteFileHistory
from screenlens_services.indexer.storage.sqlite.memory_index import MemoryIndex
from screenlens_services.indexer.storage.sqlite.schema import (
    compute_lookup_hash,
    create_optional_tables,
    get_format_version,
)
from screenlens_services.indexer.storage.sqlite.snapshot import SqliteSnapshot
from screenlens_services.runtime.device import CPU, Device


class SqliteStore:
    """Implements `Store` in one SQLite file. Each change is one transaction.

    Args:
        directory: The directory that holds `library.sqlite3`.
        device: Where the in-memory vector index is stored and searched.
    """

    def __init__(self, directory: Path, device: Device = CPU) -> None:
        self._database, self._device = Database(directory), device
        self._cached_index: tuple[IndexState, MemoryIndex] | None = None
        self._catalog = Catalog()
        self._catalog_version: tuple[sqlite3.Connection, int] | None = None

    def create(self) -> None:
        self._database.create()

    def load_index(self) -> None:
        """Load the vectors into memory now, so that the first search does not have to."""
        with self._database.begin_read() as connection, self._device.translate_gpu_errors():
            self._sync_memory_index(connection, viewports.get_index_state(connection))

    def close(self) -> None:
        self._database.close()

    def add_screens(
        self, new_screens: Iterable[NewScreen], models: ModelFingerprints
    ) -> list[IndexedScreen]:
        with self._begin_insert(models) as connection:
            return [_add_screen(connection, screen) for screen in new_screens]

    def restore_screen(
        self, screen: NewScreen, history: ImportedHistory, models: ModelFingerprints
    ) -> IndexedScreen:
        with self._begin_insert(models) as connection:
            existing_key = screens.find_key(connection, screen.id)
            key = existing_key or _insert_screen(connection, screen, history.added)
            was_referenced = files.is_referenced(connection, key)
            files.restore_files(connection, key, history.files, history.volumes)
            if not was_referenced and files.is_referenced(connection, key):
                viewports.insert_viewports(connection, key, screen.viewports)
            tags_and_text.change_tags(connection, key, history.tags)
            if history.text:
                tags_and_text.record_text(connection, key, history.text)
            return IndexedScreen(screen.id, "known" if existing_key else "added")

    def recognise_file(self, digest: bytes, source: str) -> dict[IndexedFile, IndexedScreen]:
        try:
            with self._database.begin_read() as connection:
                page_keys = files.find_pages_by_digest(connection, source, digest)
                if files.is_recorded(connection, page_keys):
                    return {
                        file: _build_known_result(connection, key, False)
                        for file, key in page_keys.items()
                    }
        except NotFound:
            return {}
        with self._database.begin_write() as connection:
            create_optional_tables(connection)
            page_keys = files.find_pages_by_digest(connection, source, digest)
            # Record every page before removing any screen: a page may only have changed position.
            displaced_keys = {
                file: files.record_file(connection, key, file) for file, key in page_keys.items()
            }
            _remove_unreferenced(connection, set().union(*displaced_keys.values()))
            _transfer_tags(connection, source)
            return {
                file: _build_known_result(connection, page_keys[file], bool(displaced_keys[file]))
                for file in page_keys
            }

    def finish_indexing(self, volumes: Mapping[str, str]) -> list[str]:
        with self._database.begin_read() as connection:
            outdated = {
                source: volume
                for source, volume in volumes.items()
                if not files.is_finished(connection, source, volume)
            }
            shared_ids = files.find_shared_screens(connection, volumes)
        if outdated:
            # An unchanged run succeeds on a read-only library. The next run repeats this.
            with suppress(Unusable), self._database.begin_write() as connection:
                create_optional_tables(connection)
                for source, volume in outdated.items():
                    files.set_volume(connection, source, volume)
                    _transfer_tags(connection, source, final=True)
        return shared_ids

    def erase_file_records(
        self, screen_id: str, files_to_erase: Iterable[tuple[IndexedFile, bool]]
    ) -> None:
        with self._database.begin_write() as connection:
            key = screens.require_key(connection, screen_id)
            files.erase_matching(connection, key, set(files_to_erase))
            _remove_unreferenced(connection, {key})

    @contextmanager
    def open_snapshot(self, models: ModelFingerprints) -> Iterator[SqliteSnapshot]:
        with self._database.begin_read() as connection:
            state = viewports.get_index_state(connection)
            self._require_compatible_state(state, models)
            with self._device.translate_gpu_errors():
                yield SqliteSnapshot(connection, self._sync_memory_index(connection, state))

    def list_screens(
        self, after_key: int, count: int, newest_first: bool = False
    ) -> list[ScreenRecord]:
        operator, order = ("<", "DESC") if newest_first else (">", "")
        condition = f"key {operator} ? AND id IS NOT NULL ORDER BY key {order}"
        query = f"SELECT key FROM screens WHERE {condition} LIMIT ?"
        after_key = after_key or (sys.maxsize if newest_first else 0)
        with self._database.begin_read() as connection:
            keys = connection.execute(query, [after_key, count]).fetchall()
            return [screens.read_screen(connection, key) for (key,) in keys]

    @contextmanager
    def open_catalog(self) -> Iterator[Catalog]:
        with self._database.begin_read() as connection:
            # Values of data_version are comparable only within one connection.
            version = connection, connection.execute("PRAGMA data_version").fetchone()[0]
            if version != self._catalog_version:
                self._catalog.sync([FileLog(connection), TagLog(connection)])
                self._catalog_version = version
            yield self._catalog

    def find_screens_by_key(self, keys: Sequence[int]) -> list[ScreenRecord]:
        query = "SELECT 1 FROM screens WHERE key = ? AND id IS NOT NULL"
        with self._database.begin_read() as connection:
            return [
                screens.read_screen(connection, key)
                for key in keys
                if connection.execute(query, [key]).fetchone()
            ]

    def find_screens_by_id(self, ids: Sequence[str]) -> list[ScreenRecord]:
        with self._database.begin_read() as connection:
            keys = [screens.find_key(connection, screen_id) for screen_id in ids]
            return [screens.read_screen(connection, key) for key in keys if key]

    def list_file_records(self, sources: Iterable[str]) -> list[FileRecord]:
        with self._database.begin_read() as connection:
            return sorted(
                record for source in sources for record in files.list_at_source(connection, source)
            )

    def get_contents(self, screen_id: str, *, include_image: bool) -> ScreenContents:
        with self._database.begin_read() as connection:
            key = screens.require_key(connection, screen_id)
            screen = screens.read_screen(connection, key)
            lines = tags_and_text.get_lines(connection, key)
            elements, thumbnail, image = connection.execute(
                "SELECT elements, thumbnail, iif(?, image, x'') FROM screens WHERE key = ?",
                [include_image, key],
            ).fetchone()
            elements = (
                reindex_staging.get_elements_json(connection, key, viewports.get_models(connection))
                or elements
            )
            file_states = files.list_for_screen(connection, key)
            text_version = tags_and_text.get_text_version(connection, key)
            volumes = files.get_volumes(connection, key)
        layout = Layout.from_rows(screen.width, screen.height, json.loads(elements))
        return ScreenContents(
            screen, layout, thumbnail, image, lines, file_states, text_version, volumes
        )

    def get_thumbnail(self, screen_id: str) -> bytes:
        with self._database.begin_read() as connection:
            key = screens.require_key(connection, screen_id)
            query = "SELECT thumbnail FROM screens WHERE key = ?"
            return bytes(connection.execute(query, [key]).fetchone()[0])

    def change_tags(self, ids: Iterable[str], add: Sequence[str], remove: Sequence[str]) -> None:
        with self._database.begin_write() as connection:
            for screen_id in ids:
                tags_and_text.change_tags(
                    connection, screens.require_key(connection, screen_id), add, remove
                )

    def record_texts(
        self, ocr_results: Sequence[tuple[str, Sequence[StoredTextLine], Mapping[str, int]]]
    ) -> tuple[int, list[str]]:
        if not ocr_results:
            with self._database.begin_read() as connection:
                if not tags_and_text.count_pending_ocr(connection):
                    return 0, []
        with self._database.begin_write() as connection:
            for screen_id, lines, words in ocr_results:
                if key := screens.find_key(connection, screen_id):
                    tags_and_text.record_text(connection, key, ScreenText(lines, words))
            pending_ids = tags_and_text.list_pending_ocr_ids(connection, SCREENS_PER_STEP)
            return tags_and_text.count_pending_ocr(connection), pending_ids

    def list_outdated_texts(self) -> tuple[int, list[str]]:
        with self._database.begin_read() as connection:
            return tags_and_text.list_outdated_texts(connection, SCREENS_PER_STEP)

    def delete_screens(self, ids: Iterable[str]) -> None:
        with self._database.begin_write() as connection:
            for key in {screens.require_key(connection, screen_id) for screen_id in ids}:
                viewports.remove_viewports(connection, "screen = ?", key)
                files.erase_for_screen(connection, key)
                connection.execute(
                    "UPDATE screens SET tag = NULL, id = NULL, width = NULL, height = NULL, "
                    "added = NULL, elements = NULL, thumbnail = NULL, image = NULL WHERE key = ?",
                    [key],
                )
        self._database.purge_log()
        if self._cached_index:
            self.load_index()

    def advance_reindex(
        self,
        models: ModelFingerprints,
        reindexed_screens: Iterable[ReindexedScreen],
        can_reindex: Callable[[IndexState], bool] = lambda _: True,
    ) -> ReindexStatus:
        with self._database.begin_write() as connection:
            previous = viewports.get_index_state(connection)
            if not previous or previous == IndexState(models, True) or not can_reindex(previous):
                return ReindexStatus(0, 0, [])
            for screen in reindexed_screens:
                if key := screens.find_key(connection, screen.id):
                    reindex_staging.stage_screen(connection, key, models, screen)
            status = reindex_staging.get_status(connection, models, SCREENS_PER_STEP)
            if not status.next_ids:
                reindex_staging.commit_staged(connection, models, previous.models)
            return status

    def describe(self) -> LibrarySummary:
        with self._database.begin_read() as connection:
            query = "SELECT count(DISTINCT screen) FROM vectors WHERE screen > 0"
            (count,) = connection.execute(query).fetchone()
            state = viewports.get_index_state(connection)
            pending_count = tags_and_text.count_pending_ocr(connection)
            return LibrarySummary(get_format_version(connection), count, state, pending_count)

    @contextmanager
    def _begin_insert(self, models: ModelFingerprints) -> Iterator[sqlite3.Connection]:
        """Open a write transaction for screens indexed with `models`, creating the library."""
        with self._database.begin_write(create=True) as connection:
            self._require_compatible_state(viewports.get_index_state(connection), models)
            create_optional_tables(connection)
            if viewports.get_models(connection) != models:
                connection.execute("DELETE FROM models")
                connection.execute("INSERT INTO models VALUES (?, ?)", models)
            yield connection

    def _require_compatible_state(
        self, state: IndexState | None, requested: ModelFingerprints
    ) -> None:
        if state:
            require_same_models(self._database.directory, state.models, requested)
        if state and not state.has_viewports:
            raise Unusable(
                f"the library at {self._database.directory} was indexed by an earlier version "
                "and has no viewports: upgrade it with `screenlens reindex`"
            )

    def _sync_memory_index(
        self, connection: sqlite3.Connection, state: IndexState | None
    ) -> MemoryIndex:
        """Return an up-to-date in-memory index, rebuilt if the models or device have changed."""
        if not state or not state.has_viewports:
            self._cached_index = None
            return MemoryIndex(1)
        on_gpu = self._device.has_gpu
        if self._cached_index is None or (self._cached_index[0], self._cached_index[1].on_gpu) != (
            state,
            on_gpu,
        ):
            query = "SELECT length(vector) FROM vectors WHERE screen > 0 LIMIT 1"
            (size,) = connection.execute(query).fetchone()
            self._cached_index = state, MemoryIndex(size // STORED_FLOAT.itemsize, on_gpu)
        self._cached_index[1].sync(connection)
        return self._cached_index[1]


def _insert_screen(connection: sqlite3.Connection, screen: NewScreen, added: float) -> int:
    layout = screen.layout
    elements = serialize_elements(layout, layout.width, layout.height)
    key: int = connection.execute(
        "INSERT INTO screens VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING key",
        [
            *(compute_lookup_hash(screen.id), screen.id, layout.width, layout.height, added),
            *(elements, screen.thumbnail, screen.image),
        ],
    ).fetchall()[0][0]
    return key


def _add_screen(connection: sqlite3.Connection, screen: NewScreen) -> IndexedScreen:
    existing_key = screens.find_key(connection, screen.id)
    key = existing_key or _insert_screen(connection, screen, time.time())
    is_new = not files.is_referenced(connection, key)
    if is_new:
        viewports.insert_viewports(connection, key, screen.viewports)
    if screen.text:
        tags_and_text.record_text(connection, key, screen.text)
    displaced_keys = files.record_file(connection, key, screen.file)
    _transfer_tags(connection, screen.file.source)
    _remove_unreferenced(connection, displaced_keys)
    return IndexedScreen(
        screen.id, "replaced" if displaced_keys else "added" if is_new else "known"
    )


def _transfer_tags(connection: sqlite3.Connection, source: str, *, final: bool = False) -> None:
    if files.has_pending_tags(connection, source):
        tag_transfer.transfer_tags(SqliteFileHistory(connection), source, final=final)


def _remove_unreferenced(connection: sqlite3.Connection, displaced_keys: set[int]) -> None:
    """Remove from search each of `displaced_keys` that no current file record references."""
    for key in displaced_keys:
        if not files.is_referenced(connection, key):
            viewports.remove_viewports(connection, "screen = ?", key)


def _build_known_result(
    connection: sqlite3.Connection, key: int, is_replacement: bool
) -> IndexedScreen:
    (screen_id,) = connection.execute("SELECT id FROM screens WHERE key = ?", [key]).fetchone()
    return IndexedScreen(screen_id, "replaced" if is_replacement else "known")
