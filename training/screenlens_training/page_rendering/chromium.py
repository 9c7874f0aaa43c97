"""Starts Chromium, and reads its screenshots."""

import base64
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import cv2
import numpy as np
from numpy.typing import NDArray
from playwright.sync_api import Browser, CDPSession, sync_playwright

from screenlens.common.errors import Unusable
from screenlens_services.core.boxes import Box

_RENDERING_FLAGS = ("--disable-gpu", "--disable-lcd-text", "--num-raster-threads=1")
_MIN_PIXEL_RANGE = 12


@contextmanager
def launch_chromium(flags: Sequence[str], has_scrollbars: bool = False) -> Iterator[Browser]:
    """Start headless Chromium with software rendering and the command-line `flags`.

    Raises:
        Unusable: If `chromium` is not on PATH.
    """
    # The headless shell has no browser interface to draw, so it needs much less CPU time.
    executable = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if executable is None:
        raise Unusable("rendering pages requires `chromium` on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=executable,
            args=(*_RENDERING_FLAGS, *flags),
            ignore_default_args=["--hide-scrollbars"] if has_scrollbars else [],
        )


def capture_screenshot(session: CDPSession) -> NDArray[np.uint8]:
    """Return the viewport of the session's tab as an RGB image."""
    screenshot = session.send("Page.captureScreenshot", {"optimizeForSpeed": True})
    encoded = np.frombuffer(base64.b64decode(screenshot["data"]), np.uint8)
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB), np.uint8)


def has_contrast(image: NDArray[np.uint8], box: Box, min_range: int = _MIN_PIXEL_RANGE) -> bool:
    """Return whether a channel of `image` varies by at least `min_range` inside `box`."""
    left, top, right, bottom = (max(0, round(edge)) for edge in box)
    region = image[top:bottom, left:right]
    # Reducing the rows first is far faster than reducing both axes at once.
    return region.size > 0 and bool(
        (region.max(axis=0).max(axis=0) - region.min(axis=0).min(axis=0)).max() >= min_range
    )
