"""Export of the detector to an int8 ONNX file, and import from it."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization

from screenlens_services.core.kinds import EXCLUSIVE_KIND_GROUPS
from screenlens_services.detector.grid import STRIDES
from screenlens_services.imaging.pixels import Pixels
from screenlens_training.common import onnx_io
from screenlens_training.detector.network import PIXEL_MEAN, PIXEL_STD, DetectorNetwork


def export_detector(
    network: DetectorNetwork,
    kinds: Sequence[str],
    path: Path,
    calibration: Iterable[Pixels] | None = None,
) -> None:
    """Write `network` as an ONNX model that the detector service can load.

    Args:
        network: The trained network, on the CPU.
        kinds: The kind of each class output.
        path: The file to write.
        calibration: Network inputs for int8 quantisation of the convolutions. None keeps float32.
    """
    stride, axis = STRIDES[-1], torch.export.Dim
    model = onnx_io.to_onnx(
        network,
        {"pictures": torch.zeros(2, 4 * stride, 3 * stride, 3, dtype=torch.uint8)},
        [{0: axis("batch"), 1: stride * axis("rows"), 2: stride * axis("columns")}],
        ["logits", "offsets", "styles", "features"]
        + (["zoom", "rotations"] if network.geometry else []),
    )
    if calibration is not None:
        model = quantise_model(model, calibration)
    settings = {"role": "detector", "kinds": list(kinds), "greyscale": network.greyscale}
    onnx_io.save_model(model, settings | {"rivals": EXCLUSIVE_KIND_GROUPS}, path)


def import_detector(path: Path) -> tuple[DetectorNetwork, list[str]]:
    """Load an exported detector, dequantised, and return the network and its kinds."""
    settings, weights = onnx_io.read_model(path, "detector")
    has_geometry = "geometry.zoom.bias" in weights
    network = DetectorNetwork(len(settings["kinds"]), has_geometry=has_geometry).eval()
    onnx_io.require_weights(path, weights, network.state_dict())
    network.greyscale = settings["greyscale"]
    onnx_io.load_weights(network, weights)
    return network, settings["kinds"]


class _CalibrationDataReader:
    """Feeds images to ONNX Runtime's calibrator, one per batch."""

    def __init__(self, images: Iterable[Pixels]) -> None:
        self._feeds = ({"pictures": pixels[None]} for pixels in images)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._feeds, None)


def quantise_model(
    model: onnx.ModelProto, calibration_images: Iterable[Pixels], excluded_nodes: Sequence[str] = ()
) -> onnx.ModelProto:
    """Statically quantise the convolutions and max pooling of `model` to 8 bits.

    Args:
        model: A float32 model whose first convolution is the detector's stem.
        calibration_images: Network inputs, uint8 (height, width, 3).
        excluded_nodes: Names of nodes to keep in float32.
    """
    stem = next(node for node in model.graph.node if node.op_type == "Conv")
    input_quantisation = {
        "scale": np.array(1 / PIXEL_STD, "f"),
        "zero_point": np.array(PIXEL_MEAN, "B"),
    }
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "int8.onnx")
        quantization.quantize_static(
            model,
            path,
            _CalibrationDataReader(calibration_images),
            op_types_to_quantize=["Conv", "MaxPool"],
            nodes_to_exclude=list(excluded_nodes),
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            # Without VNNI, x86 adds pairs of products in 16 bits, which 8-bit weights can overflow.
            reduce_range=True,
            extra_options={
                "CalibMovingAverage": True,
                # Quantising only convolution inputs lets the runtime fuse additions and ReLUs.
                "OpTypesToExcludeOutputQuantization": ["Conv"],
                "ForceQuantizeNoInputCheck": True,
                "TensorQuantOverrides": {stem.input[0]: [input_quantisation]},
            },
        )
        return onnx.load(path)
