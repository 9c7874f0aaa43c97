"""Wireframe styles. Held-out styles share no palette or main variant with training styles."""

from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from screenlens_training.synthetic.from_boxes.plan import BAR_KINDS, GROUP_KINDS

Colour = tuple[int, int, int]


class WireframePalette(NamedTuple):
    """The RGB colours of a wireframe."""

    background: Colour
    fill: Colour
    """Fill colour of images and bars."""
    midtone: Colour
    """Colour of text placeholders."""
    foreground: Colour
    accent: Colour


@dataclass(frozen=True)
class WireframeStyle:
    """Drawing parameters. `text`, `image`, `icon`, `button` and `field` name variants."""

    palette: WireframePalette
    text: str
    image: str
    icon: str
    button: str
    field: str = "outlined"
    panel: str = "outlined"
    """Variant of bars and groups: outlined, soft or both."""
    omitted_kinds: frozenset[str] = frozenset()
    scale: float = 1
    """Pixels per point."""
    stroke_width: int = 1
    corner_radius: float = 0
    text_bar_ratio: float = 0.7
    """Height of a text placeholder bar as a fraction of the line height."""
    wobble: float = 0
    antialias: bool = True
    outlined_images: bool = True
    scrim: bool = False
    device_frame: bool = False
    rectangle_mode: str = ""
    """If set, every element is drawn as a rectangle: plain, named, coloured or filled."""


TEXT_VARIANT_WEIGHTS = {"bar": 5, "pill": 3, "line": 3, "lorem": 6, "words": 2, "wave": 1, "box": 1}
IMAGE_VARIANT_WEIGHTS = {"crossed": 5, "filled_crossed": 4, "block": 3, "mountain": 4, "named": 1}
ICON_VARIANT_WEIGHTS = {"ring": 3, "disc": 3, "square": 2, "block": 2, "glyph": 4, "crossed": 1}
BUTTON_VARIANT_WEIGHTS = {"outlined": 4, "soft": 3, "filled": 4, "pill": 2, "shadowed": 1}

HELD_OUT_STYLES = (
    WireframeStyle(
        WireframePalette(
            (247, 236, 208), (230, 211, 170), (150, 112, 70), (96, 60, 28), (176, 120, 52)
        ),
        *("ticks", "hatched", "diamond", "double"),
    ),
    WireframeStyle(
        WireframePalette(
            (243, 234, 250), (222, 204, 238), (146, 104, 184), (84, 36, 128), (196, 64, 156)
        ),
        *("dots", "chequered", "hexagon", "chamfered"),
        field="soft",
        panel="soft",
    ),
    WireframeStyle(
        WireframePalette(
            (14, 48, 36), (26, 78, 58), (128, 204, 150), (196, 240, 200), (232, 214, 110)
        ),
        *("crosses", "lozenge", "asterisk", "dashed"),
    ),
)
_ACCENTS = ((24, 119, 242), (66, 133, 244), (0, 150, 136), (240, 130, 40), (220, 68, 55))
_OPTIONAL_KINDS = (
    *GROUP_KINDS,
    *BAR_KINDS,
    "status_bar",
    "background_image",
    "icon_text_button",
    "icon_button",
)


def choose_style(rng: Random, held_out: bool) -> WireframeStyle:
    """Return a random training style, or a variation of `HELD_OUT_STYLES` if `held_out` is set."""

    def choose_weighted(weights: dict[str, int]) -> str:
        return rng.choices(list(weights), list(weights.values()))[0]

    omit_probability = rng.choice((0, 0.25, 0.5, 0.9))
    omitted_kinds = frozenset(kind for kind in _OPTIONAL_KINDS if rng.random() < omit_probability)
    scale, stroke_width = rng.choice((0.8, 1, 1, 1.07, 1.25, 1.5)), rng.choice((1, 1, 1, 2, 2, 3))
    if held_out:
        return replace(
            rng.choice(HELD_OUT_STYLES),
            omitted_kinds=omitted_kinds,
            scale=scale,
            stroke_width=stroke_width,
        )
    return WireframeStyle(
        _sample_palette(rng),
        text=choose_weighted(TEXT_VARIANT_WEIGHTS),
        image=choose_weighted(IMAGE_VARIANT_WEIGHTS),
        icon=choose_weighted(ICON_VARIANT_WEIGHTS),
        button=choose_weighted(BUTTON_VARIANT_WEIGHTS),
        field=choose_weighted({"outlined": 6, "soft": 2, "underlined": 2}),
        panel=choose_weighted({"outlined": 5, "soft": 2, "both": 3}),
        omitted_kinds=omitted_kinds,
        scale=scale,
        stroke_width=stroke_width,
        corner_radius=rng.choice((0, 0, 3, 6, 10)),
        text_bar_ratio=rng.choice((0.4, 0.55, 0.7, 1)),
        wobble=rng.uniform(0.5, 1.2) * (rng.random() < 0.12),
        antialias=rng.random() < 0.65,
        outlined_images=rng.random() < 0.5,
        scrim=rng.random() < 0.4,
        device_frame=rng.random() < 0.1,
        rectangle_mode=choose_weighted(
            {"": 88, "plain": 4, "named": 3, "coloured": 3, "filled": 2}
        ),
    )


def _sample_palette(rng: Random) -> WireframePalette:
    def sample_grey(min_level: int, max_level: int, blue_shift: int = 0) -> Colour:
        level = rng.randint(min_level, max_level)
        return level - blue_shift, level - blue_shift // 2, level

    family = rng.random()
    if family < 0.07:
        blue = (rng.randint(10, 40), rng.randint(60, 100), rng.randint(130, 190))
        lighter = (blue[0] + 30, blue[1] + 30, blue[2] + 30)
        return WireframePalette(
            blue, lighter, (170, 200, 240), sample_grey(235, 255), sample_grey(225, 255)
        )
    if family < 0.15:
        return WireframePalette(
            sample_grey(10, 45),
            sample_grey(58, 85),
            sample_grey(130, 190),
            sample_grey(170, 250),
            sample_grey(120, 220),
        )
    if family < 0.23:
        blue = rng.choice(_ACCENTS[:2])
        return WireframePalette(
            sample_grey(250, 255), sample_grey(245, 255, 36), sample_grey(225, 250, 100), blue, blue
        )
    blue_shift = rng.choice((0, 0, 0, 14))
    background = sample_grey(255, 255) if rng.random() < 0.7 else sample_grey(240, 252)
    foreground = (
        sample_grey(blue_shift, 70, blue_shift)
        if rng.random() < 0.6
        else sample_grey(80, 170, blue_shift)
    )
    accent = rng.choice(_ACCENTS) if rng.random() < 0.25 else sample_grey(30, 170, blue_shift)
    return WireframePalette(
        background,
        sample_grey(195, 234, blue_shift),
        sample_grey(70, 195, blue_shift),
        foreground,
        accent,
    )
