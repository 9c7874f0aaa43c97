"""Compare the bundled embedder with VINS's (m from 0 to 4) and with ImageNet features.

python -m benchmarks.accuracy.embedders DATA OUTPUT

DATA holds mobile/ and enrico/. VINS's embedders are trained into OUTPUT, each on one small budget.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
import torchvision
import typer
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from screenlens_services.detector.model import DetectorModel
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.imaging.resize import resize_image
from screenlens_services.indexer.embedding.embedder import Embedder
from screenlens_services.indexer.embedding.query_vectors import QueryVector
from screenlens_services.runtime.model_files import ModelFile, find_model
from screenlens_training.common.trainer import TrainingSchedule
from screenlens_training.embedder.dataset import read_samples
from screenlens_training.embedder.evaluate import (
    LIBRARY_KEY,
    compute_search_metrics,
    embed_library_and_queries,
    extract_features,
)
from screenlens_training.embedder.pipeline import train_vins_embedder

_VINS_STEPS, _VINS_SCREENS = 100, 600


@torch.inference_mode()
def compute_imagenet_features(images: list[Pixels]) -> np.ndarray:
    """ResNet-18's pooled last stage."""
    network = torchvision.models.resnet18()
    network.load_state_dict(
        load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    )
    network.fc = torch.nn.Identity()
    network.eval()
    mean, std = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
    features = []
    for first in range(0, len(images), 32):
        batch = (torch.from_numpy(np.stack(images[first : first + 32])) / 255 - mean) / std
        with torch.autocast("cpu", torch.bfloat16):
            features.append(network(batch.permute(0, 3, 1, 2)).float())
    return torch.nn.functional.normalize(torch.cat(features)).numpy()


def iter_embedders(layouts: list, output: Path) -> Iterator[tuple[str, Embedder]]:
    yield "ours", Embedder(find_model("embedder"))
    yield "VINS, as shipped", Embedder(find_model("embedder", Path("vins")))
    for m in range(5):
        schedule = TrainingSchedule(_VINS_STEPS, 6e-3, output / f"m{m}" / "embedder.checkpoint")
        train_vins_embedder(layouts, m, None, schedule)
        yield (
            f"VINS, m = {m}",
            Embedder(ModelFile(schedule.checkpoint_path.with_name("embedder.onnx"))),
        )


def main(data: Path, output: Path) -> None:
    detector = DetectorModel(find_model("detector"))
    enrico = [sample for sample in read_samples(data / "enrico/topics.csv") if sample.is_validation]
    sets, views = {"phones": read_samples(data / "mobile"), "Enrico": enrico}, {}

    def print_metrics(row: str, name: str, *embedded: object) -> None:
        metrics = compute_search_metrics(sets[name], *embedded)
        print(
            f"{row}, {name}:", {key: round(value, 3) for key, value in metrics.items()}, flush=True
        )

    for name, samples in sets.items():
        features = extract_features(
            samples, detector, lambda pixels, view: (view, resize_image(pixels, 224, 224))
        )
        views[name] = {key: [view for view, _ in entries] for key, entries in features.items()}
        vectors = {
            key: compute_imagenet_features([small for _, small in entries])
            for key, entries in features.items()
        }
        queries = {
            key: [[QueryVector.from_vector(vector)] for vector in entries]
            for key, entries in vectors.items()
        }
        print_metrics("ImageNet", name, vectors[LIBRARY_KEY], queries)
    phones = zip(sets["phones"], views["phones"][LIBRARY_KEY], strict=True)
    layouts = [view.layout for sample, view in phones if not sample.is_validation]
    for row, embedder in iter_embedders(layouts[:: len(layouts) // _VINS_SCREENS], output):
        for name in sets:
            print_metrics(
                row, name, *embed_library_and_queries(views[name], embedder, detector.fingerprint)
            )


if __name__ == "__main__":
    typer.run(main)
