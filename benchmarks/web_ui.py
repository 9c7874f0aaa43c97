"""Time the web UI in Chromium with 100,000 screens. Browser and server share the machine.

python -m benchmarks.web_ui [FOLDER_OF_SCREENS [FOLDER_OF_QUERIES]]
"""

import base64
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

from benchmarks.libraries import fill_library, serve_library
from benchmarks.samples import load_sample_files, load_sample_viewports
from screenlens_services.imaging.decode import decode_image
from screenlens_services.imaging.preview import encode_preview_jpeg
from screenlens_services.indexer.service import THUMBNAIL_SIZE
from tests.support.browser import DROP_FILE_SCRIPT, launch_browser

_SCREENS = 100_000

# Milliseconds from the drop to the frames after the hits render and their visible images load.
_WATCH_HITS = """() => {
  const frame = () => new Promise(requestAnimationFrame);
  const cards = () => [...document.querySelectorAll(".card")].filter((card) => card.offsetParent);
  const inView = (card) => card.getBoundingClientRect().top < innerHeight;
  const old = cards()[0];
  const until = async (condition) => {
    while (!condition()) await frame();
    await frame();
    return performance.now() - window.droppedAt;
  };
  window.shown = (async () => [
    await until(() => cards().length && cards()[0] !== old),
    await until(() => cards().filter(inView).every((card) =>
      card.querySelector("img").naturalWidth)),
  ])();
}"""

_SCROLL = """async (pixelsPerSecond) => {
  const gaps = [];
  const started = await new Promise(requestAnimationFrame);
  for (let last = started; last < started + 10_000; ) {
    const now = await new Promise(requestAnimationFrame);
    scrollBy(0, ((now - last) * pixelsPerSecond) / 1000);
    gaps.push(now - last);
    last = now;
  }
  return gaps;
}"""

_AT_THE_END = """() => {
  scrollTo(0, 1e9);
  return document.querySelector(".shelf li:last-child a").title === "/shots/0.png";
}"""


def time_drops(page: Page, queries: Sequence[bytes]) -> None:
    times = []
    for query in queries:
        page.wait_for_timeout(700)
        page.evaluate(_WATCH_HITS)
        page.evaluate(DROP_FILE_SCRIPT, ["drop", base64.b64encode(query).decode(), "query"])
        times.append(page.evaluate("window.shown"))
    for name, samples in zip(("hits", "their pictures"), np.transpose(times), strict=True):
        median, p95 = np.percentile(samples, [50, 95])
        print(
            f"From a drop to {name}: median {median:.0f} ms, p95 {p95:.0f}, first {samples[0]:.0f}"
        )


def time_scrolling(page: Page, label: str, direction: int) -> None:
    for speed in (1500, 6000):
        frame_intervals = np.array(page.evaluate(_SCROLL, direction * speed))
        print(
            f"Scrolling {label} at {speed} pixels a second: "
            f"{1000 / frame_intervals.mean():.0f} frames a second, "
            f"p99 {np.percentile(frame_intervals, 99):.0f} ms, "
            f"longest {frame_intervals.max():.0f} ms"
        )


def main(screens: str = "", queries: str = "") -> None:
    directory = Path(screens) if screens else None
    thumbnails = [
        encode_preview_jpeg(decode_image(file), *THUMBNAIL_SIZE)
        for file in load_sample_files(directory)
    ]
    with tempfile.TemporaryDirectory() as library:
        fill_library(Path(library), load_sample_viewports(directory), _SCREENS, thumbnails)
        with serve_library(Path(library)) as served, launch_browser() as browser:
            page = browser.new_page(viewport={"width": 1360, "height": 860})
            page.goto(served.url)
            page.wait_for_selector(".dropzone")
            time_drops(page, (load_sample_files(Path(queries) if queries else None) * 4)[:32])
            page.get_by_role("link", name="Library").click()
            page.wait_for_selector(".shelf li")
            time_scrolling(page, "from the top", 1)
            page.wait_for_function(_AT_THE_END, timeout=300_000)
            time_scrolling(page, "back from the end", -1)


if __name__ == "__main__":
    main(*sys.argv[1:])
