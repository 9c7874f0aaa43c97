"""Generated code, checked with Chromium, Android's aapt and a Kotlin grammar."""

import io
import subprocess

import numpy as np
import pytest
from PIL import Image

from screenlens import Client
from screenlens.demo.templates import TEMPLATES, draw_screen
from screenlens_services.serving.messages import parse_layout
from tests.support.code_rendering import (
    match_boxes,
    open_offline_page,
    render_html,
    run_aapt,
)
from tests.support.drawn_screens import (
    SPECIAL_TEXTS,
    DrawnScreen,
    draw_random_screen,
    draw_settings_screen,
    draw_special_text_screen,
)
from tests.support.kotlin import parse_kotlin


@pytest.fixture(scope="module")
def page():
    with open_offline_page() as offline_page:
        yield offline_page


def get_boxes(screen):
    return np.float32([row[2:] for row in screen.rows])


def draw_controls_screen():
    screen = DrawnScreen()
    kinds = ("dropdown", "text_area", "switch", "slider", "radio_button", "divider", "popup")
    for row, kind in enumerate(kinds):
        box = (20, 20 + 50 * row, 220, 60 + 50 * row)
        screen.draw_shape(kind, box, "silver", text="Choose" * (row < 2))
        if row < 2:
            screen.draw_text("Choose", (30, 30 + 50 * row))
    for cell in range(5):
        left, top = 20 + cell % 3 * 110, 400 + cell // 3 * 110
        screen.draw_shape("image", (left, top, left + 100, top + 100), (40 * cell, 90, 90), 30)
    return screen


@pytest.mark.parametrize("font", ["", "DejaVu Sans"])
@pytest.mark.parametrize("draw", [draw_settings_screen, draw_controls_screen])
def test_elements_render_at_their_boxes_in_any_font(page, tmp_path, draw, font):
    screen = draw()
    rendering = render_html(page, screen.generate_code("html"), tmp_path, *screen.image.size, font)
    assert match_boxes(get_boxes(screen), rendering.boxes).all()
    assert not match_boxes(get_boxes(screen) + 30, rendering.boxes).all()
    assert (rendering.overflowing_text_count, rendering.overflow) == (0, 0)


def test_render_html_detects_page_and_text_overflow(page, tmp_path):
    html = b'<body style="margin:0"><p style="width:90px">' + b"m" * 30
    rendering = render_html(page, {"index.html": html}, tmp_path, 100, 100)
    assert rendering.overflowing_text_count == 1
    assert rendering.overflow >= 10


def test_rendered_pages_resemble_their_screenshots(page, tmp_path):
    with Client() as lens:
        for template in list(TEMPLATES)[:4]:
            image = draw_screen(template, 0).reduce(2).convert("RGB")
            files = {file.path: file.content for file in lens.code(image).files}
            rendering = render_html(page, files, tmp_path / template, *image.size)
            assert (
                match_boxes(
                    parse_layout(lens.detect(image, text=True)).boxes, rendering.boxes
                ).mean()
                >= 0.9
            )
            assert rendering.overflow == 0
            screenshot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
            assert np.abs(np.asarray(screenshot, int) - image).mean() < 8


def test_generated_controls_accept_input(page, tmp_path):
    render_html(page, draw_settings_screen().generate_code("html"), tmp_path, 360, 640)
    page.mouse.click(250, 332)
    page.keyboard.type("me")
    assert page.get_by_label("Email").input_value() == "me"
    assert not page.get_by_text("Email").is_visible()
    page.get_by_text("Send mail").click()
    assert page.get_by_role("checkbox", name="Send mail").is_checked()


def test_aapt_preserves_special_characters(tmp_path):
    result = run_aapt(draw_special_text_screen().generate_code("android"), tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    dump = subprocess.check_output(["aapt", "dump", "strings", tmp_path / "screen.apk"], text=True)
    assert set(SPECIAL_TEXTS) <= {line.partition(": ")[2] for line in dump.splitlines()}


@pytest.mark.parametrize("seed", range(-3, 9))
def test_android_code_is_valid(tmp_path, seed):
    draw_functions = (draw_settings_screen, draw_controls_screen, draw_special_text_screen)
    screen, style = (draw_functions[seed](), "mobile") if seed < 0 else draw_random_screen(seed)
    result = run_aapt(screen.generate_code("android", style), tmp_path)
    assert result.returncode == 0, result.stderr
    source = screen.generate_code("compose", style)["Screen.kt"]
    assert not parse_kotlin(source).has_error
    assert parse_kotlin(source.replace(b"Screen(", b"Screen((")).has_error
