"""Allocates distinct output file names for inputs that may have the same name."""

import unicodedata


class UniqueNames:
    """Allocates names that are distinct even on case-insensitive file systems.

    Args:
        reserved: Names that are never allocated, in lower case.
    """

    def __init__(self, *reserved: str) -> None:
        self._used_names = set(reserved)
        self._collision_counts: dict[str, int] = {}

    def allocate_name(self, requested_name: str) -> str:
        """Return `requested_name` if it is unused, and otherwise that name with `-2`, `-3`, etc."""
        name = requested_name
        while (key := unicodedata.normalize("NFC", name).casefold()) in self._used_names:
            self._collision_counts[requested_name] = (
                self._collision_counts.get(requested_name, 1) + 1
            )
            name = f"{requested_name}-{self._collision_counts[requested_name]}"
        self._used_names.add(key)
        return name
