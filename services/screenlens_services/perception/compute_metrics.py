"""Computes the interface metrics of one image, with independent passes in parallel."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field

from screenlens_services.core.instrumentation import time_stage
from screenlens_services.core.layout import Layout
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.perception.metrics.clutter_lab import Plane, convert_to_clutter_lab
from screenlens_services.perception.metrics.colour import (
    ColourHistogram,
    compute_colour_metrics,
    compute_wave_score,
)
from screenlens_services.perception.metrics.congestion import compute_congestion_map
from screenlens_services.perception.metrics.edges import compute_edge_metrics
from screenlens_services.perception.metrics.elements import compute_element_metrics
from screenlens_services.perception.metrics.file_sizes import measure_jpeg_size, measure_png_size
from screenlens_services.perception.metrics.quadtree import compute_quadtree_metrics
from screenlens_services.perception.metrics.subbands import compute_subband_entropy


@dataclass
class MetricResults:
    """The metric values of one image, by name."""

    metrics: dict[str, float] = field(default_factory=dict)
    congestion: Plane | None = None
    """Feature congestion at each pixel, or None unless `all_metrics` was set."""


@time_stage("measure")
def compute_metrics(
    pixels: Pixels,
    layout: Layout,
    executor: Executor,
    all_metrics: bool = False,
    check_deadline: Callable[[], object] = lambda: None,
) -> MetricResults:
    """Compute the interface metrics of an image.

    Args:
        pixels: RGB array of shape (height, width, 3), uint8.
        layout: The image's elements, in its pixels.
        executor: Runs the passes.
        all_metrics: Whether to add feature congestion, subband entropy and WAVE.
        check_deadline: Called before each pass. It raises to abort the computation.
    """
    results = MetricResults()

    def run_colour_pass() -> dict[str, float]:
        histogram = ColourHistogram.from_image(pixels)
        return compute_colour_metrics(histogram) | (
            {"wave": compute_wave_score(histogram)} if all_metrics else {}
        )

    def run_congestion_pass() -> dict[str, float]:
        results.congestion = compute_congestion_map(lab)
        return {"feature_congestion": float(results.congestion.mean(dtype=float))}

    def run_pass(metric_pass: Callable[[], dict[str, float]]) -> dict[str, float]:
        check_deadline()
        return metric_pass()

    # Slowest first, so that the threads finish together.
    passes = [
        run_colour_pass,
        lambda: {"png_bytes": measure_png_size(pixels)},
        lambda: compute_edge_metrics(pixels),
        lambda: compute_quadtree_metrics(pixels),
        lambda: {"jpeg_100_bytes": measure_jpeg_size(pixels, 100)},
        lambda: {"jpeg_bytes": measure_jpeg_size(pixels, 70)},
        lambda: compute_element_metrics(layout),
    ]
    if all_metrics:
        lab = convert_to_clutter_lab(pixels)
        passes[:0] = run_congestion_pass, lambda: {"subband_entropy": compute_subband_entropy(lab)}
    for metrics in executor.map(run_pass, passes):
        results.metrics |= metrics
    return results
