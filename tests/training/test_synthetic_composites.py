"""Tests of the generator of device mock-ups, store banners and design boards."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from screenlens.common.errors import InvalidInput
from screenlens_services.core.boxes import compute_fraction_inside
from screenlens_services.core.kinds import DEVICE_SCREEN
from screenlens_training.labels.element_trees import (
    AnnotatedScreen,
    ElementNode,
    read_screens,
    read_vocabulary,
    write_screens,
)
from screenlens_training.synthetic.composites.command import generate_composites

BUTTON_BOX = (60, 100, 260, 160)
BUTTON = ElementNode("leaf", "button", BUTTON_BOX, states=("interactive",))
ROOT = ElementNode("column", "", (0, 0, 320, 560), children=(BUTTON,))
SCREEN = AnnotatedScreen("a.png", 320, 560, "mobile", "screenshot", "test", "a", ROOT, (), 1)


def write_source(directory, screen=SCREEN, vocabulary=("button", "is_interactive")):
    write_screens(directory, [screen] * 4, vocabulary)
    image = Image.new("RGB", (screen.width, screen.height), "white")
    ImageDraw.Draw(image).rectangle(BUTTON_BOX, "#f0f")
    image.save(directory / screen.file)
    return directory


@pytest.mark.slow
def test_labels_and_scale_match_the_drawn_screens(tmp_path):
    output = tmp_path / "output"
    generate_composites([write_source(tmp_path / "source")], output, count=8)
    composites = read_screens(output)
    assert {composite.look for composite in composites} == {"mock-up", "banner", "board"}
    for composite in composites:
        pixels = np.asarray(Image.open(output / composite.file), int)
        assert pixels.shape[:2] == (composite.height, composite.width)
        is_button = np.abs(pixels - (255, 0, 255)).max(axis=2) < 60
        displays = [node for node in composite.root.children if node.kind == DEVICE_SCREEN]
        assert len(displays) >= 1 + (composite.look == "board")
        for display in displays:
            [button] = [node for node in display.walk() if node.kind == "button"]
            left, top, right, bottom = map(round, button.box)
            assert is_button[top:bottom, left:right].mean() > 0.9
            assert button.states == ("interactive",)
            assert (right - left) / composite.scale == pytest.approx(200, abs=3)
            assert compute_fraction_inside(display.box, composite.root.box) == pytest.approx(1)


def test_vocabulary_has_only_classes_that_all_sources_label(tmp_path):
    sources = [write_source(tmp_path / "a"), write_source(tmp_path / "b", vocabulary=["button"])]
    generate_composites(sources, tmp_path / "output", count=1)
    assert read_vocabulary(tmp_path / "output") == ["button", DEVICE_SCREEN]


@pytest.mark.parametrize("changes", [{"scale": 0}, {"height": 200}, {"height": 2000}])
def test_source_without_a_whole_screen_is_rejected(tmp_path, changes):
    source = write_source(tmp_path / "source", replace(SCREEN, **changes))
    with pytest.raises(InvalidInput, match="no whole screen"):
        generate_composites([source], tmp_path / "output")
    assert not (tmp_path / "output").exists()
