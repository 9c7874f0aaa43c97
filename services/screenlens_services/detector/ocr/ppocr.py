"""Reads Chinese, Japanese and handwritten lines with the PP-OCR model in RapidOCR's package."""

from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.boxes import Boxes
from screenlens_services.detector.ocr.cropping import expand_boxes
from screenlens_services.detector.ocr.graph_adapter import PPOCR_ADAPTER, PPOCR_ROLE
from screenlens_services.detector.ocr.words import DecodedLine, find_emitting_steps
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.imaging.resize import resize_image
from screenlens_services.runtime.device import CPU, Device
from screenlens_services.runtime.model_files import ModelFile
from screenlens_services.runtime.network import Network
from screenlens_services.runtime.spec import ModelSpec

_MODEL_PATH = "models/PP-OCRv6_rec_small.onnx"
_LINE_HEIGHT = 48
_COLUMNS_PER_STEP = 8
_WIDTH_MULTIPLE = 32
_MAX_WIDTH = 4096
_COLUMNS_PER_BATCH = 1536
_PADDING_VALUE = 128
_SPEC = ModelSpec(
    PPOCR_ROLE,
    profiles=[
        {"lines": (1, 6, 48), "width": (_WIDTH_MULTIPLE, 256, _COLUMNS_PER_BATCH // 2)},
        {"lines": (1, 1, 4), "width": (_COLUMNS_PER_BATCH // 2, 1024, _MAX_WIDTH)},
    ],
    batched=True,
    cpu_fp16=True,
    adapter=PPOCR_ADAPTER,
)


class PpocrRecogniser:
    """Runs PP-OCR on batches of lines of similar width. Thread-safe."""

    def __init__(self, device: Device = CPU) -> None:
        package = find_spec("rapidocr")
        assert package
        assert package.origin
        self._network = Network(ModelFile(Path(package.origin).parent / _MODEL_PATH), _SPEC, device)
        self._alphabet = np.array(["", *self._network.settings["characters"], " "])

    def decode_lines(
        self, image: Pixels, boxes: Boxes, check_deadline: Callable[[], object] = lambda: None
    ) -> list[DecodedLine]:
        """Decode the line in each of `boxes`. `check_deadline` is called before each batch."""
        crops = expand_boxes(boxes, image)
        aspect_ratios = (crops[:, 2] - crops[:, 0]) / (crops[:, 3] - crops[:, 1])
        widths = (aspect_ratios * _LINE_HEIGHT).clip(_COLUMNS_PER_STEP, _MAX_WIDTH).astype(int)
        lines: dict[int, DecodedLine] = {}
        for indices, batch_width in _group_by_width(widths.tolist()):
            check_deadline()
            batch = np.full((len(indices), _LINE_HEIGHT, batch_width, 3), _PADDING_VALUE, np.uint8)
            for row, index in zip(batch, indices, strict=True):
                (left, top, right, bottom), width = crops[index], int(widths[index])
                row[:, :width] = resize_image(image[top:bottom, left:right], width, _LINE_HEIGHT)
            for index, *outputs in zip(indices, *self._network.run(batch), strict=True):
                probabilities, classes = (output[:, 0] for output in outputs)
                left, _, right, _ = crops[index]
                step_width = (right - left) / widths[index] * _COLUMNS_PER_STEP
                lines[index] = self._decode_line(classes, probabilities, left, step_width)
        return [lines[index] for index in range(len(boxes))]

    def _decode_line(
        self,
        classes: NDArray[np.integer],
        probabilities: NDArray[np.float32],
        left: int,
        step_width: float,
    ) -> DecodedLine:
        steps = find_emitting_steps(classes)
        text = "".join(self._alphabet[classes[steps]])
        return DecodedLine(text, left + (steps + 0.5) * step_width, probabilities[steps])


def _group_by_width(widths: Sequence[int]) -> Iterator[tuple[list[int], int]]:
    """Yield the indices of lines of similar width, and the width that they are padded to."""
    pending = sorted(range(len(widths)), key=widths.__getitem__)
    while pending:
        batch_width = -(-widths[pending[-1]] // _WIDTH_MULTIPLE) * _WIDTH_MULTIPLE
        indices = [pending.pop()]
        while pending and len(indices) < _COLUMNS_PER_BATCH // batch_width:
            if widths[pending[-1]] < 0.85 * batch_width - _WIDTH_MULTIPLE:
                break
            indices.append(pending.pop())
        yield indices, batch_width
