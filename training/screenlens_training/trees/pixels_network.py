"""The paper's tree network, whose input is a CNN's grid cells. A leaf is the cell at its centre."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from screenlens_services.generator.view_tree.model_inputs import (
    KIND_IDS,
    MAX_CHUNK_ELEMENTS,
    get_kind_id,
)
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_services.generator.view_tree.transitions import map_leaves
from screenlens_services.generator.view_tree.xy_cut import compute_overlap_tolerance
from screenlens_services.imaging.resize import resize_image
from screenlens_training.common.image_io import read_image
from screenlens_training.detector.network import DetectorNetwork, apply_stem
from screenlens_training.trees.dataset import TreeExample
from screenlens_training.trees.network import TransformerConfig, TreeDecoder, TreeEncoder
from screenlens_training.trees.samples import DecoderSample, compute_decoder_loss
from screenlens_training.trees.targets import TargetBuilder

INPUT_SIZE = 208, 368
"""Width and height. Every image is resized to this, regardless of its aspect ratio."""
_STRIDE = 16
_GRID_COLUMNS, _GRID_ROWS = (side // _STRIDE for side in INPUT_SIZE)


class PixelsNetwork(nn.Module):
    """Predicts a tree, and its leaves' kinds and boxes, from pixels."""

    cells: Tensor

    def __init__(self, config: TransformerConfig, detector: DetectorNetwork | None = None) -> None:
        """Create the network, reusing the first ResNet-18 stages of `detector`, if given."""
        super().__init__()
        detector = detector or DetectorNetwork(1)
        self.stem, self.stages = detector.stem, nn.Sequential(*list(detector.stages)[:3])
        self.rows = nn.Sequential(nn.LayerNorm(256), nn.Linear(256, config.width))
        self.encoder, self.decoder = TreeEncoder(config), TreeDecoder(config)
        self.kinds = nn.Linear(config.width, len(KIND_IDS) + 1)
        self.edges = nn.Linear(config.width, 4)
        corners = torch.cartesian_prod(torch.arange(_GRID_ROWS), torch.arange(_GRID_COLUMNS)).flip(
            1
        )
        cells = torch.cat([corners, corners + 1], 1) / torch.tensor([_GRID_COLUMNS, _GRID_ROWS] * 2)
        screen_box = torch.tensor([[0.0, 0, 1, 1]])
        self.register_buffer("cells", torch.cat([screen_box, cells])[None], persistent=False)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        """Return the decoder's `encoded`, then each cell's kind logits and normalised box."""
        features = self.stages(apply_stem(self.stem, images.float()))
        rows = functional.pad(self.rows(features.flatten(2).mT), (0, 0, 1, 0))
        valid_mask = torch.ones_like(self.cells[..., 0])
        pair_flags = (valid_mask[:, None] * valid_mask[..., None])[..., None].repeat(1, 1, 1, 2)
        rows, pairs = self.encoder(rows, self.cells, pair_flags, valid_mask)
        centres = (self.cells[..., :2] + self.cells[..., 2:]) / 2
        offsets = self.edges(rows).float()
        box_centres, half_sizes = centres + offsets[..., :2] / 50, (offsets[..., 2:] - 3).exp()
        boxes = torch.cat([box_centres - half_sizes, box_centres + half_sizes], -1)
        return (
            self.cells,
            pairs,
            *self.encoder.project_for_decoder(rows),
            self.kinds(rows).float(),
            boxes,
        )

    def compute_loss(self, examples: Sequence[TreeExample], rng: np.random.Generator) -> Tensor:
        """Return the mean decoder, kind and box loss on colour-augmented images."""
        device = self.cells.device
        images = np.stack(
            [resize_image(read_image(item.image_path), *INPUT_SIZE) for item in examples]
        )
        images = images[..., rng.permutation(3)]
        if rng.random() < 0.2:
            images = 255 - images
        *encoded, kinds, boxes = self(torch.from_numpy(np.ascontiguousarray(images)).to(device))
        cells, samples, losses = self.cells[0].tolist(), [], []
        for index, example in enumerate(examples):
            width, height = example.layout.width, example.layout.height
            # If two leaves share a cell, the first is kept.
            leaves = {
                _get_cell_index(leaf, width, height): leaf
                for leaf in example.reference_tree.get_leaves()[::-1]
            }
            leaves = dict(list(leaves.items())[-MAX_CHUNK_ELEMENTS:])
            root = ViewNode("stack", "", (0, 0, width, height), "", tuple(leaves.values()))
            tree = TargetBuilder(
                example.reference_tree, root, compute_overlap_tolerance(width, height)
            ).build_grouping(root.children)
            samples.append(
                DecoderSample.from_trees(
                    [map_leaves(tree, list(leaves))], cells, allow_early_stop=True
                )
            )
            target_kinds = torch.tensor([get_kind_id(leaf.kind) for leaf in root.children])
            target_boxes = torch.tensor([leaf.box for leaf in root.children])
            target_boxes = target_boxes / torch.tensor([width, height] * 2)
            losses.append(
                functional.cross_entropy(kinds[index, list(leaves)], target_kinds.to(device))
                + 20 * functional.l1_loss(boxes[index, list(leaves)], target_boxes.to(device))
            )
        weights = torch.tensor([len(item.targets) ** -0.5 for item in samples], device=device)
        decoder_loss = compute_decoder_loss(self.decoder, samples, tuple(encoded), weights)
        return decoder_loss / len(examples) + torch.stack(losses).mean()


def _get_cell_index(leaf: ViewNode, width: int, height: int) -> int:
    left, top, right, bottom = leaf.box
    column = min(int((left + right) / 2 / width * _GRID_COLUMNS), _GRID_COLUMNS - 1)
    return (
        1
        + column
        + _GRID_COLUMNS * min(int((top + bottom) / 2 / height * _GRID_ROWS), _GRID_ROWS - 1)
    )
