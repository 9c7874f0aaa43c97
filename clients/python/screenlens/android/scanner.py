"""Scans an Android project into trees of `SourceView`."""

import re
from collections import defaultdict
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from screenlens.android import gradle_modules
from screenlens.android.code_references import CodeReferences
from screenlens.android.compose.argument_values import ComposeValueResolver
from screenlens.android.compose.kotlin_parser import KotlinFile
from screenlens.android.compose.reader import ComposeReader
from screenlens.android.drawables import DrawableResolver
from screenlens.android.resources import ResourceTable
from screenlens.android.source_discovery import list_sources
from screenlens.android.sources import ProjectFile, UnscannedSources
from screenlens.android.views import SourceView, SpeakableState
from screenlens.android.xml.layout_reader import LayoutReader, get_view_id
from screenlens.android.xml.parser import XmlDocument, parse_xml
from screenlens.common.errors import InvalidInput, NotFound
from screenlens.common.image_input import format_path

_ALT_STRING_NAME = re.compile(rb"\b(?=[\w.]{0,100}?alt[_.])[\w.]++")
_COMPOSE_USAGE = re.compile(r"[cC]ompos(?:e\b|able)|\b(?:Icon|Image)\s*\(")
_CAPITALISED_DECLARATION = re.compile(r"\b(?:fun|class) +([A-Z]\w*)")
_COLOUR_DECLARATION = re.compile(
    r"^(?:\w+ )?val (\w+)(?:: Color)? = Color\(0x(\w{8})\)", re.MULTILINE
)


class AndroidProject:
    """The resources and views of a project, all read by the constructor.

    A file that cannot be read or parsed is recorded in `unscanned`, and the scan continues.

    Raises:
        NotFound: `directory` contains no Android resources or Kotlin sources.
        LimitExceeded: It has more than `MAX_PROJECT_ENTRIES` entries.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.unscanned = UnscannedSources()
        self.resources = ResourceTable()
        self.drawables = DrawableResolver(self.resources, self.unscanned)
        self.sources = list_sources(directory, self.unscanned)
        self.values_documents: dict[ProjectFile, XmlDocument] = {}
        """The parsed `values` files, except translations."""
        self.reserved_names: set[str] = set()
        """Every identifier in the project that a new string's name could collide with."""
        self.views: dict[ProjectFile, list[SourceView]] = {}
        """The views of each layout, menu and Kotlin file. A layout follows those it includes."""
        self._code_references = CodeReferences()
        self._layouts: dict[ProjectFile, XmlDocument] = {}
        self._project_functions: set[str] = set()
        self._palette: dict[str, str] = {}
        if not self.unscanned and all(
            source.kind in ("java", "script", "manifest") for source in self.sources
        ):
            raise NotFound(
                f"{format_path(directory)}: it contains no Android resources or Kotlin sources. "
                "A directory is read as a project: for screenshots, name their files"
            )
        self._load_sources()

    def _load_sources(self) -> None:
        """Load XML before code, which refers to its views, and then build the views of both."""
        loaded = []
        for source in sorted(self.sources, key=lambda source: source.kind in ("kotlin", "java")):
            with self.unscanned.record_errors(source):
                self._load_source(source)
                loaded.append(source)
        self._read_layouts()
        for source in loaded:
            if source.kind == "kotlin":
                with self.unscanned.record_errors(source):
                    self.views[source] = self._read_kotlin(source) if source.content else []

    def _load_source(self, source: ProjectFile) -> None:
        if source.kind in ("layout", "drawable", "mipmap", "color"):
            self.resources.add_file(source)
            if source.kind != "layout":
                return
        content = source.read_content()
        if re.search(rb"alt[_.]", without_nulls := content.replace(b"\0", b"")):
            for name in _ALT_STRING_NAME.findall(without_nulls):
                self.reserved_names.add(name.decode().rpartition("string.")[2].replace(".", "_"))
        if source.kind == "script":
            source.module.script += gradle_modules.strip_comments(content.decode(errors="replace"))
        elif source.kind in ("kotlin", "java"):
            self._load_code(source, content)
        elif not (source.kind == "values" and source.is_translation):
            self._load_xml(source, parse_xml(content))

    def _load_code(self, source: ProjectFile, content: bytes) -> None:
        if b"\0" in content[:200]:
            raise InvalidInput("it is not UTF-8 text")
        text = content.decode(errors="replace")
        self._code_references.add_code(text)
        if source.kind == "kotlin":
            self._project_functions.update(_CAPITALISED_DECLARATION.findall(text))
            for name, digits in _COLOUR_DECLARATION.findall(text):
                is_unique = self._palette.get(name, f"#{digits}") == f"#{digits}"
                self._palette[name] = f"#{digits}" * is_unique
            if _COMPOSE_USAGE.search(text):
                source.content = content

    def _load_xml(self, source: ProjectFile, document: XmlDocument) -> None:
        root = document.root
        if source.kind == "manifest":
            if source.source_set in ("main", "androidMain", ""):
                source.module.package = root.attributes.get("package", source.module.package)
            for element in root.iter_subtree():
                if theme := element.attributes.get("android:theme"):
                    self.resources.themes[theme] = source
        elif source.kind == "values":
            if root.tag != "resources":
                raise InvalidInput(f"its root is <{root.tag}>, and not <resources>")
            self.values_documents[source] = document
            self.resources.add_values(source, root)
        else:
            source.content = document.content
            self._layouts[source] = document
            for element in root.iter_subtree():
                self._code_references.add_view(source.name, get_view_id(element))

    def _read_kotlin(self, source: ProjectFile) -> list[SourceView]:
        file = KotlinFile(source.content)
        values = ComposeValueResolver(source, file, self.resources, self.drawables, self._palette)
        return ComposeReader(values, self._project_functions, self.unscanned).views

    def _read_layouts(self) -> None:
        """Build the views of layouts and menus, and attach each layout to its `<include>`."""
        readers = {
            source: LayoutReader(
                source, document, self.resources, self.drawables, self._code_references
            )
            for source, document in self._layouts.items()
        }
        included: dict[SourceView, list[ProjectFile]] = defaultdict(list)
        order: TopologicalSorter[ProjectFile] = TopologicalSorter()
        for source, reader in readers.items():
            order.add(source)
            for view, reference in reader.includes.items():
                variants = (
                    entry.source for entry in self.resources.find_variants(reference, source)
                )
                included[view] = [variant for variant in variants if variant in readers]
                order.add(source, *included[view])
        with suppress(CycleError):
            order.prepare()
        while ready := order.get_ready():
            self.views.update((source, readers[source].views) for source in ready)
            order.done(*ready)
        for source, reader in readers.items():
            for view, reference in reader.includes.items():
                view.has_exclusive_children = True
                if source in self.views and included[view]:
                    view.children += (readers[variant].views[0] for variant in included[view])
                    continue
                view.speakable = max(view.speakable, SpeakableState.POSSIBLE)
                cause = "leads to a ring of includes" if included[view] else "was not found"
                if reference:
                    self.unscanned.add(
                        source.path, f"{reference} {cause}", view.line, is_failure=False
                    )
            self.views.setdefault(source, reader.views)
