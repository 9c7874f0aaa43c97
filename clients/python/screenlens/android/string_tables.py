"""Names new string resources, and adds each to its module's `strings.xml`."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from screenlens.android import gradle_modules
from screenlens.android.edits import FileChange, SourceEdit, detect_line_ending
from screenlens.android.scanner import AndroidProject
from screenlens.android.sources import ProjectFile
from screenlens.android.xml.editor import build_children_edit
from screenlens.android.xml.parser import XmlDocument
from screenlens.common.android_strings import format_string_element, unescape_string

_MAX_NAME_LENGTH = 40


@dataclass
class _StringsFile:
    path: Path
    """Resolved: it contains no symbolic link."""
    document: XmlDocument | None
    newline: str
    skip_reason: str = ""
    names_by_text: dict[str, str] = field(default_factory=dict)
    """The names of the strings that this run or an earlier one generated, keyed by text."""
    added_lines: list[str] = field(default_factory=list)


class StringTables:
    """Accumulates new string resources for the `strings.xml` files of a project."""

    def __init__(self, project: AndroidProject) -> None:
        self._project = project
        self._used_names = set(project.reserved_names)
        self._collision_counts: Counter[str] = Counter()
        self._files = {source.path: source for source in project.sources if source.kind == "values"}
        self._by_path: dict[Path, _StringsFile] = {}
        self._by_source: dict[ProjectFile, _StringsFile | None] = {}

    def get_skip_reason(self, source: ProjectFile) -> str:
        """Return why no string can be added for `source`, or "" if one can."""
        table = self._get_strings_file(source)
        return table.skip_reason if table else "its module has no res folder within this folder"

    def register_string(self, source: ProjectFile, text: str) -> str:
        """Return the name of a string resource with `text`, adding one if necessary.

        A new name is unique across all modules, translations and source sets.
        `get_skip_reason(source)` must be empty.
        """
        table = self._get_strings_file(source)
        assert table, "get_skip_reason(source) must be empty"
        if text not in table.names_by_text:
            name = stem = _build_name_stem(source, text)
            while name in self._used_names:
                self._collision_counts[stem] += 1
                name = f"{stem}_{self._collision_counts[stem] + 1}"
            self._used_names.add(name)
            table.names_by_text[text] = name
            table.added_lines.append(format_string_element(name, text))
        return table.names_by_text[text]

    def iter_changes(self) -> Iterator[FileChange]:
        """Yield a change for each `strings.xml` that has new strings."""
        for table in self._by_path.values():
            if table.added_lines and table.document:
                edit = build_children_edit(table.document, table.added_lines)
                yield FileChange(table.path, table.document.content, {edit})
            elif table.added_lines:
                lines = ['<?xml version="1.0" encoding="utf-8"?>', "<resources>"]
                lines += [*(f"    {line}" for line in table.added_lines), "</resources>", ""]
                yield FileChange(
                    table.path, None, {SourceEdit(0, 0, table.newline.join(lines).encode())}
                )

    def _get_strings_file(self, source: ProjectFile) -> _StringsFile | None:
        if source not in self._by_source:
            self._by_source[source] = None
            if res_directory := gradle_modules.find_res_directory(source):
                path = res_directory / "values" / "strings.xml"
                resolved_path = Path(os.path.realpath(path))
                if resolved_path not in self._by_path:
                    self._by_path[resolved_path] = self._open_strings_file(
                        path, resolved_path, source
                    )
                self._by_source[source] = self._by_path[resolved_path]
        return self._by_source[source]

    def _open_strings_file(
        self, path: Path, resolved_path: Path, referrer: ProjectFile
    ) -> _StringsFile:
        file = self._files.get(path)
        document = self._project.values_documents.get(file) if file else None
        table = _StringsFile(
            resolved_path, document, detect_line_ending(referrer.content.decode(errors="replace"))
        )
        if not resolved_path.is_relative_to(self._project.directory.resolve()):
            table.skip_reason = "its module's strings.xml is behind a link that leaves the folder"
        elif os.path.lexists(path) and not (file and document and not file.skip_reason):
            table.skip_reason = (
                "its module's strings.xml cannot be read, or is shared through a link"
            )
        elif document and not os.access(resolved_path, os.W_OK):
            table.skip_reason = "its module's strings.xml is read-only"
        for element in document.root.children if document else []:
            name, text = element.attributes.get("name", ""), unescape_string(element.text)
            if (
                element.tag == "string"
                and "alt_" in name
                and _has_stem(name, _build_name_stem(referrer, text))
            ):
                table.names_by_text[text] = name
        return table


def _build_name_stem(source: ProjectFile, text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    words = "_".join(re.findall(r"[a-z0-9]+", letters.replace("'", "")))
    prefix = gradle_modules.get_resource_prefix(source.module).replace(".", "_")
    return f"{prefix}alt_{words[:_MAX_NAME_LENGTH].rstrip('_') or 'label'}"


def _has_stem(name: str, stem: str) -> bool:
    return stem in (name, re.sub(r"_\d+\Z", "", name))
