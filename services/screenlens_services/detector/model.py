"""The detector model: finds the UI elements and text lines of an image."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from screenlens.common.errors import Unusable
from screenlens.common.limits import MAX_ELEMENTS
from screenlens_native import decode_and_nms
from screenlens_services.core.boxes import Boxes
from screenlens_services.core.kinds import AUXILIARY_CLASSES, STYLES, TEXT_LINE
from screenlens_services.core.layout import MIN_SEARCH_SCORE, Layout
from screenlens_services.core.rotation import rotate_boxes, rotate_image, rotate_layout
from screenlens_services.core.viewports import (
    Viewport,
    ViewportFeatures,
    build_viewport,
    extract_viewport_features,
)
from screenlens_services.detector import grid
from screenlens_services.detector.default_size_passes import run_default_size_passes
from screenlens_services.detector.detections import MAX_IOU, Detections
from screenlens_services.detector.gpu_pipeline import infer_tile_on_gpu
from screenlens_services.detector.passes import FinalPass, run_passes
from screenlens_services.detector.postprocess import PostProcessor
from screenlens_services.detector.scale_estimation import classify_device
from screenlens_services.detector.tiled_inference import TileResult
from screenlens_services.detector.tiles import MAX_TILE_HEIGHT, MAX_TILE_WIDTH
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.imaging.resize import resize_image
from screenlens_services.runtime.device import CPU, Device
from screenlens_services.runtime.model_files import ModelFile
from screenlens_services.runtime.network import Network
from screenlens_services.runtime.spec import ModelSpec

_OUTPUTS = ("logits", "offsets", "styles", "features", "zoom", "rotations")
"""A network from 0.6.0 has the first four."""
_COMMON_IMAGE_SIZES = [(1080, 1920), (1170, 2532), (1080, 2400)]
_SPEC = ModelSpec(
    "detector",
    static_shapes=[
        (1, *grid.compute_first_look(*size).input_size[::-1], 3) for size in _COMMON_IMAGE_SIZES
    ],
    # Any single tile, then batches of phone screens or sketches, then batches of landscape first
    # looks or of desktops up to 1440 x 900.
    profiles=[
        {
            "batch": (1, 1, 1),
            "32*rows": (32, 832, MAX_TILE_HEIGHT),
            "32*columns": (32, 384, MAX_TILE_WIDTH),
        },
        {"batch": (2, 8, 16), "32*rows": (32, 832, 1024), "32*columns": (32, 384, 512)},
        {"batch": (2, 4, 6), "32*rows": (32, 896, 960), "32*columns": (32, 1440, 1440)},
    ],
    batched=True,
)


@dataclass(frozen=True)
class DetectionResult:
    """The detector's output for one image. Every box is in the image's own pixels.

    Attributes:
        layout: The elements, with their states.
        style: The requested or inferred style.
        scale: The requested or estimated image pixels per CSS pixel or dp. 0 if unknown.
        device: "phone", "tablet" or "desktop". Empty for a sketch.
        rotation: The clockwise degrees that make the screen upright.
        screen_boxes: Shape (N, 4): the displays inside device frames, best first.
        zoom_factor: The scale of the final pass divided by the style's default scale.
        text_lines: The text line boxes, for OCR.
        compute_viewport_features: Computes the features on demand, since only search needs them.
    """

    layout: Layout
    style: str
    scale: float
    device: str
    rotation: int
    screen_boxes: Boxes
    zoom_factor: float
    text_lines: Layout
    compute_viewport_features: Callable[[], list[ViewportFeatures]] = list


class DetectorModel:
    """A detector network with its tiling and post-processing. Thread-safe."""

    def __init__(self, file: ModelFile, device: Device = CPU) -> None:
        self._path = file.path
        self._network = Network(file, _SPEC, device)
        self.fingerprint = self._network.fingerprint
        self._settings = self._network.settings
        self._post_processor = PostProcessor(self._settings)
        self.all_kinds: list[str] = self._settings["kinds"]
        """In the order of the network's outputs, including any of `AUXILIARY_CLASSES`."""
        self.kinds = [name for name in self.all_kinds if name not in AUXILIARY_CLASSES]
        self.outputs_boxes = self._settings.get("outputs") == "boxes"
        """Whether the network outputs final boxes, as torchvision's architectures do.

        The Screenlens architecture outputs logits and offsets for each cell.
        """

    @property
    def predicts_scale(self) -> bool:
        """Whether the network has the `zoom` and `rotations` outputs."""
        return self._network.output_count == len(_OUTPUTS)

    def compile_all(self) -> None:
        """Compile the network for all of its input shapes now, instead of on first use."""
        self._network.compile_all()

    def detect_layout(self, pixels: Pixels, min_score: float) -> Layout:
        """Return the elements that score above `min_score`, with the style inferred."""
        return self.detect_elements(pixels, min_score).layout

    def extract_viewports(self, pixels: Pixels) -> list[Viewport]:
        """Detect elements and split the image into viewports, as the indexer receives them."""
        result = self.detect_elements(pixels, MIN_SEARCH_SCORE)
        return [
            build_viewport(result.layout, result.style, features)
            for features in result.compute_viewport_features()
        ]

    def detect_elements(
        self,
        pixels: Pixels,
        min_score: float,
        style: str | None = None,
        check_deadline: Callable[[], object] = lambda: None,
        scale: float | None = None,
    ) -> DetectionResult:
        """Run tiled detection on an image, upright and at the working size for its scale.

        Args:
            pixels: RGB array of shape (height, width, 3), uint8.
            min_score: Elements must score above this, from 0 to 1.
            style: One of `STYLES`. If None, the model's settings, its style head or the aspect
                ratio selects it, in that order.
            check_deadline: Called before each tile. It may raise to abort detection.
            scale: Image pixels per CSS pixel or dp. If None, the network estimates it.
        """
        min_tile_score = min(min_score, self._post_processor.min_input_score)

        def infer_tile(tile_pixels: Pixels, size: grid.Size) -> TileResult:
            check_deadline()
            return self._infer_tile(tile_pixels, size, min_tile_score)

        final_pass = (run_passes if self.predicts_scale else run_default_size_passes)(
            pixels,
            style or self._settings.get("style"),
            scale,
            infer_tile,
            self._post_processor.select_text_lines,
        )
        return self._build_result(final_pass, min_score)

    def _build_result(self, final_pass: FinalPass, min_score: float) -> DetectionResult:
        inference, style, scale, rotation = final_pass
        size = width, height = inference.geometry.source_size
        content_size = inference.geometry.content_size
        detections = inference.detections.rescale_boxes(content_size, size)
        layout = self._post_processor.build_layout(
            detections, inference.pixels, content_size[0] / width, style, min_score
        )
        layout = rotate_layout(replace(layout, scale=scale), rotation)
        lines = self._post_processor.select_text_lines(detections).select_top(MAX_ELEMENTS)
        text_lines = Layout(*size, (TEXT_LINE,) * len(lines.scores), lines.scores, lines.boxes)
        screen_boxes = self._post_processor.select_screen_boxes(detections, width, height)
        screen_size = screen_boxes[0, 2:] - screen_boxes[0, :2] if len(screen_boxes) else size
        return DetectionResult(
            layout,
            style,
            scale,
            classify_device(style, min(screen_size), scale),
            rotation,
            rotate_boxes(screen_boxes, width, height, rotation),
            math.sqrt(math.prod(content_size) / math.prod(grid.compute_default_size(*size, style))),
            rotate_layout(text_lines, rotation),
            lambda: extract_viewport_features(
                rotate_image(inference.resized_image, rotation),
                layout.height / layout.width,
                style,
                inference.features,
            ),
        )

    def _infer_tile(self, pixels: Pixels, size: grid.Size, min_score: float) -> TileResult:
        """Resize a tile to `size` and run the network and NMS on it, on the GPU if possible."""
        if gpu := self._network.select_gpu_backend((1, *size[::-1], 3)):
            resized_image, survivors, extra_outputs = infer_tile_on_gpu(
                gpu, pixels, size, _compute_logit(min_score)
            )
            if _is_blank(resized_image):
                return TileResult(Detections.create_empty(), resized_image)
        else:
            resized_image = np.ascontiguousarray(resize_image(pixels, *size))
            if _is_blank(resized_image):
                return TileResult(Detections.create_empty(), resized_image)
            outputs = self._network.run(resized_image[None])
            if self.outputs_boxes:
                detections = Detections(*outputs)
                return TileResult(
                    detections[detections.scores > min_score].apply_nms(MAX_IOU),
                    resized_image,
                )
            logits, offsets, *extra_outputs = (output[0] for output in outputs)
            cells = grid.build_cells(*size)
            survivors = decode_and_nms(cells, logits, offsets, _compute_logit(min_score), MAX_IOU)
        if len(extra_outputs) < 2:
            raise Unusable(
                f"the detector {self._path} lacks the `styles` and `features` outputs, which "
                "Screenlens has required since 0.6.0: train it again, or use the shipped detector"
            )
        boxes, box_logits, kinds = survivors
        style_logits, features, *geometry_outputs = extra_outputs
        detections = Detections(boxes, _compute_sigmoid(box_logits), kinds)
        result = TileResult(detections, resized_image, STYLES[style_logits.argmax()], features)
        if not geometry_outputs:
            return result
        log_zoom, rotation_logits = geometry_outputs
        return result._replace(log_zoom=log_zoom.item(), rotation_logits=rotation_logits)


def resize_for_network(pixels: Pixels, style: str = "mobile") -> Pixels:
    """Resize an image to the network input size for the default scale of `style`."""
    return resize_image(pixels, *grid.compute_default_size(pixels.shape[1], pixels.shape[0], style))


def _is_blank(pixels: Pixels) -> bool:
    """Return whether the image is one colour, where the network sees zero padding as edges."""
    return bool((pixels[0] == pixels[0, 0]).all() and (pixels == pixels[0]).all())


def _compute_logit(score: float) -> float:
    return math.log(score / (1 - score)) if score else -math.inf


def _compute_sigmoid(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    return (0.5 + 0.5 * np.tanh(logits / 2)).astype(np.float32)
