"""The embedder network: one vector for a viewport's structure, topic and appearance."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from screenlens_services.indexer.embedding.colour_histogram import PALETTE_SIZE
from screenlens_services.indexer.embedding.preprocess import FEATURE_COUNT, OTHER_KIND

STRUCTURE_DIMENSIONS, TOPIC_DIMENSIONS, APPEARANCE_DIMENSIONS = SUBVECTOR_DIMENSIONS = (80, 24, 24)
SUBVECTOR_WEIGHTS = (0.32, 0.6, 0.08)
"""Each subvector's weight in the squared distance, when the query is a screenshot."""
_GRID_ROWS, _GRID_COLUMNS, _RASTER_CHANNELS = 32, 16, 8
_KIND_COUNT = OTHER_KIND + 1
_COARSE_ROWS, _COARSE_COLUMNS = 6, 3
_SIZE_BIN_COUNT = 6
SUMMARY_GROUP_SIZES = (
    _KIND_COUNT * _COARSE_ROWS * _COARSE_COLUMNS,
    _KIND_COUNT * _SIZE_BIN_COUNT**2,
    3 * _KIND_COUNT,
    FEATURE_COUNT,
)


def _compute_cell_coverage(starts: Tensor, ends: Tensor, cell_count: int) -> Tensor:
    """Return the fraction of each cell along one axis that each interval covers."""
    edges = torch.arange(cell_count, device=starts.device)
    coverage_to_end = (cell_count * ends[..., None] - edges).clamp(0, 1)
    return (coverage_to_end - (cell_count * starts[..., None] - edges).clamp(0, 1)).clamp(min=0)


def _compute_centre_weights(starts: Tensor, ends: Tensor, cell_count: int) -> Tensor:
    """Return a triangular kernel at each interval's centre, weighting all sizes equally."""
    cell_centres = torch.arange(cell_count, device=starts.device) + 0.5
    return (1 - (cell_count * (starts + ends)[..., None] / 2 - cell_centres).abs() / 1.5).clamp(
        min=0
    )


def _normalise_to_content_bounds(boxes: Tensor, confidence: Tensor) -> Tensor:
    """Normalise boxes to the confident elements' bounds, removing a photograph's margins."""
    uncertainty = (1 - 1.6 * confidence).clamp(min=0)[..., None]
    low = (boxes[..., :2] + uncertainty).amin(dim=1, keepdim=True).clamp(max=0.35)
    high = (boxes[..., 2:] - uncertainty).amax(dim=1, keepdim=True).clamp(min=0.65)
    return (boxes - low.repeat(1, 1, 2)) / (high - low).repeat(1, 1, 2)


class StructureEncoder(nn.Module):
    """Rasterises learned element embeddings onto a grid, and encodes the grid with a CNN.

    Boxes are rasterised in two coordinate frames: the image's, and their joint bounding box's.
    """

    def __init__(self) -> None:
        super().__init__()
        self.kinds = nn.Embedding(_KIND_COUNT, 32)
        self.shapes = nn.Linear(5, 32)
        self.inks = nn.Linear(32, 4 * _RASTER_CHANNELS)
        self.layers = nn.Sequential(
            *(nn.Conv2d(4 * _RASTER_CHANNELS, 48, 3, (2, 1), 1), nn.ReLU()),
            *(nn.Conv2d(48, 64, 3, 2, 1), nn.ReLU()),
            *(nn.Conv2d(64, 96, 3, 2, 1), nn.ReLU()),
            *(nn.Conv2d(96, 192, (_GRID_ROWS // 8, _GRID_COLUMNS // 4)), nn.ReLU()),
            nn.Conv2d(192, STRUCTURE_DIMENSIONS, 1),
        )

    def forward(self, boxes: Tensor, kinds: Tensor, confidence: Tensor, context: Tensor) -> Tensor:
        sizes = (boxes[..., 2:] - boxes[..., :2] + 0.01).log() / 2 + 1
        context = context[:, None].expand(-1, boxes.shape[1], -1).clamp(-1.5, 1.5)
        shapes = self.shapes(torch.cat([sizes, context, confidence[..., None]], dim=2))
        embeddings = self.inks((self.kinds(kinds) + shapes).relu())
        embeddings = (embeddings * confidence[..., None].to(embeddings.dtype)).chunk(4, dim=2)
        frames = boxes, _normalise_to_content_bounds(boxes, confidence)
        projections = [
            (frame, kernel)
            for frame in frames
            for kernel in (_compute_cell_coverage, _compute_centre_weights)
        ]
        rasters = []
        for embedding, (frame, kernel) in zip(embeddings, projections, strict=True):
            rows = kernel(frame[..., 1], frame[..., 3], _GRID_ROWS).to(embedding.dtype)
            columns = kernel(frame[..., 0], frame[..., 2], _GRID_COLUMNS).to(embedding.dtype)
            accumulated = rows.transpose(1, 2) @ (
                columns[..., None] * embedding[:, :, None]
            ).flatten(2)
            rasters.append(accumulated.unflatten(2, (_GRID_COLUMNS, _RASTER_CHANNELS)))
        raster = torch.cat(rasters, dim=3).permute(0, 3, 1, 2)
        return functional.normalize(self.layers(raster).flatten(1).float())


def summarise_layout(boxes: Tensor, kinds: Tensor, confidence: Tensor, features: Tensor) -> Tensor:
    """Concatenate per-kind coverage, size histograms and totals with the detector's features.

    Args:
        boxes: Shape (batch, elements, 4), as fractions of the viewport.
        kinds: Kind indices, shape (batch, elements).
        confidence: Element weights from 0 to 1, shape (batch, elements).
        features: The detector's pooled features, shape (batch, FEATURE_COUNT).

    Returns:
        One row per layout, made of groups of `SUMMARY_GROUP_SIZES` values.
    """
    kind_weights = (
        kinds[..., None] == torch.arange(_KIND_COUNT, device=kinds.device)
    ) * confidence[..., None]

    def accumulate_by_kind(y_weights: Tensor, x_weights: Tensor) -> Tensor:
        return kind_weights.transpose(1, 2) @ (
            y_weights[..., None] * x_weights[:, :, None]
        ).flatten(2)

    rows = _compute_cell_coverage(boxes[..., 1], boxes[..., 3], _COARSE_ROWS)
    coverage = accumulate_by_kind(
        rows, _compute_cell_coverage(boxes[..., 0], boxes[..., 2], _COARSE_COLUMNS)
    ).clamp(0, 1)
    log_sizes = -(boxes[..., 2:] - boxes[..., :2] + 0.005).log()[..., None] / 0.8
    sizes = (-(log_sizes - torch.arange(_SIZE_BIN_COUNT, device=kinds.device)).square()).exp()
    size_histogram = (1 + accumulate_by_kind(sizes[:, :, 1], sizes[:, :, 0])).log()
    totals = [
        (1 + kind_weights.sum(1)).log(),
        2 * kind_weights.amax(1),
        2 * coverage.mean(2).sqrt(),
    ]
    parts = [
        coverage.flatten(1).sqrt(),
        size_histogram.flatten(1),
        *totals,
        features.clamp(min=0).sqrt(),
    ]
    return torch.cat(parts, dim=1)


class ClassifierHeads(nn.Module):
    """Two linear classifiers: `seeing` for inputs with detector features, `blind` for the rest.

    The attribute names are ONNX initializer names.
    """

    def __init__(self, in_features: int, out_features: int) -> None:
        super().__init__()
        self.seeing, self.blind = (
            nn.Linear(in_features, out_features),
            nn.Linear(in_features - FEATURE_COUNT, out_features),
        )
        for weight in self.parameters():
            nn.init.zeros_(weight)

    def reset_detector_feature_weights(self) -> None:
        """Make `seeing` a copy of `blind` that ignores the detector features."""
        self.seeing.weight.data = functional.pad(self.blind.weight.data, (0, FEATURE_COUNT))
        self.seeing.bias.data = self.blind.bias.data.clone()

    def forward(self, inputs: Tensor) -> Tensor:
        """Return logits. The last `FEATURE_COUNT` columns of `inputs` are the detector features."""
        has_features = inputs[:, -FEATURE_COUNT:].amax(dim=1, keepdim=True) > 0
        return torch.where(
            has_features, self.seeing(inputs), self.blind(inputs[:, :-FEATURE_COUNT])
        )


class EmbedderNetwork(nn.Module):
    """Maps batched `EmbedderInputs` to unit vectors and the probability of being a screenshot.

    `finish` is the fidelity head and `looks` the appearance projection. The attribute names are
    ONNX initializer names.
    """

    topic_codes: Tensor

    def __init__(self, topic_count: int) -> None:
        super().__init__()
        self.structure = StructureEncoder()
        self.finish = ClassifierHeads(PALETTE_SIZE + sum(SUMMARY_GROUP_SIZES), 2)
        self.looks = nn.Linear(PALETTE_SIZE, APPEARANCE_DIMENSIONS)
        self.reset_topic_head(topic_count)

    def reset_topic_head(self, topic_count: int) -> None:
        """Create an untrained topic head, and a random code vector for each topic."""
        self.topics = ClassifierHeads(sum(SUMMARY_GROUP_SIZES), max(topic_count, 1))
        # The codes are orthogonal unless there are more topics than dimensions.
        codes = nn.init.orthogonal_(torch.empty(max(topic_count, 1), TOPIC_DIMENSIONS - 1))
        self.register_buffer(
            "topic_codes", functional.normalize(codes).contiguous() * (topic_count > 1)
        )

    def forward(
        self,
        boxes: Tensor,
        kinds: Tensor,
        confidence: Tensor,
        context: Tensor,
        palette: Tensor,
        features: Tensor,
    ) -> tuple[Tensor, Tensor]:
        structure = self.structure(boxes, kinds, confidence, context)
        summary = summarise_layout(boxes, kinds, confidence, features)
        # The dot product of two such vectors is the probability that they share a topic.
        topic = 0.999 * self.topics(summary).softmax(dim=1) @ self.topic_codes
        residual = (1 - topic.square().sum(dim=1, keepdim=True)).sqrt()
        topic_subvector = torch.cat([topic, residual], dim=1)
        subvectors = structure, topic_subvector, functional.normalize(self.looks(palette))
        vectors = torch.cat(
            [
                subvector * weight**0.5
                for subvector, weight in zip(subvectors, SUBVECTOR_WEIGHTS, strict=True)
            ],
            dim=1,
        )
        return vectors, self.finish(torch.cat([palette, summary], dim=1)).softmax(dim=1)[:, 1]
