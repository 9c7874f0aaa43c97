"""Measure how closely generated HTML renders to its source image, and validate Android code.

python -m benchmarks.accuracy.code_fidelity
    LABELS [--every N] [--font NAME] [--android] [--sheets DIR]
"""

import io
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import typer
from PIL import Image

from screenlens import Client
from screenlens.v1.gateway_pb2 import DetectResponse
from screenlens_services.serving.messages import parse_layout
from screenlens_training.labels import read_labels
from tests.support.code_rendering import (
    match_boxes,
    open_offline_page,
    render_html,
    run_aapt,
)
from tests.support.kotlin import parse_kotlin


def generate_files(
    client: Client, image_path: Path, detections: DetectResponse, target: str
) -> dict[str, bytes]:
    return {
        file.path: file.content
        for file in client.code(image_path, target, elements=detections).files
    }


def main(
    labels: Path, every: int = 1, font: str = "", android: bool = False, sheets: Path | None = None
) -> None:
    screens = read_labels(labels, "val")[::every]
    detected, true, times, differences = [], [], [], []
    overflowing = overflowing_texts = compiled = parsed = 0
    with Client() as client, open_offline_page() as tab:
        for screen in screens:
            detections = client.detect(screen.path, text=True)
            boxes = parse_layout(detections).boxes
            start = time.perf_counter()
            files = generate_files(client, screen.path, detections, "html")
            times.append(time.perf_counter() - start)
            with tempfile.TemporaryDirectory() as scratch:
                directory = Path(scratch)
                page = render_html(
                    tab, files, directory / "html", screen.width, screen.height, font
                )
                screenshot = np.asarray(Image.open(io.BytesIO(tab.screenshot())).convert("RGB"))
                if android:
                    layout = run_aapt(
                        generate_files(client, screen.path, detections, "android"),
                        directory / "android",
                    )
                    compiled += layout.returncode == 0
                    source = next(
                        iter(generate_files(client, screen.path, detections, "compose").values())
                    )
                    parsed += not parse_kotlin(source).has_error
            detected += match_boxes(boxes, page.boxes).tolist()
            true += match_boxes(screen.boxes, page.boxes).tolist()
            overflowing += page.overflow > 0
            overflowing_texts += page.overflowing_text_count
            pixels = screen.read_image()
            differences.append(np.abs(screenshot.astype(np.int16) - pixels).mean())
            if sheets:
                sheets.mkdir(parents=True, exist_ok=True)
                Image.fromarray(np.hstack([pixels, screenshot])).save(
                    sheets / f"{screen.path.stem}.png"
                )
    print(f"{len(screens)} screens, {1000 * statistics.median(times):.0f} ms from elements to HTML")
    print(f"{np.mean(detected):.3f} of {len(detected):,} detected elements are in place")
    print(f"{np.mean(true):.3f} of {len(true):,} true boxes are in place")
    print(
        f"{overflowing} pages overflow when 20% narrower, "
        f"and {overflowing_texts} texts pass their elements"
    )
    print(f"{np.mean(differences):.1f} of 255 is the mean difference of a pixel from its source")
    if android:
        print(f"aapt compiles {compiled} layouts, and {parsed} Compose files parse")


if __name__ == "__main__":
    typer.run(main)
