"""Tests of sideways captures through the whole API.

The rotation is dictated, so that these tests do not depend on the accuracy of the network's head.
"""

import numpy as np
import pytest

from screenlens import Boxes, Client, InvalidInput
from screenlens.demo.templates import draw_screen
from screenlens_services.core.rotation import rotate_boxes
from screenlens_services.detector import model
from screenlens_services.detector.default_size_passes import run_default_size_passes

SCREEN = np.asarray(draw_screen("sign-in", 0).reduce(2))
HEIGHT, WIDTH = SCREEN.shape[:2]


@pytest.fixture(scope="module")
def client():
    def run_upright_passes(pixels, *arguments):
        turns = next(turns for turns in range(4) if np.array_equal(np.rot90(SCREEN, turns), pixels))
        return run_default_size_passes(SCREEN, *arguments)._replace(rotation=90 * turns)

    with pytest.MonkeyPatch.context() as monkeypatch, Client() as client:
        monkeypatch.setattr(model, "run_passes", run_upright_passes)
        monkeypatch.setattr(model, "run_default_size_passes", run_upright_passes)
        yield client


def get_boxes(items):
    return np.float32([[(b := item.box).left, b.top, b.right, b.bottom] for item in items])


def assert_rotated_boxes(actual, upright, degrees):
    expected = rotate_boxes(get_boxes(upright), WIDTH, HEIGHT, degrees)
    np.testing.assert_allclose(get_boxes(actual), expected, atol=0.05)


@pytest.mark.parametrize("turns", range(-1, 4))
def test_boxes_rotate_with_the_pixels(turns):
    mask = np.zeros((30, 20), bool)
    mask[4:9, 1:12] = True
    rows, columns = np.nonzero(np.rot90(mask, turns))
    expected = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    assert rotate_boxes(np.float32([[1, 4, 12, 9]]), 20, 30, 90 * turns).tolist() == [expected]


@pytest.mark.slow
@pytest.mark.parametrize("turns", [1, 2, 3])
def test_sideways_capture_has_the_upright_targets_in_its_own_pixels(client, turns):
    image = np.rot90(SCREEN, turns)
    actual, upright = client.parse(image), client.parse(SCREEN)
    assert (actual.height, actual.width, actual.rotation) == (*image.shape[:2], 90 * turns)
    assert any(target.label for target in upright.targets)
    assert [(target.kind, target.label) for target in actual.targets] == [
        (target.kind, target.label) for target in upright.targets
    ]
    assert_rotated_boxes(actual.targets, upright.targets, 90 * turns)
    pixel_indices = np.arange(WIDTH * HEIGHT).reshape(HEIGHT, WIDTH)
    for target, expected in zip(actual.targets, upright.targets, strict=True):
        index = np.rot90(pixel_indices, turns)[target.point.y, target.point.x]
        assert index == pixel_indices[expected.point.y, expected.point.x]


@pytest.mark.slow
def test_text_tree_and_code_of_a_sideways_capture_match_the_upright_ones(client):
    image = np.rot90(SCREEN)
    actual, upright = client.detect(image, text=True), client.detect(SCREEN, text=True)
    assert [item.text for item in actual.elements] == [item.text for item in upright.elements]
    assert_rotated_boxes(actual.elements, upright.elements, 90)
    parts = {part.part: part for part in client.analyze(image, ["text", "tree", "alt_text"])}
    assert parts["text"].text == actual
    assert not parts["alt_text"].error
    assert parts["tree"].tree == client.tree(actual)
    assert_rotated_boxes(client.tree(actual).root.children, client.tree(SCREEN).root.children, 90)
    assert client.code(image).files[0] == client.code(SCREEN).files[0]


def test_invalid_rotation_is_rejected(client):
    with pytest.raises(InvalidInput, match="rotation must be 0, 90, 180 or 270, not 45"):
        client.tree(Boxes(100, 100, [("text", (0, 0, 50, 20))], rotation=45))
