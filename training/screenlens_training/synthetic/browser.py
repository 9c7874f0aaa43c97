"""Render pages in Chromium and extract their labels from the DOM."""

import base64
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import CDPSession, sync_playwright

from screenlens.common.errors import Unusable
from screenlens_training.labels.element_trees import AnnotatedScreen, parse_screen
from screenlens_training.synthetic.assets import find_executable, get_font_path, require_fonts
from screenlens_training.synthetic.icons import ICON_SETS
from screenlens_training.synthetic.pages import PageSpec
from screenlens_training.synthetic.themes import INSTALLED_FONTS, PACKAGED_FONTS
from screenlens_training.synthetic.writing_systems import WRITING_SYSTEMS

_PACKAGE_DIRECTORY = Path(__file__).parent
_CHROMIUM_FLAGS = (
    *("--disable-gpu", "--disable-lcd-text", "--disable-partial-raster", "--num-raster-threads=1"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
)
_JPEG_QUALITY = 92


def render_pages(
    pages: Iterable[PageSpec], work_directory: Path
) -> Iterator[tuple[AnnotatedScreen, bytes]]:
    """Render each page in a single browser session.

    Args:
        pages: Pages to render.
        work_directory: Temporary directory that contains the photos that `pages` refer to.
    Yields:
        Each page's labels and encoded image: PNG for wireframes, JPEG for screenshots.
    """
    with open_browser_session(work_directory) as session:
        for page in pages:
            yield _capture_page(session, page)


@contextmanager
def open_browser_session(work_directory: Path) -> Iterator[CDPSession]:
    """Yield a DevTools session for an offline Chromium tab with all fonts loaded.

    Args:
        work_directory: Directory to write the host page to. Image URLs are relative to it.
    Raises:
        Unusable: If Chromium or a required font is not installed.
    """
    chromium = find_executable("chromium")
    require_fonts(INSTALLED_FONTS)
    (work_directory / "stage.html").write_text(_build_host_html(), encoding="utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_CHROMIUM_FLAGS)
        tab = browser.new_context(no_viewport=True, offline=True).new_page()
        tab.goto((work_directory / "stage.html").as_uri())
        tab.evaluate("Promise.all([...document.fonts].map(font => font.load())).then(() => {})")
        yield tab.context.new_cdp_session(tab)


def load_page(session: CDPSession, page: PageSpec) -> str:
    """Render `page` in the tab and return its element tree and text lines as JSON.

    Raises:
        Unusable: If measure.js throws an exception.
    """
    size = {"width": page.width, "height": page.height, "deviceScaleFactor": page.scale}
    session.send("Emulation.setDeviceMetricsOverride", {**size, "mobile": False})
    # Use the DevTools protocol directly: Playwright's evaluate and screenshot are several times
    # slower.
    expression = f"renderAndMeasure({json.dumps(page.markup)}, {page.scale})"
    response = session.send("Runtime.evaluate", {"expression": expression, "awaitPromise": True})
    if "exceptionDetails" in response:
        description = response["result"]["description"]
        raise Unusable(f"Chromium could not render layout {page.layout}: {description}")
    return str(response["result"]["value"])


def _capture_page(session: CDPSession, page: PageSpec) -> tuple[AnnotatedScreen, bytes]:
    labels = json.loads(load_page(session, page))
    is_lossless = page.finish == "wireframe"
    encoding = {"format": "png"} if is_lossless else {"format": "jpeg", "quality": _JPEG_QUALITY}
    # The root element of a crop is smaller than the viewport.
    width, height = (int(side / page.scale) for side in labels["root"]["box"][2:])
    options: dict[str, object] = {**encoding, "optimizeForSpeed": True}
    if (width, height) != (page.width, page.height):
        options["clip"] = {"x": 0, "y": 0, "width": width, "height": height, "scale": 1}
        labels["root"]["box"] = [0, 0, width * page.scale, height * page.scale]
    screenshot = session.send("Page.captureScreenshot", options)
    record = {
        "file": f"images/{page.layout}-{page.theme}.{'png' if is_lossless else 'jpg'}",
        "width": round(width * page.scale),
        "height": round(height * page.scale),
        "style": page.style,
        "finish": page.finish,
        "look": page.theme,
        "layout": page.layout,
        "scale": page.scale,
    }
    return parse_screen(record | labels), base64.b64decode(screenshot["data"])


def _build_host_html() -> str:
    """Return an empty document with the font faces, page.css and measure.js inlined."""
    subsets = dict.fromkeys(PACKAGED_FONTS, "latin") | {
        font: script
        for script, system in WRITING_SYSTEMS.items()
        for font in system.fonts
        if font.islower()
    }
    font_faces = [(name, 400, icons.get_font_path()) for name, icons in ICON_SETS.items()]
    font_faces += [
        (name, weight, get_font_path(name, weight, subset))
        for name, subset in subsets.items()
        for weight in (400, 700)
    ]
    fonts = "".join(
        f'@font-face{{font-family:"{name}";font-weight:{weight};src:url("{file.as_uri()}")}}'
        for name, weight, file in font_faces
        if weight == 400 or file.is_file()
    )
    style, geometry, script = (
        (_PACKAGE_DIRECTORY / name).read_text()
        for name in ("page.css", "geometry.js", "measure.js")
    )
    head = f'<meta charset="utf-8"><style>{fonts}{style}</style><script>{geometry}{script}</script>'
    return f"<!doctype html>{head}<body>"
