"""Records of a project's modules, its source files, and the sources that were not scanned."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from screenlens.common.errors import InvalidInput, LimitExceeded, NotFound, ScreenlensError
from screenlens.common.image_input import format_path
from screenlens.common.limits import MAX_PROJECT_FILE_BYTES, MAX_PROJECT_NESTING

_LOCALE = re.compile(r"(?:^|-)(?!car\b|hdr\b)(?:[a-z]{2,3}|b\+[^-]+)(?:-|$)")


@dataclass(eq=False)
class GradleModule:
    """A module of an Android project."""

    directory: Path
    script: str = ""
    """Its Gradle script, without comments."""
    package: str = ""
    """The `package` attribute of its manifest."""
    res_directories: dict[Path, str] = field(default_factory=dict)
    """The source set of each resource directory."""


@dataclass(eq=False)
class ProjectFile:
    """A source or resource file of a module."""

    path: Path
    kind: str
    """A resource type such as "layout", or "kotlin", "java", "manifest" or "script"."""
    module: GradleModule
    source_set: str = ""
    qualifiers: str = ""
    skip_reason: str = ""
    """Why the file must not be edited, or "" if it can be."""
    content: bytes = b""
    """The content when it was scanned. Stored only for files that may be edited."""

    @property
    def name(self) -> str:
        """The resource name: the file name before its first dot."""
        return self.path.name.partition(".")[0]

    @property
    def is_translation(self) -> bool:
        """Whether the resource directory has a locale qualifier."""
        return bool(_LOCALE.search(self.qualifiers))

    def read_content(self) -> bytes:
        """Read the file from disk.

        Raises:
            NotFound: It is a broken link or is not a regular file.
            InvalidInput: It cannot be read.
            LimitExceeded: It is larger than `MAX_PROJECT_FILE_BYTES`.
        """
        try:
            if not self.path.is_file():
                raise NotFound("it is a broken link, or not a plain file")
            with self.path.open("rb") as file:
                content = file.read(min(self.path.stat().st_size, MAX_PROJECT_FILE_BYTES) + 1)
        except OSError as error:
            raise InvalidInput(f"it cannot be read: {error.strerror}") from None
        if len(content) > MAX_PROJECT_FILE_BYTES:
            raise LimitExceeded(f"it is over the limit of {MAX_PROJECT_FILE_BYTES // 2**20} MiB")
        return content


@dataclass(frozen=True)
class UnscannedSource:
    """A file, directory or line that was not scanned, with the reason."""

    file: str
    reason: str
    line: int = 0
    is_failure: bool = True
    """False for a reference to a resource that is not in the scanned directory."""


class UnscannedSources(list[UnscannedSource]):
    """Collects the unscanned sources of one project."""

    def add(self, path: Path, reason: str, line: int = 0, *, is_failure: bool = True) -> None:
        """Append an `UnscannedSource`. A `line` of 0 means the entire file."""
        self.append(UnscannedSource(format_path(path), reason, line, is_failure))

    @contextmanager
    def record_errors(self, source: ProjectFile) -> Iterator[None]:
        """Suppress a `ScreenlensError` in the block, and record it as a failure of `source`."""
        try:
            yield
        except ScreenlensError as error:
            self.add(source.path, str(error))


def require_nesting_depth(depth: int) -> None:
    """Raise `LimitExceeded` if `depth` exceeds `MAX_PROJECT_NESTING`."""
    if depth > MAX_PROJECT_NESTING:
        raise LimitExceeded(f"it nests deeper than the limit of {MAX_PROJECT_NESTING} levels")
