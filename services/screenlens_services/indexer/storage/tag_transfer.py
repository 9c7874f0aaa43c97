"""Transfers tags from a file's previous screens to its current ones, in any store."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from screenlens_services.imaging.decode import decode_image
from screenlens_services.indexer.storage.records import FileRecord
from screenlens_services.indexer.storage.terms import normalise_tag

_SAMPLES_PER_SIDE = 32


class FileHistory(Protocol):
    """The operations of a store that `transfer_tags` uses."""

    def list_at_source(self, source: str) -> list[FileRecord]:
        """Return the records of a path, oldest first."""

    def list_other_sources(self, screen_id: str, source: str) -> list[str]:
        """Return the screen's recorded paths other than `source`."""

    def is_referenced(self, screen_id: str, except_source: str | None = None) -> bool:
        """Return whether the screen has a current record, other than at `except_source`."""

    def get_tags(self, screen_id: str) -> list[str]:
        """Return the screen's tags."""

    def get_thumbnail(self, screen_id: str) -> bytes:
        """Return the screen's JPEG thumbnail."""

    def change_tags(self, screen_id: str, add: Sequence[str], remove: Sequence[str]) -> None:
        """Remove the tags `remove`, then add the tags `add`."""

    def close_records(self, retired: Sequence[FileRecord], erased: Sequence[FileRecord]) -> None:
        """Mark the tags of `retired` as passed on, and erase `erased`."""


def transfer_tags(
    history: FileHistory,
    source: str,
    records: Sequence[FileRecord] | None = None,
    *,
    final: bool = False,
) -> None:
    """Pass on the pending tags of `source`, once every page of its new content is recorded.

    Args:
        history: The store.
        source: The path that was indexed.
        records: Its records, if the caller has just read them.
        final: Whether the indexing run has ended. Only then can a file that was overwritten by
            a copy of another be distinguished from files that swapped names, whose tags stay.
    """
    records = history.list_at_source(source) if records is None else records
    pending = [record for record in records if record.current is None]
    current = [record for record in records if record.current]
    if not pending or not _is_complete(current):
        return
    # With the pages that an interrupted run never reached, if the file has since been reverted.
    untouched = [
        record for record in current if record.stamp < pending[-1].stamp and record.file.pages
    ]
    old_ids, new_ids = _order_by_page([*pending, *untouched]), _order_by_page(current)
    if current[0].file.pages or pending[0].file.pages:
        _transfer_page_tags(history, source, old_ids, new_ids)
    elif not _transfer_image_tags(history, source, old_ids[0], new_ids[0], final):
        return
    # A screen needs one record of a path and page, however often the file returns to it.
    latest = {(record.screen, record.file.page): record for record in records}.values()
    current_ids = set(new_ids)
    retained = {record for record in latest if record.current or record.screen not in current_ids}
    history.close_records(
        retired=[record for record in pending if record in retained],
        erased=[record for record in records if record not in retained],
    )


def _is_complete(current: Sequence[FileRecord]) -> bool:
    """Return whether `current` covers every page of a single version of the file."""
    versions = {(record.file.digest, record.file.pages or 1) for record in current}
    page_count = len({record.file.page for record in current})
    return len(versions) == 1 and versions.pop()[1] == page_count


def _order_by_page(records: Sequence[FileRecord]) -> list[str]:
    # A page's oldest record has the tags, if the file changed again before they were passed on.
    screens = {record.file.page: record.screen for record in reversed(records)}
    return [screens[page] for page in sorted(screens)]


def _transfer_image_tags(
    history: FileHistory, source: str, old_id: str, new_id: str, final: bool
) -> bool:
    """Return False if the decision must wait for the end of the indexing run."""
    old_tags = history.get_tags(old_id)
    if old_id == new_id or old_tags == history.get_tags(new_id):
        return True
    if final:
        if history.is_referenced(new_id, source) and not history.is_referenced(old_id):
            history.change_tags(new_id, old_tags, [])
        return True
    if is_version := _is_version_of(history, source, new_id, [old_id]):
        _replace_tags(history, new_id, old_tags)
    return is_version


def _transfer_page_tags(
    history: FileHistory, source: str, old_ids: list[str], new_ids: list[str]
) -> None:
    """An edited page gets its old version's tags, and an inserted page those of every page."""
    added_ids = set(new_ids) - set(old_ids)
    if not added_ids:
        return
    tags = {screen_id: history.get_tags(screen_id) for screen_id in {*old_ids, *added_ids}}
    if not any(tags.values()):
        return
    common_terms = set.intersection(*(set(map(normalise_tag, tags[old_id])) for old_id in old_ids))
    common_tags = [name for name in tags[old_ids[0]] if normalise_tag(name) in common_terms]
    inherited: dict[str, list[str]] = defaultdict(list)
    for old_id, new_id in _match_pages(history, old_ids, new_ids):
        inherited[new_id] += tags[old_id]
    for new_id in added_ids:
        new_tags = inherited.get(new_id, common_tags)
        if _is_version_of(history, source, new_id, old_ids):
            _replace_tags(history, new_id, new_tags)
        else:
            history.change_tags(new_id, new_tags, [])


def _is_version_of(history: FileHistory, source: str, new_id: str, old_ids: Sequence[str]) -> bool:
    """Return whether `new_id` is new or an earlier version of this file, and no other file's."""
    if history.is_referenced(new_id, source):
        return False
    # Any other path must be this file's name before a rename, or a copy that had the same edit.
    return all(
        record.screen in old_ids if record.current else record.current is not None
        for other_source in history.list_other_sources(new_id, source)
        for record in history.list_at_source(other_source)
    )


def _replace_tags(history: FileHistory, screen_id: str, tags: Sequence[str]) -> None:
    terms = set(map(normalise_tag, tags))
    removed = [name for name in history.get_tags(screen_id) if normalise_tag(name) not in terms]
    history.change_tags(screen_id, tags, removed)


def _match_pages(
    history: FileHistory, old_ids: list[str], new_ids: list[str]
) -> Iterator[tuple[str, str]]:
    """Pair the pages that left a document with the pages that replaced them."""
    unchanged = set(old_ids) & set(new_ids)
    blocks = SequenceMatcher(None, old_ids, new_ids, autojunk=False).get_opcodes()
    for _, old_start, old_end, new_start, new_end in blocks:
        removed = [page for page in old_ids[old_start:old_end] if page not in unchanged]
        added = [page for page in new_ids[new_start:new_end] if page not in unchanged]
        if len(removed) == len(added) == 1:
            yield removed[0], added[0]
        elif removed and added:
            yield from _match_by_thumbnail(history, removed, added)


def _match_by_thumbnail(
    history: FileHistory, removed: Sequence[str], added: Sequence[str]
) -> Iterable[tuple[str, str]]:
    """Pair pages greedily, the most similar first."""
    old_samples, new_samples = (
        np.array([_sample_pixels(history.get_thumbnail(screen_id)) for screen_id in ids])
        for ids in (removed, added)
    )
    distances = np.array([np.abs(new_samples - row).sum(axis=1) for row in old_samples], float)
    for _ in range(min(distances.shape)):
        old_index, new_index = divmod(int(distances.argmin()), len(added))
        distances[old_index, :] = distances[:, new_index] = np.inf
        yield removed[old_index], added[new_index]


def _sample_pixels(thumbnail: bytes) -> NDArray[np.int16]:
    image = Image.fromarray(decode_image(thumbnail)).resize(
        (_SAMPLES_PER_SIDE,) * 2, Image.Resampling.BOX
    )
    return np.asarray(image, np.int16).ravel()
