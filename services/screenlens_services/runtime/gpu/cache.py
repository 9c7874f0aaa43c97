"""Paths of cached TensorRT engines."""

import os
from pathlib import Path

from screenlens_services.runtime.cache import build_file_name, get_cache_directory


def get_engine_directory() -> Path:
    """Return `SCREENLENS_ENGINES` if it is set, otherwise a directory in the user's cache."""
    return Path(os.environ.get("SCREENLENS_ENGINES") or get_cache_directory("engines"))


def has_engines() -> bool:
    """Return whether any engine is cached."""
    return any(get_engine_directory().glob("*.engine"))


def get_engine_path(*names: str) -> Path:
    """Return the cache path of the engine that `names` identify."""
    return get_engine_directory() / f"{build_file_name(*names)}.engine"
