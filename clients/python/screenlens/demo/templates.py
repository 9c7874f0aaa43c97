"""Templates of common screen types. A seed varies the colours, text, counts and spacing."""

from collections.abc import Callable
from random import Random

from PIL import Image

from screenlens.demo.phone_canvas import HEIGHT, STATUS_BAR_HEIGHT, WIDTH, PhoneCanvas

_CENTRE_X = WIDTH / 2
_ROUTE_NAMES = [
    "Harbour walk",
    "Pine ridge",
    "Old town loop",
    "River meadow",
    "North cliffs",
    "Lake shore",
    "Cedar valley",
    "Sunset point",
    "Stone bridge",
    "Willow creek",
    "High moor",
    "Coast path",
]
_SETTINGS = [
    "Notifications",
    "Dark theme",
    "Share location",
    "Play sounds",
    "Sync on Wi-Fi",
    "Back up photos",
    "Weekly summary",
    "Offline maps",
    "Vibrate on alerts",
]
_SENTENCES = [
    "Plan a route and take it with you",
    "Every trail is saved for use offline",
    "The path climbs gently through the trees",
    "Bring water and start before noon",
    "Share your favourite places with friends",
    "The view from the top is worth the effort",
]


def _draw_sign_in(canvas: PhoneCanvas) -> None:
    margin, top = canvas.rng.choice([24, 32, 40]), canvas.rng.randint(70, 90)
    canvas.draw_photo((_CENTRE_X - 45, top, _CENTRE_X + 45, top + 90), 20)
    title = canvas.rng.choice(["Welcome back", "Sign in", "Hello again"])
    canvas.draw_text(_CENTRE_X, top + 125, title, 24, anchor="mm")
    for row, hint in enumerate(["Email address", "Password"]):
        canvas.draw_text_field(
            (margin, top + 170 + 62 * row, WIDTH - margin, top + 214 + 62 * row), hint
        )
    canvas.draw_button((margin, top + 310, WIDTH - margin, top + 356), "Continue")
    canvas.draw_text(_CENTRE_X, top + 390, "Forgot your password?", 14, canvas.accent, "mm")


def _draw_route_list(canvas: PhoneCanvas) -> None:
    canvas.draw_toolbar("Places")
    pitch = canvas.rng.randint(68, 78)
    for row, name in enumerate(canvas.rng.sample(_ROUTE_NAMES, 560 // pitch)):
        y = 80 + pitch * (row + 0.5)
        canvas.draw_photo((16, y - 25, 66, y + 25), canvas.rng.choice([6, 8]))
        canvas.draw_text(82, y - 10, name, 16)
        canvas.draw_text(
            82, y + 12, f"{canvas.rng.randint(2, 40)} km from here", 13, canvas.secondary
        )


def _draw_photo_grid(canvas: PhoneCanvas) -> None:
    canvas.draw_toolbar("Photos")
    gap, height = canvas.rng.randint(8, 14), canvas.rng.randint(125, 145)
    for index, name in enumerate(canvas.rng.sample(_ROUTE_NAMES, 6)):
        row, column = divmod(index, 2)
        left, top = gap + column * (WIDTH - gap) / 2, 80 + gap + row * (height + 38)
        canvas.draw_photo((left, top, left + (WIDTH - 3 * gap) / 2, top + height), 4)
        canvas.draw_text(left, top + height + 16, name, 14)


def _draw_welcome(canvas: PhoneCanvas) -> None:
    half_size, top = canvas.rng.randint(105, 125), canvas.rng.randint(75, 100)
    canvas.draw_photo((_CENTRE_X - half_size, top, _CENTRE_X + half_size, top + 2 * half_size), 24)
    canvas.draw_text(_CENTRE_X, 400, canvas.rng.choice(_ROUTE_NAMES), 26, anchor="mm")
    canvas.draw_text(_CENTRE_X, 442, canvas.rng.choice(_SENTENCES), 14, canvas.secondary, "mm")
    for dot in range(4):
        canvas.draw_circle(
            _CENTRE_X - 24 + 16 * dot, 510, 4, canvas.secondary if dot else canvas.accent
        )
    canvas.draw_button((40, 556, WIDTH - 40, 602), "Get started")


def _draw_settings(canvas: PhoneCanvas) -> None:
    canvas.draw_toolbar("Settings")
    pitch = canvas.rng.randint(56, 64)
    for row, name in enumerate(canvas.rng.sample(_SETTINGS, canvas.rng.randint(7, 8))):
        y = 84 + pitch * (row + 0.5)
        canvas.draw_text(18, y, name, 16)
        canvas.draw_switch(WIDTH - 38, y)


def _draw_article(canvas: PhoneCanvas) -> None:
    bottom = canvas.rng.randint(250, 290)
    canvas.draw_photo((0, STATUS_BAR_HEIGHT, WIDTH, bottom))
    canvas.draw_text(20, bottom + 36, canvas.rng.choice(_ROUTE_NAMES), 26)
    for line in range(canvas.rng.randint(6, 8)):
        canvas.draw_text(
            20, bottom + 78 + 22 * line, canvas.rng.choice(_SENTENCES), 15, canvas.secondary
        )
    canvas.draw_button((20, 574, WIDTH - 20, 620), "Save this route")


def _draw_dialog(canvas: PhoneCanvas) -> None:
    canvas.rng.choice([_draw_route_list, _draw_photo_grid, _draw_settings])(canvas)
    canvas.draw_scrim()
    margin, top = canvas.rng.randint(26, 38), canvas.rng.randint(210, 235)
    canvas.draw_box((margin, top, WIDTH - margin, top + 200), "white", 4)
    canvas.draw_text(margin + 22, top + 36, "Remove this place?", 20, "#202128")
    canvas.draw_text(margin + 22, top + 82, "It will leave your saved places", 15, "#60636e")
    canvas.draw_text(margin + 22, top + 104, "on all of your devices.", 15, "#60636e")
    canvas.draw_text(WIDTH - margin - 110, top + 170, "CANCEL", 14, canvas.accent, "rm")
    canvas.draw_text(WIDTH - margin - 22, top + 170, "REMOVE", 14, canvas.accent, "rm")


def _draw_menu(canvas: PhoneCanvas) -> None:
    canvas.rng.choice([_draw_route_list, _draw_photo_grid])(canvas)
    canvas.draw_scrim()
    right = canvas.rng.randint(270, 300)
    canvas.draw_box((0, STATUS_BAR_HEIGHT, right, HEIGHT), "white")
    canvas.draw_box((0, STATUS_BAR_HEIGHT, right, 170), canvas.accent)
    canvas.draw_photo((18, 48, 82, 112), 32)
    canvas.draw_text(18, 140, "Your routes", 16, "white")
    for row, name in enumerate(canvas.rng.sample(_ROUTE_NAMES, canvas.rng.randint(6, 8))):
        canvas.draw_icon(30, 204 + 50 * row)
        canvas.draw_text(72, 204 + 50 * row, name, 15, "#202128")


SCREENS_PER_TEMPLATE = 6
TEMPLATES: dict[str, Callable[[PhoneCanvas], None]] = {
    "sign-in": _draw_sign_in,
    "places": _draw_route_list,
    "photos": _draw_photo_grid,
    "welcome": _draw_welcome,
    "settings": _draw_settings,
    "article": _draw_article,
    "dialog": _draw_dialog,
    "menu": _draw_menu,
}


def draw_screen(template: str, seed: int) -> Image.Image:
    """Draw a 1080 x 1920 RGB screen, deterministically for a key of `TEMPLATES` and a seed."""
    canvas = PhoneCanvas(Random(f"{template} {seed}"))
    TEMPLATES[template](canvas)
    return canvas.image
