"""Writes release-0.6.0/. It records how the fixtures were made, and runs only on Screenlens 0.6.0.

Usage: python write_release_0_6_0.py library|models OUTPUT_DIRECTORY
`library` creates and removes /designs. The networks are tiny, with the inputs, outputs and metadata
that 0.6.0's training commands export.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import torch
from google.protobuf.json_format import MessageToDict
from PIL import Image
from torch import nn
from torch.nn import functional
from typer.testing import CliRunner

from screenlens import Client
from screenlens.demo.templates import draw_screen
from screenlens_services.runtime.model_files import find_model
from screenlens_training import commands
from screenlens_training.common import onnx_io
from screenlens_training.detector.export import export_detector
from screenlens_training.embedder import export as embedder_export
from screenlens_training.embedder.network import SUBVECTOR_DIMENSIONS, SUBVECTOR_WEIGHTS
from screenlens_training.embedder.vins import export as vins_export
from screenlens_training.trees.elements_network import ElementsNetwork
from screenlens_training.trees.export import export_tree
from screenlens_training.trees.network import TransformerConfig


def draw(design, seed=0):
    return draw_screen(design, seed).reduce(3).quantize(32)


def write_library(output_directory, scratch):
    (designs := Path("/designs")).mkdir()
    with Client(library=scratch) as lens:

        def index(name, image, tags=(), **options):
            image.save(designs / name, **options)
            return lens.index(designs / name, tags=tags)[0]

        index("sign-in.png", draw("sign-in"), ["Entry", "révisé"])
        deleted = index("deleted.png", draw("dialog"), ["obsolete"])
        index("home.png", draw("welcome"), ["draft"])
        menu = index("menu.png", draw("menu"), ["navigation", "temporary"])
        lens.tag(menu.id, remove="temporary")
        index("menu copy.png", draw("menu"))
        index("flow.pdf", draw("places"), ["flow"], save_all=True, append_images=[draw("article")])
        long_page = Image.new("RGB", (360, 1920))
        for row, design in enumerate(["article", "settings", "places"]):
            long_page.paste(draw(design, 1), (0, 640 * row))
        index("long.png", long_page.quantize(32))
        lens.read_text()
        index("home.png", draw("settings"))
        lens.delete(deleted.id)
        screens = [
            MessageToDict(screen, preserving_proto_field_name=True) for screen in lens.screens()
        ]
        lens.export_library(output_directory / "export.zip", overwrite=True)
    shutil.rmtree(designs)
    shutil.copy(scratch / "library.sqlite3", output_directory)
    listing = {"screens": screens, "deleted_id": deleted.id}
    (output_directory / "listing.json").write_text(json.dumps(listing, indent=1) + "\n")


def to_channels_first(images):
    return images.permute(0, 3, 1, 2).float() / 255


class Detector(nn.Module):
    """Detects the last kind in each pure red cell of stride 32."""

    greyscale = False

    def __init__(self, kind_count):
        super().__init__()
        self.head = nn.Linear(3, kind_count)
        nn.init.zeros_(self.head.weight)
        nn.init.constant_(self.head.bias, -20)
        self.head.weight.data[-1] = torch.tensor([24.0, -24, -24])

    def forward(self, images):
        images = to_channels_first(images)
        levels = [
            functional.avg_pool2d(images, stride).flatten(2).mT * (stride == 32)
            for stride in (8, 16, 32)
        ]
        logits, colour = self.head(torch.cat(levels, 1)), images.mean((2, 3))
        styles = colour * 0 + torch.tensor([1.0, 0, 0])
        return logits, (logits * 0 + 1).repeat(1, 1, 4), styles, colour.repeat(1, 512)


class BoxDetector(nn.Module):
    """Returns one fixed box, in the output format of the torchvision architectures."""

    def forward(self, images):
        zero = images.float().mean() * 0
        boxes = zero + torch.tensor([[32.0, 64, 160, 192]])
        return boxes, zero + torch.tensor([0.9]), (zero + torch.zeros(1)).int()


class Embedder(nn.Module):
    def __init__(self):
        super().__init__()
        self.projection = nn.Linear(4 + 1 + 1 + 2 + 63 + 1, sum(SUBVECTOR_DIMENSIONS))

    def forward(self, boxes, kinds, scores, context, palette, features):
        means = [values.float().mean(1, keepdim=True) for values in (kinds, scores, features)]
        outputs = self.projection(torch.cat([boxes.mean(1), *means, context, palette], 1))
        parts = zip(outputs.split(list(SUBVECTOR_DIMENSIONS), 1), SUBVECTOR_WEIGHTS, strict=True)
        vectors = torch.cat([functional.normalize(part) * share**0.5 for part, share in parts], 1)
        return vectors, torch.sigmoid(context.sum(1) * 0 + 4)


class VinsEmbedder(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.ModuleDict({"attention": nn.ModuleList()})

    def forward(self, images, present):
        pooled = functional.avg_pool2d(to_channels_first(images), 64).flatten(1)
        return functional.normalize(torch.cat([pooled, present], 1))


class Appearance(nn.Module):
    def forward(self, images):
        images = to_channels_first(images)
        return torch.cat([images.mean((2, 3)), images.square().mean((2, 3))], 1)


class IconClassifier(nn.Module):
    """Classifies every icon as its last meaning."""

    def forward(self, icons):
        return icons.float().mean((1, 2))[:, None] * 0 + torch.tensor([0.0, 0, 9])


def export(network, inputs, free_axes, outputs, settings, path):
    onnx_io.save_model(onnx_io.to_onnx(network, inputs, [free_axes], outputs), settings, path)


def train(*arguments):
    result = CliRunner().invoke(commands.train, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def write_models(output_directory, scratch):
    torch.manual_seed(0)
    models, papers = output_directory / "models", output_directory / "paper-models"
    axis, image = torch.export.Dim, {"pictures": torch.zeros(1, 192, 288, 3, dtype=torch.uint8)}
    kinds = [*onnx_io.read_model(find_model("detector").path, "detector")[0]["kinds"], "marker"]
    export_detector(Detector(len(kinds)), kinds, models / "detector.onnx")
    embedder_settings = {
        "topics": ["list", "login"],
        "topic_styles": ["mobile"],
        "detector": find_model("detector", models).fingerprint,
    }
    embedder_export.export_embedder(Embedder(), embedder_settings, models / "embedder.onnx")
    export_tree(
        ElementsNetwork(TransformerConfig(width=16, layers=2, slots=2)), models / "tree.onnx"
    )
    export(
        IconClassifier(),
        {"inks": torch.zeros(3, 32, 32, dtype=torch.uint8)},
        {0: axis("icons")},
        ["scores"],
        {"role": "icon namer", "meanings": ["", "star", "bell"]},
        models / "icon-namer.onnx",
    )
    export(
        Appearance(),
        image,
        {1: 96 * axis("rows"), 2: 96 * axis("columns")},
        ["features"],
        {"role": "appearance", "blocks": {"interface": [3], "photographic": [3]}},
        models / "appearance.onnx",
    )
    export(
        BoxDetector(),
        image,
        {1: axis("rows"), 2: axis("columns")},
        ["boxes", "scores", "kinds"],
        {"role": "detector", "kinds": ["marker"], "outputs": "boxes", "style": None},
        papers / "detector.onnx",
    )
    vins_export.export_embedder(VinsEmbedder(), papers / "embedder.onnx")

    rows = ["File;Aesthetics"]
    for design, rating in {"photos": 7, "sign-in": 1, "menu": 4}.items():
        for seed in range(7):
            draw_screen(design, seed).reduce(3).save(scratch / f"{design}-{seed}.png")
            rows.append(f"{design}-{seed}.png;{rating}")
    (scratch / "ratings.csv").write_text("\n".join(rows))
    (scratch / "start").mkdir()
    shutil.copy(models / "appearance.onnx", scratch / "start")
    train("scores", scratch / "ratings.csv", "-o", models, "--models", scratch / "start")

    captions = {"hungry_kitten": "Feed cat", "search": "Search"}
    icons = [{"app": app, "id": id, "caption": captions[id]} for id in captions for app in "abc"]
    (scratch / "icons.jsonl").write_text("\n".join(map(json.dumps, icons)))
    train("icon-writer", scratch, "-o", models)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch_directory:
        write = {"library": write_library, "models": write_models}[sys.argv[1]]
        write(Path(sys.argv[2]), Path(scratch_directory))
