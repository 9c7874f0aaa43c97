"""Converts a model file to a graph that TensorRT accepts, so one file serves every device."""

from typing import NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxscript import optimizer

from screenlens.common.errors import Unusable
from screenlens_services.runtime.gpu.fp16 import convert_convolutions_to_fp16
from screenlens_services.runtime.model_files import ModelFile
from screenlens_services.runtime.spec import ModelSpec, Shape, Subgraph

_DATA_DEPENDENT_OPS = {"NonMaxSuppression", "NonZero", "Loop", "If"}
_MAX_FOLDED_SIZE = 1 << 26


class PreparedGraph(NamedTuple):
    """A serialized ONNX model for TensorRT, with its profiles and its output names in order."""

    content: bytes
    profiles: list[dict[str, list[Shape]]]
    """For each profile, the minimum, optimal and maximum shape of each input, in order."""
    outputs: list[str]


def prepare_graph(file: ModelFile, spec: ModelSpec) -> PreparedGraph:
    """Dequantise and optimise a model, and convert it to FP16 if `spec` allows it.

    Raises:
        Unusable: The graph has data-dependent shapes or control flow, or a dynamic axis that
            `spec.profiles` does not name.
    """
    model = onnx.load_from_string(file.content)
    if any(node.op_type in _DATA_DEPENDENT_OPS for node in model.graph.node):
        raise Unusable(f"{file.path} finds its boxes inside the network, so it needs the CPU")
    if spec.adapter:
        spec.adapter.adapt_onnx(model)
    if spec.subgraph:
        model = _extract_subgraph(model, spec.subgraph)
    _dequantise(model.graph)
    _cast_uint8_inputs(model.graph)
    # TensorRT has no sequences, wants weights as constants, and no input that is also an output.
    model = optimizer.optimize(
        model, input_size_limit=_MAX_FOLDED_SIZE, output_size_limit=_MAX_FOLDED_SIZE
    )
    if spec.gpu_fp16:
        convert_convolutions_to_fp16(model.graph)
    model.graph.ClearField("value_info")
    profiles = _build_profiles(model.graph, spec, file)
    return PreparedGraph(
        model.SerializeToString(), profiles, [port.name for port in model.graph.output]
    )


def _extract_subgraph(model: onnx.ModelProto, subgraph: Subgraph) -> onnx.ModelProto:
    ports = model.graph.input, model.graph.output
    inputs, outputs = (
        [port.name for port in side if subgraph.contains_port({port.name})] for side in ports
    )
    return onnx.utils.Extractor(model).extract_model(inputs, outputs)


def _build_profiles(
    graph: onnx.GraphProto, spec: ModelSpec, file: ModelFile
) -> list[dict[str, list[Shape]]]:
    axes = {port.name: port.type.tensor_type.shape.dim for port in graph.input}
    is_static = all(axis.dim_value for dimensions in axes.values() for axis in dimensions)
    try:
        return [
            {
                name: [
                    tuple(
                        axis.dim_value or profile[axis.dim_param][bound_index]
                        for axis in dimensions
                    )
                    for bound_index in range(3)
                ]
                for name, dimensions in axes.items()
            }
            for profile in (spec.profiles[:1] if is_static else spec.profiles)
        ]
    except KeyError as axis:
        raise Unusable(f"{file.path} has the unknown free axis {axis}") from None


def _dequantise(graph: onnx.GraphProto) -> None:
    """Replace quantisation nodes, since TensorRT supports neither uint8 nor non-zero zero points.

    Weights become floats. Activations are only clipped to their quantised range.
    """
    arrays = {array.name: numpy_helper.to_array(array) for array in graph.initializer}
    nodes = []
    for node in graph.node:
        if node.op_type not in ("QuantizeLinear", "DequantizeLinear"):
            nodes.append(node)
            continue
        (source, *_), (name,) = node.input, node.output
        scale, zero_point = (arrays[input_name] for input_name in node.input[1:])
        if node.op_type == "QuantizeLinear":
            limits = np.iinfo(zero_point.dtype)
            ends = {f"{name}/least": limits.min, f"{name}/most": limits.max}
            for end, level in ends.items():
                graph.initializer.append(_to_float_tensor((level - int(zero_point)) * scale, end))
            nodes.append(helper.make_node("Clip", [source, *ends], [name]))
        elif source in arrays:
            levels = arrays[source]
            per_output = (-1,) + (1,) * (levels.ndim - 1)
            steps = levels.astype(np.float32) - zero_point.reshape(per_output)
            graph.initializer.append(_to_float_tensor(steps * scale.reshape(per_output), name))
        else:
            nodes.append(helper.make_node("Identity", [source], [name]))
    graph.ClearField("node")
    graph.node.extend(nodes)


def _cast_uint8_inputs(graph: onnx.GraphProto) -> None:
    """Cast uint8 inputs to float first, since TensorRT supports no other operation on them."""
    for port in graph.input:
        if port.type.tensor_type.elem_type == TensorProto.UINT8:
            floats = f"{port.name}/floats"
            for node in graph.node:
                node.input[:] = [floats if name == port.name else name for name in node.input]
            cast = helper.make_node("Cast", [port.name], [floats], to=TensorProto.FLOAT)
            graph.node.insert(0, cast)
    graph.ClearField("value_info")


def _to_float_tensor(values: np.ndarray, name: str) -> TensorProto:
    return numpy_helper.from_array(np.asarray(values, np.float32), name)
