"""Checks generated code with real tools: Chromium, Android's aapt and a Kotlin grammar."""

import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from playwright.sync_api import Page, sync_playwright

from screenlens_services.core.boxes import Boxes, compute_areas, compute_intersections

ANDROID_FRAMEWORK_APK = "/usr/share/android-framework-res/framework-res.apk"
_MANIFEST = """<manifest xmlns:android="http://schemas.android.com/apk/res/android"
package="com.example.screen"><uses-sdk android:minSdkVersion="23"/></manifest>"""
_BOXES_SCRIPT = """[...document.body.querySelectorAll("*")].map(element => {
    const box = element.getBoundingClientRect();
    return [box.left, box.top, box.right, box.bottom];
})"""
_OVERFLOWING_TEXTS_SCRIPT = """[...document.body.querySelectorAll("*")].filter(element => {
    const range = document.createRange(), box = element.getBoundingClientRect();
    return box.width && [...element.childNodes].some(node => {
        if (node.nodeType != Node.TEXT_NODE || !node.data.trim()) return false;
        range.selectNode(node);
        const text = range.getBoundingClientRect();
        return text.left < box.left - 1 || text.right > box.right + 1;
    });
}).length"""
_OVERFLOW_SCRIPT = f"""Math.max(document.documentElement.scrollWidth,
    ...{_BOXES_SCRIPT}.map(box => box[2] - 0.5)) - innerWidth"""


@dataclass(frozen=True)
class Rendering:
    """Measurements of a rendered page."""

    boxes: Boxes
    """The box of every DOM element, in a viewport of the screenshot's size."""
    overflowing_text_count: int
    """The number of elements whose text extends beyond their left or right edge."""
    overflow: float
    """The horizontal overflow in pixels, in a viewport that is 20% narrower."""


@contextmanager
def open_offline_page() -> Iterator[Page]:
    """Yield a Chromium page that has no network access."""
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        yield browser.new_context(offline=True).new_page()


def _save_files(files: Mapping[str, bytes], directory: Path) -> None:
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def render_html(
    page: Page, files: Mapping[str, bytes], directory: Path, width: int, height: int, font: str = ""
) -> Rendering:
    """Save `files` in `directory`, load `index.html` at `width` x `height`, and measure it.

    `font`, if not empty, replaces the body's font family.
    """
    _save_files(files, directory)
    page.set_viewport_size({"width": round(0.8 * width), "height": height})
    page.goto((directory / "index.html").as_uri())
    if font:
        page.evaluate("font => { document.body.style.fontFamily = font }", font)
    overflow = page.evaluate(_OVERFLOW_SCRIPT)
    page.set_viewport_size({"width": width, "height": height})
    boxes, overflowing_text_count = page.evaluate(f"[{_BOXES_SCRIPT}, {_OVERFLOWING_TEXTS_SCRIPT}]")
    return Rendering(np.float32(boxes), overflowing_text_count, overflow)


def match_boxes(expected: Boxes, rendered: Boxes) -> NDArray[np.bool_]:
    """Return which `expected` boxes match a distinct `rendered` box with an IoU of 0.5 or more."""
    intersections = compute_intersections(expected, rendered)
    iou = intersections / np.maximum(
        np.add.outer(compute_areas(expected), compute_areas(rendered)) - intersections, 1e-9
    )
    is_matched, used = np.zeros(len(expected), np.bool_), set()
    for box, element in sorted(np.argwhere(iou >= 0.5).tolist(), key=lambda pair: -iou[*pair]):
        if not is_matched[box] and element not in used:
            is_matched[box] = True
            used.add(element)
    return is_matched


def run_aapt(files: Mapping[str, bytes], directory: Path) -> subprocess.CompletedProcess[str]:
    """Compile the Android resources in `files` into `screen.apk` in `directory`."""
    _save_files({**files, "AndroidManifest.xml": _MANIFEST.encode()}, directory)
    command = (
        f"aapt package -f -M AndroidManifest.xml -S res -I {ANDROID_FRAMEWORK_APK} -F screen.apk"
    )
    return subprocess.run(
        command.split(), cwd=directory, capture_output=True, text=True, check=False
    )
