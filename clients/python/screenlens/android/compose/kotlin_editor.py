"""Builds edits that reference a string resource in a Kotlin file, with the necessary imports."""

import codecs
import re

from screenlens.android import gradle_modules
from screenlens.android.compose.kotlin_parser import HEADER_NODE_TYPES, KotlinFile
from screenlens.android.edits import SourceEdit, detect_line_ending
from screenlens.android.resources import ResourceTable
from screenlens.android.sources import ProjectFile

_STRING_RESOURCE = "androidx.compose.ui.res.stringResource"
_KEYWORDS = {"as", "fun", "in", "is", "object", "typealias", "typeof", "val", "var", "when"}
_UNQUALIFIED_R = re.compile(rb"(?<![\w.])R\.([a-z]+)\.(\w+)")
_R_DECLARATION = re.compile(rb"(?:\b(?:class|object|reified|val|var) +|[<,] *)R *(?![\w.])")
_STRING_RESOURCE_DECLARATION = re.compile(rb"\b(?:fun|val) +stringResource\b|\bstringResource *:")
_REST_OF_LINE = re.compile(rb"[ \t;]*+(?://[^\r\n]*+)?(?:\r\n?|\n)")


class StringReferenceWriter:
    """Chooses how one file can refer to `stringResource` and to its module's `R` class."""

    def __init__(self, source: ProjectFile, file: KotlinFile, resources: ResourceTable) -> None:
        self._file = file
        self._imports: list[str] = []
        self._function_name = self._resolve_function_name()
        package = gradle_modules.get_namespace(source.module) or self._infer_r_package(
            source, resources
        )
        self._r_class_name = self._resolve_r_class_name(package)
        self._import_edits = list(map(self._build_import_edit, self._imports))
        self.skip_reason = ""
        """Why an edit might not compile, or "" if it is safe."""
        if source.source_set.endswith("Main") and source.source_set != "androidMain":
            self.skip_reason = "its source set is shared with platforms that have no R class"
        elif not self._r_class_name:
            self.skip_reason = "its module's namespace is not spelt out, so R cannot be imported"
        elif file.root.is_error or any(
            node.has_error for node in file.root.children if node.type in HEADER_NODE_TYPES
        ):
            self.skip_reason = "its imports do not parse"

    def build_edits(self, start: int, end: int, name: str, prefix: str = "") -> list[SourceEdit]:
        """Return edits that insert a `stringResource` call and its imports.

        Args:
            start: Offset of the first byte to replace.
            end: Offset after the last byte to replace.
            name: Name of the string resource.
            prefix: Text to insert before the call.
        """
        text = f"{prefix}{self._function_name}({self._r_class_name}.string.{name})"
        return [SourceEdit(start, end, text.encode()), *self._import_edits]

    def _resolve_function_name(self) -> str:
        """Return the name to call `stringResource` by, and queue its import if needed."""
        imports = self._file.imports
        if alias := next(
            (
                alias
                for alias, qualified_name in imports.items()
                if qualified_name == _STRING_RESOURCE
            ),
            "",
        ):
            return alias
        if "stringResource" in imports or _STRING_RESOURCE_DECLARATION.search(self._file.content):
            return _STRING_RESOURCE
        if "androidx.compose.ui.res.*" not in imports:
            self._imports.append(_STRING_RESOURCE)
        return "stringResource"

    def _infer_r_package(self, source: ProjectFile, resources: ResourceTable) -> str:
        """Return the package of the `R` that the file uses for its module's resources, or ""."""
        file = self._file
        references = {b"@%s/%s" % parts for parts in _UNQUALIFIED_R.findall(file.content)}
        variants = (resources.find_variants(reference.decode(), source) for reference in references)
        if not any(entries and entries[0].source.module is source.module for entries in variants):
            return ""
        if "R" in file.imports:
            return file.imports["R"].removesuffix(".R")
        has_other_wildcard = any(
            qualified_name.endswith("*")
            and not qualified_name.startswith(("androidx.", "java.", "kotlin"))
            for qualified_name in file.imports.values()
        )
        return "" if has_other_wildcard else file.package

    def _resolve_r_class_name(self, package: str) -> str:
        """Return the name to refer to the `R` of `package` by, and queue its import if needed."""
        file = self._file
        if not package:
            return ""
        is_shadowed = bool(_R_DECLARATION.search(file.content))
        for local_name, qualified_name in file.imports.items():
            if qualified_name == f"{package}.R" and not (local_name == "R" and is_shadowed):
                return local_name
        escaped_package = ".".join(
            f"`{part}`" if part in _KEYWORDS else part for part in package.split(".")
        )
        if "R" not in file.imports and not is_shadowed:
            if package == file.package or f"{package}.*" in file.imports:
                return "R"
            if not _UNQUALIFIED_R.search(file.content):
                self._imports.append(f"{escaped_package}.R")
                return "R"
        # Importing a class under an alias makes its simple name unavailable.
        if file.imports.get("R") == f"{package}.R" or package == file.package:
            return f"{escaped_package}.R"
        alias = "ModuleR"
        while alias.encode() in file.content:
            alias += "R"
        self._imports.append(f"{escaped_package}.R as {alias}")
        return alias

    def _build_import_edit(self, name: str) -> SourceEdit:
        """Return an edit that imports `name`, preserving alphabetical order if the file has it."""
        file = self._file
        newline = detect_line_ending(file.content.decode(errors="replace")).encode()
        line = f"import {name}".encode() + newline
        header = [node for node in file.root.children if node.type in HEADER_NODE_TYPES]
        imports = [node for node in header if node.type == "import"]
        if next_import := next(
            (node for node in imports if file.get_text(node) > f"import {name}"), None
        ):
            offset = next_import.start_byte
        elif not header:
            offset = len(codecs.BOM_UTF8) * file.content.startswith(codecs.BOM_UTF8)
        elif rest_of_line := _REST_OF_LINE.match(file.content, header[-1].end_byte):
            offset = rest_of_line.end()
        else:
            offset, line = header[-1].end_byte, newline + line
        return SourceEdit(offset, offset, line)
