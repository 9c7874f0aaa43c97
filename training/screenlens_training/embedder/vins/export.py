"""Export of the VINS embedder to ONNX, and import from it."""

from pathlib import Path

import torch

from screenlens.common.errors import InvalidInput
from screenlens_services.indexer.embedding.layout_rasteriser import RASTER_SIDE
from screenlens_training.common import onnx_io
from screenlens_training.embedder.vins.network import PALETTE, VinsEmbedderNetwork


def export_embedder(network: VinsEmbedderNetwork, path: Path) -> None:
    """Write `network` as an ONNX model that the indexer can load."""
    batch = torch.export.Dim("batch")
    examples = {
        "pictures": torch.zeros(2, RASTER_SIDE, RASTER_SIDE, 4, dtype=torch.uint8),
        "present": torch.zeros(2, len(PALETTE)),
    }
    model = onnx_io.to_onnx(network, examples, [{0: batch}, {0: batch}], ["vectors"])
    attended_layers = len(network.encoder.attention)
    settings = {"role": "embedder", "palette": PALETTE, "attended_layers": attended_layers}
    onnx_io.save_model(model, settings, path)


def import_embedder(path: Path) -> VinsEmbedderNetwork:
    """Load an exported VINS embedder, raising `InvalidInput` for any other model."""
    settings, weights = onnx_io.read_model(path, "embedder")
    if "palette" not in settings:
        raise InvalidInput(f"{path} is not VINS's embedder")
    network = VinsEmbedderNetwork(len(settings["palette"]), settings["attended_layers"]).eval()
    onnx_io.load_weights(network, weights)
    return network
