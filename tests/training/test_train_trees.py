"""Tests of `train tree` and `eval tree` on screenshots with uiautomator dumps."""

import json
import shutil

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from screenlens import Boxes, Client, InvalidInput
from screenlens_services.core.layout import Layout
from screenlens_services.generator.view_tree.model import TreeModel
from screenlens_services.runtime.model_files import find_model
from screenlens_training import commands
from screenlens_training.labels.element_trees import AnnotatedScreen, ElementNode, write_screens
from screenlens_training.trees.export import create_eager_model, import_tree
from screenlens_training.trees.network import TransformerConfig, TreeEncoder
from screenlens_training.trees.samples import DecoderSample
from tests.support.rendered_screens import build_dump, build_view_xml, create_phone_canvas


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    """Screens whose hierarchy groups evenly spaced lines in pairs, with no visual cue."""
    directory, names = tmp_path_factory.mktemp("dumps"), ["Network", "Display", "Battery"] * 2
    for first in (100, 130, 160):
        screen, tops = create_phone_canvas(), range(first, first + 6 * 60, 60)
        for name, top in zip(names, tops, strict=True):
            screen.draw_text(24, top + 30, name, 18)
        groups = (
            build_view_xml(
                "FrameLayout",
                (0, top, 360, top + 120),
                *(build_view_xml("TextView", (16, y, 344, y + 60)) for y in (top, top + 60)),
            )
            for top in tops[::2]
        )
        hierarchy = build_dump(*groups)
        for split_directory in (directory / "train", directory / "val"):
            split_directory.mkdir(exist_ok=True)
            screen.image.reduce(3).save(split_directory / f"{first}.png")
            (split_directory / f"{first}.xml").write_bytes(hierarchy)
    return directory


def run_tree_command(group, *arguments):
    return CliRunner().invoke(group, ["tree", *map(str, arguments)], catch_exceptions=False).stdout


def test_fine_tuning_learns_an_app_specific_grouping(dumps, tmp_path):
    before = json.loads(run_tree_command(commands.evaluate, dumps, "--json"))
    run_tree_command(commands.train, dumps, "-o", tmp_path, "--steps", 40, "--learning-rate", 0.002)
    after = json.loads(run_tree_command(commands.evaluate, dumps, "--json", "--models", tmp_path))
    assert before["screens"] == 3
    assert after["measures"]["grouping F1"] > before["measures"]["grouping F1"] + 0.3
    with pytest.raises(InvalidInput, match="are held out"):
        run_tree_command(commands.train, dumps / "val", "-o", tmp_path)


def test_harvested_screens_are_evaluated_against_their_element_trees(dumps, tmp_path):
    rows = tuple(
        ElementNode("leaf", "text", (16, top, 344, top + 60)) for top in range(100, 460, 60)
    )
    groups = tuple(
        ElementNode(
            "column",
            "",
            (0, 100 + 60 * index, 360, 280 + 60 * index),
            children=rows[index : index + 3],
        )
        for index in (0, 3)
    )
    root, file = ElementNode("column", "", (0, 0, 360, 640), children=groups), "page.png"
    shutil.copy(dumps / "val/100.png", tmp_path / file)
    write_screens(
        tmp_path, [AnnotatedScreen(file, 360, 640, "mobile", "screenshot", "", "", root, ())]
    )
    result = json.loads(run_tree_command(commands.evaluate, tmp_path, "--json"))
    assert (result["screens"], result["measures"]["leaves found"]) == (1, 1)


def test_pixel_model_is_trained_and_served(dumps, gallery, tmp_path):
    options = "--input", "pixels", "--memory-slots", 0, "--steps", 2
    run_tree_command(commands.train, dumps, "-o", tmp_path, *options)
    with Client(models=tmp_path) as client:
        assert client.tree(gallery / "menu-0.png", beams=2).root.children
        with pytest.raises(InvalidInput, match="needs the image"):
            client.tree(Boxes(9, 9, [("text", (0, 0, 9, 9))]))


def test_torch_and_onnx_models_predict_the_same_tree():
    file, rng = find_model("tree"), np.random.default_rng(0)
    corners = rng.uniform(0, 1, (40, 2)) * (300, 700)
    layout = Layout.from_rows(
        360, 740, [("image", 1, *corner, *(corner + 20)) for corner in corners]
    )
    served, eager = TreeModel.from_file(file), create_eager_model(import_tree(file.path))
    for beams in (1, 3):
        assert served.predict_tree(layout, [""] * 40, None, beams) == eager.predict_tree(
            layout, [""] * 40, None, beams
        )


def test_each_layer_memory_receives_gradients():
    encoder = TreeEncoder(TransformerConfig(dropout=0))
    inputs = torch.randn(1, 5, 128), torch.rand(1, 5, 4), torch.ones(1, 5, 5, 2), torch.ones(1, 5)
    encoder(*inputs)[0][..., 0].sum().backward()
    first, second, last = (layer.memory for layer in encoder.layers)
    assert last is None
    assert min(memory.slots.grad.abs().max() for memory in (first, second)) > 0


def test_decoder_sample_masks_allow_its_targets():
    sample = DecoderSample.from_trees([[[2, 1], 3], [4, [6, 5]]], [(0, 0, 1, 1)] * 7)
    steps = np.arange(7)
    assert sample.targets[:, 1].tolist() == [2, 1, 3, 4, 6, 5, 0]
    assert sample.inputs.moves[steps, sample.targets[:, 0]].all()
    assert sample.inputs.choices[steps, sample.targets[:, 1]].all()
    assert sample.inputs.choices.sum(axis=1).tolist() == [3, 2, 1, 3, 2, 1, 1]
