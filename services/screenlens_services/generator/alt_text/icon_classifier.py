"""Classification of an icon from its pixels alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from screenlens_services.generator.alt_text.icon_mask import MASK_SIZE, compute_icon_mask
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.runtime.device import CPU, Device
from screenlens_services.runtime.model_files import ModelFile
from screenlens_services.runtime.network import Network
from screenlens_services.runtime.spec import ModelSpec

_BATCH_SIZE, _TOP_K = 4, 3
_MIN_NAME_PROBABILITY, _MIN_CANDIDATE_PROBABILITY = 0.3, 0.05
_SPEC = ModelSpec(
    "icon namer",
    static_shapes=[(_BATCH_SIZE, MASK_SIZE, MASK_SIZE)],
    profiles=[{"icons": (1, 16, 128)}],
    batched=True,
    cpu_max_batch_size=32,
)


@dataclass(frozen=True)
class IconPrediction:
    """The classifier's result for one icon."""

    name: str = ""
    """The most probable class. Empty if it is unknown or its probability is under 0.3."""
    top_classes: tuple[tuple[str, float], ...] = ()
    """Up to three classes with their probabilities, in decreasing order."""


class IconClassifier:
    """The icon classification network (`icon-namer.onnx`)."""

    def __init__(self, file: ModelFile, device: Device = CPU) -> None:
        self._network = Network(file, _SPEC, device)
        self.class_names: list[str] = self._network.settings["meanings"]
        """The class names. The first is empty, and represents all unknown icons."""

    def warm_up(self) -> None:
        """Run one batch, so that no request waits for the network to be compiled."""
        self._network.run(np.zeros((_BATCH_SIZE, MASK_SIZE, MASK_SIZE), np.uint8))

    def classify_icons(self, images: Sequence[Pixels | None]) -> list[IconPrediction]:
        """Classify RGB crops of any size. A missing or blank image gets an empty prediction."""
        predictions = [IconPrediction()] * len(images)
        masks = (
            (index, compute_icon_mask(image))
            for index, image in enumerate(images)
            if image is not None and image.size
        )
        non_blank_masks = [(index, mask) for index, mask in masks if mask.any()]
        for start in range(0, len(non_blank_masks), _BATCH_SIZE):
            indices, batch_masks = zip(*non_blank_masks[start : start + _BATCH_SIZE], strict=True)
            batch = np.zeros((_BATCH_SIZE, MASK_SIZE, MASK_SIZE), np.uint8)
            batch[: len(batch_masks)] = batch_masks
            (scores,) = self._network.run(batch)
            probabilities = np.exp(scores - scores.max(axis=1, keepdims=True))
            for index, row in zip(indices, probabilities, strict=False):
                row /= row.sum()
                best = [
                    (self.class_names[class_index], float(row[class_index]))
                    for class_index in np.argsort(-row)[:_TOP_K]
                ]
                name = best[0][0] if best[0][1] >= _MIN_NAME_PROBABILITY else ""
                top_classes = tuple(
                    candidate
                    for candidate in best
                    if candidate[0] and candidate[1] >= _MIN_CANDIDATE_PROBABILITY
                )
                predictions[index] = IconPrediction(name, top_classes)
        return predictions
