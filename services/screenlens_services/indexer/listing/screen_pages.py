"""Lists a library's screens in pages: filtered, sorted and counted."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from screenlens.common.errors import InvalidInput
from screenlens_services.indexer.listing import page_tokens
from screenlens_services.indexer.listing.screen_filter import ScreenFilter
from screenlens_services.indexer.storage.base import Store
from screenlens_services.indexer.storage.catalog import SORT_KEYS, CatalogEntry
from screenlens_services.indexer.storage.records import ScreenRecord


class ListQuery(NamedTuple):
    """A request for one page of screens. `order` is a key of `SORT_KEYS`."""

    page_size: int
    page_token: str = ""
    filter: ScreenFilter = ScreenFilter()
    order: str = "added"
    descending: bool = False
    count_matches: bool = False


class ScreenPage(NamedTuple):
    """One page. `match_count` covers all pages, and is None unless it was requested."""

    screens: list[ScreenRecord]
    next_page_token: str
    match_count: int | None


def list_screens(store: Store, query: ListQuery) -> ScreenPage:
    """Return one page of the screens that match `query`.

    Raises:
        InvalidInput: `query.order` is unknown, or `query.page_token` is not a token of that order.
    """
    if query.order not in SORT_KEYS:
        raise InvalidInput(f"order must be one of {', '.join(SORT_KEYS)}, not {query.order!r:.40}")
    cursor, size = _parse_cursor(query), query.page_size
    if query.order == "added" and query.filter == ScreenFilter() and not query.count_matches:
        # The store has this order, so the catalog need not be loaded.
        screens = store.list_screens(cursor.key if cursor else 0, size + 1, query.descending)
        token = _build_token(query.order, screens[size - 1]) if len(screens) > size else ""
        return ScreenPage(screens[:size], token, None)
    build_key = SORT_KEYS[query.order]
    with store.open_catalog() as catalog:
        entries = query.filter.select_entries(catalog.list_entries(query.order))
        match_count = len(entries)
        if query.descending:
            end = bisect_left(entries, build_key(cursor), key=build_key) if cursor else match_count
            page, has_more = entries[max(0, end - size) : end][::-1], end > size
        else:
            start = bisect_right(entries, build_key(cursor), key=build_key) if cursor else 0
            page, has_more = entries[start : start + size], start + size < match_count
    return ScreenPage(
        store.find_screens_by_key([entry.key for entry in page]),
        _build_token(query.order, page[-1]) if has_more else "",
        match_count if query.count_matches else None,
    )


def _build_token(order: str, last: CatalogEntry | ScreenRecord) -> str:
    if order == "added":
        return str(last.key)
    return page_tokens.build_token(order, last.key, last.source, last.page)


def _parse_cursor(query: ListQuery) -> CatalogEntry | None:
    """Return the previous page's last entry, or None for the first page."""
    if not query.page_token:
        return None
    if query.order == "added":
        return CatalogEntry(page_tokens.parse_key_token(query.page_token), "", 0)
    return CatalogEntry(*page_tokens.parse_token(query.page_token, query.order, int, str, int))
