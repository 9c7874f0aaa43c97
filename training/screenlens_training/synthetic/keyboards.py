"""HTML for on-screen keyboards and keypads. Each key is a button that holds its text or icon."""

from screenlens_training.synthetic import controls
from screenlens_training.synthetic.markup import (
    CENTRED,
    GROW,
    ROUND,
    SURFACE,
    get_size_css,
    mix_accent,
    mix_foreground,
    render_column,
    render_grid,
    render_row,
    render_shape,
)
from screenlens_training.synthetic.render_context import MUTED, RenderContext
from screenlens_training.synthetic.writing_systems import QWERTY_ROWS

_ICON_KEYS = ("shift", "backspace", "send", "microphone", "check", "search")
_LATIN_LAYOUTS = (
    *[QWERTY_ROWS] * 4,
    "azertyuiop qsdfghjklm wxcvbn",
    "qwertzuiopü asdfghjklöä yxcvbnm",
    "1234567890 -/:;()$&@ .,?!%+",
)
_DIAL_LETTERS = dict(
    zip("23456789", ("ABC", "DEF", "GHI", "JKL", "MNO", "PQRS", "TUV", "WXYZ"), strict=True)
)
_CALCULATOR_KEYS = ("AC", *"()÷789×456−123+0.", "backspace", "=")  # noqa: RUF001


def render_keyboard(context: RenderContext, key_height: int) -> str:
    """Render an alphabetic or numeric keyboard with keys of `key_height` CSS pixels."""
    is_uppercase = context.sample_bool(0.4)
    key_css = (
        f"{CENTRED}height:{key_height}px;border-radius:{context.choose_option(4, 6, 8, 14)}px;"
    )
    surface_css = f"background:{SURFACE};"
    face_css = context.choose_option(f"{surface_css}box-shadow:0 1px 0 #0005;", surface_css, "")
    key_css += f"border:{context.get_border_css()};" if context.is_wireframe else face_css
    modifier_css = f"background:{context.choose_option(mix_foreground(14), mix_accent(25))};"
    legend_scale = context.sample_int(18, 24) / context.font_size

    def render_letter_key(name: str) -> str:
        if name in _ICON_KEYS:
            return _render_key(context, name, f"{key_css}flex:1.4 1 0;{modifier_css}")
        if len(name) > 1:
            style = f"{key_css}flex:{5 if name == 'space' else 1.5} 1 0;"
            return _render_key(context, name, style, 0.95)
        legend = name.upper() if is_uppercase else name
        return _render_key(context, legend, key_css + GROW, legend_scale)

    system = context.writing_system
    layout = system.keyboard_rows if system else context.choose_option(*_LATIN_LAYOUTS)
    first, second, third = layout.split()
    action = context.choose_option("send", "check", "search", "return", "Go")
    letter_rows = [
        *[list("1234567890")] * context.sample_bool(0.25),
        list(first),
        list(second),
        ["shift", *third, "backspace"],
        context.choose_option(["123", "space", action], ["?123", ",", "space", ".", action]),
    ]
    digit_rows = [
        list("123"),
        list("456"),
        list("789"),
        [context.choose_option(*"#.,"), "0", "backspace"],
    ]
    is_numeric = context.sample_bool(0.25)
    rows = [
        render_row(
            f"gap:5px;padding:0 {4 * (len(names) == len(first) - 1 and 'shift' not in names)}%;",
            *map(render_letter_key, names),
        )
        for names in (digit_rows if is_numeric else letter_rows)
    ]
    suggestions = render_row(
        "height:30px;justify-content:space-around;",
        *(
            render_row("", context.render_text(word), kind="link")
            for word in context.words.sample_terms(3, "word")
        ),
    )
    return render_column(
        f"direction:ltr;gap:{key_height // 5}px;padding:8px 4px;background:{mix_foreground(14)};",
        context.keep_with_probability(0.5, suggestions) * (not is_numeric),
        *rows,
        kind="container",
    )


def render_keypad(context: RenderContext, width: float, height: float) -> str:
    """Render a dialler, PIN pad, amount pad or calculator with its display.

    Args:
        width: Available width in CSS pixels.
        height: Available height in CSS pixels.
    """
    purpose = context.choose_option("dialler", "pin", "pin", "amount", "calculator")
    last_row = {
        "dialler": "*0#",
        "pin": (
            context.choose_option("", "", "check"),
            "0",
            context.choose_option("", "backspace"),
        ),
        "amount": (".", "0", "backspace"),
    }.get(purpose)
    keys = (*"123456789", *last_row) if last_row else _CALCULATOR_KEYS
    column_count, gap = 3 if last_row else 4, context.choose_option(2, 8, 12, 16, 22)
    cell_width = (min(width, 440) - context.choose_option(16, 40, 80)) / column_count - gap
    key_height = min(cell_width, context.sample_int(52, 92), height * 0.11)
    key_width = context.choose_option(key_height, cell_width)
    face_css = context.choose_option(
        f"background:{mix_foreground(10)};",
        f"background:{mix_foreground(10)};",
        f"background:{mix_accent(18)};",
        f"border:{context.get_border_css(40)};",
        context.get_accent_fill_css(),
        "",
        "",
    )
    key_css = get_size_css(key_width, key_height) + CENTRED + face_css
    key_css += context.choose_option(ROUND, ROUND, f"border-radius:{context.radius}px;")
    key_css += f"font-weight:{context.choose_option(300, 400, 400, 500, 700)};"
    scale = key_height * context.sample_int(30, 48) / 100 / context.font_size
    has_letters = purpose in ("dialler", "pin") and key_height > 56 and context.sample_bool(0.5)
    buttons = (
        _render_key(context, key, key_css, scale, _DIAL_LETTERS.get(key, "") * has_letters)
        if key
        else render_shape("")
        for key in keys
    )
    entered_count = context.sample_int(0, 4)
    pin_dots = (
        render_shape(f"{get_size_css(13)}{ROUND}border:{7 if i < entered_count else 1}px solid;")
        for i in range(context.choose_option(4, 6))
    )
    number = context.choose_option(
        context.words.generate_price(), str(context.sample_int(0, 10**7))
    )
    display = (
        render_row("gap:18px;", *pin_dots)
        if purpose == "pin"
        else context.render_heading(number, context.choose_option(2, 2.6, 3.2), max_lines=1)
    )
    action = (
        controls.render_icon_button(context, "call", key_height, primary=True)
        if purpose == "dialler"
        else controls.render_button(context, style="min-width:200px;")
    )
    return render_column(
        f"{GROW}min-height:0;align-items:center;justify-content:space-evenly;",
        context.keep_with_probability(
            0.6, context.render_text(context.words.generate_phrase(2, 4), 1.1)
        ),
        context.keep_with_probability(0.85, display),
        render_grid(column_count, f"direction:ltr;gap:{gap}px;", *buttons),
        context.keep_with_probability(0.6 * (purpose != "calculator"), action),
    )


def _render_key(
    context: RenderContext, legend: str, style: str, scale: float = 1.4, caption: str = ""
) -> str:
    if legend in _ICON_KEYS:
        icon = context.render_icon(legend, context.font_size * scale)
        return render_row(style, icon, kind="icon_button")
    return render_column(
        style,
        context.render_text(legend, scale),
        context.render_text(caption, 0.65, f"{MUTED}letter-spacing:1px;") if caption else "",
        kind="button",
    )
