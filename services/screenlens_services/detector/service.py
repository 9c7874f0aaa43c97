"""The DetectorService RPCs."""

from pathlib import Path

from screenlens.common.errors import InvalidInput
from screenlens.common.limits import (
    DEFAULT_MIN_SCORE,
    require_between,
    require_rotation,
    require_scale,
)
from screenlens.common.rpc import CallContext
from screenlens.v1 import common_pb2
from screenlens.v1.detector_pb2 import (
    FindElementsRequest,
    FindElementsResponse,
    ReadElementsRequest,
    ReadElementsResponse,
)
from screenlens_services.core.instrumentation import time_stage
from screenlens_services.core.kinds import parse_style
from screenlens_services.core.layout import Layout
from screenlens_services.core.lazy import Lazy
from screenlens_services.core.rotation import rotate_image, rotate_layout
from screenlens_services.detector.model import DetectorModel
from screenlens_services.detector.ocr.pipeline import read_elements
from screenlens_services.detector.ocr.recogniser import Recogniser
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.runtime.device import CPU, Device
from screenlens_services.runtime.model_files import find_model
from screenlens_services.serving.messages import (
    build_box_message,
    build_element_messages,
    build_viewport_features_message,
    decode_request_image,
    get_screen_fields,
    parse_layout,
)


class Detector:
    """Implements DetectorService. Each model is loaded on first use.

    Args:
        models: A directory whose models override the bundled ones.
        device: The device that runs the networks.
    """

    def __init__(self, models: Path | None = None, device: Device = CPU) -> None:
        self._model = Lazy(lambda: DetectorModel(find_model("detector", models), device))
        self._recogniser = Lazy(lambda: Recogniser(find_model("recogniser", models), device))

    def load(self) -> None:
        """Load and compile the models now. Only PP-OCR is left until a request needs it."""
        self._model.get().compile_all()
        self._recogniser.get().compile_all()

    def close(self) -> None:
        """Do nothing: the service holds no resource but memory."""

    def FindElements(
        self, request: FindElementsRequest, context: CallContext
    ) -> FindElementsResponse:
        """Detect an image's elements and, if requested, their text, text lines and search features.

        Raises:
            InvalidInput: `min_score`, `style`, `scale` or the image is invalid.
        """
        min_score = request.min_score if request.HasField("min_score") else DEFAULT_MIN_SCORE
        require_between("min_score", min_score, 0, 1)
        style = parse_style(request.style)
        scale = request.scale if request.HasField("scale") else None
        require_scale(scale)
        pixels = decode_request_image(request.image, context)
        model = self._model.get()
        with time_stage("detect"):
            result = model.detect_elements(pixels, min_score, style, context.check_deadline, scale)
        size = {"width": result.layout.width, "height": result.layout.height}
        response = FindElementsResponse(
            layout={
                **size,
                "style": result.style,
                "scale": result.scale,
                "device": result.device,
                "rotation": result.rotation,
                "screen_boxes": [*map(build_box_message, result.screen_boxes.tolist())],
                "model": model.fingerprint,
                "sights": [
                    *map(build_viewport_features_message, result.compute_viewport_features())
                ]
                if request.sights
                else None,
            },
            lines={**size, "elements": build_element_messages(result.text_lines)}
            if request.lines
            else None,
        )
        if request.text:
            elements = self._recognise_text(
                pixels, result.layout, result.text_lines, response.layout, min_score, context
            )
        else:
            elements = build_element_messages(result.layout)
        response.layout.elements.extend(elements)
        if request.confident_text:
            layout = result.layout.select_confident()
            elements = self._recognise_text(
                pixels, layout, result.text_lines, response.layout, DEFAULT_MIN_SCORE, context
            )
            response.confident_text.CopyFrom(
                common_pb2.Layout(width=layout.width, height=layout.height, elements=elements)
            )
        return response

    def ReadElements(
        self, request: ReadElementsRequest, context: CallContext
    ) -> ReadElementsResponse:
        """Recognise the text of elements that `FindElements` returned for the same image.

        Raises:
            InvalidInput: `layout` or `lines` differs from the image in size, or has a box outside
                it, or `layout.rotation` is invalid.
        """
        require_rotation(request.layout.rotation)
        pixels, input_layout = decode_request_image(request.image, context), request.layout
        layout, lines = parse_layout(input_layout), parse_layout(request.lines)
        for parsed_layout in layout, lines:
            starts, ends = parsed_layout.boxes[:, :2], parsed_layout.boxes[:, 2:]
            inside = (starts >= 0) & (starts < ends) & (ends <= pixels.shape[1::-1])
            if (parsed_layout.height, parsed_layout.width) != pixels.shape[:2] or not inside.all():
                raise InvalidInput(
                    "layout and lines must have the image's size, "
                    f"{pixels.shape[1]} x {pixels.shape[0]}, and their boxes must lie inside it"
                )
        elements = self._recognise_text(
            pixels, layout, lines, input_layout, DEFAULT_MIN_SCORE, context
        )
        output_layout = common_pb2.Layout(**get_screen_fields(input_layout), elements=elements)
        return ReadElementsResponse(layout=output_layout)

    def _recognise_text(
        self,
        pixels: Pixels,
        layout: Layout,
        lines: Layout,
        screen: common_pb2.Layout,
        min_score: float,
        context: CallContext,
    ) -> list[common_pb2.Element]:
        """Read the text of `layout`, upright and in the style that `screen` states."""
        recogniser = self._recogniser.get()
        with time_stage("read"):
            layout, texts = read_elements(
                recogniser,
                rotate_image(pixels, -screen.rotation),
                rotate_layout(layout, -screen.rotation),
                rotate_layout(lines, -screen.rotation),
                min_score,
                context.check_deadline,
                is_handwritten=screen.style == "sketch",
            )
        elements = build_element_messages(rotate_layout(layout, screen.rotation))
        for element, text in zip(elements, texts, strict=True):
            element.text = text
        return elements
