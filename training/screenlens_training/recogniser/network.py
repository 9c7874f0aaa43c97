"""A fully convolutional CTC network that reads strips of text lines."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from screenlens_services.detector.ocr.line_images import PADDING_VALUE

PIXEL_SCALE = 64
_CONTEXT_CHANNELS = 256
_FILTER_RMS = 0.08


class ConvLayer(nn.Module):
    """A convolution, with a slot for the batch norm that it has only during training."""

    def __init__(
        self,
        input_channels: int,
        output_channels: int,
        kernel: tuple[int, int] = (3, 3),
        stride: tuple[int, int] = (1, 1),
        dilation: int = 1,
    ) -> None:
        super().__init__()
        padding = (kernel[0] - 1) // 2 * (kernel[0] % 2), kernel[1] // 2 * dilation
        self.conv = nn.Conv2d(
            input_channels, output_channels, kernel, stride, padding, (1, dilation)
        )
        self.norm: nn.Module = nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        output: Tensor = self.norm(self.conv(features))
        return output


class RecogniserNetwork(nn.Module):
    """Maps uint8 strips (batch, 32, width) to logits (batch, width / 4, class_count)."""

    def __init__(self, class_count: int) -> None:
        super().__init__()
        channels = _CONTEXT_CHANNELS
        self.stem = ConvLayer(1, 32, stride=(2, 2))
        self.downsampling = nn.ModuleList(
            [ConvLayer(32, 64, stride=(2, 2)), ConvLayer(64, 128, stride=(2, 1))]
        )
        self.residuals = nn.ModuleList([ConvLayer(64, 64), ConvLayer(128, 128)])
        self.row_projection = ConvLayer(128, channels, (4, 1))
        self.dilated = nn.ModuleList(
            ConvLayer(channels, channels, (1, 3), dilation=dilation) for dilation in (1, 2, 4, 8)
        )
        self.pointwise = nn.ModuleList(ConvLayer(channels, channels, (1, 1)) for _ in self.dilated)
        self.classifier = nn.Conv2d(channels, class_count, 1)

    def forward(self, strips: Tensor) -> Tensor:
        features = self.stem((strips.float()[:, None] - PADDING_VALUE) / PIXEL_SCALE).relu()
        for downsample, residual in zip(self.downsampling, self.residuals, strict=True):
            features = downsample(features).relu()
            features = (features + residual(features)).relu()
        features = self.row_projection(features).relu()
        for dilated, pointwise in zip(self.dilated, self.pointwise, strict=True):
            features = (features + pointwise(dilated(features).relu())).relu()
        logits: Tensor = self.classifier(features)
        return logits.permute(0, 2, 3, 1).squeeze(1)


@contextmanager
def insert_batch_norms(network: RecogniserNetwork, strips: Tensor) -> Iterator[None]:
    """Give each ConvLayer a batch norm, and fold it back into the convolution on exit.

    An exported model has no batch norms, and its filters differ widely in scale, so it tolerates
    only a small learning rate. The norms start from the statistics of `strips`, so inserting them
    does not change the network's output.
    """
    layers = [module for module in network.modules() if isinstance(module, ConvLayer)]
    outputs: list[tuple[nn.Module, Tensor]] = []
    hooks = [
        layer.register_forward_hook(lambda module, _, output: outputs.append((module, output)))
        for layer in layers
    ]
    with torch.no_grad():
        network(strips)
        for layer in layers:
            _unfold_norm(layer, dict(outputs)[layer])
    outputs.clear()
    for hook in hooks:
        hook.remove()
    try:
        yield
    finally:
        for layer in layers:
            layer.conv = nn.utils.fuse_conv_bn_eval(layer.conv.eval(), layer.norm.eval())  # type: ignore[arg-type]
            layer.norm = nn.Identity()


def _unfold_norm(layer: ConvLayer, output: Tensor) -> None:
    conv, (variance, mean) = layer.conv, torch.var_mean(output, dim=(0, 2, 3))
    assert conv.bias is not None
    scale = _FILTER_RMS / conv.weight.square().mean(dim=(1, 2, 3)).sqrt().clamp(min=1e-8)
    norm = nn.BatchNorm2d(conv.out_channels, device=output.device)
    norm.running_mean, norm.running_var = (mean - conv.bias) * scale, variance * scale**2
    norm.weight.copy_((norm.running_var + norm.eps).sqrt() / scale)
    norm.bias.copy_(mean)
    conv.weight.mul_(scale[:, None, None, None])
    conv.bias, layer.norm = None, norm.train(layer.training)
