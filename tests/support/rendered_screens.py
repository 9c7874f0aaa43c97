"""Phone screenshots at 480 dpi with known colours and sizes, and uiautomator dumps for them."""

from random import Random
from xml.sax.saxutils import quoteattr

from screenlens.demo.phone_canvas import PhoneCanvas

DENSITY = 480


def create_phone_canvas(title=""):
    """Create a light canvas with a dark blue accent, and a toolbar if `title` is not empty."""
    canvas = PhoneCanvas(Random(0))
    canvas.accent = "#1a3fa0"
    if title:
        canvas.draw_toolbar(title)
    return canvas


def build_view_xml(class_name, box, *children, **attributes):
    """Return a dump's `<node>`. `box` is in dp; `desc` and `id` abbreviate uiautomator's names."""
    names = {"desc": "content-desc", "id": "resource-id"}
    bounds = "[{},{}][{},{}]".format(*(round(3 * edge) for edge in box))
    texts = {
        name: str(value).lower() if value in (True, False) else value
        for name, value in attributes.items()
    }
    attribute_xml = "".join(
        f" {names.get(name, name)}={quoteattr(text)}" for name, text in texts.items()
    )
    start_tag = f'<node class="android.widget.{class_name}" bounds="{bounds}"{attribute_xml}>'
    return f"{start_tag}{''.join(children)}</node>"


def build_dump(*views):
    """Return a dump whose full-screen root contains the nodes `views`."""
    return (
        f"<hierarchy>{build_view_xml('FrameLayout', (0, 0, 360, 640), *views)}</hierarchy>".encode()
    )


def draw_minus(canvas, x, y):
    """Draw a minus sign centred at (x, y) in dp."""
    canvas.draw_box((x - 8, y - 1, x + 8, y + 1), canvas.foreground)


def draw_plus(canvas, x, y):
    """Draw a plus sign centred at (x, y) in dp."""
    draw_minus(canvas, x, y)
    canvas.draw_box((x - 1, y - 8, x + 1, y + 8), canvas.foreground)


def draw_magnifier(canvas, x, y, foreground="white", background="#1a3fa0"):
    """Draw a search icon centred at (x, y) in dp."""
    canvas.draw_circle(x - 2, y - 2, 7, foreground)
    canvas.draw_circle(x - 2, y - 2, 5, background)
    for step in range(20):
        canvas.draw_circle(x + 3 + step * 0.3, y + 3 + step * 0.3, 1.1, foreground)


def contains_point(box, x, y):
    """Return whether `box`, in pixels, contains the point (x, y), in dp."""
    return box.left <= 3 * x <= box.right and box.top <= 3 * y <= box.bottom
