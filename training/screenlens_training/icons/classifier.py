"""The icon classifier's network, training and export."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from screenlens.common.errors import InvalidInput
from screenlens_services.generator.alt_text.icon_mask import MASK_SIZE, compute_icon_mask
from screenlens_services.imaging.pixels import Pixels
from screenlens_training.common.devices import get_training_device, use_mixed_precision
from screenlens_training.common.layers import PaddedConv
from screenlens_training.common.onnx_io import load_weights, read_model, save_model, to_onnx
from screenlens_training.common.trainer import TrainingSchedule, fit_network
from screenlens_training.icons import augment
from screenlens_training.icons.icon_sets import UNKNOWN_CLASS_NAME, IconGlyph

_ICONS_PER_BATCH, _UNKNOWN_ICONS_PER_BATCH, _PHOTOS_PER_BATCH, _WORDS_PER_BATCH = 172, 15, 4, 1


class _IconResidualBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = PaddedConv(channels, channels), PaddedConv(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.second(torch.relu(self.first(features))))


class IconClassifierNetwork(nn.Module):
    """Maps uint8 foreground masks (batch, MASK_SIZE, MASK_SIZE) to logits over `class_names`."""

    def __init__(self, class_names: Sequence[str]) -> None:
        super().__init__()
        self.class_names = list(class_names)
        self.layers = nn.Sequential(
            *(PaddedConv(1, 32, (5, 5), stride=2), nn.ReLU(), PaddedConv(32, 48), nn.ReLU()),
            *(PaddedConv(48, 96, stride=2), nn.ReLU(), _IconResidualBlock(96)),
            *(PaddedConv(96, 128, stride=2), nn.ReLU(), _IconResidualBlock(128)),
            *(PaddedConv(128, 192, stride=2), nn.ReLU(), nn.Conv2d(192, 256, 2), nn.ReLU()),
            *(nn.Flatten(), nn.Dropout(0.1), nn.Linear(256, len(class_names))),
        )
        for name, layer in self.named_modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight)
                layer.weight.data *= 0.2 if "second" in name else 1

    def forward(self, foreground_masks: Tensor) -> Tensor:
        scores: Tensor = self.layers(foreground_masks[:, None].float() / 128 - 0.5)
        return scores


def create_classifier(
    class_names: Sequence[str], initial_model_path: Path | None, seed: int
) -> IconClassifierNetwork:
    """Create a classifier for the unknown class and `class_names`, optionally from a saved model.

    Raises:
        InvalidInput: If the model at `initial_model_path` has different classes.
    """
    torch.manual_seed(seed)
    network = IconClassifierNetwork([UNKNOWN_CLASS_NAME, *class_names])
    if initial_model_path:
        settings, weights = read_model(initial_model_path, "icon namer")
        if settings["meanings"] != network.class_names:
            raise InvalidInput(f"{initial_model_path} has different icon classes: use --afresh")
        load_weights(network, weights)
    return network


def train_classifier(
    network: IconClassifierNetwork,
    glyphs: Sequence[IconGlyph],
    photos: Sequence[Pixels],
    schedule: TrainingSchedule,
) -> None:
    """Train `network` in place on augmented glyphs, oversampling rare classes.

    Photographs, random words and glyphs with no class are examples of the unknown class.
    """
    device = get_training_device()
    named_glyphs = [glyph for glyph in glyphs if glyph.class_name != UNKNOWN_CLASS_NAME]
    unknown_glyphs = [glyph for glyph in glyphs if glyph.class_name == UNKNOWN_CLASS_NAME]
    counts = Counter(glyph.class_name for glyph in named_glyphs)
    probabilities = np.array([counts[glyph.class_name] ** -0.4 for glyph in named_glyphs])
    probabilities /= probabilities.sum()
    class_indices = {name: index for index, name in enumerate(network.class_names)}

    def compute_batch_loss(rng: np.random.Generator) -> Tensor:
        torch.manual_seed(rng.integers(2**31))
        batch = [
            named_glyphs[index]
            for index in rng.choice(len(named_glyphs), _ICONS_PER_BATCH, p=probabilities)
        ]
        batch += [
            unknown_glyphs[index]
            for index in rng.choice(len(unknown_glyphs), _UNKNOWN_ICONS_PER_BATCH)
        ]
        crops = [
            augment.render_icon_crop(augment.augment_glyph(glyph, rng), rng) for glyph in batch
        ]
        crops += [augment.render_word_crop(rng) for _ in range(_WORDS_PER_BATCH)]
        for index in rng.choice(len(photos), _PHOTOS_PER_BATCH) if photos else ():
            crops.append(augment.render_photo_crop(photos[index], rng))
        labels = [class_indices[glyph.class_name] for glyph in batch] + [0] * (
            len(crops) - len(batch)
        )
        with use_mixed_precision(device):
            scores = network(
                torch.from_numpy(np.stack(list(map(compute_icon_mask, crops)))).to(device)
            )
        targets = torch.tensor(labels, device=device)
        return functional.cross_entropy(scores.float(), targets, label_smoothing=0.05)

    fit_network(network.to(device), compute_batch_loss, schedule)


def export_classifier(network: IconClassifierNetwork, path: Path) -> None:
    """Write `network` as an ONNX model with int8 convolution weights."""
    network = network.cpu().to(memory_format=torch.contiguous_format)
    example_inputs = {"inks": torch.zeros(3, MASK_SIZE, MASK_SIZE, dtype=torch.uint8)}
    model = to_onnx(network, example_inputs, [{0: torch.export.Dim("icons")}], ["scores"])
    _quantise_weights(model)
    save_model(model, {"role": "icon namer", "meanings": network.class_names}, path)


def _quantise_weights(model: onnx.ModelProto) -> None:
    """Store convolution weights as int8. Inference still computes in float32."""
    graph = model.graph
    for filters in [initializer for initializer in graph.initializer if len(initializer.dims) == 4]:
        name, values = filters.name, numpy_helper.to_array(filters)
        scale = np.abs(values).max(axis=(1, 2, 3)).clip(1e-8) / 127
        arrays = {
            f"{name}_quantized": np.round(values / scale[:, None, None, None]).astype(np.int8),
            f"{name}_scale": scale,
            f"{name}_zero": np.zeros(len(scale), np.int8),
        }
        graph.initializer.remove(filters)
        graph.initializer.extend(
            numpy_helper.from_array(array, key) for key, array in arrays.items()
        )
        graph.node.insert(
            0, onnx.helper.make_node("DequantizeLinear", list(arrays), [name], axis=0)
        )
