"""The catalog of icon classes, with their default labels and their names in icon sets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from screenlens_services.generator.alt_text.phrase_table import PhraseTable

_SYNONYMS = {
    word: canonical
    for canonical, others in {
        "plus": "add",
        "minus": "remove",
        "off": "slash disabled",
        "file": "document",
        "user": "person account",
        "check": "checkmark done",
        "settings": "cog gear",
        "close": "dismiss x xmark times",
    }.items()
    for word in others.split()
}
_STYLE_WORDS = {"outline", "outlined", "filled", "fill", "solid", "sharp", "regular", "duotone"}
_OPTIONAL_MODIFIERS = (
    {"line", "rounded", "round", "bold", "light", "thin", "thick", "simple", "small", "large"},
    {"lg", "alt", "f", "circle", "square"},
)
"""Sets of words that are removed from a name, one set at a time, until it matches a class."""


@dataclass(frozen=True)
class IconClass:
    """An icon class. The field names are keys in the ranker's model file."""

    name: str
    phrases: Sequence[str]
    """Its default labels, most probable first."""
    aliases: Sequence[str]
    """Its hyphenated names in icon sets, each with an optional `set:` prefix."""


def build_name_key(words: Iterable[str]) -> tuple[str, ...]:
    """Return a key that ignores word order, synonyms and style words.

    For example, `person-add-outline` and `plus-user` have the same key.
    """
    return tuple(sorted(_SYNONYMS.get(word, word) for word in words if word not in _STYLE_WORDS))


class IconCatalog:
    """Looks up icon classes by name.

    Attributes:
        phrase_table: Common labels of controls, built from `phrases`.
        classes: The classes by name.
    """

    def __init__(self, classes: Sequence[IconClass], phrases: Sequence[str] = ()) -> None:
        self.phrase_table = PhraseTable(phrases)
        self.classes = {icon_class.name: icon_class for icon_class in classes}
        self._class_by_name: dict[tuple[str, tuple[str, ...]], str] = {}
        self._class_by_key: dict[tuple[str, tuple[str, ...]], str] = {}
        for icon_class in classes:
            for alias in (icon_class.name.replace(" ", "-"), *icon_class.aliases):
                icon_set, _, name = alias.rpartition(":")
                self._class_by_name.setdefault((icon_set, tuple(name.split("-"))), icon_class.name)
                self._class_by_key.setdefault(
                    (icon_set, build_name_key(name.split("-"))), icon_class.name
                )

    def find_class(self, words: Sequence[str], icon_set: str = "") -> str | None:
        """Return the name of the class that `words` denote, or None.

        The aliases of `icon_set` take precedence over those without a prefix.
        """
        for modifiers in (_STYLE_WORDS, *_OPTIONAL_MODIFIERS, ()):
            for scope in (icon_set, ""):
                exact = self._class_by_name.get((scope, tuple(words)))
                if class_name := exact or self._class_by_key.get((scope, build_name_key(words))):
                    return class_name
            words = [word for word in words if word not in modifiers]
        return None
