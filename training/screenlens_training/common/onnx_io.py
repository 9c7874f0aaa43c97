"""Conversion of networks from torch to ONNX for serving, and back for fine-tuning."""

import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError
from onnx import numpy_helper
from torch import Tensor, nn

from screenlens.common.atomic_file import write_atomically
from screenlens.common.errors import InvalidInput
from screenlens_services.runtime.spec import SETTINGS_KEY


def to_onnx(
    network: nn.Module,
    example_inputs: Mapping[str, Tensor],
    dynamic_shapes: Sequence[Mapping[int, Any]],
    output_names: Sequence[str],
) -> onnx.ModelProto:
    """Export `network` to ONNX. Initializers keep their torch names, so they can be loaded back.

    Args:
        network: The module to export. It is switched to evaluation mode.
        example_inputs: A tensor for each ONNX input name, in the order of `forward`'s parameters.
        dynamic_shapes: For each input, the `torch.export.Dim` of each dynamic axis.
        output_names: The ONNX output names.
    """
    with warnings.catch_warnings(action="ignore"):
        onnx_program = torch.onnx.export(
            network.eval(),
            tuple(example_inputs.values()),
            input_names=list(example_inputs),
            output_names=output_names,
            dynamic_shapes=tuple(dynamic_shapes),
            opset_version=18,
            optimize=False,
            verbose=False,
        )
    assert onnx_program is not None
    model: onnx.ModelProto = onnx_program.model_proto
    return model


def save_model(model: onnx.ModelProto, settings: Mapping[str, Any], path: Path) -> None:
    """Validate `model` and write it atomically, with `settings` as JSON in its metadata."""
    graph = model.graph
    # The exporter records each node's source file and line, which would leak local paths.
    for proto in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        proto.ClearField("metadata_props")
    graph.ClearField("value_info")
    onnx.helper.set_model_props(model, {SETTINGS_KEY: json.dumps(settings)})
    onnx.checker.check_model(model)
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as file:
        file.write(model.SerializeToString())


def read_model(path: Path, role: str) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Read a file written by `save_model`.

    Args:
        path: The ONNX file.
        role: The expected `role` setting, such as "detector".

    Returns:
        The settings, and the dequantised weights by torch name.

    Raises:
        InvalidInput: If the file is corrupt or has another role.
    """
    try:
        model = onnx.load(path)
        properties = {entry.key: entry.value for entry in model.metadata_props}
        settings = json.loads(properties[SETTINGS_KEY])
    except (DecodeError, KeyError):
        raise InvalidInput(f"{path} is damaged, or is not a Screenlens model") from None
    if settings["role"] != role:
        raise InvalidInput(f"{path} is not a Screenlens {role}")
    arrays = {array.name: numpy_helper.to_array(array) for array in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in arrays:
            quantised, scale, zero_point = (arrays[name] for name in node.input)
            channel_shape = (-1,) + (1,) * (quantised.ndim - 1)
            values = (quantised - zero_point.reshape(channel_shape)) * scale.reshape(channel_shape)
            arrays[node.input[0].removesuffix("_quantized")] = values.astype(np.float32)
    return settings, {name: torch.tensor(array) for name, array in arrays.items()}


def require_weights(path: Path, weights: Mapping[str, Tensor], names: Iterable[str]) -> None:
    """Raise `InvalidInput` unless `weights`, read from `path`, has all of `names`."""
    for name in names:
        if name not in weights:
            raise InvalidInput(
                f"{path} has no weight {name!r}: it has another architecture, or was trained "
                "before Screenlens 0.6.0"
            )


def load_weights(network: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Load `network`'s state from `weights`, ignoring entries that it does not have."""
    network.load_state_dict({name: weights[name] for name in network.state_dict()})
