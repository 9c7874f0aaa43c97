"""Rewrites an ONNX graph to mixed precision. TensorRT 11 takes precision from the graph's types."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

# Operators between convolutions with little risk of overflow. Large reductions stay in FP32.
_FP16_PROPAGATING_OPS = {
    "Add",
    "Clip",
    "Concat",
    "HardSigmoid",
    "HardSwish",
    "MaxPool",
    "Mul",
    "Relu",
    "Resize",
}


def convert_convolutions_to_fp16(graph: onnx.GraphProto) -> None:
    """Convert `graph`'s convolutions to FP16 in place. Its inputs and outputs keep their types.

    An operator in `_FP16_PROPAGATING_OPS` is also converted if all of its non-constant inputs are
    FP16.
    """
    constants = {array.name: array for array in graph.initializer}
    nodes: list[onnx.NodeProto] = []
    produced_in_fp16: set[str] = set()
    available_in_fp16: set[str] = set()

    def cast_to_fp16(name: str) -> str:
        if name not in available_in_fp16 and name in constants:
            values = numpy_helper.to_array(constants[name]).astype(np.float16)
            constants[_get_fp16_name(name)] = numpy_helper.from_array(values, _get_fp16_name(name))
        elif name not in available_in_fp16:
            nodes.append(
                helper.make_node("Cast", [name], [_get_fp16_name(name)], to=TensorProto.FLOAT16)
            )
        available_in_fp16.add(name)
        return _get_fp16_name(name)

    def cast_to_fp32(name: str) -> None:
        if name in produced_in_fp16 - restored:
            nodes.append(
                helper.make_node("Cast", [_get_fp16_name(name)], [name], to=TensorProto.FLOAT)
            )
            restored.add(name)

    restored: set[str] = set()
    for node in graph.node:
        values = node.input[:1] if node.op_type in ("Resize", "Shape") else list(node.input)
        variable_inputs = {name for name in values if name and name not in constants}
        has_only_fp16_inputs = bool(variable_inputs) and variable_inputs <= produced_in_fp16
        if node.op_type == "Conv" or (
            has_only_fp16_inputs and node.op_type in (*_FP16_PROPAGATING_OPS, "Shape")
        ):
            node.input[: len(values)] = [name and cast_to_fp16(name) for name in values]
            if node.op_type != "Shape":
                produced_in_fp16.add(node.output[0])
                available_in_fp16.add(node.output[0])
                node.output[0] = _get_fp16_name(node.output[0])
        for name in node.input:
            cast_to_fp32(name)
        nodes.append(node)
    for port in graph.output:
        cast_to_fp32(port.name)

    used = {name for node in nodes for name in node.input}
    graph.ClearField("node")
    graph.ClearField("initializer")
    graph.node.extend(nodes)
    graph.initializer.extend(array for name, array in constants.items() if name in used)


def _get_fp16_name(name: str) -> str:
    return f"{name}/half"
