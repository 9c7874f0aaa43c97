"""Writes a project's file changes so that a failure loses no content."""

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from screenlens.android.edits import FileChange
from screenlens.android.file_update import FileUpdate
from screenlens.common.errors import InvalidInput
from screenlens.common.image_input import format_path


def save_changes(changes: Sequence[FileChange]) -> None:
    """Prepare every change on disk, and only then commit each, in order.

    Raises:
        InvalidInput: A file cannot be written, or has changed since it was read.
    """
    outcome = "nothing was changed"
    with ExitStack() as cleanup:
        try:
            updates = []
            for change in changes:
                _create_parents(change.path, cleanup)
                update = FileUpdate(change.path, change.old_content, change.build_new_content())
                cleanup.enter_context(closing(update)).prepare()
                updates.append(update)
            for change in changes:
                current_content = change.path.read_bytes() if change.path.exists() else None
                if current_content != change.old_content:
                    path = format_path(change.path)
                    raise InvalidInput(f"{path} changed during the scan, so {outcome}: run again")
            for change, update in zip(changes, updates, strict=True):  # noqa: B007
                update.commit()
                outcome = "only some labels were added, and another run adds the rest"
        except OSError as error:
            raise InvalidInput(
                f"{format_path(change.path)} cannot be written ({error.strerror}), so {outcome}"
            ) from None


def _create_parents(path: Path, cleanup: ExitStack) -> None:
    for directory in reversed([parent for parent in path.parents if not parent.exists()]):
        directory.mkdir()
        cleanup.callback(_remove_if_empty, directory)


def _remove_if_empty(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()
