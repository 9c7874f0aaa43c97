"""A canvas that draws phone UI controls, in density-independent pixels (dp)."""

import colorsys
from random import Random

from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 360, 640
STATUS_BAR_HEIGHT, TOOLBAR_HEIGHT = 24, 56
_SCALE = 3

Colour = tuple[int, ...] | str
Rectangle = tuple[float, float, float, float]


class PhoneCanvas:
    """A 360 x 640 dp screen with a status bar and a random theme, rendered at 3 pixels per dp.

    Coordinates and sizes are in dp, and an `area` is (left, top, right, bottom).
    """

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        is_dark = rng.random() < 0.25
        self.accent = self.sample_colour(0.7, 0.8)
        self.background: Colour = "#17181d" if is_dark else "white"
        self.foreground: Colour = "#f0f0f4" if is_dark else "#202128"
        self.secondary: Colour = "#a0a3ad" if is_dark else "#767a86"
        self.image = Image.new("RGB", (WIDTH * _SCALE, HEIGHT * _SCALE), self.background)
        self._draw = ImageDraw.Draw(self.image)
        self._draw_status_bar()

    def sample_colour(self, saturation: float, value: float) -> Colour:
        """Return an RGB colour with a random hue. `saturation` and `value` are in [0, 1]."""
        rgb = colorsys.hsv_to_rgb(self.rng.random(), saturation, value)
        return tuple(round(255 * channel) for channel in rgb)

    def draw_box(
        self, area: Rectangle, fill: Colour | None, radius: float = 0, outline: Colour | None = None
    ) -> None:
        """Draw a rectangle with corners of `radius`."""
        edges = [round(edge * _SCALE) for edge in area]
        self._draw.rounded_rectangle(edges, radius * _SCALE, fill, outline, _SCALE + 1)

    def draw_circle(self, x: float, y: float, radius: float, fill: Colour) -> None:
        """Draw a filled circle centred at (x, y)."""
        self._draw.circle((x * _SCALE, y * _SCALE), radius * _SCALE, fill)

    def draw_text(
        self, x: float, y: float, text: str, size: int = 15, colour: Colour = "", anchor: str = "lm"
    ) -> None:
        """Draw text, by default in the foreground colour. `anchor` is a Pillow text anchor."""
        font = ImageFont.load_default(size * _SCALE)
        self._draw.text((x * _SCALE, y * _SCALE), text, colour or self.foreground, font, anchor)

    def draw_toolbar(self, title: str) -> None:
        """Draw a toolbar with a menu icon, `title` and an overflow icon."""
        self.draw_box(
            (0, STATUS_BAR_HEIGHT, WIDTH, STATUS_BAR_HEIGHT + TOOLBAR_HEIGHT), self.accent
        )
        for y in (45, 51, 57):
            self.draw_box((18, y, 37, y + 2), "white")
        self.draw_text(68, 52, title, 20, "white")
        for y in (45, 52, 59):
            self.draw_circle(WIDTH - 22, y, 2, "white")

    def draw_button(self, area: Rectangle, label: str) -> None:
        """Draw a filled button with a centred label."""
        self.draw_box(area, self.accent, self.rng.choice([4, 8, 20]))
        self.draw_text((area[0] + area[2]) / 2, (area[1] + area[3]) / 2, label, 16, "white", "mm")

    def draw_text_field(self, area: Rectangle, hint: str) -> None:
        """Draw an outlined text field with a hint."""
        self.draw_box(area, None, 4, self.secondary)
        self.draw_text(area[0] + 12, (area[1] + area[3]) / 2, hint, colour=self.secondary)

    def draw_switch(self, x: float, y: float) -> None:
        """Draw a switch in a random state, centred at (x, y)."""
        is_on = self.rng.random() < 0.6
        self.draw_box((x - 17, y - 7, x + 17, y + 7), "#b4b7c0", 7)
        self.draw_circle(x + (8 if is_on else -8), y, 10, self.accent if is_on else "#e4e5ea")

    def draw_icon(self, x: float, y: float) -> None:
        """Draw a placeholder icon centred at (x, y)."""
        self.draw_box((x - 9, y - 9, x + 9, y + 9), self.secondary, self.rng.choice([2, 5, 9]))
        self.draw_circle(x, y, self.rng.choice([3, 5]), self.background)

    def draw_photo(self, area: Rectangle, radius: float = 0) -> None:
        """Draw a random landscape: a gradient sky, a sun and three ranges of hills."""
        left, top, right, bottom = (round(edge * _SCALE) for edge in area)
        size = width, height = right - left, bottom - top
        sky = [
            Image.new("RGB", size, self.sample_colour(saturation, 0.95))
            for saturation in (0.2, 0.6)
        ]
        scene = Image.composite(sky[0], sky[1], Image.linear_gradient("L").resize(size))
        draw, uniform = ImageDraw.Draw(scene), self.rng.uniform
        draw.circle((uniform(0.2, 0.8) * width, 0.28 * height), min(size) / 9, "#fff6d8")
        for level, value in [(0.5, 0.7), (0.66, 0.5), (0.82, 0.3)]:
            ridge = [
                (width * index / 7, height * (level + uniform(-0.1, 0.1))) for index in range(8)
            ]
            draw.polygon([*ridge, (width, height), (0, height)], self.sample_colour(0.45, value))
        mask = Image.new("L", size)
        ImageDraw.Draw(mask).rounded_rectangle((0, 0, width, height), radius * _SCALE, 255)
        self.image.paste(scene, (left, top), mask)

    def draw_scrim(self) -> None:
        """Darken everything drawn so far, as a dialog or a drawer does."""
        self.image.paste(self.image.point(lambda level: level * 2 // 5))

    def _draw_status_bar(self) -> None:
        self.draw_box((0, 0, WIDTH, STATUS_BAR_HEIGHT), "black")
        time = f"{self.rng.randint(1, 12)}:{self.rng.randint(10, 59)}"
        self.draw_text(WIDTH - 8, 12, time, 13, "white", "rm")
        self.draw_box((304, 6, 312, 19), "white", 1)
        for bar in range(4):
            self.draw_box((282 + 4 * bar, 16 - 3 * bar, 284.5 + 4 * bar, 19), "white")
