"""Screenshots drawn with their elements, for testing code generation without a detector."""

import random
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from screenlens.common.kinds import KINDS
from screenlens_services.core.kinds import STATES
from screenlens_services.core.layout import Layout
from screenlens_services.generator.codegen import write_code
from screenlens_services.generator.codegen.pipeline import build_plan
from screenlens_services.generator.view_tree.build import build_tree

BLUE, GREY, RED = (26, 115, 232), (240, 242, 245), (200, 30, 40)
SPECIAL_TEXTS = [
    'It\'s "so" <b>&amp; </p>',
    "@home 100% %s $x ${y}",
    "?why C:\\new\\u0041 */ ]]>",
    "设置 😀 é",
]


class DrawnScreen:
    """An image, and the elements that a perfect detector would return for it."""

    def __init__(self, width=360, height=640, background="white"):
        self.image = Image.new("RGB", (width, height), background)
        self.pen, self.rows, self.texts = ImageDraw.Draw(self.image), [], []
        self.states = []

    def add_element(self, kind, box, text="", states=()):
        """Add an element without drawing anything."""
        self.rows.append((kind, 0.9, *box))
        self.texts.append(text)
        self.states.append(states)

    def draw_shape(self, kind, box, fill, radius=0, outline=None, text=""):
        """Draw a rounded rectangle. It is also added as an element, unless `kind` is empty."""
        edges = (*box[:2], box[2] - 1, box[3] - 1)
        self.pen.rounded_rectangle(edges, radius, fill, outline, width=2)
        if kind:
            self.add_element(kind, box, text)

    def draw_text(
        self, text, position, size=16, colour="black", kind="text", drawn_text=None, **options
    ):
        """Draw `drawn_text` (by default `text`), and add it as an element whose text is `text`."""
        options["font"] = ImageFont.load_default(size)
        self.pen.text(position, drawn_text or text, colour, **options)
        if kind:
            self.add_element(kind, self.pen.textbbox(position, drawn_text or text, **options), text)

    def build_layout(self):
        """Return the elements. Their states are unknown unless an element was added with one."""
        layout = Layout.from_rows(*self.image.size, self.rows)
        states = np.array([[state in names for state in STATES] for names in self.states], bool)
        return replace(layout, states=states if states.any() else None)

    def build_tree(self):
        return build_tree(self.build_layout(), self.texts)

    def generate_code(self, target, style="mobile"):
        """Return the generated files of `target` by path."""
        return write_code(self.build_tree(), np.asarray(self.image), style, target)

    def build_views(self, style="mobile", **options):
        """Return the IR views in painting order, starting with the root."""
        return list(
            build_plan(self.build_tree(), np.asarray(self.image), style, **options).root.walk()
        )


def draw_settings_screen():
    """Draw a toolbar, a list, a text field, two checkboxes and a button."""
    screen = DrawnScreen()
    screen.draw_shape("status_bar", (0, 0, 360, 24), "black")
    screen.draw_shape("toolbar", (0, 24, 360, 80), BLUE)
    screen.draw_text("Settings", (16, 38), 22, "white", "heading")
    for row, name in enumerate(("Network", "Sound and alerts", "Battery", "Location")):
        screen.draw_shape("icon", (16, 100 + 48 * row, 40, 124 + 48 * row), RED, 12)
        screen.draw_text(name, (56, 102 + 48 * row))
    screen.add_element("list", (0, 88, 360, 280))
    screen.draw_shape("input_field", (16, 310, 344, 354), GREY, 8, "grey", "Email")
    screen.draw_text("Email", (28, 322), colour="grey")
    for top, fill, name in ((380, BLUE, "Remember me"), (420, None, "Send mail")):
        screen.draw_shape("", (16, top, 36, top + 20), fill, 2, BLUE)
        screen.draw_text(name, (48, top))
        screen.add_element("checkbox", (16, top, 160, top + 20), name)
    screen.draw_shape("button", (80, 560, 280, 608), BLUE, 24, text="Save")
    screen.draw_text("Save", (162, 574), colour="white")
    return screen


def draw_special_text_screen():
    """Draw elements whose texts and kinds need escaping in HTML, XML and Kotlin."""
    screen = DrawnScreen()
    for row, text in enumerate(SPECIAL_TEXTS):
        screen.draw_text(text, (10, 20 + 40 * row), drawn_text="Abcdefgh" if row == 3 else None)
    screen.draw_text("bell\x07 nul\x00\ufffe", (10, 200), drawn_text="bell nul")
    screen.draw_text("continue", (10, 240), kind='my "kind"><script>{}')
    screen.draw_shape("类 */", (10, 300, 60, 350), RED)
    return screen


def draw_random_screen(seed):
    """Return a screen of random elements, some in rows and grids or invisible, and a style."""
    rng = random.Random(seed)
    screen = DrawnScreen(rng.choice((40, 360, 700)), rng.choice((30, 400)))
    width, height = screen.image.size
    for _ in range(rng.randrange(14)):
        kind = rng.choice((*KINDS, "text", "text", "gauge"))
        left, top = rng.uniform(-5, width), rng.uniform(-5, height)
        cell_width, cell_height = (rng.choice((0.4, 9, 30, 90, 300)) for _ in range(2))
        text = rng.choice(("", "", "OK", "Two lines\nof words", "a" * 60, *SPECIAL_TEXTS))
        columns = rng.choice((1, 1, 2, 3))
        for cell in range(columns * rng.choice((1, 1, 3))):
            x, y = (
                left + cell % columns * (cell_width + 8),
                top + cell // columns * (cell_height + 8),
            )
            screen.add_element(kind, box := (x, y, x + cell_width, y + cell_height), text)
            if rng.random() < 0.6:
                screen.pen.rectangle(box, tuple(rng.choices((0, 128, 255), k=3)))
                screen.pen.text((x + 2, y + 2), text[:9], "grey")
    return screen, rng.choice(("mobile", "web", "sketch"))
