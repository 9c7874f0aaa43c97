"""Finds a project's source files, and the module and source set of each."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from screenlens.android.sources import (
    GradleModule,
    ProjectFile,
    UnscannedSources,
    require_nesting_depth,
)
from screenlens.common.errors import LimitExceeded
from screenlens.common.image_discovery import is_ignored_name
from screenlens.common.image_input import format_path
from screenlens.common.limits import MAX_PROJECT_ENTRIES

_BUILD_SCRIPTS = ("build.gradle", "build.gradle.kts")
_MANIFEST = "AndroidManifest.xml"
_KIND_BY_NAME = {_MANIFEST: "manifest", **dict.fromkeys(_BUILD_SCRIPTS, "script")}
_KIND_BY_SUFFIX = {".kt": "kotlin", ".java": "java"}
_DRAWABLE_SUFFIXES = (".xml", ".png", ".webp", ".jpg", ".jpeg", ".gif", ".avif")
_SUFFIXES_BY_RESOURCE_TYPE = {
    **dict.fromkeys(("layout", "menu", "values", "color"), (".xml",)),
    **dict.fromkeys(("drawable", "mipmap"), _DRAWABLE_SUFFIXES),
}
_BUILD_DIRECTORIES = {"build", "out", "bin", "gen", "target", "obj"}
_ASSET_DIRECTORIES = {"assets", "composeResources"}
_TEST_SOURCE_SET = re.compile(r"test([A-Z]\w*)?|\w+Test([A-Z]\w*)?")
_SHARED_FILE_REASON = "several modules share its file through a link"


def list_sources(directory: Path, unscanned: UnscannedSources) -> list[ProjectFile]:
    """List a project's source files, without build output and test source sets.

    A layout, menu or Kotlin file is listed once, however many symbolic links lead to it.

    Args:
        directory: Root directory of the project.
        unscanned: Receives the directories that cannot be scanned.

    Raises:
        LimitExceeded: The project has more than `MAX_PROJECT_ENTRIES` entries.
    """
    walker = _ProjectWalker(directory, unscanned)
    by_file: dict[Path, ProjectFile] = {}
    for resolved_path, source in walker.iter_sources(
        directory, walker.root, GradleModule(directory), "", (walker.root,)
    ):
        first = by_file.setdefault(resolved_path, source)
        if first.module is not source.module:
            first.skip_reason = _SHARED_FILE_REASON
        elif first is not source and source.kind not in ("layout", "menu", "kotlin"):
            by_file[source.path] = source
    _mark_hard_links(by_file.values())
    return list(by_file.values())


def _mark_hard_links(sources: Iterable[ProjectFile]) -> None:
    """Let a file be edited through only one of its names, and by only one module."""
    by_inode: dict[tuple[int, int], list[ProjectFile]] = defaultdict(list)
    for source in sources:
        with suppress(OSError):
            if (status := source.path.stat()).st_nlink > 1 and status.st_ino:
                by_inode[status.st_dev, status.st_ino].append(source)
    for first, *others in by_inode.values():
        if any(source.module is not first.module for source in others):
            for source in (first, *others):
                source.skip_reason = _SHARED_FILE_REASON
        elif first.kind != "values":
            for source in others:
                source.skip_reason = f"its file is a hard link to {format_path(first.path)}"


class _ProjectWalker:
    """Walks a project's directories, following only directory links that stay inside it."""

    def __init__(self, directory: Path, unscanned: UnscannedSources) -> None:
        self.root = directory.resolve()
        self._directory = directory
        self._unscanned = unscanned
        self._modules: dict[Path, GradleModule] = {}
        self._entry_count = 0

    def iter_sources(
        self,
        directory: Path,
        resolved_path: Path,
        module: GradleModule,
        source_set: str,
        ancestors: tuple[Path, ...],
    ) -> Iterator[tuple[Path, ProjectFile]]:
        """Yield (resolved path, file) for each source below `directory`.

        `ancestors` has the resolved path of `directory` and its parents, to detect link cycles.
        """
        entries = self._list_directory(directory, len(ancestors))
        names = {entry.name for entry in entries}
        in_src = directory.parent == module.directory and directory.name == "src"
        if names.intersection(_BUILD_SCRIPTS) or (
            not source_set and not in_src and names & {"src", "res", _MANIFEST}
        ):
            module, source_set = (
                self._modules.setdefault(resolved_path, GradleModule(directory)),
                "",
            )
        for entry in entries:
            path = directory / entry.name
            is_link = entry.is_symlink()
            target = Path(os.path.realpath(path)) if is_link else resolved_path / entry.name
            is_outside = is_link and not target.is_relative_to(self.root)
            if not (os.path.isdir(path) if is_link else entry.is_dir()):  # noqa: PTH112
                if source := self._create_source(path, module, source_set):
                    source.skip_reason = "its file is a link that leaves the folder" * is_outside
                    yield target, source
            elif target in ancestors or _should_skip_directory(
                path, directory == module.directory, in_src
            ):
                continue
            elif is_outside:
                self._unscanned.add(path, "it is a link that leaves the folder: scan it by itself")
            else:
                child_source_set = entry.name if in_src else source_set
                yield from self.iter_sources(
                    path, target, module, child_source_set, (*ancestors, target)
                )

    def _list_directory(self, directory: Path, depth: int) -> list[os.DirEntry[str]]:
        try:
            require_nesting_depth(depth)
            with os.scandir(directory) as iterator:
                entries = [entry for entry in iterator if not is_ignored_name(entry.name)]
        except OSError as error:
            self._unscanned.add(directory, f"it cannot be read: {error.strerror}")
            return []
        except LimitExceeded as error:
            self._unscanned.add(directory, str(error))
            return []
        self._entry_count += len(entries)
        if self._entry_count > MAX_PROJECT_ENTRIES:
            raise LimitExceeded(
                f"{format_path(self._directory)}: it contains more than the limit of "
                f"{MAX_PROJECT_ENTRIES:,} files and directories"
            )
        return sorted(entries, key=lambda entry: entry.name)

    def _create_source(
        self, path: Path, module: GradleModule, source_set: str
    ) -> ProjectFile | None:
        """Return the source at `path`, or None if it is not one. Add its `res` root to `module`."""
        if kind := _KIND_BY_NAME.get(path.name) or _KIND_BY_SUFFIX.get(path.suffix):
            return ProjectFile(path, kind, module, source_set)
        is_in_root = path.parent == self._directory
        kind, _, qualifiers = (self.root if is_in_root else path.parent).name.partition("-")
        if path.suffix.lower() not in _SUFFIXES_BY_RESOURCE_TYPE.get(kind, ()):
            return None
        if not is_in_root:
            module.res_directories[path.parent.parent] = source_set
        return ProjectFile(path, kind, module, source_set, qualifiers)


def _should_skip_directory(directory: Path, is_in_module: bool, is_source_set: bool) -> bool:
    """Return whether it holds tests, assets, dependencies or build output.

    A package or a module may be named `build` or `out`, and is not skipped.
    """
    name = directory.name
    if is_source_set:
        return bool(_TEST_SOURCE_SET.fullmatch(name))
    if name == "node_modules" or (is_in_module and name.startswith("bazel-")):
        return True
    if name in _ASSET_DIRECTORIES:
        is_package = not {"java", "kotlin"}.isdisjoint(directory.parts)
        return not is_package and not _is_module(directory)
    return is_in_module and name in _BUILD_DIRECTORIES and not _is_module(directory)


def _is_module(directory: Path) -> bool:
    return any(os.path.exists(directory / script) for script in _BUILD_SCRIPTS)  # noqa: PTH110
