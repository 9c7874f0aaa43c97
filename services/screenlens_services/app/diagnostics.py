"""The checks that `screenlens doctor` runs on the in-process services."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np

import screenlens_native
from screenlens.common.devices import DeviceName
from screenlens.common.errors import Unusable
from screenlens_services.app.engine_builder import open_networks
from screenlens_services.core.layout import Layout
from screenlens_services.core.viewports import Viewport
from screenlens_services.detector.model import DetectorModel
from screenlens_services.generator.alt_text.offline import OfflineLabeller
from screenlens_services.generator.view_tree.model import TreeModel
from screenlens_services.indexer.embedding.embedder import Embedder
from screenlens_services.indexer.embedding.word_vectors import WordVectors
from screenlens_services.perception.model_loader import load_rating_models
from screenlens_services.runtime.cpu_quota import count_usable_cores
from screenlens_services.runtime.device import Device, choose_device, find_cuda_device
from screenlens_services.runtime.model_files import find_model, resolve_model_path
from screenlens_services.runtime.openvino_backend import import_openvino


def build_local_checks(
    models: Path | None, device_name: DeviceName
) -> dict[str, Callable[[], str]]:
    """Return the checks, keyed by component name.

    Each check loads its component and returns a one-line status, or raises `ScreenlensError`.

    Args:
        models: Directory of models that replace the bundled ones, if any.
        device_name: The inference device, selected when a check first needs it.
    """
    get_device = cache(partial(choose_device, device_name))
    return {
        "kernels": lambda: (
            f"CPU, {screenlens_native.instruction_set()}, {count_usable_cores()} cores"
        ),
        "cuda": _check_cuda,
        "networks": lambda: _check_networks(models, get_device()),
        "detector": lambda: _check_detector(models, get_device()),
        "embedder": lambda: _check_embedder(models, get_device()),
        "word vectors": lambda: _check_word_vectors(models),
        "ratings": lambda: _check_ratings(models),
        "tree": lambda: _check_tree_model(models, get_device()),
        "alt text": lambda: _check_alt_text(models, get_device()),
    }


def _check_cuda() -> str:
    if not screenlens_native.BUILT_WITH_CUDA:
        return "kernels not built"
    try:
        cuda_device = find_cuda_device()
    except Unusable as error:
        return f"kernels built; {error}"
    return f"kernels built; {cuda_device.name}, TensorRT {cuda_device.tensorrt_version}"


def _check_networks(models: Path | None, device: Device) -> str:
    if not device.has_gpu:
        return f"CPU, OpenVINO {import_openvino().get_version().partition('-')[0]}"
    open_networks(models, device)
    cpu_fallbacks = (
        f"the {name} is on the CPU: {reason}"
        for name, reason in device.cpu_fallback_reasons.items()
    )
    return "; ".join([f"GPU, with {len(device.engine_paths)} engines", *cpu_fallbacks])


def _check_detector(models: Path | None, device: Device) -> str:
    file = find_model("detector", models)
    model = DetectorModel(file, device)
    model.detect_layout(np.arange(192, dtype=np.uint8).reshape(8, 8, 3), min_score=0.5)
    return f"{model.fingerprint}, {len(model.kinds)} kinds, {file.path}"


def _check_embedder(models: Path | None, device: Device) -> str:
    file = find_model("embedder", models)
    vector = Embedder(file, device).embed(Viewport(Layout.from_rows(1, 1, []), ""), "").vector
    return f"{file.fingerprint}, {len(vector)} numbers, {file.path}"


def _check_word_vectors(models: Path | None) -> str:
    file = find_model("word-vectors", models)
    return f"{len(WordVectors(file)):,} words, {file.path}"


def _check_ratings(models: Path | None) -> str:
    if not (rating_models := load_rating_models(models)):
        return "not installed: `score` gives only the metrics"
    ratings = rating_models[1]
    scales, path = ", ".join(ratings.scales), resolve_model_path("ratings", models)
    return f"{scales}, from {len(ratings.seen):,} pictures, {path}"


def _check_tree_model(models: Path | None, device: Device) -> str:
    file = find_model("tree", models)
    TreeModel.from_file(file, device).warm_up()
    return f"{file.fingerprint}, {file.path}"


def _check_alt_text(models: Path | None, device: Device) -> str:
    OfflineLabeller(models, device).warm_up()
    return ", ".join(
        str(resolve_model_path(name, models)) for name in ("icon-namer", "icon-writer")
    )
