"""Finds a screen's earlier versions: the screens that its files contained before it."""

from screenlens.common import limits
from screenlens_services.indexer.storage.base import Store
from screenlens_services.indexer.storage.records import ScreenContents, ScreenRecord


def list_earlier_versions(store: Store, contents: ScreenContents) -> list[ScreenRecord]:
    """Return up to `MAX_PAGE_SIZE` earlier versions of the screen `contents`, newest first."""
    screen_id = contents.screen.id
    records = store.list_file_records({file.source for file, _ in contents.files} - {""})
    # A current record is the latest whatever its stamp, because an import stamps records by screen.
    records.sort(key=lambda record: (not record.current, -record.stamp))
    # A page that only moved within its PDF is not a version of the page that took its number.
    current_pages = {(record.file.source, record.screen) for record in records if record.current}
    visited_locations: set[tuple[str, int]] = set()
    version_ids: dict[str, None] = {}
    for record in records:
        source, _, page, _ = record.file
        if record.screen == screen_id:
            visited_locations.add((source, page))
        elif (source, page) in visited_locations and (source, record.screen) not in current_pages:
            version_ids[record.screen] = None
    return store.find_screens_by_id([*version_ids][: limits.MAX_PAGE_SIZE])
