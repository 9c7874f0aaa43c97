"""Selection of the training device and its floating-point precision."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode


def get_training_device() -> torch.device:
    """Return the CUDA device if one is available, otherwise the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Return whether `device` has native bfloat16. Emulation is many times slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def use_mixed_precision(device: torch.device, enabled: bool = True) -> torch.autocast:
    """Return a bfloat16 autocast context, which is disabled unless `device` has native support."""
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled and has_bfloat16(device))


class NoBfloat16Emulation(TorchFunctionMode):
    """Context in which `Tensor.bfloat16()` keeps the dtype on devices without native bfloat16.

    torch's Muon optimiser calls `bfloat16()` regardless of the hardware.
    """

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if func is torch.Tensor.bfloat16 and not has_bfloat16(args[0].device):
            return args[0].clone()
        return func(*args, **kwargs or {})
