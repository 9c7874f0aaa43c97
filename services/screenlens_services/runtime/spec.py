"""The options with which the runtime compiles and runs a network."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

Shape = tuple[int, ...]
Profile = Mapping[str, tuple[int, int, int]]
"""The minimum, optimal and maximum length of each dynamic axis, by its name in the ONNX file."""

SETTINGS_KEY = "screenlens"


@dataclass(frozen=True)
class GraphAdapter:
    """Functions that adapt a third-party model's graph, one for each backend."""

    adapt_openvino: Callable[[Any], tuple[Any, dict[str, Any]]]
    """Returns the adapted OpenVINO model and its settings."""
    adapt_onnx: Callable[[Any], None]
    """Modifies the ONNX model in place, for TensorRT."""


@dataclass(frozen=True)
class Subgraph:
    """One of several independent graphs in an ONNX file."""

    name: str
    contains_port: Callable[[Set[str]], bool]
    """Returns whether the input or output with these tensor names belongs to the subgraph."""


@dataclass(frozen=True)
class ModelSpec:
    """How to compile and run a network. `role` must match the role in the file's settings."""

    role: str
    static_shapes: Sequence[Shape] = ()
    """Shapes of the first input to compile separately for the CPU, which is about 10% faster."""
    profiles: Sequence[Profile] = ()
    """TensorRT optimization profiles. The first that fits is used. If none fits, the CPU is."""
    batched: bool = False
    """Whether every input and output has a first axis of independent rows."""
    cpu_max_batch_size: int = 1
    """The maximum rows of a CPU batch. Raise it only for a network that is faster in batches."""
    cpu_fp16: bool = False
    """Whether to use 16-bit floats on processors where that is faster."""
    cpu_kernel_cache_size: int = 300
    """Kernels cached for past shapes. OpenVINO's default of 5,000 took 130 MB more, for no gain."""
    gpu_fp16: bool = True
    """Whether convolutions run in FP16 on the GPU."""
    subgraph: Subgraph | None = None
    adapter: GraphAdapter | None = None

    @property
    def name(self) -> str:
        """The network's name in logs, metrics and cache files."""
        return f"{self.role} {self.subgraph.name}" if self.subgraph else self.role
