"""Tests of rendering wireframes and sketches from a layout's boxes."""

from random import Random

import cv2
import numpy as np
import pytest

from screenlens_services.core.kinds import KINDS
from screenlens_services.core.layout import Layout
from screenlens_training.synthetic.from_boxes.drawing import draw_by_hand
from screenlens_training.synthetic.from_boxes.plan import MAX_ELEMENTS, build_drawable_layout
from screenlens_training.synthetic.from_boxes.styles import choose_style
from screenlens_training.synthetic.from_boxes.wireframe import draw_wireframe

both_renderers = pytest.mark.parametrize("draw", [draw_wireframe, draw_by_hand])
both_splits = pytest.mark.parametrize("held_out", [False, True])


def build_layout(*elements, size=(360, 640)):
    return Layout.from_rows(*size, [(kind, 1, *box) for kind, *box in elements])


def render_layout(draw, layout, seed, held_out=False):
    return draw(layout, np.random.default_rng(seed), held_out)


def get_drawable_kinds(*elements):
    return [element.kind for element in build_drawable_layout(build_layout(*elements)).elements]


LOGIN = build_layout(
    ("image", 120, 60, 240, 180),
    ("text", 80, 210, 280, 226),
    ("input_field", 30, 280, 330, 320),
    ("button", 30, 360, 330, 404),
)


@both_renderers
@both_splits
def test_seed_determines_image(draw, held_out):
    first, repeated, other = (render_layout(draw, LOGIN, seed, held_out) for seed in (1, 1, 2))
    assert np.array_equal(first, repeated)
    assert not np.array_equal(first, other)


@both_renderers
def test_image_is_independent_of_layout_resolution(draw):
    doubled = Layout(720, 1280, LOGIN.kinds, LOGIN.scores, LOGIN.boxes * 2)
    assert np.array_equal(render_layout(draw, LOGIN, 3), render_layout(draw, doubled, 3))


@both_renderers
@both_splits
def test_edges_are_in_same_quadrant_as_boxes(draw, held_out):
    def sum_edges_by_quadrant(left, top):
        rows = [("button", left, y, left + 100, y + 30) for y in range(top, top + 180, 45)]
        total = np.zeros((2, 2))
        for seed in range(4):
            grey = cv2.cvtColor(
                render_layout(draw, build_layout(*rows), seed, held_out), cv2.COLOR_RGB2GRAY
            )
            edges = np.abs(cv2.Laplacian(grey, cv2.CV_32F, ksize=3)) > 60
            total += cv2.resize(edges.astype(np.float32), (2, 2), interpolation=cv2.INTER_AREA)
        return total

    assert sum_edges_by_quadrant(40, 70).argmax() == 0
    assert sum_edges_by_quadrant(220, 400).argmax() == 3


@both_renderers
@both_splits
@pytest.mark.parametrize("size", [(360, 640), (1920, 1080), (1280, 20_000), (5000, 3), (1, 1)])
def test_renderer_accepts_unknown_kinds_and_degenerate_boxes(draw, held_out, size):
    rng = np.random.default_rng(size[0])
    kinds = (*KINDS, "text_line", "a kind of the user's")
    for seed in range(2):
        starts = rng.uniform(-0.1, 1.05, (len(kinds), 2))
        sides = rng.choice([-0.01, 0, 0.001, 0.03, 0.1, 0.3], (len(kinds), 2))
        boxes = (np.hstack([starts, starts + sides]) * (size * 2)).astype(np.float32)
        layout = Layout(*size, kinds, np.ones(len(kinds), np.float32), boxes)
        pixels = render_layout(draw, layout, seed, held_out)
        assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3)
        assert 16 < min(pixels.shape[:2]) <= max(pixels.shape) < 2700


@both_renderers
def test_empty_layout_keeps_its_aspect_ratio(draw):
    for seed in range(4):
        height, width, _ = render_layout(draw, build_layout(size=(1600, 900)), seed).shape
        assert 1.35 < width / height < 2.2


def test_held_out_styles_share_no_palette_or_variant_with_training():
    training = [choose_style(Random(seed), held_out=False) for seed in range(1000)]
    held_out = [choose_style(Random(seed), held_out=True) for seed in range(50)]
    for attribute in ("palette", "text", "image", "icon", "button"):
        training_values, held_out_values = (
            {getattr(style, attribute) for style in styles} for styles in (training, held_out)
        )
        assert len(training_values) >= 5
        assert len(held_out_values) == 3
        assert not training_values & held_out_values


def test_element_crossing_popup_edge_is_removed():
    popup, content = ("popup", 40, 200, 320, 440), ("text", 60, 220, 200, 234)
    behind, outside = ("image", 0, 100, 360, 260), ("icon", 10, 10, 30, 30)
    assert get_drawable_kinds(content, behind, outside, popup) == ["popup", "text", "icon"]
    assert "image" in get_drawable_kinds(content, behind, outside)


def test_button_gets_caption_only_if_it_has_none():
    button = ("button", 30, 360, 330, 404)
    assert get_drawable_kinds(button) == ["button", "text"]
    drawable = build_drawable_layout(build_layout(button, ("text", 40, 375, 90, 389)))
    assert [element.box for element in drawable.elements] == [button[1:], (40, 375, 90, 389)]


def test_wide_checkbox_is_split_into_indicator_and_caption():
    indicator, caption = build_drawable_layout(
        build_layout(("checkbox", 20, 100, 220, 120))
    ).elements
    assert (indicator.kind, indicator.box) == ("checkbox", (20, 100, 40, 120))
    assert (caption.kind, caption.box[2]) == ("text", 220)


def test_element_limit_keeps_largest_elements():
    kinds = get_drawable_kinds(*[("icon", 0, 0, 9, 9)] * MAX_ELEMENTS, ("image", 0, 0, 200, 200))
    assert (len(kinds), kinds[0]) == (MAX_ELEMENTS, "image")
