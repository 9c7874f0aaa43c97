"""Writes the recogniser as an int8 ONNX file, and loads such a file for further training."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization

from screenlens_services.detector.ocr.line_images import (
    COLUMNS_PER_STEP,
    LINE_HEIGHT,
    PADDING_VALUE,
    GreyImage,
)
from screenlens_training.common import onnx_io
from screenlens_training.recogniser.alphabet import ALPHABET
from screenlens_training.recogniser.network import PIXEL_SCALE, RecogniserNetwork

_ROLE = "recogniser"


def export_recogniser(
    network: RecogniserNetwork,
    path: Path,
    calibration_strips: GreyImage | None = None,
    alphabet: Sequence[str] = ALPHABET,
) -> None:
    """Write `network` to `path`.

    Args:
        network: A network on the CPU, without batch norms.
        path: The ONNX file.
        calibration_strips: Inputs (count, 32, width) that set the int8 activation ranges. If None,
            the model stays in float32.
        alphabet: The character of each of the network's classes.
    """
    model = onnx_io.to_onnx(
        network,
        {"strips": torch.zeros(2, LINE_HEIGHT, 256, dtype=torch.uint8)},
        [{0: torch.export.Dim("batch"), 2: COLUMNS_PER_STEP * torch.export.Dim("steps")}],
        ["logits"],
    )
    if calibration_strips is not None:
        model = _quantise_model(model, calibration_strips)
    onnx_io.save_model(model, {"role": _ROLE, "alphabet": list(alphabet)}, path)


def import_recogniser(path: Path) -> RecogniserNetwork:
    """Load an exported model as a float32 network whose classes are ALPHABET.

    Classes are matched by character, so a model with another alphabet can be trained further.

    Raises:
        InvalidInput: If `path` is not a Screenlens recogniser.
    """
    settings, weights = onnx_io.read_model(path, _ROLE)
    saved_indices = {character: index for index, character in enumerate(settings["alphabet"])}
    rows = torch.tensor([saved_indices.get(character, -1) for character in ALPHABET])
    for name in "classifier.weight", "classifier.bias":
        # A new class (row -1) starts with the mean logit, so it never wins.
        weights[name] = torch.cat([weights[name], weights[name].mean(0, keepdim=True)])[rows]
    network = RecogniserNetwork(len(ALPHABET))
    onnx_io.load_weights(network, weights)
    return network.eval()


class _CalibrationReader:
    def __init__(self, strips: GreyImage) -> None:
        self._inputs = ({"strips": strip[None]} for strip in strips)

    def get_next(self) -> dict[str, GreyImage] | None:
        return next(self._inputs, None)


def _quantise_model(model: onnx.ModelProto, strips: GreyImage) -> onnx.ModelProto:
    stem = next(node for node in model.graph.node if node.op_type == "Conv")
    lossless = {"scale": np.array(1 / PIXEL_SCALE, "f"), "zero_point": np.array(PADDING_VALUE, "B")}
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "int8.onnx")
        quantization.quantize_static(
            model,
            path,
            _CalibrationReader(strips),
            op_types_to_quantize=["Conv"],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            # Without VNNI, x86 accumulates pairs of products in int16, which int8 weights overflow.
            reduce_range=True,
            extra_options={
                "CalibMovingAverage": True,
                "OpTypesToExcludeOutputQuantization": ["Conv"],
                "TensorQuantOverrides": {stem.input[0]: [lossless]},
            },
        )
        return onnx.load(path)
