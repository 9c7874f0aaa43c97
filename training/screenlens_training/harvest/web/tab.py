"""A Chromium tab that can reach only one source, and that runs the scripts in `scripts/`."""

import base64
import json
import socket
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import psutil
from numpy.typing import NDArray
from playwright.sync_api import Error as BrowserError
from playwright.sync_api import Page, Route

from screenlens_training import synthetic
from screenlens_training.harvest.web.photos import PhotoLibrary
from screenlens_training.harvest.web.source import WebPage, WebSource
from screenlens_training.harvest.web.variations import Variation, Viewport
from screenlens_training.page_rendering.chromium import capture_screenshot, launch_chromium

_SCRIPT_DIRECTORY = Path(__file__).with_name("scripts")
_SCRIPT_NAMES = (
    *("layout", "paint", "occlusion", "text_fragments", "labels", "text_labels", "media", "states"),
    *("form_controls", "buttons", "structures", "labeller", "page_setup", "actions"),
)
_EXPORTED_FUNCTIONS = (
    "labelViewport, hasLayoutChanged, preparePage, settlePage, replacePlaceholders, setFontFamily, "
    "setPaintingEnabled, restoreLinks, replaceLanguage, overflowsHorizontally, pickClickTarget, "
    "scrollPage, varyFormControls"
)
_TIMEOUT_MS = 30_000
_PAGE_TIMEOUT_S = 180
_POLL_INTERVAL_MS, _MAX_POLL_COUNT = 50, 40
_SCRIPT_DELAY_MS = 150
_ANIMATION_PLAYBACK_RATE = 100


class HarvestTab:
    """Loads the pages of one source. Create it with `open_tab`."""

    def __init__(
        self, page: Page, source: WebSource, origins: Collection[str], photos: PhotoLibrary | None
    ) -> None:
        self._page, self._source, self._origins, self._photos = page, source, origins, photos
        self._session = page.context.new_cdp_session(page)
        self._browser_process = _find_browser_process(page)
        page.set_default_timeout(_TIMEOUT_MS)
        if photos:
            # Playwright's routes would intercept every request and disable the cache.
            self._session.on("Fetch.requestPaused", self._serve_photo)
            patterns = [{"resourceType": "Image", "urlPattern": "http*"}]
            self._session.send("Fetch.enable", {"patterns": patterns})

    @contextmanager
    def enforce_timeout(self, timeout_s: float = _PAGE_TIMEOUT_S) -> Iterator[None]:
        """Kill the browser if the block exceeds `timeout_s`, so that a pending call raises.

        DevTools calls have no timeout, and never return if a page's script loops forever.
        """
        timer = threading.Timer(timeout_s, self._browser_process.kill)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def load(self, page: WebPage, variation: Variation) -> None:
        """Load `page`, and apply `variation` to it."""
        self.set_viewport(variation.viewport)
        self._session.send("Emulation.setUserAgentOverride", {"userAgent": variation.user_agent})
        self._session.send(
            "Emulation.setScrollbarsHidden", {"hidden": not variation.has_scrollbars}
        )
        self._page.emulate_media(color_scheme=variation.colour_scheme)
        if "#" in page.url:
            # A change of fragment alone would keep the previous document.
            self._page.goto("about:blank")
        self._page.goto(page.url)
        if self._source.ready_selector:
            self._page.wait_for_selector(self._source.ready_selector, state="attached")
        self._session.send("Animation.setPlaybackRate", {"playbackRate": _ANIMATION_PLAYBACK_RATE})
        for script in filter(None, (page.setup_script, variation.theme_script)):
            self._evaluate(script)
        self._evaluate(_build_script_bundle())
        self.call("preparePage", variation.seed)
        if variation.restores_links:
            self.call("restoreLinks")
        if variation.font_family:
            self.call("setFontFamily", variation.font_family)
        self._vary_content(variation)

    def render(self, page: WebPage, variation: Variation) -> None:
        """Replace the loaded page through `page.render_script`, keeping its theme and font."""
        self.set_viewport(variation.viewport)
        self._evaluate(page.render_script)
        self._vary_content(variation)

    def _vary_content(self, variation: Variation) -> None:
        self.wait_until_settled()
        if variation.language:
            self.call("replaceLanguage", variation.language)
        if self._photos and variation.replaces_placeholders:
            self.call("replacePlaceholders")
        if variation.varies_forms:
            self.call("varyFormControls")

    def set_viewport(self, viewport: Viewport) -> None:
        """Resize the viewport, and set its pixel density."""
        size = {"width": viewport.width, "height": viewport.height}
        metrics = {**size, "deviceScaleFactor": viewport.scale, "mobile": False}
        self._session.send("Emulation.setDeviceMetricsOverride", metrics)

    def call(self, function_name: str, *arguments: object) -> Any:
        """Call one of `_EXPORTED_FUNCTIONS` in the page, and return its result."""
        expression = f"screenlensHarvest.{function_name}(...{json.dumps(arguments)})"
        return json.loads(self._evaluate(f"JSON.stringify({expression} ?? null)"))

    def click(self, x: float, y: float) -> None:
        """Click at a point in CSS pixels."""
        self._page.mouse.click(x, y)

    def press_escape(self) -> None:
        """Press Escape, which closes most menus and dialogs."""
        self._page.keyboard.press("Escape")

    def wait_until_settled(self, waits_for_scripts: bool = True) -> None:
        """Wait for the page's scripts to react, and for up to 2 s for fonts and images."""
        if waits_for_scripts and self._source.runs_scripts:
            self._page.wait_for_timeout(_SCRIPT_DELAY_MS)
        for _ in range(_MAX_POLL_COUNT):
            if self.call("settlePage"):
                return
            self._page.wait_for_timeout(_POLL_INTERVAL_MS)

    def capture_screenshot(self) -> NDArray[np.uint8]:
        """Return the viewport as an RGB image."""
        self.call("setPaintingEnabled", True)
        image = capture_screenshot(self._session)
        self.call("setPaintingEnabled", False)
        return image

    def _evaluate(self, expression: str) -> Any:
        # Playwright's own evaluate is several times slower, and has no timeout.
        parameters = {"expression": expression, "awaitPromise": True, "timeout": _TIMEOUT_MS}
        response = self._session.send("Runtime.evaluate", parameters)
        if "exceptionDetails" in response:
            raise BrowserError(response["result"].get("description", "a script threw an exception"))
        return response["result"].get("value")

    def _serve_photo(self, event: dict[str, Any]) -> None:
        url, request = event["request"]["url"], {"requestId": event["requestId"]}
        try:
            if self._photos is None or get_origin(url) in self._origins:
                self._session.send("Fetch.continueRequest", request)
            else:
                body = base64.b64encode(self._photos.render_jpeg(url)).decode()
                response = {**request, "responseCode": 200, "body": body}
                self._session.send("Fetch.fulfillRequest", response)
        except BrowserError:
            # The page cancelled the request.
            return


def get_origin(url: str) -> str:
    """Return the scheme, host and port of `url`. An HTTP or HTTPS origin always has its port."""
    parts = urlsplit(url)
    host = f"[{parts.hostname}]" if ":" in (parts.hostname or "") else parts.hostname or ""
    port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    return f"{parts.scheme}://{host}" + (f":{port}" if port else "")


@contextmanager
def open_tab(
    source: WebSource, pages: Collection[WebPage], photos: PhotoLibrary | None = None
) -> Iterator[HarvestTab]:
    """Start Chromium so that it reaches only the origins of `pages` and those that `source` allows.

    Args:
        source: Unless it is disposable, only GET and HEAD requests are sent.
        pages: The pages that will be loaded.
        photos: Replaces the images that cannot be loaded.
    """
    origins = {get_origin(url) for url in (*(page.url for page in pages), *source.allowed_origins)}
    bypass_rules = sorted(origin for origin in origins if origin.startswith("http"))
    if source.is_disposable:
        bypass_rules += [origin.replace("http", "ws", 1) for origin in bypass_rules]
    with ExitStack() as stack:
        # All other traffic, with redirects and WebSockets, goes to a proxy port that never listens.
        closed_port = stack.enter_context(socket.socket())
        closed_port.bind(("127.0.0.1", 0))
        flags: tuple[str, ...] = (
            f"--proxy-server=127.0.0.1:{closed_port.getsockname()[1]}",
            f"--proxy-bypass-list={';'.join(('<-loopback>', *bypass_rules))}",
            "--webrtc-ip-handling-policy=disable_non_proxied_udp",
        )
        if source.is_disposable:
            # This saves CPU time, but does not isolate the renderer, so live sites run without it.
            flags += ("--single-process",)
        context = stack.enter_context(launch_chromium(flags, has_scrollbars=True)).new_context(
            no_viewport=True,
            java_script_enabled=source.runs_scripts,
            service_workers="block",
            accept_downloads=False,
        )
        context.add_init_script("performance.setResourceTimingBufferSize(5000)")
        context.add_init_script(_read_script("canvas_text") + _read_script("paint_gate"))
        if source.is_disposable:
            context.add_init_script(_read_script("fast_clock"))
        else:
            context.route("**/*", _block_unsafe_method)
        if source.init_script:
            context.add_init_script(source.init_script)
        yield HarvestTab(context.new_page(), source, origins, photos)


def _find_browser_process(page: Page) -> psutil.Process:
    assert page.context.browser is not None
    session = page.context.browser.new_browser_cdp_session()
    processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
    return psutil.Process(next(entry["id"] for entry in processes if entry["type"] == "browser"))


def _block_unsafe_method(route: Route) -> None:
    if route.request.method in ("GET", "HEAD"):
        route.continue_()
    else:
        route.abort()


def _read_script(name: str) -> str:
    return (_SCRIPT_DIRECTORY / f"{name}.js").read_text(encoding="utf-8")


@cache
def _build_script_bundle() -> str:
    """Return a script that defines `screenlensHarvest`, and no other global."""
    geometry = Path(synthetic.__file__).with_name("geometry.js").read_text(encoding="utf-8")
    scripts = "\n".join(map(_read_script, _SCRIPT_NAMES))
    exports = f"return {{{_EXPORTED_FUNCTIONS}}}"
    body = f"'use strict';{geometry}\n{scripts}\n{exports}"
    return f"void (window.screenlensHarvest = (() => {{{body}}})())"
