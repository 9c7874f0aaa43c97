"""Counts the searchable screens of each tag and of each source directory."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from screenlens_services.indexer.listing import page_tokens
from screenlens_services.indexer.listing.screen_filter import ScreenFilter
from screenlens_services.indexer.storage import source_paths
from screenlens_services.indexer.storage.base import Store
from screenlens_services.indexer.storage.catalog import CatalogEntry


class Facet(NamedTuple):
    """A tag or a directory, and its number of screens."""

    name: str
    screen_count: int


def list_tags(
    store: Store, screen_filter: ScreenFilter, page_size: int, page_token: str
) -> tuple[list[Facet], str]:
    """Return one page of tags, each spelt as on its oldest screen, and the next page's token."""
    entries = _select_searchable(store, screen_filter)
    counts = Counter(chain.from_iterable(entry.tags for entry in entries))
    names: dict[str, str] = {}
    for entry in reversed(entries):
        names.update(entry.tags)
    terms, token = _select_page("tags", counts, page_size, page_token)
    return [Facet(names[term], counts[term]) for term in terms], token


def list_directories(
    store: Store, screen_filter: ScreenFilter, page_size: int, page_token: str
) -> tuple[list[Facet], str]:
    """Return one page of the directories that directly contain screens, and the next token."""
    counts = Counter(
        directory
        for entry in _select_searchable(store, screen_filter)
        for directory in {source_paths.get_directory(path) for path, _ in entry.paths}
        if directory
    )
    directories, token = _select_page("directories", counts, page_size, page_token)
    return [Facet(directory, counts[directory]) for directory in directories], token


def _select_searchable(store: Store, screen_filter: ScreenFilter) -> Sequence[CatalogEntry]:
    with store.open_catalog() as catalog:
        searchable_filter = replace(screen_filter, exclude_replaced=True)
        return searchable_filter.select_entries(catalog.list_entries("added"))


def _select_page(
    listing: str, counts: Mapping[str, int], page_size: int, page_token: str
) -> tuple[list[str], str]:
    keys = sorted((source_paths.build_sort_key(name), name) for name in counts)
    if page_token:
        (last_name,) = page_tokens.parse_token(page_token, listing, str)
        keys = keys[bisect_right(keys, (source_paths.build_sort_key(last_name), last_name)) :]
    names = [name for _, name in keys[:page_size]]
    return names, page_tokens.build_token(listing, names[-1]) if len(keys) > page_size else ""
