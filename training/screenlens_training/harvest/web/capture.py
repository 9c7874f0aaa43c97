"""Captures the labelled screens of a web source."""

import logging
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path
from random import Random

from playwright.sync_api import Error as BrowserError

from screenlens_services.core.kinds import AUXILIARY_CLASSES, KINDS
from screenlens_training.harvest.web.photos import PhotoLibrary
from screenlens_training.harvest.web.recorder import ScreenRecorder
from screenlens_training.harvest.web.source import WebPage, WebSource
from screenlens_training.harvest.web.tab import HarvestTab, open_tab
from screenlens_training.harvest.web.variations import Variation, sample_variation, sample_viewport
from screenlens_training.labels.element_trees import AnnotatedScreen, write_screens

_logger = logging.getLogger(__name__)

# The DOM does not tell these apart from buttons, fields and panels.
_UNLABELLED_KINDS = ("stepper", "window")
VOCABULARY = tuple(name for name in (*KINDS, *AUXILIARY_CLASSES) if name not in _UNLABELLED_KINDS)
_MAX_SCREENS_PER_LOAD = 4
_PAGES_PER_LOAD = 4
_MAX_CONSECUTIVE_EMPTY_VISITS = 12
_MIN_SCREENS_PER_SCRIPTED_LOAD = 3
_SCROLL_PROBABILITY = 0.45


def harvest_web_source(
    source: WebSource,
    directory: Path,
    cache_directory: Path,
    photos: PhotoLibrary | None = None,
    seed: int = 0,
) -> list[AnnotatedScreen]:
    """Capture up to `source.screen_count` screens, and write them as a dataset.

    Args:
        source: The pages. One that fails to load is logged and skipped.
        directory: The dataset's directory. No label files are written if there are no screens.
        cache_directory: Where sources keep their downloads.
        photos: Replaces the images that cannot be loaded.
        seed: Seeds the order of the pages, and their variations.
    """
    recorder = ScreenRecorder(directory, source.name)
    with source.open_pages(cache_directory) as pages:
        _SourceCapture(source, pages, recorder, Random(f"{seed} {source.name}")).run(photos)
    if recorder.screens:
        write_screens(directory, recorder.screens, VOCABULARY)
    return recorder.screens


class _SourceCapture:
    """Visits a source's pages in a random cyclic order until it has enough screens."""

    def __init__(
        self, source: WebSource, pages: Sequence[WebPage], recorder: ScreenRecorder, rng: Random
    ) -> None:
        self._source, self._pages, self._recorder, self._rng = source, pages, recorder, rng
        self._queue = deque(rng.sample(pages, len(pages)))
        self._empty_visit_count = 0

    def run(self, photos: PhotoLibrary | None) -> None:
        """Capture the source. After a page fails, the others continue in a new browser."""
        while not self._is_finished():
            with open_tab(self._source, self._pages, photos) as tab:
                try:
                    self._visit_pages(tab)
                except BrowserError as error:
                    _logger.warning("skipped %s: %.300s", self._queue.popleft().url, error.message)
                    self._empty_visit_count += 1

    def _count_remaining_screens(self) -> int:
        return self._source.screen_count - len(self._recorder.screens)

    def _is_finished(self) -> bool:
        is_exhausted = not self._queue or self._empty_visit_count >= _MAX_CONSECUTIVE_EMPTY_VISITS
        return is_exhausted or self._count_remaining_screens() <= 0

    def _visit_pages(self, tab: HarvestTab) -> None:
        source, rng, variation = self._source, self._rng, None
        for visit_index in takewhile(lambda _: not self._is_finished(), count()):
            page, start_count = self._queue[0], len(self._recorder.screens)
            with tab.enforce_timeout():
                if variation and page.render_script and visit_index % _PAGES_PER_LOAD:
                    viewport = sample_viewport(rng.choice(source.viewports), source.held_out, rng)
                    variation = replace(variation, viewport=viewport)
                    tab.render(page, variation)
                else:
                    variation = sample_variation(source, rng)
                    tab.load(page, variation)
                self._capture_page(tab, page, self._fit_viewport(tab, variation))
            has_new_screens = len(self._recorder.screens) > start_count
            self._empty_visit_count = 0 if has_new_screens else self._empty_visit_count + 1
            self._queue.rotate(-1)

    def _fit_viewport(self, tab: HarvestTab, variation: Variation) -> Variation:
        """Switch to a desktop viewport if the page has no layout for a mobile one."""
        can_switch = variation.viewport.style == "mobile" and "desktop" in self._source.viewports
        if not can_switch or not tab.call("overflowsHorizontally"):
            return variation
        viewport = sample_viewport("desktop", self._source.held_out, self._rng)
        tab.set_viewport(viewport)
        tab.wait_until_settled()
        return replace(variation, viewport=viewport)

    def _sample_screen_count(self, page: WebPage) -> int:
        if page.render_script:
            return 1
        # A page with scripts is slow to load, so each load yields several screens.
        min_mean = _MIN_SCREENS_PER_SCRIPTED_LOAD if self._source.runs_scripts else 1
        mean = max(self._source.screen_count / len(self._pages), min_mean)
        screen_count = math.floor(min(mean, _MAX_SCREENS_PER_LOAD) + self._rng.random())
        return min(screen_count, self._count_remaining_screens())

    def _capture_page(self, tab: HarvestTab, page: WebPage, variation: Variation) -> None:
        """Capture the loaded page, then more states of it, each after a scroll or a click."""
        source, screen_count = self._source, self._sample_screen_count(page)
        remaining_count = screen_count - self._recorder.record(tab, page, variation)
        click_point = None
        for _ in range(screen_count):
            if not remaining_count:
                return
            if click_point:
                tab.press_escape()
                tab.wait_until_settled()
            has_scrolled = self._rng.random() < _SCROLL_PROBABILITY and tab.call("scrollPage")
            can_click = source.runs_scripts and not has_scrolled
            click_point = can_click and tab.call("pickClickTarget", source.is_disposable)
            if click_point:
                tab.click(*click_point)
            elif not (has_scrolled or tab.call("scrollPage")):
                return
            tab.wait_until_settled()
            remaining_count -= self._recorder.record(tab, page, variation)
