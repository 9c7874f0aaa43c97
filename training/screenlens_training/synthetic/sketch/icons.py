"""Hand-drawn icons, from recorded doodles or from outlines on a 10 x 10 grid."""

import re

from screenlens_services.core.boxes import Box
from screenlens_training.synthetic.sketch.parts import SketchPart
from screenlens_training.synthetic.sketch.pen import SketchPen
from screenlens_training.synthetic.sketch.strokes import Strokes, fit_to_box

# Commas separate strokes. A point is two digits: x, then y.
_OUTLINES = {
    "add": "50 59, 04 94",
    "back": "40 04 48, 04 94",
    "calendar": "01 09 99 91 01, 03 93, 20 22, 70 72, 25 35, 55 65, 27 37, 57 67",
    "camera": "02 08 98 92 72 60 30 22 02, 43 35 47 67 75 63 43",
    "cart": "00 20 36 86 92 22, 38 39 49 48, 78 79 89 88",
    "chat": "00 06 26 19 56 96 90 00",
    "check": "05 39 90",
    "close": "00 99, 90 09",
    "delete": "02 92, 12 29 79 82, 32 30 60 62",
    "download": "50 57, 24 57 84, 09 99",
    "edit": "09 16 70 92 38 09",
    "expand": "02 57 92",
    "favourite": "59 04 01 20 41 53 61 80 91 94 59",
    "forward": "20 75 29",
    "home": "05 50 95, 14 19 89 84, 49 46 66 69",
    "location": "59 24 22 40 60 82 84 59, 43 54 63 52 43",
    "mail": "01 08 98 91 01 55 91",
    "menu": "01 91, 04 94, 07 97",
    "more": "40 51, 44 55, 48 59",
    "notifications": "07 25 22 40 50 72 75 97 07, 38 49 59 68",
    "person": "40 22 34 54 62 40, 09 16 45 76 89",
    "play": "10 19 95 10",
    "search": "20 02 04 26 46 64 62 40 20, 55 99",
    "settings": "40 60 62 83 95 77 69 49 37 16 04 22 40, 44 46 66 64 44",
    "share": "80 14 89, 70 81 90 70, 03 15 24 03, 78 89 98 78",
    "star": "50 63 93 75 89 57 29 35 03 43 50",
}
_DOODLES = {
    "add": ("plus",),
    "back": ("back", "leftarrow"),
    "close": ("cancel",),
    "person": ("avatar",),
    **{name: (name,) for name in ("forward", "menu", "play", "search", "settings", "share")},
}
# Maps words in icon fonts' names to the keys of `_OUTLINES`.
_SYNONYMS = {
    **{name: name for name in _OUTLINES},
    "plus": "add",
    "left": "back",
    "right": "forward",
    "down": "expand",
    "x": "close",
    "pencil": "edit",
    "trash": "delete",
    "heart": "favourite",
    "favorite": "favourite",
    "house": "home",
    "geo": "location",
    "envelope": "mail",
    "dots": "more",
    "ellipsis": "more",
    "bell": "notifications",
    "user": "person",
    "gear": "settings",
    "message": "chat",
    "pin": "location",
}
ICON_PATHS = {
    name: [[(int(x) / 9, int(y) / 9) for x, y in map(tuple, s.split())] for s in strokes.split(",")]
    for name, strokes in _OUTLINES.items()
}
"""Each icon's strokes, in a unit square."""


def draw_icon_outline(pen: SketchPen, name: str, box: Box) -> Strokes:
    """Draw the icon `ICON_PATHS[name]`, centred in `box` with its aspect ratio preserved."""
    strokes = []
    for points in ICON_PATHS[name]:
        strokes += pen.draw_path(points, 0.6)
    return fit_to_box(strokes, box)


def draw_icon(pen: SketchPen, box: Box, name: str = "") -> SketchPart:
    """Draw the icon that the icon font name `name` refers to.

    If `name` is empty or has no outline, a random icon is drawn, and the part has that icon's name
    (none for a recorded icon).
    """
    name = next((_SYNONYMS[word] for word in re.split("[-_]", name) if word in _SYNONYMS), "")
    if not name:
        if recorded := pen.sample_recorded_strokes("icon", box, 0.3):
            return SketchPart("icon", recorded)
        name = pen.rng.choice(list(_OUTLINES))
    doodles = pen.recorded_strokes.get(f"doodle:{pen.rng.choice(_DOODLES.get(name, ('',)))}")
    if doodles and pen.sample_bool(0.75):
        return SketchPart("icon", fit_to_box(pen.rng.choice(doodles), box), icon=name)
    return SketchPart("icon", draw_icon_outline(pen, name, box), icon=name)
