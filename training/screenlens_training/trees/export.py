"""Export of a tree network as one ONNX file with an encoder graph and a decoder step graph."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from screenlens_services.generator.view_tree.beam_search import DecoderInput
from screenlens_services.generator.view_tree.model import STEP_OUTPUTS, TreeModel
from screenlens_services.generator.view_tree.model_inputs import SCALAR_FEATURE_COUNT
from screenlens_training.common.onnx_io import load_weights, read_model, save_model, to_onnx
from screenlens_training.trees.elements_network import ElementsNetwork
from screenlens_training.trees.network import TransformerConfig, TreeDecoder
from screenlens_training.trees.pixels_network import INPUT_SIZE, PixelsNetwork

TreeNetwork = ElementsNetwork | PixelsNetwork


class DecoderStep(nn.Module):
    """Runs one decoder step for every beam hypothesis, with cached keys and values."""

    def __init__(self, decoder: TreeDecoder) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        *step_inputs, past_key_values, attention_mask = inputs[:7]
        attention_mask = nn.functional.pad(attention_mask, (0, 1), value=1)
        outputs = self.decoder(
            tuple(tensor[:, None] for tensor in step_inputs),
            past_key_values,
            attention_mask,
            inputs[7:],
        )
        return tuple(output[:, 0] for output in outputs)


def export_tree(network: TreeNetwork, path: Path) -> None:
    """Write `network` as an ONNX model that the generator can load."""
    config = network.encoder.config
    network = network.cpu().eval().to(memory_format=torch.contiguous_format)
    rows, hypotheses, steps = (torch.export.Dim(name) for name in ("rows", "drafts", "steps"))
    dynamic_axes: list[dict[int, object]]
    if isinstance(network, PixelsNetwork):
        inputs = {"pictures": torch.zeros(1, *INPUT_SIZE[::-1], 3, dtype=torch.uint8)}
        dynamic_axes, extra_outputs = [{}], ["leaf_kinds", "leaf_boxes"]
    else:
        inputs = {
            "boxes": torch.rand(1, 11, 4),
            "labels": torch.zeros(1, 11, 3, dtype=torch.int64),
            "traits": torch.rand(1, 11, SCALAR_FEATURE_COUNT),
        }
        dynamic_axes, extra_outputs = [{1: rows}] * 3, []
    with torch.no_grad():
        encoded = network(*inputs.values())[: 5 + 2 * config.layers]
    names = [f"encoded_{index}" for index in range(len(encoded))]
    encoder = to_onnx(network, inputs, dynamic_axes, names + extra_outputs)

    settings = _build_settings(network)
    decoder_inputs = vars(DecoderInput.create_zeros(5, encoded[0].shape[1]))
    step_inputs = {
        **{name: torch.from_numpy(array) for name, array in decoder_inputs.items()},
        "past": torch.zeros(5, 7, *settings["past"]),
        "seen": torch.zeros(7),
        **{
            f"read_{name}": tensor.contiguous() for name, tensor in zip(names, encoded, strict=True)
        },
    }
    step_axes = (
        *[{0: hypotheses}] * 4,
        *(
            {0: hypotheses, 1: rows},
            {0: hypotheses, 1: steps},
            {0: steps},
            {1: rows},
            {1: rows, 2: rows},
        ),
        *[{1: rows}] * 3,
        *[{2: rows}] * 2 * config.layers,
    )
    step = to_onnx(DecoderStep(network.decoder), step_inputs, [step_axes], STEP_OUTPUTS)  # type: ignore[list-item]
    save_model(_merge_graphs(encoder, step), settings, path)


def create_eager_model(network: TreeNetwork) -> TreeModel:
    """Return a `TreeModel` that runs `network` in torch, with the inference beam search."""

    def run_on_arrays(module: nn.Module, *arrays: NDArray[Any]) -> list[NDArray[Any]]:
        with torch.inference_mode():
            return [output.numpy() for output in module(*map(torch.from_numpy, arrays))]

    step = DecoderStep(network.eval().decoder)
    return TreeModel(
        partial(run_on_arrays, network), partial(run_on_arrays, step), _build_settings(network)
    )


def _build_settings(network: TreeNetwork) -> dict[str, Any]:
    config = network.encoder.config
    return {
        "role": "tree",
        "shape": asdict(config),
        "past": [config.layers, 2 * config.width],
        "size": INPUT_SIZE if isinstance(network, PixelsNetwork) else None,
    }


def _merge_graphs(encoder: onnx.ModelProto, decoder_step: onnx.ModelProto) -> onnx.ModelProto:
    """Merge both graphs. The step's internal names are prefixed, as they collide otherwise."""
    weights = {
        initializer.name
        for initializer in decoder_step.graph.initializer
        if initializer.name.startswith("decoder.")
    }
    preserved_names = {
        "",
        *weights,
        *(port.name for port in (*decoder_step.graph.input, *decoder_step.graph.output)),
    }
    for node in decoder_step.graph.node:
        node.name = f"step/{node.name}"
        for names in (node.input, node.output):
            names[:] = [name if name in preserved_names else f"step/{name}" for name in names]
    for initializer in decoder_step.graph.initializer:
        initializer.name = (
            initializer.name if initializer.name in preserved_names else f"step/{initializer.name}"
        )
    encoder_initializers = [
        initializer for initializer in encoder.graph.initializer if initializer.name not in weights
    ]
    encoder.graph.ClearField("initializer")
    encoder.graph.initializer.extend(encoder_initializers)
    encoder.graph.MergeFrom(decoder_step.graph)
    return encoder


def import_tree(path: Path) -> TreeNetwork:
    """Load an exported tree network."""
    settings, weights = read_model(path, "tree")
    config = TransformerConfig(**settings["shape"])
    network = PixelsNetwork(config) if settings["size"] else ElementsNetwork(config)
    load_weights(network, weights)
    return network
