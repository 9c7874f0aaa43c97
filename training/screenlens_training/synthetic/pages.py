"""Select the device and theme of each generated screen, and build its HTML."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from random import Random

from screenlens_training.synthetic import crops, themes
from screenlens_training.synthetic.desktop import render_desktop_screen
from screenlens_training.synthetic.phones import choose_phone_size, render_phone_screen
from screenlens_training.synthetic.render_context import RenderContext
from screenlens_training.synthetic.web import choose_web_size, render_web_page

_DEVICES = (
    *("phone", "web", "phone", "phone", "desktop", "phone", "phone"),
    *("phone", "desktop", "phone", "phone", "web", "phone", "desktop", "phone", "phone", "phone"),
)
_CROP_PROBABILITY = 0.09
_WIREFRAME_PROBABILITY = 0.18
"""Probability that a layout is also rendered as a wireframe, so 15% of screens are wireframes."""


@dataclass(frozen=True)
class PageSpec:
    """A page to render in the browser.

    Attributes:
        layout: Layout ID, which seeds the content. All renderings of a layout share it.
        theme: Name of the theme.
        style: `mobile` or `web`.
        finish: `screenshot` or `wireframe`.
        width: Viewport width in CSS pixels.
        height: Viewport height in CSS pixels.
        scale: Image pixels per CSS pixel.
        markup: HTML of the body.
    """

    layout: str
    theme: str
    style: str
    finish: str
    width: int
    height: int
    scale: float
    markup: str


def iter_pages(seed: int, held_out: bool, photo_names: Sequence[str] = ()) -> Iterator[PageSpec]:
    """Yield pages indefinitely: each layout as a screenshot, and some again as a wireframe.

    Args:
        seed: Random seed, which is part of each layout ID.
        held_out: Whether to use the themes that are excluded from training.
        photo_names: File names of photos to show in image elements.
    """
    for layout_index in count():
        layout = f"{'held-out-' * held_out}{seed}-{layout_index:05}"
        rng = Random(f"looks of {layout}")
        device = _DEVICES[layout_index % len(_DEVICES)]
        screenshot_themes = (
            themes.HELD_OUT_SCREENSHOT_THEMES if held_out else themes.SCREENSHOT_THEMES[device]
        )
        yield _build_page(layout, device, rng.choice(screenshot_themes), photo_names)
        if rng.random() < _WIREFRAME_PROBABILITY:
            wireframe_themes = (
                themes.HELD_OUT_WIREFRAME_THEMES if held_out else themes.WIREFRAME_THEMES
            )
            yield _build_page(layout, device, rng.choice(wireframe_themes), photo_names)


def _build_page(
    layout: str, device: str, theme: themes.SyntheticTheme, photo_names: Sequence[str]
) -> PageSpec:
    context = RenderContext(layout, device, theme, photo_names)
    render_page = {
        "phone": render_phone_screen,
        "web": render_web_page,
        "desktop": render_desktop_screen,
    }[device]
    width, height = choose_phone_size(context) if context.is_phone else choose_web_size(context)
    is_small = width * height < 450_000
    scale = context.choose_option(*(1, 1.25, 1.5, 1.5, 2) if is_small else (1,))
    if context.sample_bool(_CROP_PROBABILITY):
        render_page, (width, height) = crops.render_crop, crops.VIEWPORT_SIZE
        scale = context.choose_option(1, 1, 2, 3)
    style = "mobile" if context.is_phone else "web"
    finish = "wireframe" if context.is_wireframe else "screenshot"
    return PageSpec(
        layout, theme.name, style, finish, width, height, scale, render_page(context, width, height)
    )
