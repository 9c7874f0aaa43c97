"""A complete embedder training run, from samples to an exported model."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from screenlens_services.core.layout import Layout
from screenlens_services.detector.model import DetectorModel
from screenlens_training.common.trainer import TrainingSchedule
from screenlens_training.embedder import heads
from screenlens_training.embedder.contrastive import train_structure_encoder
from screenlens_training.embedder.dataset import EmbedderSample
from screenlens_training.embedder.export import export_embedder, import_embedder
from screenlens_training.embedder.network import EmbedderNetwork
from screenlens_training.embedder.renderings import render_samples
from screenlens_training.embedder.vins import export as vins_export
from screenlens_training.embedder.vins import network as vins
from screenlens_training.embedder.vins.projection import fit_projection
from screenlens_training.embedder.vins.train import train_encoder

log = logging.getLogger(__name__)

# With fewer samples, the initial model's topic and fidelity heads are better than refitted ones.
_MIN_TOPIC_SAMPLES, _MIN_REFIT_SAMPLES = 20, 500
_REFIT_DRAWN_SAMPLES = 250
"""The fidelity head needs drawings of only this many samples. The structure encoder needs all."""
_EMPTY_TOPIC_METADATA: dict[str, Any] = {"topics": [], "topic_styles": []}


def train_screenlens_embedder(
    samples: Sequence[EmbedderSample],
    detector: DetectorModel,
    initial_model_path: Path | None,
    schedule: TrainingSchedule,
) -> None:
    """Train `EmbedderNetwork` and write embedder.onnx in the checkpoint's directory.

    Args:
        samples: The training split.
        detector: The detector that the embedder will be served with.
        initial_model_path: The embedder to fine-tune, or None to train from scratch.
        schedule: The run's settings. With 0 steps, only the heads that read the detector's
            features are refitted, which adapts `initial_model_path` to another detector.
    """
    torch.manual_seed(schedule.seed)
    network, settings = (
        import_embedder(initial_model_path)
        if initial_model_path
        else (EmbedderNetwork(0), _EMPTY_TOPIC_METADATA)
    )
    cache_path = schedule.checkpoint_path.with_name(f"renderings-{schedule.run_fingerprint}.npz")
    drawing_stride = 1 if schedule.steps else math.ceil(len(samples) / _REFIT_DRAWN_SAMPLES)
    renderings = render_samples(samples, detector, schedule.seed, cache_path, drawing_stride)

    is_same_detector = settings.get("detector") == detector.fingerprint
    topics = [sample.topic for sample in samples if sample.topic]
    if len(topics) >= _MIN_TOPIC_SAMPLES and len(set(topics)) > 1:
        settings = settings | heads.fit_topic_head(network, renderings)
        log.info("learned %d topics from %d screens", len(settings["topics"]), len(topics))
    elif not is_same_detector:
        network.topics.reset_detector_feature_weights()
    if not initial_model_path or len(samples) >= _MIN_REFIT_SAMPLES:
        heads.fit_fidelity_head(network, renderings)
        if schedule.steps:
            heads.fit_appearance_projection(network, renderings)
    elif not is_same_detector:
        network.finish.reset_detector_feature_weights()
    if schedule.steps:
        train_structure_encoder(network, renderings, schedule)
    path = schedule.checkpoint_path.with_name("embedder.onnx")
    export_embedder(network, settings | {"detector": detector.fingerprint}, path)


def train_vins_embedder(
    layouts: Sequence[Layout],
    attended_layers: int,
    initial_model_path: Path | None,
    schedule: TrainingSchedule,
) -> None:
    """Train the VINS baseline and write embedder.onnx in the checkpoint's directory.

    `attended_layers` is ignored if `initial_model_path` is set.
    """
    torch.manual_seed(schedule.seed)
    untrained = vins.VinsEmbedderNetwork(len(vins.PALETTE), attended_layers)
    network = vins_export.import_embedder(initial_model_path) if initial_model_path else untrained
    train_encoder(network.encoder, layouts, schedule)
    fit_projection(network, layouts)
    vins_export.export_embedder(network, schedule.checkpoint_path.with_name("embedder.onnx"))
