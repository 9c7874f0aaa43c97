"""Resolves references to a project's resources, styles and theme attributes."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from screenlens.android.sources import ProjectFile
from screenlens.android.xml.parser import XmlElement
from screenlens.common.android_strings import unescape_string

_REFERENCE = re.compile(r"@(\w+)/([\w.]+)")
_THEME_ATTRIBUTE = re.compile(r"\?(android:)?(?:attr/)?(android:)?(\w+)")
_DIMENSION = re.compile(r"(\d{1,6}(?:\.\d*)?|\.\d+) *(?:dp|dip|sp)")
# Matches library styles that set no label: all but overflow, close and navigation buttons'.
_UNLABELLED_STYLE = re.compile(
    r"(?!.*(Overflow|CloseMode|Button\.Navigation))"
    r"(@?\*?android:|(@style/)?(Base\.)?\w+\.(AppCompat|Material\w*|Design|SplashScreen)\b)"
)
_MAX_REFERENCE_DEPTH = 50


class ResourceEntry(NamedTuple):
    """One definition of a resource."""

    source: ProjectFile
    element: XmlElement | None = None
    """None if the entire file is the resource."""


class ResolvedStyle(NamedTuple):
    """A style's attribute values, including inherited ones."""

    items: Mapping[str, str]
    is_complete: bool = True
    """False if it or an ancestor is not in the project and may set a label."""


class ResourceTable:
    """An index of a project's resources.

    In every method, `origin` is the file that contains the reference: its module and source set
    take precedence. `is_night` gives precedence to `-night` resources.
    """

    def __init__(self) -> None:
        self.themes: dict[str, ProjectFile] = {}
        """The manifest that references each theme."""
        self.has_night_variants = False
        self._entries: dict[tuple[str, str], list[ResourceEntry]] = defaultdict(list)
        self._variants_cache: dict[tuple[object, ...], list[ResourceEntry]] = {}
        self._style_cache: dict[tuple[object, ...], ResolvedStyle] = {}

    def add_file(self, source: ProjectFile) -> None:
        """Register a file-based resource, such as a layout or a drawable."""
        self._add_entry(source.kind, source.name, ResourceEntry(source))

    def add_values(self, source: ProjectFile, root: XmlElement) -> None:
        """Register each child of the `<resources>` element `root`."""
        for element in root.children:
            kind = element.attributes.get("type", "") if element.tag == "item" else element.tag
            self._add_entry(
                kind, element.attributes.get("name", ""), ResourceEntry(source, element)
            )

    def find_variants(
        self, reference: str, origin: ProjectFile, is_night: bool = False
    ) -> list[ResourceEntry]:
        """Return the definitions of an "@type/name" reference, the default configuration first.

        The list is empty if there is none, or if only other modules define it and they conflict.
        """
        key = (reference, origin.module, origin.source_set, is_night)
        if key not in self._variants_cache:
            match = _REFERENCE.fullmatch(reference)
            entries = self._entries.get((match[1], _normalise_name(match[2])), []) if match else []
            if local_entries := [
                entry for entry in entries if entry.source.module is origin.module
            ]:
                entries = local_entries
            elif len({entry.source.module for entry in entries}) > 1 and not _has_identical_text(
                entries
            ):
                entries = []
            self._variants_cache[key] = sorted(
                entries, key=lambda entry: _rank_variant(entry.source, origin, is_night)
            )
        return self._variants_cache[key]

    def resolve_value(
        self, value: str, origin: ProjectFile, is_night: bool = False
    ) -> str | ResourceEntry:
        """Follow references from `value` to a literal, a file, or an unresolvable reference."""
        for _ in range(_MAX_REFERENCE_DEPTH):
            value = value.strip()
            if value.startswith("?"):
                if (
                    len(theme_values := set(self.resolve_theme_attribute(value, is_night))) != 1
                    or "" in theme_values
                ):
                    break
                value = theme_values.pop()
            elif not (entries := self.find_variants(value, origin, is_night)):
                break
            elif (element := entries[0].element) is None:
                return entries[0]
            else:
                value = element.text
        return value

    def resolve_theme_attribute(self, reference: str, is_night: bool = False) -> list[str]:
        """Return each theme's value of a "?attr" reference, or "" where a library defines it."""
        if not (match := _THEME_ATTRIBUTE.fullmatch(reference)):
            return []
        name = f"{'android' if match[1] or match[2] else 'app'}:{match[3]}"
        return [
            self.resolve_style(theme, manifest, is_night).items.get(name, "")
            for theme, manifest in self.themes.items()
        ]

    def resolve_text(self, value: str, origin: ProjectFile) -> str | None:
        """Return the unescaped text of `value`, or None if it is not known until run time."""
        resolved = self.resolve_value(value, origin)
        if resolved in ("@null", "@empty"):
            return ""
        return (
            None
            if isinstance(resolved, ResourceEntry) or resolved.startswith(("@", "?"))
            else unescape_string(resolved)
        )

    def resolve_dimension(self, value: str, origin: ProjectFile) -> float | None:
        """Return a dimension in dp or sp, or None if it is unresolved or has another unit."""
        resolved = self.resolve_value(value, origin)
        match = _DIMENSION.fullmatch(resolved) if isinstance(resolved, str) else None
        return float(match[1]) if match else None

    def resolve_style(
        self, reference: str, origin: ProjectFile, is_night: bool = False, depth: int = 0
    ) -> ResolvedStyle:
        """Return a style with its inherited items.

        Other variants supply the items that the default variant lacks. `depth` counts the parents
        followed so far.
        """
        key = (reference, origin.module, origin.source_set, is_night)
        if key not in self._style_cache:
            # This placeholder is the result if the style is its own ancestor.
            self._style_cache[key] = ResolvedStyle({}, is_complete=False)
            if depth < _MAX_REFERENCE_DEPTH:
                self._style_cache[key] = self._merge_style_variants(
                    reference.strip(), origin, is_night, depth + 1
                )
        return self._style_cache[key]

    def _merge_style_variants(
        self, reference: str, origin: ProjectFile, is_night: bool, depth: int
    ) -> ResolvedStyle:
        if reference in ("", "@null"):
            return ResolvedStyle({})
        if reference.startswith("?"):
            names = self.resolve_theme_attribute(reference, is_night) if depth == 1 else []
            return _merge_styles(
                [self.resolve_style(name, origin, is_night, depth) for name in reversed(names)]
            )
        name = reference.rpartition("/")[2]
        entries = (
            []
            if "android:" in reference
            else self.find_variants(f"@style/{name}", origin, is_night)
        )
        if not entries:
            return ResolvedStyle({}, bool(_UNLABELLED_STYLE.match(reference)))
        styles = []
        for source, element in reversed(entries):
            if element is not None:
                parent = element.attributes.get("parent", name.rpartition(".")[0])
                styles += [
                    self.resolve_style(parent, source, is_night, depth),
                    ResolvedStyle(_parse_style_items(element)),
                ]
        return _merge_styles(styles)

    def _add_entry(self, kind: str, name: str, entry: ResourceEntry) -> None:
        self._entries[kind, _normalise_name(name)].append(entry)
        self.has_night_variants |= _is_night(entry.source)


def _normalise_name(name: str) -> str:
    """Replace dots with underscores, as the field names of the `R` class do."""
    return name.replace(".", "_")


def _is_night(source: ProjectFile) -> bool:
    return "night" in source.qualifiers.split("-")


def _has_identical_text(entries: list[ResourceEntry]) -> bool:
    texts = {entry.element and entry.element.text.strip() for entry in entries}
    return len(texts) == 1 and all(texts)


def _rank_variant(source: ProjectFile, origin: ProjectFile, is_night: bool) -> tuple[object, ...]:
    """Return a sort key that puts the preferred variant first, and higher densities first."""
    return (
        source.source_set not in (origin.source_set, "main"),
        _is_night(source) != is_night,
        "ldrtl" in source.qualifiers,
        source.qualifiers not in ("", "night"),
        source.path.suffix != ".xml",
        source.source_set != origin.source_set,
        -source.qualifiers.count("x") - ("hdpi" in source.qualifiers),
    )


def _parse_style_items(style: XmlElement) -> dict[str, str]:
    items = ((item.attributes.get("name", ""), item.text.strip()) for item in style.children)
    return {name if ":" in name else f"app:{name}": value for name, value in items}


def _merge_styles(styles: list[ResolvedStyle]) -> ResolvedStyle:
    """Merge styles. A later style overrides an earlier one."""
    items = {name: value for style in styles for name, value in style.items.items()}
    return ResolvedStyle(items, all(style.is_complete for style in styles))
