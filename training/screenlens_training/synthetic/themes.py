"""Themes: the colours, fonts, icon sets and component variants that a layout is rendered with."""

from dataclasses import dataclass, field
from random import Random

_SANS_FONTS = ("Roboto", "Inter", "Lato", "Open Sans", "Liberation Sans", "DejaVu Sans")
_BODY_FONTS = (*_SANS_FONTS, "montserrat", "poppins", "nunito", "raleway", "Roboto Condensed")
_DISPLAY_FONTS = ("oswald", "playfair-display", "merriweather", "Liberation Serif", "montserrat")
_MATERIAL_ICON_SETS = ("material", "material-outlined", "material-round")
_TRAINING_ICON_SETS = (*_MATERIAL_ICON_SETS, "bootstrap", "bootstrap", "lucide", "lucide")


@dataclass(frozen=True)
class SyntheticTheme:
    """A visual style. Each screen samples one of its fonts, icon sets and corner radii."""

    name: str
    fonts: tuple[str, ...]
    icon_sets: tuple[str, ...]
    radii: tuple[int, ...]
    variants: dict[str, str] = field(default_factory=dict)
    """Fixed variants by component name. Some variants are used only if a theme names them here."""
    heading_fonts: tuple[str, ...] = ()
    wireframe_colours: tuple[str, str, str] | None = None
    """A wireframe's background, foreground and accent. None for a screenshot theme."""
    stroke_width: float = 1
    text_bar_probability: float = 0
    """Probability that a screen's text is drawn as bars."""
    held_out: bool = False


@dataclass(frozen=True)
class ThemePalette:
    """The CSS colours of one screen."""

    background: str
    surface: str
    foreground: str
    accent: str
    on_accent: str
    link: str


def _parse_variants(pairs: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in pairs.split())


def _build_uniform_variants(variant: str) -> dict[str, str]:
    components = (
        "button",
        "field",
        "switch",
        "slider",
        "check",
        "tabs",
        "panel",
        "stepper",
        "rating",
    )
    return dict.fromkeys((*components, "table", "video", "calendar"), variant)


_OUTLINED_VARIANTS = _parse_variants(
    "button=outline field=outline panel=outline switch=outline check=outline"
)
_IOS = SyntheticTheme(
    "ios", ("Inter",), ("bootstrap", "lucide"), (8, 10, 12), _parse_variants("switch=ios os=ios")
)
_MATERIAL_3 = SyntheticTheme(
    "material3",
    ("Roboto", "Open Sans"),
    _MATERIAL_ICON_SETS,
    (12, 16, 24),
    _parse_variants("switch=m3 os=android"),
)
_MATERIAL_2 = SyntheticTheme(
    "material2", ("Roboto",), _MATERIAL_ICON_SETS, (2, 4), _parse_variants("switch=m2 os=android")
)
_BRAND = SyntheticTheme(
    "brand", _BODY_FONTS, _TRAINING_ICON_SETS, (0, 2, 4, 6, 8, 12, 24), heading_fonts=_DISPLAY_FONTS
)
_PLAIN = SyntheticTheme("plain", _SANS_FONTS, _TRAINING_ICON_SETS, (0, 0, 2, 3, 4, 6))
SCREENSHOT_THEMES = {
    "phone": (_IOS, _IOS, _MATERIAL_3, _MATERIAL_2, _BRAND, _BRAND, _BRAND),
    "web": (_BRAND, _BRAND, _BRAND, _PLAIN, _PLAIN, _MATERIAL_2),
    "desktop": (_PLAIN,),
}
WIREFRAME_THEMES = (
    SyntheticTheme(
        "grey-blocks",
        _SANS_FONTS,
        _TRAINING_ICON_SETS,
        (0, 4, 8, 20),
        _parse_variants("panel=filled placeholder=glyph"),
        wireframe_colours=("#fff", "#444", "#8d9096"),
        text_bar_probability=0.45,
    ),
    SyntheticTheme(
        "grey-crossed",
        _SANS_FONTS,
        _TRAINING_ICON_SETS,
        (0, 2, 6),
        _parse_variants("placeholder=shaded"),
        wireframe_colours=("#f7f7f7", "#333", "#555"),
        text_bar_probability=0.3,
    ),
    SyntheticTheme(
        "outline",
        _SANS_FONTS,
        _TRAINING_ICON_SETS,
        (0, 0, 4, 10),
        _OUTLINED_VARIANTS,
        wireframe_colours=("#fff", "#222", "#222"),
        text_bar_probability=0.35,
    ),
    SyntheticTheme(
        "comic",
        ("balsamiq-sans", "balsamiq-sans", "patrick-hand"),
        _TRAINING_ICON_SETS,
        (2, 3, 5),
        _OUTLINED_VARIANTS,
        wireframe_colours=("#fff", "#111", "#333"),
        stroke_width=2,
    ),
    SyntheticTheme(
        "blueprint",
        (*_SANS_FONTS, "Liberation Mono"),
        _TRAINING_ICON_SETS,
        (0, 4),
        _OUTLINED_VARIANTS,
        wireframe_colours=("#1d55a6", "#f2f7ff", "#dbe9ff"),
        text_bar_probability=0.3,
    ),
)
HELD_OUT_SCREENSHOT_THEMES = (
    SyntheticTheme(
        "fluent",
        ("work-sans",),
        ("remix",),
        (4, 6),
        _build_uniform_variants("fluent"),
        held_out=True,
    ),
    SyntheticTheme(
        "brutalist",
        ("space-grotesk",),
        ("remix",),
        (0, 0, 8),
        _build_uniform_variants("brutalist"),
        heading_fonts=("bitter",),
        stroke_width=2.5,
        held_out=True,
    ),
)
HELD_OUT_WIREFRAME_THEMES = (
    SyntheticTheme(
        "sepia",
        ("bitter",),
        ("remix",),
        (7,),
        _build_uniform_variants("sepia") | _parse_variants("placeholder=hatched"),
        wireframe_colours=("#fbf4e2", "#5a4630", "#9a7b52"),
        stroke_width=1.5,
        text_bar_probability=0.25,
        held_out=True,
    ),
)
_FONT_SOURCE_THEMES = (
    _IOS,
    _BRAND,
    *WIREFRAME_THEMES,
    *HELD_OUT_SCREENSHOT_THEMES,
    *HELD_OUT_WIREFRAME_THEMES,
)
LOGO_FONTS = ("pacifico", *_DISPLAY_FONTS)
CODE_FONTS = ("Liberation Mono", "DejaVu Sans Mono")
CHINESE_FONT = "Noto Sans CJK SC"
_FONTS = {font for theme in _FONT_SOURCE_THEMES for font in theme.fonts + theme.heading_fonts}
_FONTS |= {*LOGO_FONTS, *CODE_FONTS, CHINESE_FONT}
# Fontsource's names are in lower case.
PACKAGED_FONTS = sorted(font for font in _FONTS if font.islower())
INSTALLED_FONTS = sorted(_FONTS.difference(PACKAGED_FONTS))


def sample_palette(theme: SyntheticTheme, rng: Random) -> ThemePalette:
    """Return a wireframe theme's fixed colours, or else a random light or dark palette."""
    if theme.wireframe_colours:
        background, foreground, accent = theme.wireframe_colours
        return ThemePalette(background, background, foreground, accent, background, foreground)
    hue = rng.choice([rng.randrange(360), rng.randrange(360), rng.randint(195, 235)])
    neutral_saturation = rng.choice([0, 0, 8, 20, 40])
    accent_saturation = rng.randint(55, 95)
    if theme.name == "brutalist":
        background, accent = f"hsl({hue + 140} 80% 91%)", f"hsl({hue} 95% 62%)"
        return ThemePalette(background, "#fff", "#000", accent, "#000", "#00e")
    if rng.random() < 0.22:
        lightness = rng.randint(0, 17)
        background, surface = (
            f"hsl({hue} {neutral_saturation}% {lightness + lightness_offset}%)"
            for lightness_offset in (0, 7)
        )
        foreground = rng.choice(["#fff", "#e6e6e6", "#ccc"])
        return ThemePalette(
            background,
            surface,
            foreground,
            f"hsl({hue} {accent_saturation}% 64%)",
            "#111",
            "#7ab4ff",
        )
    background = f"hsl({hue} {neutral_saturation}% {rng.choice([100, 100, 100, 98, 96, 94])}%)"
    foreground = rng.choice(["#000", "#1b1b1f", "#222", "#333", "#444", f"hsl({hue} 35% 18%)"])
    lightness = rng.randint(30, 42) if 40 < hue < 190 else rng.randint(36, 56)
    accent = f"hsl({hue} {accent_saturation}% {lightness}%)" if rng.random() < 0.92 else "#222"
    link = rng.choice(["#0645ad", "#1a73e8", "#007aff", f"hsl({hue} 85% {lightness}%)"])
    return ThemePalette(background, "#fff", foreground, accent, "#fff", link)
