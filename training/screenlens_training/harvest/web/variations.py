"""Samples the viewport, theme, font and language of a page load."""

import json
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Literal

from screenlens_training.harvest.web.source import ViewportClass, WebSource
from screenlens_training.synthetic.themes import INSTALLED_FONTS

_SIZES = {
    "desktop": (
        *((1280, 800),) * 6,
        *((1440, 900),) * 4,
        *((1366, 768), (1366, 768), (1024, 768), (1280, 720), (1536, 864), (1152, 720)),
        *((1600, 900), (1920, 1080)),
    ),
    "tablet": ((768, 1024), (820, 1180), (800, 1280), (1024, 768), (1180, 820)),
    "phone": ((360, 640), (360, 800), (375, 667), (375, 812), (390, 844), (412, 915), (430, 932)),
}
_LANDSCAPE_PHONE_PROBABILITY = 0.12
# Dense screens are slow to render, so training sources have fewer of them than users do.
_TRAINING_SCALES = {
    "desktop": (*(1,) * 12, 1.25, 1.5, 2, 2),
    "tablet": (1, 1, 1, 1.5, 2),
    "phone": (1, 1.5, 1.5, 2, 2, 2.625, 3),
}
_HELD_OUT_SCALES = {
    "desktop": (1, 1, 1, 1.25, 1.5, *(2,) * 5),
    "tablet": (1.5, 2, 2),
    "phone": (2, 2.625, 3),
}
_MOBILE_USER_AGENTS = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1",
    "Mozilla/5.0 (Linux; Android 15) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/140.0.0.0 Mobile Safari/537.36",
)
_LANGUAGES = json.loads(Path(__file__).with_name("languages.json").read_bytes())


@dataclass(frozen=True)
class Viewport:
    """A viewport's size in CSS pixels, its image pixels per CSS pixel, and its screens' style."""

    width: int
    height: int
    scale: float = 1
    style: str = "web"


@dataclass(frozen=True)
class Variation:
    """The settings of one page load. The defaults leave the page as its authors wrote it."""

    viewport: Viewport
    seed: int = 1
    colour_scheme: Literal["light", "dark"] = "light"
    theme_script: str = ""
    user_agent: str = ""
    font_family: str = ""
    language: dict[str, object] | None = None
    has_scrollbars: bool = False
    replaces_placeholders: bool = False
    restores_links: bool = False
    varies_forms: bool = False


def sample_viewport(viewport_class: ViewportClass, is_held_out: bool, rng: Random) -> Viewport:
    """Sample a common size and pixel density of `viewport_class`."""
    width, height = rng.choice(_SIZES[viewport_class])
    if viewport_class == "phone" and rng.random() < _LANDSCAPE_PHONE_PROBABILITY:
        width, height = height, width
    scale = rng.choice((_HELD_OUT_SCALES if is_held_out else _TRAINING_SCALES)[viewport_class])
    return Viewport(width, height, scale, "web" if viewport_class == "desktop" else "mobile")


def sample_variation(source: WebSource, rng: Random) -> Variation:
    """Sample the settings of one page load from `source`."""
    viewport = sample_viewport(rng.choice(source.viewports), source.held_out, rng)
    language = rng.choice(_LANGUAGES)
    return Variation(
        viewport=viewport,
        seed=rng.randrange(1, 2**31 - 1),
        colour_scheme="dark" if source.runs_scripts and rng.random() < 0.25 else "light",
        theme_script=rng.choice(source.theme_scripts or ("",)),
        user_agent=rng.choice(_MOBILE_USER_AGENTS) if viewport.style == "mobile" else "",
        font_family=rng.choice(INSTALLED_FONTS) if rng.random() < 0.3 else "",
        language=language if source.is_disposable and rng.random() < 0.08 else None,
        has_scrollbars=viewport.style == "web" and rng.random() < 0.3,
        replaces_placeholders=source.runs_scripts or rng.random() < 0.75,
        restores_links=not source.runs_scripts and rng.random() < 0.3,
        varies_forms=rng.random() < 0.6,
    )
