"""Export of `EmbedderNetwork` to ONNX, and import from it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from screenlens_services.core.layout import Layout
from screenlens_services.core.viewports import Viewport
from screenlens_services.indexer.embedding.preprocess import build_inputs
from screenlens_training.common import onnx_io
from screenlens_training.embedder.network import (
    SUBVECTOR_DIMENSIONS,
    SUBVECTOR_WEIGHTS,
    EmbedderNetwork,
)


def export_embedder(network: EmbedderNetwork, metadata: Mapping[str, Any], path: Path) -> None:
    """Write `network` as an ONNX model that the indexer can load.

    Args:
        network: The trained network, on the CPU.
        metadata: `topics`, `topic_styles`, and `detector`: the fingerprint of the detector whose
            features the heads were fitted on.
        path: The file to write.
    """
    inputs = build_inputs(Viewport(Layout.from_rows(1, 1, []), ""), with_features=False)
    examples = {name: torch.from_numpy(array)[None] for name, array in inputs._asdict().items()}
    model = onnx_io.to_onnx(network, examples, [{}] * len(examples), ["vectors", "finished"])
    settings = {
        **metadata,
        "role": "embedder",
        "parts": SUBVECTOR_DIMENSIONS,
        "shares": SUBVECTOR_WEIGHTS,
    }
    onnx_io.save_model(model, settings, path)


def import_embedder(path: Path) -> tuple[EmbedderNetwork, dict[str, Any]]:
    """Load an exported embedder, and return the network and its settings."""
    settings, weights = onnx_io.read_model(path, "embedder")
    network = EmbedderNetwork(len(settings["topics"])).eval()
    onnx_io.load_weights(network, weights)
    return network, settings
