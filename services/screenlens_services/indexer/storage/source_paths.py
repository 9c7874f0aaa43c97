"""Splits, compares and sorts recorded paths, which may come from any operating system."""

import re
import unicodedata

_NUMBER = re.compile(r"0*([0-9]+)")


def normalise_path(source: str) -> str:
    """Return `source` in NFC with "/" separators. In a POSIX absolute path, a backslash is text."""
    path = source if source.startswith("/") else source.replace("\\", "/")
    return unicodedata.normalize("NFC", path)


def get_file_name(path: str) -> str:
    """Return the last component of the normalised `path`."""
    return path.rpartition("/")[2]


def get_directory(path: str) -> str:
    """Return the parent of the normalised `path`, or "" if it is only a file name."""
    directory, separator, _ = path.rpartition("/")
    return directory or separator


def fold_text(text: str) -> str:
    """Return `text` without case, and in NFKC."""
    return unicodedata.normalize("NFKC", text.casefold())


def build_sort_key(text: str) -> str:
    """Return a key that ignores case, puts "2" before "10", and sorts paths by component."""
    padded = _NUMBER.sub(lambda number: f"{len(number[1]):04}{number[1]}", fold_text(text))
    return padded.replace("/", "\0")
