"""Hand-drawn variants of each element class, without text.

Each `draw_` function returns strokes that fill `box`, which is (left, top, right, bottom) in sketch
units. The pen's style parameters select the variant. `elements.DRAW_FUNCTIONS` derives element
classes from these functions' names.
"""

import math

import numpy as np

from screenlens_services.core.boxes import Box
from screenlens_training.synthetic.sketch.icons import draw_icon_outline
from screenlens_training.synthetic.sketch.pen import SketchPen
from screenlens_training.synthetic.sketch.strokes import (
    Strokes,
    fit_to_box,
    inset_box,
    stretch_to_box,
)


def fit_square(box: Box, x_align: float = 0.5, scale: float = 1) -> Box:
    """Return the largest square in `box`, scaled about its centre.

    Args:
        box: Enclosing box.
        x_align: Horizontal position, from 0 (left) to 1 (right).
        scale: Multiplier of the square's side.
    """
    left, top, right, bottom = box
    side = min(right - left, bottom - top)
    x, y = left + (right - left - side) * x_align, (top + bottom - side) / 2
    return inset_box((x, y, x + side, y + side), (1 - scale) / 2, (1 - scale) / 2)


def draw_image(pen: SketchPen, box: Box) -> Strokes:
    """Draw an image placeholder: a crossed frame, an avatar or a landscape."""
    if recorded := pen.sample_recorded_strokes("image", box, 0.25):
        return recorded
    left, top, right, bottom = box
    variant_selector = pen.get_style_parameter("image")
    if variant_selector < 0.25 and 0.75 < (right - left) / (bottom - top) < 1.3:
        if recorded := pen.sample_recorded_strokes("doodle:avatar", box, 0.4):
            return recorded
        if variant_selector < 0.06:
            return pen.draw_ellipse(box)
        if variant_selector < 0.11:
            return pen.draw_ellipse(box) + draw_cross(pen, inset_box(box, 0.16, 0.16))
        return (
            pen.draw_ellipse(box) if variant_selector < 0.2 else pen.draw_rectangle(box)
        ) + _draw_avatar(pen, box)
    if variant_selector > 0.86:
        peaks = ((0.03, 0.9), (0.3, 0.4), (0.5, 0.72), (0.68, 0.5), (0.97, 0.9))
        ridge = [(left + x * (right - left), top + y * (bottom - top)) for x, y in peaks]
        sun_area = inset_box((left, top, right, (top + bottom) / 2), 0.12, 0.25)
        return (
            pen.draw_rectangle(box)
            + pen.draw_path(ridge)
            + pen.draw_ellipse(fit_square(sun_area, 1))
        )
    margin = 0.2 * pen.get_style_parameter("cross") ** 3
    return pen.draw_rectangle(box) + draw_cross(pen, inset_box(box, margin, margin))


def draw_video(pen: SketchPen, box: Box) -> Strokes:
    """Draw a frame with a play symbol and an optional seek bar."""
    play = draw_icon_outline(pen, "play", fit_square(box, scale=0.26))
    strokes = pen.draw_rectangle(box) + (pen.fill_outline(play) if pen.sample_bool(0.3) else play)
    if pen.sample_bool(0.5):
        strokes += pen.draw_ellipse(fit_square(box, scale=0.52))
    if pen.sample_bool(0.5):
        left, _, right, bottom = inset_box(box, 0.06, 0.06)
        strokes += draw_slider(pen, (left, bottom - 0.08 * (box[3] - box[1]), right, bottom))
    return strokes


def draw_paragraph_lines(pen: SketchPen, box: Box) -> Strokes:
    """Draw straight or wavy lines that represent a paragraph."""
    if box[3] - box[1] > 1.5 and (recorded := pen.sample_recorded_strokes("paragraph", box, 0.12)):
        return recorded
    left, top, right, bottom = box
    wavy = pen.get_style_parameter("paragraph") > 0.8
    count = max(
        2, round((bottom - top) / (0.5 + 0.5 * pen.get_style_parameter("leading") + 0.2 * wavy)) + 1
    )
    strokes = []
    for line_index, y in enumerate(np.linspace(top + 0.15 * wavy, bottom - 0.15 * wavy, count)):
        max_shortening = 0.55 if line_index == count - 1 and pen.sample_bool(0.4) else 0.1
        end = right - (right - left) * pen.rng.uniform(0, max_shortening)
        wave = (left, y - 0.15, end, y + 0.15)
        strokes += pen.draw_squiggle(wave) if wavy else pen.draw_line((left, y), (end, y))[:1]
    return strokes


def draw_button(pen: SketchPen, box: Box) -> Strokes:
    """Draw a rectangle with square or rounded corners, rarely with a shadow."""
    variant_selector = pen.get_style_parameter("button")
    strokes = pen.draw_rectangle(
        box, corner_radius=0 if variant_selector < 0.75 else 0.35 if variant_selector < 0.9 else 1
    )
    if variant_selector < 0.06:
        left, top, right, bottom = box
        strokes += pen.draw_path(
            [(left, bottom + 0.12), (right + 0.12, bottom + 0.12), (right, top)]
        )
    return strokes


def draw_input_field(pen: SketchPen, box: Box) -> Strokes:
    """Draw a rectangle with square or rounded corners."""
    return pen.draw_rectangle(
        box, corner_radius=0 if pen.get_style_parameter("field") < 0.88 else 0.6
    )


def draw_text_area(pen: SketchPen, box: Box) -> Strokes:
    """Draw a rectangle with an optional resize grip."""
    _, _, right, bottom = box
    strokes = pen.draw_rectangle(box)
    for grip_size in (0.45, 0.8) if pen.sample_bool(0.55) else ():
        strokes += pen.draw_line(
            (right - grip_size, bottom - 0.1), (right - 0.1, bottom - grip_size)
        )
    return pen.sample_recorded_strokes("text_area", box, 0.2) or strokes


def draw_dropdown(pen: SketchPen, box: Box) -> Strokes:
    """Draw a rectangle with a down arrow on the right."""
    cell = fit_square(box, 1)
    strokes = pen.draw_rectangle(box)
    if pen.get_style_parameter("arrow cell") < 0.8:
        strokes += pen.draw_line(cell[:2], (cell[0], cell[3]))
    left, top, right, bottom = inset_box(cell, pen.rng.uniform(0.2, 0.32), 0.3)
    chevron = [(left, top), ((left + right) / 2, bottom), (right, top)]
    variant_selector = pen.get_style_parameter("arrow")
    arrow = pen.draw_path(chevron if variant_selector < 0.35 else [*chevron, chevron[0]], 0.6)
    return strokes + (pen.fill_outline(arrow) if variant_selector > 0.75 else arrow)


def draw_date_picker(pen: SketchPen, box: Box) -> Strokes:
    """Draw a rectangle with a calendar icon on the right."""
    return pen.draw_rectangle(box) + draw_icon_outline(pen, "calendar", fit_square(box, 0.98, 0.68))


def draw_stepper(pen: SketchPen, box: Box) -> Strokes:
    """Draw a rectangle with spin arrows, or with minus and plus signs."""
    minus_box, plus_box = fit_square(box, 0), fit_square(box, 1)
    strokes = pen.draw_rectangle(box) + pen.draw_line(plus_box[:2], (plus_box[0], plus_box[3]))
    if box[2] - box[0] < 2.6 * (box[3] - box[1]) or pen.sample_bool(0.4):
        left, top, right, bottom = inset_box(plus_box, 0.28, 0.15)
        for tip, base in ((top, 0.6 * top + 0.4 * bottom), (bottom, 0.4 * top + 0.6 * bottom)):
            strokes += pen.draw_path([(left, base), ((left + right) / 2, tip), (right, base)], 0.5)
        return strokes
    strokes += pen.draw_line((minus_box[2], minus_box[1]), minus_box[2:]) + draw_divider(
        pen, inset_box(minus_box, 0.27, 0)
    )
    return strokes + draw_icon_outline(pen, "add", inset_box(plus_box, 0.25, 0.25))


def draw_checkbox(pen: SketchPen, box: Box) -> Strokes:
    """Draw a square, sometimes with a check mark or cross."""
    is_checked = pen.sample_bool(0.35)
    if is_checked and (recorded := pen.sample_recorded_strokes("doodle:checkbox", box, 0.3)):
        return recorded
    strokes = pen.sample_recorded_strokes("checkbox", box, 0.15) or pen.draw_rectangle(box)
    if is_checked and pen.get_style_parameter("tick") < 0.25:
        strokes += draw_cross(pen, inset_box(box, 0.12, 0.12))
    elif is_checked:
        left, top, right, bottom = inset_box(box, 0.15, 0.15)
        overshoot = pen.rng.uniform(0, 0.5) * (right - left)
        strokes += draw_icon_outline(
            pen, "check", (left, top - overshoot, right + overshoot, bottom)
        )
    return strokes


def draw_radio_button(pen: SketchPen, box: Box) -> Strokes:
    """Draw a circle, sometimes with a dot."""
    dot = pen.fill_outline(pen.draw_ellipse(fit_square(box, scale=pen.rng.uniform(0.2, 0.55))))
    return pen.sample_recorded_strokes("radio_button", box, 0.15) or pen.draw_ellipse(
        box
    ) + dot * pen.sample_bool(0.35)


def draw_switch(pen: SketchPen, box: Box) -> Strokes:
    """Draw a rounded track with a knob at one end."""
    knob = pen.draw_ellipse(fit_square(box, pen.rng.choice((0, 1)), 0.85))
    strokes = pen.draw_rectangle(box, corner_radius=9) + (
        pen.fill_outline(knob) if pen.sample_bool(0.5) else knob
    )
    return pen.sample_recorded_strokes("doodle:switch", box, 0.4) or strokes


def draw_slider(pen: SketchPen, box: Box) -> Strokes:
    """Draw a line with a knob at a random position."""
    knob_box = fit_square(box, pen.rng.uniform(0.1, 0.9))
    knob = (
        pen.draw_ellipse(knob_box)
        if pen.sample_bool(0.7)
        else pen.draw_rectangle(inset_box(knob_box, 0.25, 0))
    )
    strokes = draw_divider(pen, box) + (pen.fill_outline(knob) if pen.sample_bool(0.5) else knob)
    return pen.sample_recorded_strokes("doodle:sliders", box, 0.4) or strokes


def draw_rating(pen: SketchPen, box: Box) -> Strokes:
    """Draw five stars, of which a random number are filled."""
    filled_count = pen.rng.randint(0, 5)
    stars = [draw_icon_outline(pen, "star", cell) for cell in split_into_squares(box, 5, 0.9)]
    return [
        s
        for n, star in enumerate(stars)
        for s in (pen.fill_outline(star) if n < filled_count else star)
    ]


def draw_page_indicator(pen: SketchPen, box: Box) -> Strokes:
    """Draw three to five dots, of which one is filled."""
    count = min(5, max(3, round((box[2] - box[0]) / (box[3] - box[1]) / 1.7)))
    current_index = pen.rng.randrange(count)
    dots = [pen.draw_ellipse(cell) for cell in split_into_squares(box, count, 0.85)]
    return [
        s
        for n, dot in enumerate(dots)
        for s in (pen.fill_outline(dot) if n == current_index else dot)
    ]


def draw_divider(pen: SketchPen, box: Box) -> Strokes:
    """Draw a centre line: vertical if `box` is over 3 times as tall as wide, else horizontal."""
    left, top, right, bottom = box
    x, y = (left + right) / 2, (top + bottom) / 2
    is_vertical = bottom - top > 3 * (right - left)
    return (
        pen.draw_line((x, top), (x, bottom))
        if is_vertical
        else pen.draw_line((left, y), (right, y))
    )


def draw_grid(pen: SketchPen, box: Box, column_count: int, row_count: int) -> Strokes:
    """Draw a rectangle divided into equal cells."""
    left, top, right, bottom = box
    strokes = pen.draw_rectangle(box)
    for x in np.linspace(left, right, column_count + 1)[1:-1]:
        strokes += pen.draw_line((x, top), (x, bottom))
    for y in np.linspace(top, bottom, row_count + 1)[1:-1]:
        strokes += pen.draw_line((left, y), (right, y))
    return strokes


def split_into_squares(box: Box, count: int, scale: float) -> list[Box]:
    """Divide `box` into `count` columns and fit a square, scaled by `scale`, in each."""
    edges = np.linspace(box[0], box[2], count + 1).tolist()
    return [fit_square((edges[n], box[1], edges[n + 1], box[3]), scale=scale) for n in range(count)]


def draw_cross(pen: SketchPen, box: Box) -> Strokes:
    """Draw both diagonals of `box`."""
    left, top, right, bottom = box
    return pen.draw_line((left, top), (right, bottom)) + pen.draw_line((right, top), (left, bottom))


def _draw_avatar(pen: SketchPen, box: Box) -> Strokes:
    left, top, right, bottom = inset_box(box, 0.22, 0.14)
    neck = 0.45 * top + 0.55 * bottom
    angles = np.linspace(0, math.pi, 12)
    shoulders = stretch_to_box(
        [np.stack([np.cos(angles), -np.sin(angles)], 1)], (left, neck, right, bottom)
    )
    return fit_to_box(pen.draw_ellipse((0, 0, 1, 1)), (left, top + 0.1, right, neck)) + shoulders
