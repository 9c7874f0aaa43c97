"""Construction of appearance.onnx from the detector's first layers and an ImageNet MobileNet."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from screenlens_services.imaging.pixels import Pixels
from screenlens_services.perception.viewport_crop import LANDSCAPE_SIZE
from screenlens_training.common import onnx_io
from screenlens_training.detector.backbones import (
    IMAGENET_MEAN,
    IMAGENET_STD,
    load_imagenet_mobilenet,
)
from screenlens_training.detector.export import quantise_model
from screenlens_training.detector.network import DetectorNetwork, apply_stem

_STAGE_END_INDICES = (3, 6, 10, 12, 15)
_SIDE_MULTIPLE_PIXELS = 96


class AppearanceNetwork(nn.Module):
    """Texture statistics of two backbones: the detector for UI, MobileNet for photos and colour."""

    def __init__(self, detector: DetectorNetwork) -> None:
        super().__init__()
        first, second, third, _ = (list(stage.children()) for stage in detector.stages)
        self.stem = detector.stem
        self.interface = nn.Sequential(*first, *second, third[0])
        self.photographic = load_imagenet_mobilenet()[: _STAGE_END_INDICES[-1] + 1]

    def compute_statistics(self, images: Tensor) -> dict[str, list[Tensor]]:
        """Return each backbone's statistics blocks for uint8 images (batch, height, width, 3)."""
        maps = self.interface(apply_stem(self.stem, images.float()))
        statistics = {"interface": _compute_texture_statistics(maps), "photographic": []}
        pixels = images.permute(0, 3, 1, 2).float()
        reduced_size = [2 * (side // 3) for side in pixels.shape[2:]]
        maps = (
            functional.interpolate(pixels, reduced_size, mode="bilinear") - IMAGENET_MEAN
        ) / IMAGENET_STD
        for index, layer in enumerate(self.photographic):
            maps = layer(maps)
            if index in _STAGE_END_INDICES:
                statistics["photographic"] += _compute_texture_statistics(maps)
        return statistics

    def forward(self, images: Tensor) -> Tensor:
        return torch.cat(
            [block for blocks in self.compute_statistics(images).values() for block in blocks], 1
        )


def _compute_texture_statistics(feature_maps: Tensor) -> list[Tensor]:
    """Return per-channel statistics and the correlations between channels.

    The statistics are the mean, the standard deviation, the between-row deviation as a fraction of
    it, and the mean absolute vertical gradient.
    """
    rows = feature_maps.mean(dim=3)
    mean = rows.mean(dim=2, keepdim=True)
    centred = feature_maps.flatten(2) - mean
    covariance = centred @ centred.transpose(1, 2) / centred.shape[2]
    channels = covariance.shape[1]
    deviation = covariance.flatten(1)[:, :: channels + 1].sqrt()
    banding = (rows - mean).square().mean(dim=2).sqrt() / (deviation + 1e-3)
    vertical_gradient = (feature_maps[:, :, 1:] - feature_maps[:, :, :-1]).abs().mean(dim=(2, 3))
    correlation = covariance / (deviation[:, None] * deviation[:, :, None] + 1e-4)
    # The matrix is symmetric, so the two diagonal blocks' triangles are packed into one block.
    half = channels // 2
    corners = correlation[:, :half, :half].triu(1) + correlation[:, half:, half:].tril(-1)
    pairs = torch.cat([corners, correlation[:, :half, half:]], 2).flatten(1)
    return [mean[:, :, 0], deviation, banding, vertical_gradient, pairs]


def export_appearance(
    network: AppearanceNetwork, calibration_images: Iterable[Pixels], path: Path
) -> None:
    """Write `network` as an ONNX model, with the detector's layers calibrated for int8.

    MobileNet loses too much accuracy in int8, so its weights are stored as int8 but run in float32.
    """
    example, axis = torch.zeros(1, *LANDSCAPE_SIZE[::-1], 3, dtype=torch.uint8), torch.export.Dim
    sides = {
        1: _SIDE_MULTIPLE_PIXELS * axis("rows", min=2),
        2: _SIDE_MULTIPLE_PIXELS * axis("columns", min=2),
    }
    model = onnx_io.to_onnx(network, {"pictures": example}, [sides], ["features"])
    mobilenet_nodes = [
        node for node in model.graph.node if node.op_type == "Conv" and "photo" in node.input[1]
    ]
    model = quantise_model(model, calibration_images, [node.name for node in mobilenet_nodes])
    _quantise_weights(model.graph, {node.input[1] for node in mobilenet_nodes})
    with torch.no_grad():
        blocks = {
            name: [block.shape[1] for block in statistics]
            for name, statistics in network.compute_statistics(example).items()
        }
    onnx_io.save_model(model, {"role": "appearance", "blocks": blocks}, path)


def _quantise_weights(graph: onnx.GraphProto, initializer_names: set[str]) -> None:
    """Store the named initializers as int8, with nodes that convert them back to float32."""
    for weights in [array for array in graph.initializer if array.name in initializer_names]:
        name, values = weights.name, numpy_helper.to_array(weights)
        scale = np.abs(values).max(axis=(1, 2, 3), keepdims=True).clip(1e-12) / 127
        weights.CopyFrom(numpy_helper.from_array((values / scale).round().astype("b"), f"{name}_8"))
        graph.initializer.append(numpy_helper.from_array(scale, f"{name}_step"))
        cast = helper.make_node("Cast", [f"{name}_8"], [f"{name}_32"], to=onnx.TensorProto.FLOAT)
        graph.node.insert(0, helper.make_node("Mul", [f"{name}_32", f"{name}_step"], [name]))
        graph.node.insert(0, cast)
