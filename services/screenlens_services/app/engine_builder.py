"""Builds missing TensorRT engines by loading every network."""

from pathlib import Path

from screenlens_services.detector.model import DetectorModel
from screenlens_services.detector.ocr.recogniser import Recogniser
from screenlens_services.generator.alt_text.icon_classifier import IconClassifier
from screenlens_services.generator.view_tree.model import TreeModel
from screenlens_services.indexer.embedding.embedder import Embedder
from screenlens_services.perception.model_loader import load_rating_models
from screenlens_services.runtime.device import Device
from screenlens_services.runtime.model_files import find_model


def open_networks(models: Path | None, device: Device) -> None:
    """Load every network on `device`, which builds missing engines if `device` allows that."""
    DetectorModel(find_model("detector", models), device)
    Recogniser(find_model("recogniser", models), device).ppocr.get()
    Embedder(find_model("embedder", models), device)
    load_rating_models(models, device)
    TreeModel.from_file(find_model("tree", models), device)
    IconClassifier(find_model("icon-namer", models), device)
