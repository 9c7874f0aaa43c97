"""Measures text recognition beside PP-OCR, an older release, RapidOCR and Tesseract.

python -m benchmarks.ocr prepare WORK_DIRECTORY --pages DIR --trees val.jsonl.gz
python -m benchmarks.ocr words WORK_DIRECTORY READER... [--every N]
python -m benchmarks.ocr speed WORK_DIRECTORY [--every N]

A READER is `current`, `rapidocr`, `tesseract`, or the path of another release's `screenlens`
executable. `screenlens eval recogniser` measures exact lines in each script.
"""

import csv
import gzip
import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import typer
from PIL import Image

from screenlens.common.limits import DEFAULT_MIN_SCORE
from screenlens_services.detector.model import DetectorModel
from screenlens_services.detector.ocr.line_boxes import merge_line_boxes
from screenlens_services.detector.ocr.recogniser import Recogniser
from screenlens_services.detector.ocr.scripts import CJK_CHARACTER
from screenlens_services.detector.ocr.words import split_words
from screenlens_services.runtime.model_files import find_model
from screenlens_training.page_rendering.renderer import open_renderer
from screenlens_training.recogniser.evaluate import TextBox, WordScore, load_reader

DATASETS = ("pages", "trees")
app = typer.Typer(add_completion=False)


def load_image(path: Path) -> np.ndarray:
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"))


def list_images(work_directory: Path, dataset: str, every: int) -> list[Path]:
    return sorted(work_directory.glob(f"{dataset}-*.png"))[::every]


def find_node_texts(node: dict[str, Any]) -> Iterator[TextBox]:
    left, top, right, bottom = node["bounds"]
    if node["visible"] and node["text"] and left < right and top < bottom:
        yield node["text"], node["bounds"]
    for child in node.get("children", []):
        yield from find_node_texts(child)


@app.command("prepare")
def prepare_images(
    work_directory: Path, pages: Path | None = None, trees: Path | None = None
) -> None:
    """Write each page and each phone screen as a PNG file, with its true text as JSON."""
    work_directory.mkdir(parents=True, exist_ok=True)

    def save_sample(name: str, image: np.ndarray, texts: list[TextBox]) -> None:
        Image.fromarray(image).save(work_directory / f"{name}.png", compress_level=1)
        (work_directory / f"{name}.json").write_text(json.dumps(texts))

    if pages:
        with open_renderer() as renderer:
            for path in sorted(pages.glob("*.html")):
                if (work_directory / f"pages-{path.stem}.json").exists():
                    continue
                page = renderer.render(path)
                texts = [(word.text, word.box) for word in page.words]
                save_sample(f"pages-{path.stem}", page.image, texts)
    if trees:
        with gzip.open(trees) as file:
            for record in map(json.loads, file):
                path = trees.parent / record["file"]
                save_sample(
                    f"trees-{path.stem}", load_image(path), [*find_node_texts(record["tree"])]
                )


@cache
def load_rapidocr() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error"})


def read_with_rapidocr(path: Path) -> list[TextBox]:
    result = load_rapidocr()(path)
    if not result.txts:
        return []
    boxes = np.hstack([result.boxes.min(axis=1), result.boxes.max(axis=1)])
    return list(zip(result.txts, boxes.tolist(), strict=True))


def read_with_tesseract(path: Path) -> list[TextBox]:
    command = ["tesseract", path, "stdout", "--psm", "11", "tsv"]
    output = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    return [
        (row["text"], (left, top, left + width, top + height))
        for row in csv.DictReader(output.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
        for left, top, width, height in [[int(row[k]) for k in ("left", "top", "width", "height")]]
        if row["text"]
    ]


def read_with_release(executable: str, paths: list[Path]) -> Iterator[list[TextBox]]:
    command = [executable, "detect", "--text", "--json", *paths]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        for line in process.stdout or []:
            yield [
                (element["text"], [element["box"][k] for k in ("left", "top", "right", "bottom")])
                for element in json.loads(line)["elements"]
                if element.get("text")
            ]


def read_images(reader: str, paths: list[Path]) -> list[list[TextBox]]:
    """Return a reader's result for each image. Those of the peers are cached beside the images."""
    if reader == "current":
        read_image = load_reader()
        return [read_image(load_image(path)) for path in paths]
    peer = {"rapidocr": read_with_rapidocr, "tesseract": read_with_tesseract}.get(reader)
    suffix = f".{reader if peer else 'release'}.json"
    if uncached := [path for path in paths if not path.with_suffix(suffix).exists()]:
        results = map(peer, uncached) if peer else read_with_release(reader, uncached)
        for path, result in zip(uncached, results, strict=True):
            path.with_suffix(suffix).write_text(json.dumps(result))
    return [json.loads(path.with_suffix(suffix).read_text()) for path in paths]


@app.command("words")
def benchmark_words(work_directory: Path, readers: list[str], every: int = 1) -> None:
    """Print the fraction of the true Latin words that each reader gets right, and doubles."""
    for dataset in DATASETS:
        paths = list_images(work_directory, dataset, every)
        for reader in readers:
            score = WordScore()
            for path, actual in zip(paths, read_images(reader, paths), strict=True):
                score.add_image(json.loads(path.with_suffix(".json").read_text()), actual)
            print(
                f"{dataset} ({len(paths)} images, {score.word_count:,} words), {reader}: "
                f"{score.recall:.2%} right, {score.doubled_fraction:.2%} doubled"
            )


@app.command("speed")
def benchmark_speed(work_directory: Path, every: int = 8, repeats: int = 3) -> None:
    """Time recognition, with cropping and decoding, beside PP-OCR on the same detected lines."""
    detector = DetectorModel(find_model("detector"))
    recogniser = Recogniser(find_model("recogniser"))
    ppocr = recogniser.ppocr.get()
    readers = {
        "recogniser": recogniser.read_lines,
        "PP-OCR": lambda image, boxes: [*map(split_words, ppocr.decode_lines(image, boxes))],
    }
    for dataset in DATASETS:
        samples = []
        for image in map(load_image, list_images(work_directory, dataset, every)):
            lines = detector.detect_elements(image, DEFAULT_MIN_SCORE).text_lines
            boxes, _ = merge_line_boxes(lines.boxes, lines.scores)
            # PP-OCR reads Chinese and Japanese on both sides of the comparison.
            words = recogniser.read_lines(image, boxes)
            if not any(CJK_CHARACTER.match(word.text) for line in words for word in line):
                samples.append((image, boxes))
        print(f"{dataset}: {sum(len(boxes) for _, boxes in samples)} lines, {len(samples)} images")
        timings: dict[str, list[np.ndarray]] = {name: [] for name in readers}
        for _ in range(repeats):
            for name, read_lines in readers.items():
                start = np.array([time.perf_counter(), time.process_time()])
                for sample in samples:
                    read_lines(*sample)
                timings[name].append(np.array([time.perf_counter(), time.process_time()]) - start)
        for index, clock in enumerate(("wall-clock", "CPU")):
            ours, theirs = (statistics.median(row[index] for row in timings[n]) for n in readers)
            print(f"  {clock}: {ours:.2f} s, PP-OCR {theirs:.2f} s, {theirs / ours:.1f}x")


if __name__ == "__main__":
    app()
