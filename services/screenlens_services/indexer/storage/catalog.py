"""The in-memory catalog of screens' paths and tags, from which either store is listed.

The stores index only hashes of paths and tags, so they cannot sort or match them.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from screenlens_services.indexer.storage import source_paths
from screenlens_services.indexer.storage.catalog_log import CatalogLog, CatalogRow, LogReplica
from screenlens_services.indexer.storage.records import IndexedFile, ScreenRecord
from screenlens_services.indexer.storage.terms import normalise_tag

SortKey = tuple[str, str, int, int]
# With more changes than this, sorting again is faster than moving each entry.
_MAX_MOVED_ENTRIES = 2048


class CatalogEntry(NamedTuple):
    """One screen. `key`, `source`, `page` and `replaced` are those of its `ScreenRecord`."""

    key: int
    source: str
    page: int
    replaced: bool = False
    paths: tuple[tuple[str, str], ...] = ()
    """The normalised path and the folded file name of each location, or else of `source`."""
    tags: Mapping[str, str] = {}
    """Its tags, by their normalised form. Entries share this mapping."""


def _build_name_key(entry: CatalogEntry) -> SortKey:
    name = source_paths.get_file_name(source_paths.normalise_path(entry.source))
    return source_paths.build_sort_key(name), entry.source, entry.page, entry.key


def _build_source_key(entry: CatalogEntry) -> SortKey:
    path = source_paths.normalise_path(entry.source)
    return source_paths.build_sort_key(path), entry.source, entry.page, entry.key


SORT_KEYS: Mapping[str, Callable[[CatalogEntry], SortKey]] = {
    "added": lambda entry: ("", "", 0, entry.key),
    "name": _build_name_key,
    "source": _build_source_key,
}
"""The key function of each order. It reads only an entry's `key`, `source` and `page`."""


class Catalog:
    """An entry for each screen of a library. Use it from one thread at a time."""

    def __init__(self) -> None:
        self._replicas: dict[int, LogReplica] = defaultdict(lambda: LogReplica(self._apply_rows))
        self._screen_rows: dict[int | str, list[CatalogRow]] = defaultdict(list)
        self._changed_screens: set[int | str] = set()
        self._entries: dict[int | str, CatalogEntry] = {}
        self._sorted_entries: dict[str, list[CatalogEntry]] = {}

    def sync(self, logs: Sequence[CatalogLog]) -> None:
        """Apply the changes to `logs`, which are the same logs in the same order on every call."""
        for index, log in enumerate(logs):
            self._replicas[index].sync(log)
        if len(self._changed_screens) > _MAX_MOVED_ENTRIES:
            self._sorted_entries.clear()
        index_tags = lru_cache(None)(lambda names: {normalise_tag(name): name for name in names})
        for screen in self._changed_screens:
            self._replace_entry(screen, _build_entry(self._screen_rows[screen], index_tags))
            if not self._screen_rows[screen]:
                del self._screen_rows[screen]
        self._changed_screens.clear()

    def list_entries(self, order: str) -> Sequence[CatalogEntry]:
        """Return every entry, sorted by `SORT_KEYS[order]`. It is valid until the next `sync`."""
        if order not in self._sorted_entries:
            self._sorted_entries[order] = sorted(self._entries.values(), key=SORT_KEYS[order])
        return self._sorted_entries[order]

    def _apply_rows(self, removed: Collection[CatalogRow], added: Collection[CatalogRow]) -> None:
        removed_rows = set(removed)
        for screen in {row.screen for row in removed}:
            rows = self._screen_rows[screen]
            rows[:] = [row for row in rows if row not in removed_rows]
        for row in added:
            self._screen_rows[row.screen].append(row)
        self._changed_screens.update(row.screen for row in (*removed, *added))

    def _replace_entry(self, screen: int | str, entry: CatalogEntry | None) -> None:
        previous = self._entries.pop(screen, None)
        if entry:
            self._entries[screen] = entry
        for order, entries in self._sorted_entries.items():
            build_key = SORT_KEYS[order]
            if previous:
                # `index` skips any other entry with an equal key, as coarse clocks can produce.
                start = bisect_left(entries, build_key(previous), key=build_key)
                del entries[entries.index(previous, start)]
            if entry:
                insort(entries, entry, key=build_key)


def _build_entry(
    rows: list[CatalogRow], index_tags: Callable[[tuple[str, ...]], Mapping[str, str]]
) -> CatalogEntry | None:
    """Return the entry of one screen's `rows`, or None if the screen does not exist."""
    key, files, tags = 0, [], []
    for row in sorted(rows, key=attrgetter("position")):
        key = row.key or key
        if row.source is not None:
            files.append((IndexedFile(row.source, b"", row.page), row.current))
        if row.tag is not None:
            tags.append(row.tag)
    if not key:
        return None
    screen = ScreenRecord.from_files(key, "", (0, 0), 0, tags, files)
    sources = [source for source, _ in screen.locations] or [screen.source]
    paths = tuple(
        (path, source_paths.fold_text(source_paths.get_file_name(path)))
        for path in map(source_paths.normalise_path, sources)
    )
    return CatalogEntry(
        key, screen.source, screen.page, screen.replaced, paths, index_tags(tuple(tags))
    )
