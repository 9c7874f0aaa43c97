"""Generation of identifiers that are valid in every target."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable


def make_slug(text: str, separator: str, default: str = "item") -> str:
    """Join the first four ASCII words of `text` in lower case, or return `default` if it has none.

    Accents are removed first. Each word starts with a letter.
    """
    decomposed = unicodedata.normalize("NFD", text[:200].lower().replace("đ", "d"))
    unaccented = re.sub("[\u0300-\u036f]", "", decomposed)
    return separator.join(re.findall(r"[a-z][a-z0-9]{0,15}", unaccented)[:4]) or default


class NameAllocator:
    """Assigns a unique name to each distinct value.

    To keep names unique, no stem may end in `separator` followed by a number.
    """

    def __init__(self, separator: str) -> None:
        self._names: dict[Hashable, str] = {}
        self._separator, self._counts = separator, Counter[str]()

    def allocate_name(self, value: Hashable, stem: str) -> str:
        """Return the name of `value`. A new value gets `stem`, with a number if that is in use."""
        if value not in self._names:
            self._counts[stem] += 1
            count = self._counts[stem]
            self._names[value] = stem if count == 1 else f"{stem}{self._separator}{count}"
        return self._names[value]
