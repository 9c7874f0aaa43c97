"""A fake TensorRT that enforces the documented restrictions and computes with ONNX Runtime.

It runs on the CPU, rounding to FP16 where the graph specifies it. It shows nothing about TensorRT's
speed, nor whether the real builder accepts a graph. `test_bindings` checks its names against the
real ones.
"""

import enum
import os
import pickle
import threading
from functools import cache

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from pycuda import driver

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

__version__ = "11.0.0.0"

# The operators that the bundled networks need, from ONNX-TensorRT's table.
_OPERATORS = """Abs Add And Asinh AveragePool BatchNormalization Cast Clip Concat Constant
ConstantOfShape Conv Div Equal Erf Exp Expand Flatten Gather GatherElements GatherND Gemm Greater
HardSigmoid HardSwish Identity LayerNormalization LeakyRelu Less Log LogSoftmax MatMul Max MaxPool
Min Mul Neg Pad Pow Range Reciprocal ReduceL2 ReduceMax ReduceMean ReduceMin ReduceSum Relu Reshape
Resize Shape Sigmoid Slice Softmax Split Sqrt Squeeze Sub Tile TopK Transpose Trilu
Unsqueeze Where""".split()  # noqa: SIM905
_MUST_BE_CONSTANT = {"Conv": 1, "Slice": 3, "Squeeze": 1, "Unsqueeze": 1, "TopK": 1, "Trilu": 1}
_FLOATS = TensorProto.FLOAT, TensorProto.FLOAT16
_TYPES = (*_FLOATS, TensorProto.INT32, TensorProto.INT64, TensorProto.BOOL)

BuilderFlag = enum.Enum("BuilderFlag", "TF32")


class ILogger:
    Severity = enum.Enum("Severity", "INTERNAL_ERROR ERROR WARNING INFO VERBOSE")


def nptype(trt_type):
    return helper.tensor_dtype_to_np_dtype(trt_type).type


def _report_failure(logger, reason, result=False):
    logger.log(ILogger.Severity.ERROR, reason)
    return result


def _infer_types(model):
    graph = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True).graph
    ports = (*graph.input, *graph.value_info, *graph.output)
    types = {port.name: port.type.tensor_type.elem_type for port in ports}
    return types | {array.name: array.data_type for array in graph.initializer}


def _iter_parse_errors(model):
    graph, types = model.graph, _infer_types(model)
    constants = {array.name for array in graph.initializer}
    constants |= {node.output[0] for node in graph.node if node.op_type == "Constant"}
    inputs = {port.name for port in graph.input}
    yield from (
        f"{port.name} is both input and output" for port in graph.output if port.name in inputs
    )
    for node in graph.node:
        if node.op_type not in _OPERATORS:
            yield f"no importer for {node.op_type}"
        fixed = node.input[_MUST_BE_CONSTANT.get(node.op_type, 99) :][:1]
        yield from (f"{name} must be a constant" for name in set(fixed) - constants - {""})
        widens = node.op_type == "Cast" and types[node.output[0]] in _FLOATS
        for name in filter(None, (*node.input, *node.output)):
            is_uint8_input_cast = types[name] == TensorProto.UINT8 and name in inputs and widens
            if types[name] not in _TYPES and not is_uint8_input_cast:
                yield f"{node.op_type} cannot have {name} as type {types[name]}"


@cache
def _get_session(content):
    model = onnx.load_from_string(content)
    graph, types, nodes = model.graph, _infer_types(model), []
    for array in graph.initializer:
        if array.data_type == TensorProto.FLOAT16:
            array.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(array).astype("f"), array.name)
            )
    for node in graph.node:
        nodes.append(node)
        if types[name := node.output[0]] == TensorProto.FLOAT16:
            node.output[0] = f"{name}/exact"
            nodes.append(
                helper.make_node("Cast", node.output, [f"{name}/16"], to=TensorProto.FLOAT16)
            )
            nodes.append(helper.make_node("Cast", [f"{name}/16"], [name], to=TensorProto.FLOAT))
    graph.ClearField("node")
    graph.node.extend(nodes)
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.enable_cpu_mem_arena = 3, False
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


class INetworkDefinition:
    _model = b""


class OnnxParser:
    def __init__(self, network, logger):
        self._network, self._errors = network, []

    def parse(self, model):
        self._errors = list(_iter_parse_errors(onnx.load_from_string(model)))
        self._network._model = model
        return not self._errors

    def get_error(self, index):
        return self._errors[index]


class IOptimizationProfile:
    _ranges = None

    def set_shape(self, input, min, opt, max):
        if not all(0 <= a <= b <= c for a, b, c in zip(min, opt, max, strict=True)):
            raise ValueError(f"the shapes of {input} are out of order")
        self._ranges = (self._ranges or {}) | {input: (min, max)}


class IBuilderConfig:
    _profiles = ()

    def clear_flag(self, flag):
        assert isinstance(flag, BuilderFlag)

    def add_optimization_profile(self, profile):
        self._profiles += (profile._ranges,)
        return len(self._profiles) - 1


class Builder:
    def __init__(self, logger):
        self._logger = logger

    def create_network(self):
        return INetworkDefinition()

    def create_builder_config(self):
        return IBuilderConfig()

    def create_optimization_profile(self):
        return IOptimizationProfile()

    def build_serialized_network(self, network, config):
        for port in onnx.load_from_string(network._model).graph.input:
            axes = [axis.dim_value for axis in port.type.tensor_type.shape.dim]
            for ranges in config._profiles:
                for shape in ranges[port.name]:
                    if any(
                        fixed not in (0, length) for fixed, length in zip(axes, shape, strict=True)
                    ):
                        return _report_failure(
                            self._logger, f"the profile does not match {port.name}", None
                        )
        return memoryview(pickle.dumps((__version__, network._model, config._profiles)))


class Runtime:
    def __init__(self, logger):
        self._logger = logger

    def deserialize_cuda_engine(self, serialized_engine):
        version, model, profiles = pickle.loads(serialized_engine)
        if version != __version__:
            return _report_failure(self._logger, "the engine is of another version", None)
        engine = ICudaEngine()
        engine._logger, engine._model, engine._profiles = self._logger, model, profiles
        graph = onnx.load_from_string(model).graph
        ports = (*graph.input, *graph.output)
        engine._input_dtypes = {port.name: port.type.tensor_type.elem_type for port in ports}
        return engine


class ICudaEngine:
    def get_tensor_dtype(self, name):
        return self._input_dtypes[name]

    def create_execution_context(self):
        context = IExecutionContext()
        context._engine, context._busy, context._addresses = self, threading.Lock(), {}
        context.set_optimization_profile_async(0, 0)
        return context


@cache
def _compute_output_shapes(model, inputs):
    session = _get_session(model)
    outputs = session.run(None, {name: np.zeros(shape, dtype) for name, shape, dtype in inputs})
    return {
        port.name: output.shape for port, output in zip(session.get_outputs(), outputs, strict=True)
    }


class IExecutionContext:
    def set_optimization_profile_async(self, profile_index, stream_handle):
        self._ranges, self._shapes = self._engine._profiles[profile_index], {}
        return True

    def set_input_shape(self, name, shape):
        if not all(
            a <= length <= b for a, b, length in zip(*self._ranges[name], shape, strict=True)
        ):
            return _report_failure(
                self._engine._logger, f"{shape} is outside the profile of {name}"
            )
        self._shapes[name] = shape
        return True

    def get_tensor_shape(self, name):
        return _compute_output_shapes(self._engine._model, self._describe_inputs())[name]

    def set_tensor_address(self, name, memory):
        if memory % 256:
            return _report_failure(self._engine._logger, f"{name} is not aligned")
        self._addresses[name] = memory
        return True

    def execute_async_v3(self, stream_handle):
        assert stream_handle, "the default stream waits for all the others"
        assert self._busy.acquire(blocking=False), "two threads share a context"
        try:
            driver.Context.synchronize()
            inputs = {
                name: np.empty(shape, dtype) for name, shape, dtype in self._describe_inputs()
            }
            for name, array in inputs.items():
                driver.memcpy_dtoh(array, self._addresses[name])
            session = _get_session(self._engine._model)
            for port, array in zip(session.get_outputs(), session.run(None, inputs), strict=True):
                driver.memcpy_htod(self._addresses[port.name], array)
        finally:
            self._busy.release()
        return True

    def _describe_inputs(self):
        types = self._engine._input_dtypes
        return tuple((name, self._shapes[name], nptype(types[name])) for name in self._ranges)
