"""Selects catalog entries by tag, source directory and file name."""

from collections.abc import Sequence
from dataclasses import dataclass

from screenlens.common import limits
from screenlens_services.indexer.storage import source_paths
from screenlens_services.indexer.storage.catalog import CatalogEntry
from screenlens_services.indexer.storage.terms import normalise_tag


@dataclass(frozen=True)
class ScreenFilter:
    """The conditions of the message `ScreenFilter`. An empty field is no condition.

    Raises:
        InvalidInput: A tag is blank, or a field is over its limit.
    """

    tags: tuple[str, ...] = ()
    any_tags: tuple[str, ...] = ()
    directory: str = ""
    name: str = ""
    exclude_replaced: bool = False

    def __post_init__(self) -> None:
        limits.require_tags(self.tags)
        limits.require_tags(self.any_tags)
        for field, text in (("directory", self.directory), ("name", self.name)):
            limits.require_between(f"the {field}'s length", len(text), 0, limits.MAX_SOURCE_LENGTH)

    def select_entries(self, entries: Sequence[CatalogEntry]) -> Sequence[CatalogEntry]:
        """Return the `entries` that meet every condition, in order."""
        for tag in map(normalise_tag, self.tags):
            entries = [entry for entry in entries if tag in entry.tags]
        if any_tags := set(map(normalise_tag, self.any_tags)):
            entries = [entry for entry in entries if not any_tags.isdisjoint(entry.tags)]
        if self.directory or self.name:
            entries = self._select_by_path(entries)
        if self.exclude_replaced:
            entries = [entry for entry in entries if not entry.replaced]
        return entries

    def _select_by_path(self, entries: Sequence[CatalogEntry]) -> list[CatalogEntry]:
        prefix = self.directory and source_paths.normalise_path(self.directory).rstrip("/") + "/"
        name, selected = source_paths.fold_text(self.name), []
        for entry in entries:
            for path, folded_name in entry.paths:
                if name in folded_name and path.startswith(prefix):
                    selected.append(entry)
                    break
        return selected
