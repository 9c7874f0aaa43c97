"""An in-memory copy of a store's file and tag rows, which rereads only the ranges that changed.

Neither store logs erasures. But a row is only ever added at the end, erased, or changed from
current to not current. The checksum of an old range, its row count plus its current row count,
therefore decreases with every change, and bisection finds the changes.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple, Protocol

_MAX_POSITION = 2**63 - 1
_MAX_REREAD_ROWS = 512
_get_position = attrgetter("position")


class CatalogRow(NamedTuple):
    """A stored row that states a screen's key, one of its files, or one of its tags."""

    position: int
    """A positive number that orders the rows of one log by age."""
    screen: int | str
    """The value by which the store refers to the screen."""
    key: int = 0
    source: str | None = None
    page: int = 0
    current: bool = False
    tag: str | None = None


class CatalogLog(Protocol):
    """A store's rows. A range is the positions greater than `after`, up to `last` inclusive."""

    def get_settled_position(self) -> int:
        """Return a position up to which no more rows will be added."""

    def compute_checksum(self, after: int, last: int) -> int:
        """Return the number of rows in the range, plus the number of those that are current."""

    def iter_rows(self, after: int, last: int) -> Iterable[CatalogRow]:
        """Yield the rows in the range, in any order."""


class LogReplica:
    """The rows of one `CatalogLog`. After a failed `sync`, the next one completes the work.

    Args:
        on_change: Called with the removed rows and the added rows of each range that changed.
    """

    def __init__(
        self, on_change: Callable[[Sequence[CatalogRow], Sequence[CatalogRow]], None]
    ) -> None:
        self._on_change = on_change
        self._rows: list[CatalogRow] = []
        self._settled_position = 0

    def sync(self, log: CatalogLog) -> None:
        """Apply the changes to `log` since the last call."""
        settled_position = log.get_settled_position()
        self._verify_range(log, 0, self._settled_position)
        self._reread_range(log, self._settled_position, _MAX_POSITION)
        self._settled_position = settled_position

    def _verify_range(self, log: CatalogLog, after: int, last: int) -> None:
        rows = self._rows[self._find_range(after, last)]
        if log.compute_checksum(after, last) == len(rows) + sum(map(attrgetter("current"), rows)):
            return
        if len(rows) > _MAX_REREAD_ROWS and (middle := rows[len(rows) // 2].position) < last:
            self._verify_range(log, after, middle)
            self._verify_range(log, middle, last)
        else:
            self._reread_range(log, after, last)

    def _reread_range(self, log: CatalogLog, after: int, last: int) -> None:
        span = self._find_range(after, last)
        old_rows, new_rows = self._rows[span], sorted(log.iter_rows(after, last), key=_get_position)
        unchanged_rows = set(old_rows).intersection(new_rows)
        self._rows[span] = new_rows
        self._on_change(
            [row for row in old_rows if row not in unchanged_rows],
            [row for row in new_rows if row not in unchanged_rows],
        )

    def _find_range(self, after: int, last: int) -> slice:
        return slice(*(bisect_right(self._rows, end, key=_get_position) for end in (after, last)))
