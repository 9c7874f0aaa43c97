"""Regenerate docs/images/ from Screenlens's real output. Requires Chromium.

Run `python -m docs_tools.make_images`. The inputs are the pages in samples/ and the demo gallery.
The commands' text output is printed, for the guides that quote it.
"""

import contextlib
import json
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import Browser

from tests.support.browser import launch_browser

SAMPLES_DIRECTORY = Path(__file__).parent / "samples"
OUTPUT_DIRECTORY = Path(__file__).parents[1] / "docs/images"
CAPTION_HEIGHT_PX = 40
GAP_PX = 16

# Converts a sample's DOM to Screenlens's JSON hierarchy format, in device pixels.
READ_HIERARCHY = """() => {
  const getBounds = (box) => [box.left, box.top, box.right, box.bottom].map((x) => x * 2);
  return {
    cls: "android.widget.FrameLayout",
    bounds: [0, 0, innerWidth * 2, innerHeight * 2],
    children: [...document.querySelectorAll("[data-id]")].map((element) => ({
      cls: "android.widget.ImageButton",
      id: element.dataset.id,
      desc: element.dataset.description ?? "",
      clickable: true,
      bounds: getBounds(element.getBoundingClientRect()).map(Math.round),
    })),
  };
}"""


def run_command(arguments: str, expected_status: int = 0) -> None:
    """Run `screenlens` with `arguments`, and raise RuntimeError on another exit status."""
    print(f"$ screenlens {arguments}", flush=True)
    status = subprocess.call([sys.executable, "-m", "screenlens", *shlex.split(arguments)])
    if status != expected_status:
        raise RuntimeError(f"exit status {status}, expected {expected_status}")


def render_page(
    browser: Browser, source: Path, output_path: str, size: tuple[int, int], scale: int = 1
) -> str:
    """Save a screenshot of the HTML file `source`, and return its view hierarchy as JSON."""
    viewport = {"width": size[0], "height": size[1]}
    with browser.new_page(viewport=viewport, device_scale_factor=scale) as page:
        page.goto(source.resolve().as_uri())
        page.screenshot(path=output_path)
        return json.dumps(page.evaluate(READ_HIERARCHY))


def save_figure(name: str, panels: Sequence[tuple[str, str]], height: int = 560) -> None:
    """Save (caption, image path) panels side by side, each `height` pixels tall, as NAME.webp."""
    images = [Image.open(path).convert("RGB") for _, path in panels]
    images = [image.resize((image.width * height // image.height, height)) for image in images]
    width = sum(image.width + GAP_PX for image in images) + GAP_PX
    figure = Image.new("RGB", (width, height + CAPTION_HEIGHT_PX + GAP_PX), "#e8ebf0")
    draw, font = ImageDraw.Draw(figure), ImageFont.load_default(19)
    left = GAP_PX
    for (caption, _), image in zip(panels, images, strict=True):
        draw.text((left, 9), caption, "#18212f", font)
        figure.paste(image, (left, CAPTION_HEIGHT_PX))
        left += image.width + GAP_PX
    figure.save(OUTPUT_DIRECTORY / f"{name}.webp", quality=85)


def make_analysis_figures(browser: Browser) -> None:
    """Make the figures of the commands that analyse one screen."""
    hierarchy = render_page(browser, SAMPLES_DIRECTORY / "home.html", "home.png", (360, 640), 2)
    Path("home.json").write_text(hierarchy, "utf-8")
    render_page(browser, SAMPLES_DIRECTORY / "pricing-page.html", "pricing-page.png", (1280, 720))

    run_command("detect home.png pricing-page.png --overlay boxes/")
    detected = ("detect", "boxes/home-elements.png")
    save_figure("detection", [detected, ("detect", "boxes/pricing-page-elements.png")], 520)

    run_command("parse home.png --overlay targets.png")
    save_figure("click-targets", [("Input", "home.png"), ("parse", "targets.png")])

    run_command("audit home.png --hierarchy home.json --density 320 --overlay audit.png", 1)
    audited = ("audit", "audit.png")
    save_figure("audit", [("Input", "home.png"), audited])

    run_command("tree home.png")
    run_command("code home.png -o draft")
    render_page(browser, Path("draft/index.html"), "draft.png", (720, 1280))
    generated = ("code, rendered in Chromium", "draft.png")
    save_figure("code", [("Input", "home.png"), generated])
    save_figure("overview", [detected, ("parse", "targets.png"), audited, generated])

    run_command("alt-text home.png --hierarchy home.json")
    run_command("score pricing-page.png --report report.html")
    render_page(browser, Path("report.html"), "report.png", (1100, 800))
    save_figure("scores", [("score --report", "report.png")], 640)


def make_search_figures(browser: Browser) -> None:
    """Make the figures of the demo's contact sheet and of the web UI."""
    run_command("demo -o demo")
    query = "demo/queries/sign-in-6.png"
    run_command(f"search {query} --library demo/library -k 5 --sheet similar.png")
    save_figure("search", [("search --sheet", "similar.png")], 400)

    command = "-m screenlens serve --library demo/library --port 0 --http-port 0"
    with subprocess.Popen(
        [sys.executable, *command.split()], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = next(word for line in server.stderr for word in line.split() if "http://" in word)
            with browser.new_page(viewport={"width": 1360, "height": 800}) as page:
                page.goto(url)
                page.locator("input[type=file]").first.set_input_files(query)
                page.locator("img").nth(8).wait_for(timeout=120_000)
                page.wait_for_function("[...document.images].every((image) => image.complete)")
                page.wait_for_timeout(2_000)
                page.screenshot(path="web-ui.png")
        finally:
            server.terminate()
    save_figure("web-ui", [("serve", "web-ui.png")], 640)


def main() -> None:
    """Regenerate every figure."""
    with (
        tempfile.TemporaryDirectory() as directory,
        contextlib.chdir(directory),
        launch_browser() as browser,
    ):
        make_analysis_figures(browser)
        make_search_figures(browser)


if __name__ == "__main__":
    main()
