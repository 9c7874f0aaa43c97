"""Per-screen random state, and the text, icon and panel primitives that components share."""

from collections.abc import Callable, Sequence
from html import escape
from random import Random
from typing import TypeVar

from screenlens_training.synthetic.filler_text import FillerText
from screenlens_training.synthetic.icons import COMMON_ICONS, ICON_SETS
from screenlens_training.synthetic.markup import (
    ACCENT,
    CENTRED,
    CLIP,
    ON_ACCENT,
    SURFACE,
    get_size_css,
    mix_accent,
    mix_foreground,
    render_column,
    render_row,
    render_shape,
)
from screenlens_training.synthetic.themes import CHINESE_FONT, SyntheticTheme, sample_palette
from screenlens_training.synthetic.writing_systems import WRITING_SYSTEMS

T = TypeVar("T")
MUTED = f"color:{mix_foreground(62)};"
BOLD = "font-weight:700;"
_FONT_SIZE_RANGES_PX = {"phone": (13, 17), "web": (13, 17), "desktop": (11, 14)}
_CONTROL_HEIGHT_RANGES_EM = {"phone": (2.5, 3.5), "web": (2.1, 3.1), "desktop": (1.7, 2.3)}
_NON_LATIN_LANGUAGES = (*WRITING_SYSTEMS, *["chinese"] * 5, *["arabic"] * 3, "hebrew")
_MIRRORED_ICONS = {"back": "forward", "previous": "next", "next": "previous"}


class RenderContext:
    """Random state, theme and base sizes for rendering one layout in one theme.

    Args:
        layout: Layout ID, which seeds the random generators.
        device: `phone`, `web` or `desktop`.
        theme: Theme to render in.
        photo_names: File names of photos to show in image elements.
    Attributes:
        layout_rng: Determines the content. Its sequence of draws must be equal in every theme, so
            that one layout can be rendered in several: a component must never make a draw
            conditional on a variant that a theme can override.
        theme_rng: Determines theme-dependent appearance, such as colours, fonts and icons.
        font_size: Base font size in CSS pixels.
        control_height: Height of buttons and fields in CSS pixels.
        gap: Base spacing in CSS pixels.
        radius: Base corner radius in CSS pixels.
    """

    def __init__(
        self, layout: str, device: str, theme: SyntheticTheme, photo_names: Sequence[str]
    ) -> None:
        self.layout_rng = layout_rng = Random(layout)
        self.theme_rng = Random(f"{layout} {theme.name}")
        self.device, self.theme, self.photo_names = device, theme, photo_names
        self.is_phone = device == "phone"
        self.is_wireframe = theme.wireframe_colours is not None
        is_latin = self.sample_bool(0.62 if self.is_phone else 0.8) or theme.held_out
        language = "latin" if is_latin else self.choose_option(*_NON_LATIN_LANGUAGES)
        self.is_chinese = language == "chinese"
        self.writing_system = system = WRITING_SYSTEMS.get(language)
        self.is_right_to_left = bool(system and system.is_right_to_left)
        self.words = FillerText(layout_rng, language)
        self.font_size = layout_rng.randint(*_FONT_SIZE_RANGES_PX[device])
        self.control_height = round(
            self.font_size * layout_rng.uniform(*_CONTROL_HEIGHT_RANGES_EM[device])
        )
        self.gap = round(self.font_size * layout_rng.uniform(0.55, 1.25))
        self.radius = self.theme_rng.choice(theme.radii)
        self.palette = sample_palette(theme, self.theme_rng)
        self.font = self.theme_rng.choice(system.fonts if system else theme.fonts)
        heading_fonts = () if system else theme.heading_fonts
        self._heading_font = self.theme_rng.choice((*heading_fonts, *[self.font] * 6))
        self._icon_set = self.theme_rng.choice(theme.icon_sets)
        self._draws_text_as_bars = self.theme_rng.random() < theme.text_bar_probability
        self._layout = layout
        self._style_fractions: dict[str, float] = {}
        self._reset_count = 0

    def sample_bool(self, probability: float) -> bool:
        """Return True with the given probability, using `layout_rng`."""
        return self.layout_rng.random() < probability

    def choose_option(self, *options: T) -> T:
        """Return one of `options` uniformly at random, using `layout_rng`."""
        return self.layout_rng.choice(options)

    def call_random_builder(self, *builders: Callable[[], str]) -> str:
        """Call one random builder and return its HTML."""
        return self.choose_option(*builders)()

    def sample_int(self, minimum: float, maximum: float) -> int:
        """Return a random integer between the rounded bounds, inclusive."""
        return self.layout_rng.randint(round(minimum), round(maximum))

    def keep_with_probability(self, probability: float, markup: str) -> str:
        """Return `markup` with the given probability, otherwise an empty string."""
        return markup if self.sample_bool(probability) else ""

    def choose_style(self, name: str, *options: T) -> T:
        """Return one of `options`, with the same choice for `name` until `reset_styles`.

        This makes components match, as they do on a real screen. It does not advance `layout_rng`.
        """
        if name not in self._style_fractions:
            self._style_fractions[name] = Random(
                f"{self._layout} {name} {self._reset_count}"
            ).random()
        return options[int(self._style_fractions[name] * len(options))]

    def choose_fixed_style(self, name: str, *options: T) -> T:
        """Return one of `options`, with the same choice for `name` on the whole screen."""
        return Random(f"{self._layout} {name}").choice(options)

    def choose_variant(self, name: str, options: str) -> str:
        """Return the theme's variant for `name`, or else one of the space-separated `options`."""
        return self.theme.variants.get(name) or self.choose_style(name, *options.split())

    def reset_styles(self) -> None:
        """Make later `choose_style` calls independent of earlier ones."""
        self._reset_count += 1
        self._style_fractions.clear()

    def render_screen(self, width: int, height: int, *children: str, style: str = "") -> str:
        """Render the root element, with the theme's font and colours, sized in CSS pixels."""
        colours = self.palette
        bar = self.theme_rng.choice([(25, 0.8), (35, 0.6), (45, 0.7), (75, 0.2)])
        root_css = (
            f"{get_size_css(width, height)}{CLIP}position:relative;background:{colours.background};"
            f"font:{self.font_size}px '{self.font}','{CHINESE_FONT}';"
            f"{self.get_default_colour_css()}"
            f"--bar:{mix_foreground(bar[0])};--bar-height:{bar[1]}em;"
            f"direction:{'rtl' if self.is_right_to_left else 'ltr'};"
        )
        return render_column(root_css + style, *children)

    def get_default_colour_css(self) -> str:
        """Return CSS that sets the text colour and colour variables from the palette."""
        colours = self.palette
        return (
            f"color:{colours.foreground};--accent:{colours.accent};--on-accent:{colours.on_accent};"
            f"--surface:{colours.surface};--link:{colours.link};"
        )

    def get_tone_css(self, tone: str) -> str:
        """Return CSS for a background and the foreground colours that are legible on it.

        Args:
            tone: `surface`, `tint`, `accent`, `dark`, or `picture` for content over a background
                image.
        """
        colours = self.palette
        if self.is_wireframe:
            outline_css = f"box-shadow:0 0 0 {self.theme.stroke_width}px {mix_foreground(80)};"
            shaded = self.theme.variants.get("panel") != "outline"
            shade = f"color-mix(in srgb,currentColor {11 * shaded}%,{SURFACE})"
            return (
                "" if tone == "picture" else f"background:{shade};{'' if shaded else outline_css}"
            )
        if tone == "surface":
            return f"background:{SURFACE};box-shadow:0 0 0 1px {mix_foreground(13)};"
        if tone == "tint":
            return f"background:color-mix(in srgb,{ACCENT} 13%,{SURFACE});"
        background, foreground = {
            "accent": (colours.accent, colours.on_accent),
            "dark": (self.choose_style("dark", "#111", "#24292f", "#1c2b45", "#3a3a3a"), "#fff"),
            "picture": ("transparent", "#fff"),
        }[tone]
        surface = "#222" if tone == "picture" else background
        return (
            f"background:{background};color:{foreground};"
            f"--accent:{foreground};--on-accent:{surface};"
            f"--surface:{surface};--link:{foreground};"
        )

    def get_border_css(self, opacity_percent: int = 28) -> str:
        """Return a CSS border value. Thick or outlined themes override `opacity_percent`."""
        bold = self.theme.stroke_width > 1 or self.theme.variants.get("panel") == "outline"
        return (
            f"{self.theme.stroke_width}px solid {mix_foreground(90 if bold else opacity_percent)}"
        )

    def get_panel_css(self, raised: bool = False) -> str:
        """Return CSS for a flat panel, or for a card if `raised` is set."""
        variant = self.choose_variant(
            "panel", "shadow soft both outline" if raised else "outline filled tint"
        )
        surface = f"background:{SURFACE};"
        return (
            f"border-radius:{min(self.radius, 18)}px;"
            + {
                "shadow": f"{surface}box-shadow:0 1px 4px #0005;",
                "soft": f"{surface}box-shadow:0 3px 12px #0003,0 0 1px {mix_foreground(30)};",
                "both": f"{surface}border:{self.get_border_css(14)};box-shadow:0 2px 4px #0002;",
                "outline": f"{surface}border:{self.get_border_css(20)};",
                "filled": f"background:{mix_foreground(8)};",
                "tint": f"background:{mix_accent(13)};",
                "fluent": f"background:{mix_foreground(3)};border:{self.get_border_css(10)};"
                f"box-shadow:0 1px 0 {mix_foreground(18)};",
                "brutalist": f"{surface}border:{self.get_border_css()};box-shadow:5px 5px 0 #000;",
                "sepia": f"background:{mix_foreground(5)};border:1.5px dashed;",
            }[variant]
        )

    def render_text(
        self, text: str, scale: float = 1, style: str = "", max_lines: int = 1, kind: str = "text"
    ) -> str:
        """Render escaped text.

        Args:
            scale: Multiplier of the base font size.
            style: Additional CSS.
            max_lines: Number of lines after which the text is clipped.
            kind: Element class. If empty, the text gets line labels but no element label.
        """
        size = max(9, round(self.font_size * scale))
        clamp_css = f"font-size:{size}px;max-height:{max_lines * 1.3:.1f}em;{CLIP}"
        return self._render_text_run(
            escape(text),
            clamp_css + style,
            kind,
            self._draws_text_as_bars and bool(kind) and len(text) > 3,
        )

    def render_heading(
        self,
        text: str,
        scale: float = 1.5,
        style: str = "",
        max_lines: int = 2,
        kind: str = "heading",
    ) -> str:
        """Render `text` in the heading font. The parameters are those of `render_text`."""
        weight = self.choose_style("heading", 700, 700, 600, 400 if scale >= 1.5 else 700)
        font = f"font-family:'{self._heading_font}','{CHINESE_FONT}';font-weight:{weight};"
        return self.render_text(text, scale, font + style, max_lines, kind)

    def render_paragraph(self, sentence_count: int, style: str = "") -> str:
        """Render random sentences, sometimes followed by an inline link and another sentence."""
        markup = escape(self.words.generate_sentences(sentence_count))
        if self.sample_bool(0.2):
            link = (
                f'<a style="{self.get_link_css()}">{escape(self.words.generate_phrase(1, 3))}</a>'
            )
            markup += f" {link} {escape(self.words.generate_sentences(1))}"
        leading = f"line-height:{self.choose_style('leading', 1.3, 1.4, 1.5, 1.7)};"
        colour = self.choose_style("paragraph", "", "", MUTED)
        return self._render_text_run(
            markup, leading + colour + style, "paragraph", self._draws_text_as_bars
        )

    def get_link_css(self) -> str:
        """Return CSS that underlines or colours a link, or both."""
        underline = "text-decoration:underline;"
        coloured = "color:var(--link);"
        uses_text_colour = self.is_wireframe or self.choose_style("link", False, False, False, True)
        return (
            underline
            if uses_text_colour
            else coloured + self.choose_style("underlined", "", "", underline)
        )

    def render_link(self, text: str, scale: float = 1, style: str = "") -> str:
        """Render `text` as a single-line link."""
        run = self._render_text_run(
            escape(text), f"font-size:{scale}em;{self.get_link_css()}", "text", False
        )
        return render_row(f"white-space:nowrap;{CLIP}{style}", run, kind="link")

    def render_icon(
        self, semantic_name: str = "", size: float = 0, style: str = "", kind: str = "icon"
    ) -> str:
        """Render a glyph of the screen's icon font.

        Args:
            semantic_name: Meaning of the icon, such as `search`. Empty selects a random icon.
            size: Size in CSS pixels. 0 selects 1.5 times the base font size.
            style: Additional CSS.
            kind: If empty, the glyph is an unlabelled part of a control.
        """
        icons = ICON_SETS[self._icon_set]
        if self.is_right_to_left:
            semantic_name = _MIRRORED_ICONS.get(semantic_name, semantic_name)
        if semantic_name or self.theme_rng.random() < 0.5:
            name = icons.get_icon_name(semantic_name or self.theme_rng.choice(COMMON_ICONS))
        else:
            name = icons.select_icon_name(self.theme_rng.random())
        font_size = round((size or self.font_size * 1.5) * icons.scale)
        labels = f' data-kind="icon" data-icon="{name}"' if kind else f' data-name="{name}"'
        font = f"font-family:{self._icon_set};font-size:{font_size}px;"
        return f'<i{labels} style="{font}{style}">{icons.get_glyph(name)}</i>'

    def render_badge_icon(self, size: float) -> str:
        """Render a glyph on a coloured tile, labelled as one icon as in the real data sets."""
        hue = self.theme_rng.randrange(360)
        colours = self.choose_style(
            "badge",
            f"background:hsl({hue} 75% 52%);color:#fff;",
            f"background:linear-gradient(hsl({hue} 90% 66%),hsl({hue + 25} 85% 48%));color:#fff;",
            f"background:hsl({hue} 80% 92%);color:hsl({hue} 70% 40%);",
        )
        if self.is_wireframe:
            colours = f"background:{mix_foreground(16)};"
        corners = f"border-radius:{self.choose_style('badge corners', 50, 50, 24, 32)}%;"
        glyph = self.render_icon("", size * 0.62, kind="")
        return render_row(get_size_css(size) + CENTRED + corners + colours, glyph, kind="icon")

    def render_divider(self, style: str = "", vertical: bool = False) -> str:
        """Render a horizontal or vertical line across its parent."""
        thickness = max(self.theme.stroke_width, self.choose_style("rule", 1, 1, 1, 1, 2))
        opacity_percent = (
            55 if self.is_wireframe else self.choose_style("rule ink", 11, 14, 18, 25, 40)
        )
        side = "left" if vertical else "top"
        pattern = self.choose_style("rule pattern", *["solid"] * 11, "dashed")
        line = (
            f"border-{side}:{thickness}px {pattern} "
            f"{mix_foreground(opacity_percent)};align-self:stretch;"
        )
        return render_shape(line + style, "divider")

    def get_accent_fill_css(self) -> str:
        """Return CSS for an accent background with its matching text colour."""
        return f"background:{ACCENT};color:{ON_ACCENT};"

    def _render_text_run(self, markup: str, style: str, kind: str, as_bars: bool) -> str:
        labels = (f' data-kind="{kind}"' if kind else "") + (' class="bars"' if as_bars else "")
        return f'<p{labels} style="{style}"><span>{markup}</span></p>'
