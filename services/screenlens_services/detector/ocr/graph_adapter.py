"""Adapts PP-OCR's graph to take RGB bytes, and to output only each time step's top class."""

from typing import Any

import numpy as np

from screenlens_services.runtime.openvino_backend import import_openvino
from screenlens_services.runtime.spec import GraphAdapter

PPOCR_ROLE = "CJK recogniser"
_MID_GREY = 127.5


def _adapt_for_openvino(model: Any) -> tuple[Any, dict[str, Any]]:
    runtime = import_openvino()
    characters = model.get_rt_info(["framework", "character"]).astype(str).splitlines()
    probabilities = model.get_results()[0].input_value(0)
    top_class = runtime.opset13.topk(probabilities, 1, axis=2, mode="max", sort="value")
    processor = runtime.preprocess.PrePostProcessor(
        runtime.Model(top_class.outputs(), model.get_parameters())
    )
    processor.input().tensor().set_element_type(runtime.Type.u8).set_layout(runtime.Layout("NHWC"))
    processor.input().model().set_layout(runtime.Layout("NCHW"))
    floats = processor.input().preprocess().convert_element_type()
    floats.reverse_channels().mean(_MID_GREY).scale(_MID_GREY)
    return processor.build(), {"role": PPOCR_ROLE, "characters": characters}


def _adapt_for_onnx(model: Any) -> None:
    from onnx import TensorProto, helper, numpy_helper

    graph, make_node, make_port = model.graph, helper.make_node, helper.make_tensor_value_info
    original_input, probabilities = graph.input.pop(), graph.output.pop()
    height = original_input.type.tensor_type.shape.dim[2].dim_value
    constants = {"bgr": np.array([2, 1, 0]), "grey": np.array(_MID_GREY, "f"), "k": np.array([1])}
    graph.initializer.extend(map(numpy_helper.from_array, constants.values(), constants))
    graph.input.append(make_port("strips", TensorProto.UINT8, ["lines", height, "width", 3]))
    preprocessing = [
        make_node("Cast", ["strips"], ["floats"], to=TensorProto.FLOAT),
        make_node("Transpose", ["floats"], ["planes"], perm=[0, 3, 1, 2]),
        make_node("Gather", ["planes", "bgr"], ["reversed"], axis=1),
        make_node("Sub", ["reversed", "grey"], ["centred"]),
        make_node("Div", ["centred", "grey"], [original_input.name]),
    ]
    for index, node in enumerate(preprocessing):
        graph.node.insert(index, node)
    outputs = {"confidences": TensorProto.FLOAT, "classes": TensorProto.INT64}
    graph.node.append(make_node("TopK", [probabilities.name, "k"], list(outputs), axis=2))
    for name, element_type in outputs.items():
        graph.output.append(make_port(name, element_type, ["lines", "steps", 1]))


PPOCR_ADAPTER = GraphAdapter(_adapt_for_openvino, _adapt_for_onnx)
