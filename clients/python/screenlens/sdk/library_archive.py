"""The library export format: a ZIP file with each screen's image, and its history as JSON.

It contains no vectors, so any later release can import it, with any models and either store.
"""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from google.protobuf import json_format

from screenlens.common.atomic_file import write_atomically
from screenlens.common.errors import InvalidInput, NotFound, Unusable
from screenlens.common.limits import MAX_MESSAGE_BYTES
from screenlens.v1.gateway_pb2 import ImportScreenRequest
from screenlens.v1.indexer_pb2 import GetScreenResponse, ScreenHistory

FORMAT_VERSION = 1
_MANIFEST_NAME = "screenlens-library.json"
_CORRUPTION_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, json_format.Error, EOFError, OSError),
    *(LookupError, ValueError, TypeError, RuntimeError),
)


def write_archive(path: Path, screens: Iterable[GetScreenResponse], overwrite: bool) -> int:
    """Write `screens` to a ZIP file atomically, readable only by its owner, and return their count.

    Raises:
        InvalidInput: `path` exists and `overwrite` is false.
        Unusable: The file cannot be written.
    """
    if path.exists() and not overwrite:
        raise InvalidInput(f"{path} exists: name another file, or --overwrite")
    screen_count = 0
    try:
        with (
            write_atomically(path, private=True) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
        ):
            for screen_count, screen in enumerate(screens, 1):
                # A separate entry, since 0.6.0 rejects a history with an unknown field.
                if volumes := screen.history.volumes:
                    archive.writestr(
                        _get_volumes_entry_name(screen_count),
                        _to_json(ScreenHistory(volumes=volumes)),
                    )
                screen.history.ClearField("volumes")
                archive.writestr(
                    _get_image_entry_name(screen_count), screen.image, zipfile.ZIP_STORED
                )
                archive.writestr(_get_history_entry_name(screen_count), _to_json(screen.history))
            archive.writestr(
                _MANIFEST_NAME, json.dumps({"format": FORMAT_VERSION, "screens": screen_count})
            )
    except OSError as error:
        raise Unusable(f"{path} cannot be written: {error.strerror}") from None
    return screen_count


@contextmanager
def read_archive(path: Path) -> Iterator[list[Callable[[], ImportScreenRequest]]]:
    """Open an export, and yield one function for each screen, oldest first.

    Each function reads its screen, or raises `InvalidInput` if that screen is corrupt.

    Raises:
        InvalidInput: The file is corrupt, or is not an export.
        NotFound: The file does not exist.
        Unusable: Its format is newer than `FORMAT_VERSION`.
    """
    if not path.exists():
        raise NotFound(f"there is no file {path}")
    with _translate_corruption_errors(f"{path} is damaged, or is not an exported library"):
        archive = zipfile.ZipFile(path)
        manifest = json.loads(_read_entry(archive, _MANIFEST_NAME))
        if manifest["format"] > FORMAT_VERSION:
            raise Unusable(f"{path} has format {manifest['format']}: upgrade Screenlens")
        screen_numbers = range(1, min(manifest["screens"], len(archive.infolist())) + 1)

    def read_history(number: int) -> ScreenHistory:
        return json_format.Parse(
            _read_entry(archive, _get_history_entry_name(number)), ScreenHistory()
        )

    # A file that changed during the export is current in two screens. The later one is correct.
    latest_screen_numbers: dict[tuple[str, int], int] = {}
    for number in screen_numbers:
        with suppress(*_CORRUPTION_ERRORS):
            files = read_history(number).files
            latest_screen_numbers |= {
                (file.source, file.page): number for file in files if file.current
            }

    def read_screen(number: int) -> ImportScreenRequest:
        with _translate_corruption_errors("it is damaged in the archive"):
            request = ImportScreenRequest(
                image=_read_entry(archive, _get_image_entry_name(number)),
                history=read_history(number),
            )
            with suppress(KeyError):
                json_format.Parse(
                    _read_entry(archive, _get_volumes_entry_name(number)), request.history
                )
        for file in request.history.files:
            file.current &= (
                not file.source or latest_screen_numbers.get((file.source, file.page)) == number
            )
        return request

    with archive:
        yield [partial(read_screen, number) for number in screen_numbers]


@contextmanager
def _translate_corruption_errors(message: str) -> Iterator[None]:
    try:
        yield
    except _CORRUPTION_ERRORS:
        raise InvalidInput(message) from None


def _read_entry(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as entry:
        if len(content := entry.read(MAX_MESSAGE_BYTES + 1)) > MAX_MESSAGE_BYTES:
            raise ValueError(name)
    return content


def _to_json(history: ScreenHistory) -> str:
    return json_format.MessageToJson(history, preserving_proto_field_name=True, indent=None)


def _get_volumes_entry_name(number: int) -> str:
    return f"screens/{number}/volumes.json"


def _get_image_entry_name(number: int) -> str:
    return f"screens/{number}/picture"


def _get_history_entry_name(number: int) -> str:
    return f"screens/{number}/history.json"
