"""Loading of open icon sets as small glyphs, each labelled with the class that its name implies."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
import resvg_py
from numpy.typing import NDArray
from PIL import Image

from screenlens_services.generator.alt_text.icon_classes import (
    IconCatalog,
    IconClass,
    build_name_key,
)
from screenlens_services.imaging.colour import flatten_image
from screenlens_services.imaging.pixels import Pixels
from screenlens_training.synthetic.assets import get_package_directory

TEST_SET, VALIDATION_SET, LOGO_SET = "ion", "heroicons", "simple-icons"
UNKNOWN_CLASS_NAME = ""
GLYPH_SIDE_PIXELS = 64

_MANIFEST_PATH = Path(__file__).with_name("package.json")
_AMBIGUOUS_CLASS_NAME = "-"
_SETS_WITH_NUMBERED_VARIANTS = ("tabler", "mingcute", "ri", "lucide", "bi", "eva")
_STYLE_PREFIX_PATTERN = re.compile(r"^(baseline|outline|round|sharp|twotone)-")
_SIZE_SUFFIX_PATTERN = re.compile(r"-\d\d(?=-(regular|filled|light|solid)$)")
_STROKE_WEIGHT_WORDS = ("rounded", "bold", "light", "thin")
_MAX_STYLES, _MAX_UNKNOWN_ICONS = 5, 250


@dataclass(frozen=True)
class IconGlyph:
    """An icon's name in its set, its class, and its alpha mask of `GLYPH_SIDE_PIXELS` square."""

    name: str
    class_name: str
    alpha: NDArray[np.uint8]


def read_icon_classes() -> list[IconClass]:
    """Return the icon classes of meanings.txt, without the entry for ambiguous names."""
    return [
        icon_class
        for icon_class in _read_all_icon_classes()
        if icon_class.name != _AMBIGUOUS_CLASS_NAME
    ]


def read_glossary() -> IconCatalog:
    """Return the catalog of icon classes, with their phrases and those of phrases.txt."""
    icon_classes = read_icon_classes()
    phrases = [phrase for icon_class in icon_classes for phrase in icon_class.phrases]
    for prefix, suffixes in _read_rows("phrases.txt"):
        phrases += [f"{prefix}{suffix.strip()}" for suffix in suffixes.split(";")]
    return IconCatalog(icon_classes, phrases)


def list_training_sets() -> list[str]:
    """Return the icon sets of package.json, except the test, validation and logo sets."""
    packages = json.loads(_MANIFEST_PATH.read_bytes())["dependencies"]
    names = [package.rpartition("/")[2] for package in packages]
    return [name for name in names if name not in (TEST_SET, VALIDATION_SET, LOGO_SET)]


def load_named_icons(icon_set: str, include_all_styles: bool = False) -> list[IconGlyph]:
    """Rasterise the icons of `icon_set` whose name maps to a class.

    Some sets have twenty near-identical styles of an icon, so at most `_MAX_STYLES` are sampled
    unless `include_all_styles` is set.
    """
    styles = defaultdict(list)
    for name, words, svg in _iter_icons(icon_set):
        if (class_name := _find_class_name(words, icon_set)) not in (None, _AMBIGUOUS_CLASS_NAME):
            styles[
                class_name,
                build_name_key(word for word in words if word not in _STROKE_WEIGHT_WORDS),
            ].append((name, str(class_name), svg))
    rng = Random(0)
    return [
        IconGlyph(name, class_name, _rasterise_svg(svg))
        for variants in styles.values()
        for name, class_name, svg in (
            variants
            if include_all_styles
            else rng.sample(variants, min(len(variants), _MAX_STYLES))
        )
    ]


def load_unknown_icons(icon_set: str, max_count: int = _MAX_UNKNOWN_ICONS) -> list[IconGlyph]:
    """Rasterise up to `max_count` logos, or icons whose names share no word with any class."""
    class_words = {
        word
        for icon_class in _read_all_icon_classes()
        for alias in (icon_class.name, *icon_class.aliases)
        for word in build_name_key(re.split("[-: ]", alias))
    } - {"line", "rounded", "bold", "light", "f"}
    candidates = [
        (name, svg)
        for name, words, svg in _iter_icons(icon_set)
        if icon_set == LOGO_SET or class_words.isdisjoint(build_name_key(words))
    ]
    sampled = Random(0).sample(candidates, min(len(candidates), max_count))
    return [IconGlyph(name, UNKNOWN_CLASS_NAME, _rasterise_svg(svg)) for name, svg in sampled]


@cache
def _read_all_icon_classes() -> list[IconClass]:
    return [
        IconClass(name.strip(), [phrase.strip() for phrase in phrases.split(";")], aliases.split())
        for name, phrases, aliases in _read_rows("meanings.txt")
    ]


def _read_rows(file_name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(file_name).read_text("utf-8").splitlines()
    return [line.split("|") for line in lines if not line.startswith("#")]


@cache
def _load_full_glossary() -> IconCatalog:
    return IconCatalog(_read_all_icon_classes())


def _find_class_name(words: Sequence[str], icon_set: str) -> str | None:
    class_name = _load_full_glossary().find_class(words, icon_set)
    if class_name is None and icon_set in _SETS_WITH_NUMBERED_VARIANTS:
        return _load_full_glossary().find_class(
            [word for word in words if not word.isdigit()], icon_set
        )
    return class_name


def _iter_icons(icon_set: str) -> Iterator[tuple[str, tuple[str, ...], str]]:
    """Yield each icon's name, the words of its name without style affixes, and its SVG."""
    directory = get_package_directory(f"@iconify-json/{icon_set}", _MANIFEST_PATH)
    collection = json.loads((directory / "icons.json").read_bytes())
    for name, icon in collection["icons"].items():
        if icon.get("hidden"):  # Deprecated by the set's authors.
            continue
        base_name = _SIZE_SUFFIX_PATTERN.sub(
            "", _STYLE_PREFIX_PATTERN.sub("", name) if icon_set == "ic" else name
        )
        if icon_set in ("ri", "mingcute", "majesticons"):
            base_name = base_name.removesuffix("-line")
        width, height = (icon.get(side, collection.get(side, 16)) for side in ("width", "height"))
        svg = (
            '<svg xmlns="http://www.w3.org/2000/svg" '
            f'width="{GLYPH_SIDE_PIXELS}" height="{GLYPH_SIDE_PIXELS}" '
            f'viewBox="0 0 {width} {height}">{icon["body"]}</svg>'
        )
        yield name, tuple(base_name.split("-")), svg


def _rasterise_svg(svg: str) -> NDArray[np.uint8]:
    png = resvg_py.svg_to_bytes(svg, skip_system_fonts=True)
    return np.asarray(Image.open(io.BytesIO(png)).getchannel("A"))


def collect_icon_name_words() -> set[str]:
    """Return the words of icon names: UI terms, such as `ringtone`, that vocabularies lack."""
    return {
        word
        for icon_set in list_training_sets()
        for _, words, _ in _iter_icons(icon_set)
        for word in words
    }


def to_decoded_image(glyph: IconGlyph) -> Pixels:
    """Return the glyph as the icon decoder would: black on white, with a margin."""
    black = Image.new("LA", glyph.alpha.shape)
    black.putalpha(Image.fromarray(glyph.alpha))
    return flatten_image(black, as_icon=True)
