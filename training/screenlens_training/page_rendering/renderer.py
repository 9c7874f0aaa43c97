"""An offline Chromium tab that returns a page's screenshot and its visible text."""

import json
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from playwright.sync_api import Page, Route

from screenlens_services.core.boxes import Box
from screenlens_training.page_rendering.chromium import (
    capture_screenshot,
    has_contrast,
    launch_chromium,
)

_OFFLINE_FLAGS = ("--host-resolver-rules=MAP * ~NOTFOUND",)
_VISIBLE_WORDS_SCRIPT = Path(__file__).with_name("visible_words.js")
_LOAD_TIMEOUT_MS = 120_000
# Horizontal gaps, as fractions of the font size.
_MIN_SPACE_WIDTH, _MAX_SPACE_WIDTH = 0.1, 1.5


@dataclass(frozen=True)
class TextSpan:
    """A word or a line. `box` (left, top, right, bottom) and `font_size` are in image pixels."""

    text: str
    box: Box
    font_size: float


@dataclass(frozen=True)
class RenderedPage:
    """An RGB screenshot, and the words that are visible in it, in document order."""

    image: NDArray[np.uint8]
    words: list[TextSpan]

    @property
    def lines(self) -> list[TextSpan]:
        """Runs of consecutive words that are adjacent in one row, in logical order."""
        return _join_spans(self.words, _MAX_SPACE_WIDTH, " ")


class PageRenderer:
    """Renders local HTML files one at a time. Create it with `open_renderer`."""

    def __init__(self, tab: Page) -> None:
        self._tab, self._session = tab, tab.context.new_cdp_session(tab)
        self._expects_navigation = False
        tab.route("**/*", self._filter_request)

    def render(
        self, path: Path, width: int = 1280, height: int = 800, scale: float = 1
    ) -> RenderedPage:
        """Render the first viewport of an HTML file.

        Args:
            path: The file. It may refer to other local files.
            width: The viewport's width in CSS pixels.
            height: The viewport's height in CSS pixels.
            scale: Image pixels for each CSS pixel.
        """
        metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self._session.send("Emulation.setDeviceMetricsOverride", metrics)
        self._expects_navigation = True
        self._tab.goto(path.resolve().as_uri(), timeout=_LOAD_TIMEOUT_MS)
        script = _VISIBLE_WORDS_SCRIPT.read_text(encoding="utf-8")
        rows = json.loads(self._tab.evaluate(f"JSON.stringify(({script})())"))
        image = capture_screenshot(self._session)
        fragments = [
            TextSpan(
                unicodedata.normalize("NFC", text),
                (left * scale, top * scale, right * scale, bottom * scale),
                font_size * scale,
            )
            for text, left, top, right, bottom, font_size in rows
        ]
        visible = [fragment for fragment in fragments if has_contrast(image, fragment.box)]
        return RenderedPage(image, _join_spans(visible, _MIN_SPACE_WIDTH, ""))

    def _filter_request(self, route: Route) -> None:
        """Allow only local files, and keep a page that redirects itself on screen."""
        request = route.request
        if request.is_navigation_request() and request.frame == self._tab.main_frame:
            if not self._expects_navigation:
                route.fulfill(status=204)
                return
            self._expects_navigation = False
        if request.url.startswith("file:"):
            route.continue_()
        else:
            route.abort()


@contextmanager
def open_renderer() -> Iterator[PageRenderer]:
    """Start Chromium with the network and the pages' scripts disabled.

    Raises:
        Unusable: If `chromium` is not on PATH.
    """
    with launch_chromium(_OFFLINE_FLAGS) as browser:
        context = browser.new_context(no_viewport=True, offline=True, java_script_enabled=False)
        yield PageRenderer(context.new_page())


def _join_spans(spans: list[TextSpan], max_gap: float, separator: str) -> list[TextSpan]:
    """Join consecutive spans of a row that are at most `max_gap` font sizes apart."""
    joined: list[TextSpan] = []
    for span in spans:
        if joined:
            previous = joined[-1]
            lefts, tops, rights, bottoms = zip(previous.box, span.box, strict=True)
            same_row = min(bottoms) - max(tops) > 0.5 * min(previous.font_size, span.font_size)
            if same_row and max(lefts) - min(rights) <= max_gap * span.font_size:
                box = min(lefts), min(tops), max(rights), max(bottoms)
                font_size = max(previous.font_size, span.font_size)
                joined[-1] = TextSpan(previous.text + separator + span.text, box, font_size)
                continue
        joined.append(span)
    return joined
