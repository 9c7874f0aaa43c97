"""Training of a tree network on view hierarchies and labelled screens."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from screenlens_services.runtime.model_files import find_model
from screenlens_training.common.devices import get_training_device, use_mixed_precision
from screenlens_training.common.trainer import TrainingSchedule, fit_network
from screenlens_training.detector.export import import_detector
from screenlens_training.trees.dataset import TreeExample
from screenlens_training.trees.elements_network import ElementsNetwork
from screenlens_training.trees.export import TreeNetwork, export_tree, import_tree
from screenlens_training.trees.network import TransformerConfig
from screenlens_training.trees.pixels_network import PixelsNetwork

_LABELLED_FRACTION, _REFERENCE_LEAVES_FRACTION = 0.4, 0.1


def create_network(
    initial_model_path: Path | None, use_pixel_input: bool, memory_slots: int | None, seed: int
) -> TreeNetwork:
    """Load the network at `initial_model_path`, or create one if it is None.

    Args:
        initial_model_path: An exported model. If set, the other arguments are ignored.
        use_pixel_input: Create a `PixelsNetwork` instead of an `ElementsNetwork`.
        memory_slots: Number of prior memory slots, or None for the default.
        seed: Seed for the initial weights.
    """
    if initial_model_path:
        return import_tree(initial_model_path)
    torch.manual_seed(seed)
    config = TransformerConfig() if memory_slots is None else TransformerConfig(slots=memory_slots)
    if use_pixel_input:
        return PixelsNetwork(config, import_detector(find_model("detector").path)[0])
    return ElementsNetwork(config)


def train_tree(
    network: TreeNetwork,
    real_examples: Sequence[TreeExample],
    labelled_examples: Sequence[TreeExample],
    schedule: TrainingSchedule,
) -> None:
    """Train `network` and write tree.onnx in the checkpoint's directory.

    Batches mix real screens with detected elements, real screens with their ground-truth leaves,
    and synthetic or harvested screens with their labelled elements.
    """
    device, reads_pixels = get_training_device(), isinstance(network, PixelsNetwork)
    reference_examples = [
        TreeExample.from_reference_tree(
            example.image_path, example.reference_tree, example.layout.width, example.layout.height
        )
        for example in real_examples
    ]
    sources = [
        (real_examples, 1 - _REFERENCE_LEAVES_FRACTION - _LABELLED_FRACTION),
        (reference_examples, _REFERENCE_LEAVES_FRACTION),
        (labelled_examples, _LABELLED_FRACTION),
    ]
    examples = [example for source, _ in sources for example in source]
    weights = np.array([fraction / len(source) for source, fraction in sources for _ in source])

    def compute_batch_loss(rng: np.random.Generator) -> Tensor:
        torch.manual_seed(rng.integers(2**31))
        indices = rng.choice(len(examples), 8 if reads_pixels else 24, p=weights / weights.sum())
        with use_mixed_precision(device, reads_pixels):
            return network.compute_loss([examples[index] for index in indices], rng)

    fit_network(network.to(device), compute_batch_loss, schedule)
    export_tree(network, schedule.checkpoint_path.with_name("tree.onnx"))
