"""Markers that skip tests on the platforms where they cannot work."""

import sys

import pytest


def skip_on_windows(reason):
    """Return a marker that skips a test on Windows."""
    return pytest.mark.skipif(sys.platform == "win32", reason=reason)


def skip_unless_linux(reason):
    """Return a marker that skips a test on every platform but Linux."""
    return pytest.mark.skipif(sys.platform != "linux", reason=reason)


needs_symlinks = skip_on_windows("creating symbolic links requires a privilege on Windows")
needs_posix_modes = skip_on_windows("requires POSIX file modes")
