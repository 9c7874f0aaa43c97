"""Bakaev et al.'s baselines: a dense network on the metrics, and GoogLeNet on the pixels.

They are used only for comparison. Each predicts all scales jointly, with one output per scale.
"""

from collections.abc import Callable
from copy import deepcopy
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from screenlens.common.metric_names import DEFAULT_METRICS
from screenlens_training.common.devices import get_training_device, use_mixed_precision

_ADDITIONAL_METRICS = (
    *(f"lab_{channel}_{of}" for channel in "lab" for of in ("mean", "std")),
    *("luminance_std", "edge_density", "figure_ground_contrast", "pixel_symmetry"),
)
BASELINE_METRICS = {
    42: [name for name in DEFAULT_METRICS if name != "jpeg_bytes"],
    32: [name for name in DEFAULT_METRICS if name not in ("jpeg_bytes", *_ADDITIONAL_METRICS)],
}
GOOGLENET_INPUT_SIZE = (192, 144)
_BATCH_SIZE = 32
_PATIENCE = 5

_FloatArray = NDArray[np.floating]


def fit_and_predict_dense(
    metrics: _FloatArray, ratings: _FloatArray, test_metrics: _FloatArray, seed: int
) -> _FloatArray:
    """Train the dense baseline, with the smallest widths that the paper searched, and predict.

    Args:
        metrics: Shape (images, metrics). NaN is replaced by the metric's mean.
        ratings: Shape (images, scales), NaN where unrated.
        test_metrics: The metrics of the images to predict.
        seed: Random seed.

    Returns:
        Shape (test images, scales).
    """
    mean, deviation = np.nanmean(metrics, axis=0), np.nanstd(metrics, axis=0) + 1e-9

    def build_network() -> nn.Module:
        widths = [metrics.shape[1], 512, 128, 128, 128, 128]
        hidden = [nn.Sequential(nn.Linear(*pair), nn.ReLU()) for pair in pairwise(widths)]
        return nn.Sequential(*hidden, nn.Linear(widths[-1], ratings.shape[1]))

    inputs, test_inputs = (
        torch.tensor(np.nan_to_num((values - mean) / deviation), dtype=torch.float32)
        for values in (metrics, test_metrics)
    )
    return _fit_and_predict(build_network, inputs, ratings, test_inputs, seed, max_epochs=200)


def fit_and_predict_googlenet(
    images: NDArray[np.uint8], ratings: _FloatArray, test_images: NDArray[np.uint8], seed: int
) -> _FloatArray:
    """Train GoogLeNet and predict `test_images`, with no pre-training or augmentation, as
    published.

    Images have shape (count, height, width, 3). Ratings are as in `fit_and_predict_dense`.
    """
    from torchvision.models import GoogLeNet

    def build_network() -> nn.Module:
        network: nn.Module = GoogLeNet(ratings.shape[1], aux_logits=False, init_weights=False)
        return network

    inputs, test_inputs = (
        torch.from_numpy(pixels).permute(0, 3, 1, 2) / 127.5 - 1 for pixels in (images, test_images)
    )
    return _fit_and_predict(build_network, inputs, ratings, test_inputs, seed, max_epochs=12)


def _fit_and_predict(
    build_network: Callable[[], nn.Module],
    inputs: Tensor,
    ratings: _FloatArray,
    test_inputs: Tensor,
    seed: int,
    max_epochs: int,
) -> _FloatArray:
    """Minimise MSE with Adam, with early stopping on a tenth of the rows, and predict."""
    torch.manual_seed(seed)
    device, mean = get_training_device(), np.nanmean(ratings, axis=0)
    network, targets = build_network().to(device), torch.tensor(ratings - mean, dtype=torch.float32)
    optimiser = torch.optim.Adam(network.parameters(), 3e-4, fused=True)

    def predict_batch(batch: Tensor) -> Tensor:
        with use_mixed_precision(device, batch.dim() > 2):
            outputs: Tensor = network(batch.to(device))
        return outputs.float().cpu()

    def compute_mse(row_indices: Tensor) -> Tensor:
        return (
            (predict_batch(inputs[row_indices]) - targets[row_indices])[
                ~targets[row_indices].isnan()
            ]
            .square()
            .mean()
        )

    validation_rows, training_rows = torch.randperm(len(inputs)).tensor_split([len(inputs) // 10])
    best_loss, best_weights, epochs_since_best = torch.inf, deepcopy(network.state_dict()), 0
    for _ in range(max_epochs):
        network.train()
        for rows in training_rows[torch.randperm(len(training_rows))].tensor_split(
            -(-len(training_rows) // _BATCH_SIZE)
        ):
            optimiser.zero_grad()
            torch.autograd.backward(compute_mse(rows))
            optimiser.step()
        network.eval()
        with torch.no_grad():
            validation_loss = compute_mse(validation_rows).item()
        epochs_since_best += 1
        if validation_loss < best_loss:
            best_loss, best_weights, epochs_since_best = (
                validation_loss,
                deepcopy(network.state_dict()),
                0,
            )
        elif epochs_since_best == _PATIENCE:
            break
    network.load_state_dict(best_weights)
    with torch.no_grad():
        return np.asarray(
            torch.cat(
                [predict_batch(batch) for batch in torch.split(test_inputs, _BATCH_SIZE)]
            ).numpy()
            + mean
        )
