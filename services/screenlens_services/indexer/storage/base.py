"""The `Store` and `Snapshot` protocols, which the SQLite and Milvus libraries implement."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from screenlens.common.errors import NotFound, Unavailable, Unusable
from screenlens_services.indexer.storage.catalog import Catalog
from screenlens_services.indexer.storage.inverted_index import Postings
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
    StoredTextLine,
    ViewportRecord,
)

SCREENS_PER_STEP = 64

TermField = Literal["traits", "words", "prefixes", "tags"]
Term = tuple[TermField, str]
"""An inverted index and a term in it. "traits" is the index of filter attributes. A term of
"prefixes" matches every word that starts with it, with the greatest of their weights."""


class StaleSnapshot(Unavailable):
    """A screen was removed while an operation was reading it. Retry the operation."""


class SearchableVectors(Protocol):
    """An exact nearest-neighbour index with the interface of `screenlens_native.VectorIndex`."""

    def vectors(self, rows: NDArray[np.int64]) -> NDArray[np.float32]:
        """Return the vectors of `rows`, with shape (len(rows), dimensions)."""

    def search(
        self, queries: NDArray[np.float32], k: int, allowed: NDArray[np.bool_] | None = None
    ) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """Return Euclidean distances and rows of each query's `k` nearest `allowed` rows."""


class Snapshot(Protocol):
    """The library as one search reads it.

    A row is the index of one viewport of a screen, and a key is the integer that identifies a
    screen. Both are valid only within the snapshot.
    """

    @property
    def index(self) -> SearchableVectors: ...
    @property
    def keys(self) -> NDArray[np.int32]:
        """The screen key of each row."""

    @property
    def slots(self) -> NDArray[np.int32]:
        """The owner id of each row in the spatial index."""

    def build_row_mask(
        self, required: Sequence[Sequence[Term]], forbidden: Sequence[Term], by_vector: bool
    ) -> NDArray[np.bool_]:
        """Return a mask of the rows that satisfy a search's constraints. Call it once per snapshot.

        Args:
            required: Groups of terms. A row must have at least one term of each group.
            forbidden: Terms that a row must not have.
            by_vector: Whether the rows will be ranked by `index.search`. If False, the allowed rows
                are ordered oldest first, and `get_term_weights` and `get_spatial_index` cover them.
        """

    def count_screens(self, allowed: NDArray[np.bool_]) -> int:
        """Return the number of screens with a row in `allowed`, a subset of `build_row_mask`'s."""

    def list_top_rows(self, after: int, count: int) -> tuple[NDArray[np.intp], int]:
        """Return the top viewport's row for each of up to `count` screens after the cursor `after`.

        Returns:
            The rows, and the cursor of the next page, which is 0 after the last page.
        """

    def has_attribute(self, attribute: str) -> bool:
        """Return whether any row has the filter attribute, such as "kind:button"."""

    def get_term_weights(self, field: Literal["words", "prefixes"], term: str) -> NDArray[np.uint8]:
        """Return the weight of `term` for each row, or 0 where the row lacks it."""

    def load_terms(
        self, groups: Sequence[Sequence[Term]], limit: int, rows: Sequence[int]
    ) -> NDArray[np.bool_]:
        """Prepare `get_word_postings` and `find_attribute_rows`, after `build_row_mask`.

        A local library covers all its rows. A remote one covers `rows`, and up to `limit` rows that
        satisfy the constraints. It prefers those that have a term of the rarest `groups`.

        Returns:
            A mask of the rows that are covered.
        """

    def require_any_term(self, terms: Sequence[Term]) -> None:
        """State that each hit has one of `terms`, so a remote library can skip other rows."""

    def count_rows(self) -> int:
        """Return the number of searchable rows in the library."""

    def get_word_postings(self, token: str) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
        """Return screen keys, and the weight of `token` in each. A key's last weight is current."""

    def find_attribute_rows(self, attribute: str) -> NDArray[np.intp]:
        """Return the rows that have the attribute, such as "tone:dark"."""

    def get_spatial_index(self) -> Postings:
        """Return the inverted index of element boxes. Its owners are values of `slots`."""

    def get_key(self, screen_id: str) -> int:
        """Return the key of `screen_id`, or raise `NotFound`."""

    def get_screen(self, key: int) -> ScreenRecord:
        """Return the screen's record."""

    def get_rows(self, key: int) -> NDArray[np.intp]:
        """Return the rows of the screen's viewports, from top to bottom."""

    def get_viewport(self, row: int) -> ViewportRecord:
        """Return the viewport of `row`."""

    def get_thumbnails(self, key: int) -> list[bytes]:
        """Return the compressed thumbnail of each of the screen's viewports."""

    def get_lines(self, key: int) -> list[StoredTextLine]:
        """Return the screen's OCR text."""

    def count_pending_ocr(self) -> int:
        """Return the number of screens that await OCR."""


class Store(Protocol):
    """A library of screens. It is safe to share between threads.

    A write is visible to every call that starts after it returns, in any process. Only `create`,
    `add_screens` and `restore_screen` create a library that does not exist.
    """

    def create(self) -> None:
        """Create an empty library if there is none."""

    def load_index(self) -> None:
        """Check the library, and load whatever the first search would have to."""

    def close(self) -> None:
        """Close the connections. A later call reopens them."""

    def describe(self) -> LibrarySummary:
        """Return the library's format, size and models."""

    def add_screens(
        self, new_screens: Iterable[NewScreen], models: ModelFingerprints
    ) -> list[IndexedScreen]:
        """Store screens that `models` indexed, and return the outcome for each.

        Raises:
            Unusable: The library was indexed with other models.
        """

    def restore_screen(
        self, screen: NewScreen, history: ImportedHistory, models: ModelFingerprints
    ) -> IndexedScreen:
        """Import a screen, adding the records that the library lacks and displacing no screen."""

    def recognise_file(self, digest: bytes, source: str) -> dict[IndexedFile, IndexedScreen]:
        """Index a file by its SHA-256 alone, if all its pages are searchable already.

        Returns:
            The outcome for each page. Empty if the file must be decoded and added instead.
        """

    def finish_indexing(self, volumes: Mapping[str, str]) -> list[str]:
        """Record the volume of each indexed source, and finish passing on its tags.

        Returns:
            The ids of the screens recorded under one of these sources and under another.
        """

    def erase_file_records(
        self, screen_id: str, files_to_erase: Iterable[tuple[IndexedFile, bool]]
    ) -> None:
        """Erase the screen's records that match in file and state, unless that is all of them."""

    def open_snapshot(self, models: ModelFingerprints) -> AbstractContextManager[Snapshot]:
        """Open the library for one search.

        Args:
            models: The models that produced the query. An empty fingerprint matches any model.

        Raises:
            Unusable: The library was indexed with other models.
        """

    def list_screens(
        self, after_key: int, count: int, newest_first: bool = False
    ) -> list[ScreenRecord]:
        """Return up to `count` screens that follow `after_key`, which is 0 for the first page."""

    def open_catalog(self) -> AbstractContextManager[Catalog]:
        """Lock the up-to-date catalog. Call no other method of the store until it is released."""

    def find_screens_by_key(self, keys: Sequence[int]) -> list[ScreenRecord]:
        """Return the screens with these `ScreenRecord.key`s in order, omitting deleted ones."""

    def find_screens_by_id(self, ids: Sequence[str]) -> list[ScreenRecord]:
        """Return the screens with these ids in order, omitting deleted ones."""

    def list_file_records(self, sources: Iterable[str]) -> list[FileRecord]:
        """Return the records of the non-empty paths `sources`, oldest first."""

    def get_contents(self, screen_id: str, *, include_image: bool) -> ScreenContents:
        """Return everything stored for a screen, or raise `NotFound`."""

    def get_thumbnail(self, screen_id: str) -> bytes:
        """Return the screen's JPEG thumbnail, or raise `NotFound`."""

    def delete_screens(self, ids: Iterable[str]) -> None:
        """Delete the screens. If any id is unknown, raise `NotFound` and delete none."""

    def change_tags(self, ids: Iterable[str], add: Sequence[str], remove: Sequence[str]) -> None:
        """Remove the tags `remove` from each screen, then add the tags `add`."""

    def record_texts(
        self, ocr_results: Sequence[tuple[str, Sequence[StoredTextLine], Mapping[str, int]]]
    ) -> tuple[int, list[str]]:
        """Store OCR results, each a screen id, its lines and its word weights.

        A result replaces stored text only if that is outdated.

        Returns:
            The number of screens that still await OCR, and the next `SCREENS_PER_STEP` ids.
        """

    def list_outdated_texts(self) -> tuple[int, list[str]]:
        """Return how many screens have text older than `TEXT_VERSION`, and the next ids."""

    def advance_reindex(
        self,
        models: ModelFingerprints,
        reindexed_screens: Iterable[ReindexedScreen],
        can_reindex: Callable[[IndexState], bool] = ...,
    ) -> ReindexStatus:
        """Stage one step of a reindex, and switch to `models` once every screen is staged.

        Args:
            models: The models to switch to.
            reindexed_screens: Their output for the ids that the previous call returned.
            can_reindex: Called with the library's state. If it returns False, nothing is done.
        """


def build_screen_not_found_error(screen_id: str) -> NotFound:
    """Return the error for an unknown `screen_id`."""
    return NotFound(f"the library has no screen with the id {screen_id!r:.80}")


def build_library_not_found_error(location: object) -> NotFound:
    """Return the error for a `location` that holds no library."""
    return NotFound(f"there is no library at {location}: index some images first")


def require_same_models(
    location: object, stored: ModelFingerprints, requested: ModelFingerprints
) -> None:
    """Raise `Unusable` if `requested` differs from `stored`. An empty fingerprint matches any."""
    effective = ModelFingerprints(
        requested.detector or stored.detector, requested.embedder or stored.embedder
    )
    if stored != effective:
        raise Unusable(
            f"the library at {location} was indexed with other models "
            f"(detector {stored.detector}, embedder {stored.embedder}) than these "
            f"(detector {effective.detector}, embedder {effective.embedder}), and their vectors "
            "cannot be compared: use the library's models, or run `screenlens reindex`"
        )
