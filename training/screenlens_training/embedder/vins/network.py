"""VINS's two autoencoders, and the projection that reduces their codes to a stored vector."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from screenlens_services.indexer.embedding.layout_rasteriser import RASTER_SIDE

# Related kinds have similar colours, and containers are dark, so that a misclassified element or a
# missed container changes the vector little. The status bar is omitted: it is not app content.
PALETTE = {
    "text": (0, 255, 0),
    "icon": (255, 0, 255),
    "image": (255, 0, 0),
    "background_image": (110, 0, 0),
    "button": (0, 0, 255),
    "icon_text_button": (0, 110, 255),
    "icon_button": (150, 0, 255),
    "input_field": (0, 255, 255),
    "checkbox": (255, 255, 0),
    "switch": (255, 150, 0),
    "page_indicator": (255, 255, 255),
    "toolbar": (130, 130, 255),
    "tabs": (130, 200, 200),
    "bottom_navigation": (255, 150, 200),
    "list": (0, 80, 0),
    "card": (90, 90, 0),
    "drawer": (0, 110, 130),
    "popup": (150, 150, 150),
}
DIMENSIONS = 128
_CHANNELS = (3, 8, 16, 16, 32)
_CONTENT_WIDTHS = (16, 32, 64)
STRUCTURE_SIZE = _CHANNELS[-1] * (RASTER_SIDE // 16) ** 2
CODE_SIZE = STRUCTURE_SIZE + _CONTENT_WIDTHS[-1]


def _build_mlp(widths: tuple[int, ...]) -> nn.Sequential:
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def to_float_nchw(images: Tensor) -> Tensor:
    """Convert uint8 (batch, height, width, channels) to floats from 0 to 1, channels first."""
    return images.permute(0, 3, 1, 2).float() / 255


class VinsEncoder(nn.Module):
    """Structure and content encoders.

    The box attention map conditions the last `attended_layers` layers (the paper's m).
    """

    def __init__(self, kind_count: int, attended_layers: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Conv2d(*pair, 3, padding=1) for pair in pairwise(_CHANNELS))
        self.attention = nn.ModuleDict(
            {
                str(layer): nn.Conv2d(3, _CHANNELS[layer + 1], 3, padding=1)
                for layer in range(len(self.layers) - attended_layers, len(self.layers))
            }
        )
        self.content = _build_mlp((kind_count, *_CONTENT_WIDTHS))

    def forward(self, images: Tensor, kind_presence: Tensor) -> tuple[Tensor, Tensor]:
        """Return the structure code (32 x 16 x 16) and content code (64) of rasterised layouts."""
        features, box_mask = torch.split(to_float_nchw(images), [3, 1], dim=1)
        for index, layer in enumerate(self.layers):
            features = functional.max_pool2d(layer(features).relu(), 2)
            box_mask = functional.avg_pool2d(box_mask, 2)
            if str(index) in self.attention:
                boxes = torch.cat(
                    [box_mask, torch.zeros_like(box_mask), torch.ones_like(box_mask)], 1
                )
                features = features + self.attention[str(index)](boxes)
        return features, self.content(kind_presence).relu()

    def encode_concatenated(self, images: Tensor, kind_presence: Tensor) -> Tensor:
        """Return both codes, flattened and concatenated, with shape (batch, CODE_SIZE)."""
        structure, content = self(images, kind_presence)
        return torch.cat([structure.flatten(1), content], dim=1)


class VinsDecoder(nn.Module):
    """Reconstructs the raster and the kind presence vector. Used only in training."""

    def __init__(self, kind_count: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Conv2d(*pair, 3, padding=1) for pair in pairwise(reversed(_CHANNELS))
        )
        self.content = _build_mlp((*reversed(_CONTENT_WIDTHS), kind_count))

    def forward(self, structure: Tensor, content: Tensor) -> tuple[Tensor, Tensor]:
        for index, layer in enumerate(self.layers):
            structure = structure.relu() if index else structure
            structure = layer(functional.interpolate(structure, scale_factor=2))
        return structure.float(), self.content(content).float()


class VinsEmbedderNetwork(nn.Module):
    """Maps batches of `LayoutRasteriser` outputs to the unit vectors that a library stores."""

    levels: Tensor
    scales: Tensor
    shift: Tensor

    def __init__(self, kind_count: int, attended_layers: int) -> None:
        super().__init__()
        self.encoder = VinsEncoder(kind_count, attended_layers)
        # The projection is nearly all of the file's size, so it is stored as int8.
        self.register_buffer("levels", torch.zeros(DIMENSIONS, CODE_SIZE, dtype=torch.int8))
        self.register_buffer("scales", torch.zeros(DIMENSIONS, 1))
        self.register_buffer("shift", torch.zeros(DIMENSIONS))

    def set_projection(self, matrix: Tensor, mean_code: Tensor) -> None:
        """Quantise and store `matrix` (DIMENSIONS, CODE_SIZE), centring codes on `mean_code`."""
        self.scales = matrix.abs().amax(dim=1, keepdim=True).clamp(min=1e-20) / 127
        self.levels = (matrix / self.scales).round().to(torch.int8).contiguous()
        self.shift = -(self.levels * self.scales) @ mean_code

    def forward(self, images: Tensor, kind_presence: Tensor) -> Tensor:
        codes = self.encoder.encode_concatenated(images, kind_presence)
        return functional.normalize(
            functional.linear(codes, self.levels.float() * self.scales, self.shift)
        )
