"""Joins pairs of near-duplicates into groups."""

from collections.abc import Iterable

from screenlens.v1.indexer_pb2 import DuplicatePair, Screen


def group_linked_screens(pairs: Iterable[DuplicatePair]) -> list[list[Screen]]:
    """Return the connected components of the graph whose edges are `pairs`."""
    groups: dict[str, list[Screen]] = {}
    for pair in pairs:
        pair_groups = (
            groups.setdefault(screen.id, [screen]) for screen in (pair.screen, pair.duplicate)
        )
        larger, smaller = sorted(pair_groups, key=len, reverse=True)
        if larger is not smaller:
            larger += smaller
            groups.update((screen.id, larger) for screen in smaller)
    return list({id(group): group for group in groups.values()}.values())
