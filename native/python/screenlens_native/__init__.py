"""Screenlens's C++ and CUDA kernels. Each releases the GIL and breaks ties by index."""

from screenlens_native._kernels import (
    BUILT_WITH_CUDA,
    MAX_NEIGHBOURS,
    MAX_NMS_BOXES,
    DeviceError,
    VectorIndex,
    decode_and_nms,
    gpu_names,
    instruction_set,
    instruction_sets,
    nms,
    rasterise,
    unfilter_png,
    use_instruction_set,
)

__all__ = [
    "BUILT_WITH_CUDA",
    "MAX_NEIGHBOURS",
    "MAX_NMS_BOXES",
    "DeviceError",
    "VectorIndex",
    "decode_and_nms",
    "gpu_names",
    "instruction_set",
    "instruction_sets",
    "nms",
    "rasterise",
    "unfilter_png",
    "use_instruction_set",
]
