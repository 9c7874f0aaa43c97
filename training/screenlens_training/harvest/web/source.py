"""The description of a site, kit or application whose pages are harvested."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

ViewportClass = Literal["desktop", "tablet", "phone"]


@dataclass(frozen=True)
class WebPage:
    """A page of a source.

    Attributes:
        url: A `file:` or `http:` URL. It may have a fragment that selects a route.
        purpose: What the page is for, such as `sign-in`. Empty if unknown.
        setup_script: JavaScript that runs after the page loads. A returned promise is awaited.
        render_script: JavaScript that shows this page in place of any other loaded page of the
            source, if that is faster than loading `url`. A returned promise is awaited.
    """

    url: str
    purpose: str = ""
    setup_script: str = ""
    render_script: str = ""


@dataclass(frozen=True)
class WebSource:
    """A set of pages that becomes one dataset.

    Attributes:
        name: The name of the dataset's directory.
        licence: The SPDX identifier of the pages' licence.
        open_pages: Takes a cache directory that persists between runs, fetches and serves the
            source, and yields its pages. Only their origins are reachable from the browser.
        screen_count: The number of screens to capture, spread evenly over the pages.
        held_out: Whether the source is left out of training, for measuring.
        viewports: Each page load samples one entry, so a repeated class is more frequent.
        theme_scripts: Each page load runs one entry, such as a dark mode toggle. An empty entry
            keeps the default theme. `prefers-color-scheme` is varied independently.
        runs_scripts: Whether the pages' own JavaScript runs.
        init_script: JavaScript that runs before each page's scripts, such as to fill localStorage.
        ready_selector: A CSS selector that matches once a page has rendered.
        allowed_origins: Other origins that the pages may load resources from.
        is_disposable: Whether the pages hold no real data, so that any control may be clicked,
            any request method is allowed, and the harvester may alter text and images.
    """

    name: str
    licence: str
    open_pages: Callable[[Path], AbstractContextManager[Sequence[WebPage]]]
    screen_count: int = 60
    held_out: bool = False
    viewports: tuple[ViewportClass, ...] = (*("desktop",) * 7, "tablet", "phone", "phone")
    theme_scripts: tuple[str, ...] = ()
    runs_scripts: bool = True
    init_script: str = ""
    ready_selector: str = ""
    allowed_origins: tuple[str, ...] = ()
    is_disposable: bool = True
