"""A shortened ResNet-18 with a three-level pyramid, predicting a score and a box per kind."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from screenlens_services.core.kinds import PARENT_KINDS, STATE_CLASSES, STYLES
from screenlens_training.common.layers import PaddedConv

PYRAMID_CHANNELS = 96
BOX_HEAD_CHANNELS = 64
GEOMETRY_CHANNELS = 64
PIXEL_MEAN = 128
PIXEL_STD = 64
_SIMILAR_KINDS = PARENT_KINDS | {STATE_CLASSES["interactive"]: "button"}


class ResidualBlock(nn.Module):
    """ResNet basic block. It halves the resolution when the channel count changes."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        stride = 1 if in_channels == out_channels else 2
        self.first = PaddedConv(in_channels, out_channels, stride=stride)
        self.second = PaddedConv(out_channels, out_channels)
        self.shortcut = (
            nn.Identity() if stride == 1 else PaddedConv(in_channels, out_channels, (1, 1), stride)
        )

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(self.second(self.first(features).relu()) + self.shortcut(features))


class PyramidLevel(nn.Module):
    """Feature pyramid level that merges one backbone stage with the next coarser level."""

    def __init__(self, in_channels: int, context_layers: list[tuple[tuple[int, int], int]]) -> None:
        super().__init__()
        self.lateral = PaddedConv(in_channels, PYRAMID_CHANNELS, (1, 1))
        self.fuse = PaddedConv(PYRAMID_CHANNELS, PYRAMID_CHANNELS)
        self.context = nn.ModuleList(
            PaddedConv(PYRAMID_CHANNELS, PYRAMID_CHANNELS, kernel, dilation=dilation)
            for kernel, dilation in context_layers
        )
        for weight in self.context.parameters():
            weight.data *= 0.4  # Keeps a newly initialised residual branch small.
        self.kind_tower = PaddedConv(PYRAMID_CHANNELS, PYRAMID_CHANNELS)
        self.box_tower = PaddedConv(PYRAMID_CHANNELS, BOX_HEAD_CHANNELS)

    def forward(self, stage_features: Tensor, coarser_features: Tensor | None) -> Tensor:
        features: Tensor = self.lateral(stage_features)
        if coarser_features is not None:
            features = features + functional.interpolate(coarser_features, scale_factor=2)
        features = self.fuse(features).relu()
        for layer in self.context:
            features = functional.relu(features + layer(features))
        return features


class GeometryHead(nn.Module):
    """Predicts an image's log zoom and its rotation, by attention over its cells' features.

    It reads the finest level, which measures text. Coarser features overfit to the sources.
    """

    def __init__(self) -> None:
        super().__init__()
        self.projection = nn.Linear(PYRAMID_CHANNELS, GEOMETRY_CHANNELS)
        self.attention = nn.Linear(GEOMETRY_CHANNELS, 1)
        self.hidden = nn.Linear(GEOMETRY_CHANNELS, GEOMETRY_CHANNELS)
        self.zoom = nn.Linear(GEOMETRY_CHANNELS, 1)
        self.rotations = nn.Linear(GEOMETRY_CHANNELS, 4)

    def forward(self, cell_features: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(cell_features.device.type, enabled=False):
            cells = self.projection(cell_features.float()).relu()
            attended = (self.attention(cells).softmax(dim=1).mT @ cells)[:, 0]
            hidden = functional.leaky_relu(self.hidden(attended), 0.1)
            return self.zoom(hidden), self.rotations(hidden)


class DetectorNetwork(nn.Module):
    """Anchor-free detector for uint8 images (batch, height, width, 3), sides multiples of 32.

    The outputs are kind logits (batch, cells, kinds), box offsets (batch, cells, kinds * 4), style
    logits, and pooled features for the embedder. Each kind has its own box because elements nest: a
    button and its text share a centre. With `has_geometry`, the outputs of `GeometryHead` follow.
    """

    def __init__(
        self, kind_count: int, greyscale: bool = False, has_geometry: bool = False
    ) -> None:
        super().__init__()
        self.greyscale = greyscale
        self.new_kinds: set[str] = set()
        """The kinds for which `load_pretrained_weights` found no weights."""
        self.stem = PaddedConv(3, 64, (7, 7), stride=2)
        # Training the stem costs a quarter of each step, and ImageNet's edge filters suffice.
        self.stem.requires_grad_(False)
        widths = [(64, 64, 64), (64, 128, 128), (128, 256, 256), (256, 512)]
        self.stages = nn.ModuleList(
            nn.Sequential(*map(ResidualBlock, stage, stage[1:])) for stage in widths
        )
        # Dilation extends the receptive field over a wide row, or an entire drawer or popup.
        self.fine = PyramidLevel(128, [((1, 5), 3), ((1, 7), 12)])
        self.middle = PyramidLevel(256, [((1, 7), 3), ((5, 1), 3), ((1, 7), 9)])
        self.coarse = PyramidLevel(512, [((3, 3), 2), ((3, 3), 4), ((3, 3), 1)])
        self.logits = nn.Linear(PYRAMID_CHANNELS, kind_count)
        self.offsets = nn.Linear(BOX_HEAD_CHANNELS, kind_count * 4)
        self.styles = nn.Linear(512, len(STYLES))
        self.geometry = GeometryHead() if has_geometry else None
        nn.init.normal_(self.logits.weight, std=0.01)
        nn.init.constant_(self.logits.bias, -6.0)
        nn.init.normal_(self.offsets.weight, std=0.01)
        nn.init.constant_(self.offsets.bias, 1.2)

    def load_pretrained_weights(
        self,
        kinds: Sequence[str],
        pretrained_weights: Mapping[str, Tensor],
        pretrained_kinds: Sequence[str],
    ) -> None:
        """Copy another detector's weights. A new kind is initialised from a similar kind, if any.

        Args:
            kinds: This network's kinds.
            pretrained_weights: The other detector's weights, by torch name.
            pretrained_kinds: The other detector's kinds.
        """
        self.new_kinds = set(kinds) - set(pretrained_kinds)
        for name, weight in self.state_dict().items():
            if not name.startswith(("logits.", "offsets.")):
                weight.copy_(pretrained_weights.get(name, weight))
            else:
                saved_rows = pretrained_weights[name].view(len(pretrained_kinds), -1)
                rows = dict(zip(pretrained_kinds, saved_rows, strict=True))
                for row, kind in zip(weight.view(len(kinds), -1), kinds, strict=True):
                    if kind in rows:
                        row.copy_(rows[kind])
                    elif (similar_kind := _SIMILAR_KINDS.get(kind)) in rows:
                        row.copy_(rows[similar_kind] - (1.5 if name == "logits.bias" else 0))

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        pixels = to_greyscale(images) if self.greyscale else images.float()
        features = apply_stem(self.stem, pixels)
        stages = []
        for stage in self.stages:
            features = stage(features)
            stages.append(features)
        coarse = self.coarse(stages[3], None)
        middle = self.middle(stages[2], coarse)
        fine = self.fine(stages[1], middle)
        levels = [(self.fine, fine), (self.middle, middle), (self.coarse, coarse)]
        kinds = torch.cat(
            [_flatten_cells(level.kind_tower(maps).relu()) for level, maps in levels], 1
        )
        boxes = torch.cat(
            [_flatten_cells(level.box_tower(maps).relu()) for level, maps in levels], 1
        )
        # bfloat16 is too imprecise for box coordinates.
        with torch.autocast(images.device.type, enabled=False):
            means = [stage.float().mean(dim=(2, 3)) for stage in stages[2:]]
            peaks = [stage.detach().float().amax(dim=(2, 3)) for stage in stages[2:]]
            logits, offsets = self.logits(kinds.float()), self.offsets(boxes.float())
            outputs = logits, offsets, self.styles(means[-1]), torch.cat(means + peaks, dim=1)
        if self.geometry is None:
            return outputs
        return (*outputs, *self.geometry(_flatten_cells(fine)))


def apply_stem(stem: PaddedConv, images: Tensor) -> Tensor:
    """Normalise, convolve and pool channels-last images, in an order OpenVINO runs in int8."""
    features = ((images - PIXEL_MEAN) / PIXEL_STD).permute(0, 3, 1, 2)
    return functional.max_pool2d(stem(features).relu(), 3, 2, 1)


def to_greyscale(images: Tensor) -> Tensor:
    """Replace each channel with the channel mean. It is in the graph, so serving needs no flag."""
    return images.float().mean(dim=3, keepdim=True).repeat(1, 1, 1, 3)


def _flatten_cells(feature_maps: Tensor) -> Tensor:
    return feature_maps.permute(0, 2, 3, 1).flatten(1, 2)
