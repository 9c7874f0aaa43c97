"""Chooses a bounded number of rows to score for a description. Milvus cannot score them itself."""

from collections.abc import Callable, Iterator, Sequence

from screenlens_services.indexer.storage.base import Term
from screenlens_services.indexer.storage.milvus.viewports import build_any_term_filter


def plan_candidate_queries(
    count_rows: Callable[[str], int], where: str, groups: Sequence[Sequence[Term]], limit: int
) -> Iterator[tuple[str, int]]:
    """Select up to `limit` rows: those with a term of the rarest group first, then of the next.

    Args:
        count_rows: Returns the number of rows that match a filter.
        where: The filter that every row must match.
        groups: The terms of each phrase.
        limit: The maximum number of rows in all.

    Yields:
        Disjoint filters, each with the maximum number of rows to fetch.
    """
    if count_rows(where) > limit:
        conditions = map(build_any_term_filter, groups)
        for condition in sorted(conditions, key=count_rows):
            count = count_rows(narrowed := f"{where} and {condition}")
            if count >= limit:
                where = narrowed
            elif count:
                yield narrowed, count
                where, limit = f"{where} and not ({condition})", limit - count
    yield where, limit
