"""Render web pages offline, and record their controls for `benchmarks.accuracy.screens rendered`.

python -m benchmarks.accuracy.render_controls pages HTML_DIRECTORY OUTPUT_DIRECTORY
python -m benchmarks.accuracy.render_controls kits CACHE_DIRECTORY OUTPUT_DIRECTORY

`kits` renders the harvest's sources that are left out of training. A control is a visible,
uncovered `a`, `button`, `input`, `select`, `textarea` or `summary`, or an element with the role
`button` or `tab`, and its label's box counts as its own. This ground truth shares no code with the
harvest's labeller, so an error in the labeller cannot raise a score.
"""

import json
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import typer
from playwright.sync_api import Route

from screenlens_training.harvest.web.source import WebPage, WebSource
from screenlens_training.harvest.web.sources import SOURCES
from screenlens_training.page_rendering.chromium import launch_chromium

_CONTROLS_SCRIPT = Path(__file__).with_name("visible_controls.js").read_text(encoding="utf-8")
_CHROMIUM_FLAGS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
_TIMEOUT_MS = 120_000
_SCRIPT_SETTLE_MS = 1500
app = typer.Typer(add_completion=False)


def render_source(
    source: WebSource,
    cache_directory: Path,
    output_directory: Path,
    viewport: tuple[int, int, float],
) -> None:
    """Write a PNG file and a JSON file for up to `source.screen_count` evenly spaced pages.

    `viewport` is the width and height in CSS pixels, and the image pixels per CSS pixel.
    """
    width, height, scale = viewport
    output_directory.mkdir(parents=True, exist_ok=True)
    with source.open_pages(cache_directory) as pages, launch_chromium(_CHROMIUM_FLAGS) as browser:
        context = browser.new_context(
            viewport={"width": width, "height": height},
            device_scale_factor=scale,
            java_script_enabled=source.runs_scripts,
            reduced_motion="reduce",
        )
        context.set_default_timeout(_TIMEOUT_MS)
        if source.init_script:
            context.add_init_script(source.init_script)
        urls = [*(page.url for page in pages), *source.allowed_origins]
        origins = {urlsplit(url)[:2] for url in urls}

        def filter_request(route: Route) -> None:
            if urlsplit(route.request.url)[:2] in origins:
                route.continue_()
            else:
                route.fulfill(status=204)  # Unlike an error, this leaves a redirecting page open.

        context.route("**/*", filter_request)
        tab = context.new_page()
        page_count = min(source.screen_count, len(pages))
        for index in np.linspace(0, len(pages) - 1, page_count).round().astype(int):
            labels_path = output_directory / f"{source.name}-{index:03}.json"
            if labels_path.exists():
                continue
            tab.goto("about:blank")
            tab.goto(pages[index].url)
            if source.ready_selector:
                tab.wait_for_selector(source.ready_selector, state="attached")
            if pages[index].setup_script:
                tab.evaluate(pages[index].setup_script)
            if source.runs_scripts:
                tab.wait_for_timeout(_SCRIPT_SETTLE_MS)
            tab.screenshot(path=labels_path.with_suffix(".png"), caret="initial")
            controls = [
                np.multiply(boxes, scale).tolist() for boxes in tab.evaluate(_CONTROLS_SCRIPT)
            ]
            labels_path.write_text(json.dumps({"scale": scale, "controls": controls}))


@app.command("pages")
def render_pages(
    html_directory: Path,
    output_directory: Path,
    viewport: tuple[int, int, float] = (1280, 800, 1),
) -> None:
    """Render every HTML file in a directory, without its scripts."""
    pages = [WebPage(path.resolve().as_uri()) for path in sorted(html_directory.glob("*.html"))]
    source = WebSource("page", "", lambda _: nullcontext(pages), len(pages), runs_scripts=False)
    render_source(source, html_directory, output_directory, viewport)


@app.command("kits")
def render_kits(
    cache_directory: Path,
    output_directory: Path,
    pages_per_kit: int = 8,
    viewport: tuple[int, int, float] = (1280, 800, 1),
) -> None:
    """Render pages of each held-out source that supports desktop viewports."""
    for source in SOURCES:
        if source.held_out and "desktop" in source.viewports:
            sampled_source = replace(source, screen_count=pages_per_kit)
            render_source(sampled_source, cache_directory, output_directory, viewport)


if __name__ == "__main__":
    app()
