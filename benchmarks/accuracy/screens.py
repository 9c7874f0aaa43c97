"""Measure `parse` and `detect` on real screens, through the SDK of this or another release.

python -m benchmarks.accuracy.screens [OPTIONS] rendered DIRECTORY...
python -m benchmarks.accuracy.screens [OPTIONS] harvested DIRECTORY... [--controls-only]
python -m benchmarks.accuracy.screens [OPTIONS] rotated DIRECTORY...
python -m benchmarks.accuracy.screens [OPTIONS] instructions val.jsonl
python -m benchmarks.accuracy.screens [OPTIONS] hierarchies PAIRS
"""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, TypeVar

import cv2
import numpy as np
import typer
from PIL import Image

from benchmarks.releases import Release, open_release
from screenlens.common.limits import DEFAULT_MIN_SCORE
from screenlens_services.core.boxes import Box, get_box_size
from screenlens_services.core.kinds import CONTROL_KINDS, DEVICE_SCREEN, STATE_CLASSES
from screenlens_services.core.layout import Layout
from screenlens_services.imaging.decode import decode_image
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.serving.messages import parse_layout
from screenlens_training.detector.evaluate import BENCHMARK_KINDS, MIN_SCORE, score_coarse_kinds
from screenlens_training.detector.screen_metrics import (
    ControlScore,
    Point,
    PropertyScore,
    StateScore,
    contains_any_point,
    format_fraction,
    get_points,
)
from screenlens_training.labels import LabelledScreen, read_labels
from screenlens_training.labels.element_trees import AnnotatedScreen, read_screens
from screenlens_training.labels.hierarchy_pairs import read_pairs

_MIN_TABLET_SIDE_DP = 600
_MAX_BLANK_RANGE = 24
_Item = TypeVar("_Item")
app = typer.Typer(add_completion=False)


@dataclass(frozen=True)
class Benchmark:
    release: Release
    max_screens: int | None

    def sample_evenly(self, items: Sequence[_Item]) -> list[_Item]:
        """Return at most `max_screens` of `items`."""
        count = min(len(items), self.max_screens or len(items))
        return [items[index * len(items) // count] for index in range(count)]


@app.callback()
def start_benchmark(
    context: typer.Context,
    python: Annotated[Path | None, typer.Option(help="Another release's interpreter.")] = None,
    models: Path | None = None,
    responses: Annotated[Path | None, typer.Option(help="A cache for this release.")] = None,
    max_screens: Annotated[int | None, typer.Option(help="The limit for each dataset.")] = None,
) -> None:
    release = context.with_resource(open_release(python, models, responses))
    context.obj = Benchmark(release, max_screens)


@app.command("rendered")
def measure_rendered(context: typer.Context, directories: list[Path]) -> None:
    """Controls, scale and device on the output of `benchmarks.accuracy.render_controls`."""
    benchmark: Benchmark = context.obj
    for directory in directories:
        total, properties, by_source = ControlScore(), PropertyScore(), defaultdict(ControlScore)
        for path in benchmark.sample_evenly(sorted(directory.glob("*.json"))):
            labels = json.loads(path.read_bytes())
            response = benchmark.release.parse(path.with_suffix(".png"))
            for score in total, by_source[path.stem.rpartition("-")[0]]:
                score.add_screen(labels["controls"], response.targets)
            properties.add_screen(response, "desktop", labels["scale"])
        print(f"{directory.name}\n  controls: {total}")
        for source, score in by_source.items() if len(by_source) > 1 else ():
            print(f"    {source}: {score}")
        print(f"  {properties}")


@app.command("harvested")
def measure_harvested(
    context: typer.Context, directories: list[Path], controls_only: bool = False
) -> None:
    """Controls, scale, device, mAP and states on the pooled datasets of `train harvest`.

    mAP and states need a second inference for each image, which --controls-only omits.
    """
    benchmark: Benchmark = context.obj
    total, control_kinds_total = ControlScore(), ControlScore()
    properties, states = PropertyScore(), StateScore()
    layouts: list[Layout] = []
    ground_truth: list[LabelledScreen] = []
    for directory in directories:
        source_score = ControlScore()
        labels_by_name = {item.path.name: item for item in read_labels(directory / "labels.json")}
        for screen in benchmark.sample_evenly(read_screens(directory)):
            labels, nodes = labels_by_name[Path(screen.file).name], list(screen.root.walk())
            response = benchmark.release.parse(labels.path)
            controls = [node for node in nodes if "interactive" in node.states]
            for score in total, source_score:
                score.add_screen([[node.box] for node in controls], response.targets)
            control_kinds_total.add_screen(
                [[node.box] for node in controls if node.kind in CONTROL_KINDS], response.targets
            )
            properties.add_screen(response, get_device(screen), screen.scale)
            if controls_only:
                continue
            detections = benchmark.release.detect(labels.path, min_score=MIN_SCORE)
            layouts.append(parse_layout(detections))
            ground_truth.append(labels)
            states.add_screen(
                nodes,
                [element for element in detections.elements if element.score >= DEFAULT_MIN_SCORE],
                [state for state, name in STATE_CLASSES.items() if name in labels.vocabulary],
            )
        print(f"    {directory.name}: {source_score}", flush=True)
    print(f"  controls, all interactive nodes: {total}")
    print(f"  controls, without clickable rows, cells, cards and images: {control_kinds_total}")
    print(f"  {properties}")
    if layouts:
        precisions = score_coarse_kinds(layouts, ground_truth, BENCHMARK_KINDS["DrawnUI 6"])
        details = ", ".join(f"{kind} {value:.3f}" for kind, value in precisions.items())
        print(f"  mAP@0.5, DrawnUI 6: {np.mean([*precisions.values()]):.3f} ({details})")
    for state, matrix in states.matrices.items():
        print(f"  {state}: {matrix}")


def get_device(screen: AnnotatedScreen) -> str:
    """Return the true device class of a harvested or generated screenshot."""
    if screen.style != "mobile":
        return "desktop"
    displays = (node.box for node in screen.root.walk() if node.kind == DEVICE_SCREEN)
    short_side = min(get_box_size(next(displays, (0, 0, screen.width, screen.height))))
    return "tablet" if short_side >= _MIN_TABLET_SIDE_DP * screen.scale > 0 else "phone"


@app.command("rotated")
def measure_rotated(context: typer.Context, directories: list[Path]) -> None:
    """Rotation and device of harvested screens that are rotated by 90, 180 or 270 degrees."""
    benchmark: Benchmark = context.obj
    screens = [(path, screen) for path in directories for screen in read_screens(path)]
    screens, counts = benchmark.sample_evenly(screens), Counter[str]()
    with TemporaryDirectory() as temporary_directory:
        rotated_path = Path(temporary_directory, "rotated.bmp")
        for index, (directory, screen) in enumerate(screens):
            degrees = (90, 270, 180)[index % 3]
            with Image.open(directory / screen.file) as image:
                image.rotate(degrees, expand=True).save(rotated_path)
            response = benchmark.release.detect(rotated_path)
            counts["rotation"] += response.rotation == degrees
            counts["device"] += response.device == get_device(screen)
    for name, count in counts.items():
        print(f"  {name}: {format_fraction(count, len(screens))}")


@app.command("instructions")
def measure_instructions(context: typer.Context, manifest: Path) -> None:
    """The fraction of OSWorld-G's boxes and polygons that contain a target's point."""
    benchmark: Benchmark = context.obj
    items_by_file, counts, properties = defaultdict(list), Counter[str](), PropertyScore()
    for item in map(json.loads, manifest.read_bytes().splitlines()):
        if item["box_type"] != "refusal":
            items_by_file[item["file"]].append(item)
    files = benchmark.sample_evenly(sorted(items_by_file))
    for file in files:
        response = benchmark.release.parse(manifest.parent / file)
        properties.add_screen(response, "desktop")
        points, all_points = get_points(response.targets), get_points(response.targets, False)
        counts.update(interactive_targets=len(points), targets=len(all_points))
        for item in items_by_file[file]:
            counts["items"] += 1
            counts["interactive"] += is_region_hit(item, points)
            counts["any"] += is_region_hit(item, all_points)
    for name in "interactive", "any":
        print(f"  {name} target in the region: {format_fraction(counts[name], counts['items'])}")
    print(
        f"  targets per screen: {counts['targets'] / len(files):.0f}, "
        f"interactive {counts['interactive_targets'] / len(files):.0f}\n  {properties}"
    )


def is_region_hit(item: dict[str, Any], points: list[Point]) -> bool:
    """Return whether the box or polygon of an OSWorld-G `item` contains one of `points`."""
    if item["box_type"] == "bbox":
        left, top, width, height = item["box_coordinates"]
        return contains_any_point((left, top, left + width, top + height), points)
    polygon = np.float32(item["box_coordinates"]).reshape(-1, 2)
    return any(cv2.pointPolygonTest(polygon, point, False) >= 0 for point in points)


@app.command("hierarchies")
def measure_hierarchies(context: typer.Context, pairs: Path) -> None:
    """The fraction of the clickable leaves of Android view hierarchies that contain a point.

    A leaf counts if its hierarchy marks it visible, even if another view covers it.
    """
    benchmark: Benchmark = context.obj
    counts, properties = Counter[str](), PropertyScore()
    for pair in benchmark.sample_evenly(read_pairs(pairs)):
        response = benchmark.release.parse(pair.image_path)
        properties.add_screen(response, "phone")
        points, all_points = get_points(response.targets), get_points(response.targets, False)
        pixels = decode_image(pair.image_path.read_bytes())
        views = [
            node
            for node in pair.hierarchy.root.walk()
            if node.visible and node.clickable and node.box
        ]
        for box in (view.box for view in views if not view.children):
            counts["leaves"] += 1
            counts["interactive"] += contains_any_point(box, points)
            counts["any"] += contains_any_point(box, all_points)
            counts["blank"] += is_blank(box, pixels)
        counts["points"] += len(points)
        counts["points_in_views"] += sum(
            any(contains_any_point(view.box, [point]) for view in views) for point in points
        )
    for name in "interactive", "any":
        print(f"  {name} target in the leaf: {format_fraction(counts[name], counts['leaves'])}")
    print(f"  blank leaves: {format_fraction(counts['blank'], counts['leaves'])}")
    print(
        "  interactive targets in a clickable view: "
        f"{format_fraction(counts['points_in_views'], counts['points'])}\n  {properties}"
    )


def is_blank(box: Box, pixels: Pixels) -> bool:
    """Return whether `box` has uniform pixels, as a secure screen or a clickable spacer has."""
    left, top, right, bottom = (max(0, round(edge)) for edge in box)
    crop = pixels[top:bottom, left:right]
    return not crop.size or bool(np.ptp(crop, axis=(0, 1)).max() <= _MAX_BLANK_RANGE)


if __name__ == "__main__":
    app()
