"""The shared convolution layer, and per-filter learning rate scaling."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from torch import Tensor, nn
from torch.nn.utils import parametrize

_REFERENCE_FILTER_RMS = 0.04


class PaddedConv(nn.Module):
    """Convolution with "same" padding: the output size is the input size divided by `stride`.

    It has no batch normalisation, whose statistics would differ between batches of mobile
    screenshots and of sketches. The trained and the served network are therefore identical.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: tuple[int, int] = (3, 3),
        stride: int = 1,
        dilation: int = 1,
    ) -> None:
        super().__init__()
        padding = (kernel_size[0] // 2 * dilation, kernel_size[1] // 2 * dilation)
        self.conv = nn.Conv2d(in_channels, out_channels, kernel_size, stride, padding, dilation)

    def forward(self, features: Tensor) -> Tensor:
        convolved: Tensor = self.conv(features)
        return convolved


class _ScaleParametrization(nn.Module):
    """Represents a weight as `scale` times the tensor that the optimiser updates."""

    scale: Tensor

    def __init__(self, scale: Tensor) -> None:
        super().__init__()
        self.register_buffer("scale", scale)

    def forward(self, weights: Tensor) -> Tensor:
        return weights * self.scale

    def right_inverse(self, weights: Tensor) -> Tensor:
        return weights / self.scale


def compute_learning_rate_scales(network: nn.Module) -> dict[nn.Module, Tensor]:
    """Compute scales that make a step change every filter by about the same relative amount.

    Filters with a folded batch normalisation differ in magnitude by a factor of 100.

    Returns:
        For each trainable Conv2d, a tensor of shape (out_channels, 1, 1, 1).
    """
    scales: dict[nn.Module, Tensor] = {}
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d) and layer.weight.requires_grad:
            filter_rms = layer.weight.detach().square().mean(dim=(1, 2, 3), keepdim=True).sqrt()
            min_rms = (filter_rms.median().item() or _REFERENCE_FILTER_RMS) / 4
            scales[layer] = filter_rms.clamp(min=min_rms) / _REFERENCE_FILTER_RMS
    return scales


@contextmanager
def apply_learning_rate_scales(scales: Mapping[nn.Module, Tensor]) -> Iterator[None]:
    """Multiply the optimiser's updates of each layer's weight by its scale, within the context."""
    for layer, scale in scales.items():
        parametrize.register_parametrization(layer, "weight", _ScaleParametrization(scale))
    try:
        yield
    finally:
        for layer in scales:
            parametrize.remove_parametrizations(layer, "weight")
