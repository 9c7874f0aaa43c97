"""The on-disk cache of compiled networks.

Each file starts with the SHA-256 of its cache key and its content. Unlike OpenVINO's built-in
cache, this one is written atomically and checksummed, and a hit avoids parsing the ONNX model.
"""

import hashlib
import re
from pathlib import Path

from platformdirs import user_cache_path

from screenlens.common.atomic_file import write_atomically

_DIGEST_BYTES = hashlib.sha256().digest_size


def get_cache_directory(name: str) -> Path:
    """Return the path of the subdirectory `name` of the user's Screenlens cache."""
    return user_cache_path("screenlens", appauthor=False) / name


def build_file_name(*names: object) -> str:
    """Join `names` into a portable file name of lower-case letters, digits, dots and hyphens."""
    return "-".join(re.findall(r"[a-z0-9.]+", " ".join(map(str, names)).lower()))


def read_cached(path: Path, cache_key: str) -> bytes | None:
    """Return a cache file's content, or None if it is missing, corrupt or has another `cache_key`.

    The check is necessary because inference runtimes trust the content of a compiled model.
    """
    try:
        with path.open("rb", buffering=0) as file:
            digest, content = file.read(_DIGEST_BYTES), file.read()
    except OSError:
        return None
    return content if digest == _compute_digest(cache_key, content) else None


def write_cached(path: Path, cache_key: str, content: bytes) -> None:
    """Write a cache file atomically, creating its directory with mode 0700 if necessary."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with write_atomically(path) as file:
        file.write(_compute_digest(cache_key, content))
        file.write(content)


def _compute_digest(cache_key: str, content: bytes) -> bytes:
    digest = hashlib.sha256(cache_key.encode())
    digest.update(content)
    return digest.digest()
