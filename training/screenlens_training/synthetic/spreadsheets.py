"""HTML for a spreadsheet: a formula bar, a grid that is mostly empty, and sheet tabs."""

from string import ascii_uppercase

from screenlens_training.synthetic import controls, fields
from screenlens_training.synthetic.markup import (
    ACCENT,
    CENTRED,
    CLIP,
    GROW,
    mix_accent,
    mix_foreground,
    render_column,
    render_row,
)
from screenlens_training.synthetic.render_context import BOLD, RenderContext


def render_spreadsheet(context: RenderContext, width: float, height: float) -> str:
    """Render a spreadsheet that fills at least `width` by `height` CSS pixels."""
    words = context.words
    row_height, default_width = context.sample_int(20, 28), context.sample_int(70, 120)
    widths: list[int] = []
    while sum(widths) < width:
        widths.append(context.choose_option(*[default_width] * 3, context.sample_int(60, 200)))
    row_count = int(height / row_height) + 1
    used_row_count = context.sample_int(0, row_count)
    generators = [
        context.choose_option(*[words.generate_number] * 3, words.sample_term, words.generate_date)
        for _ in range(context.sample_int(1, len(widths)))
    ]
    density = context.choose_option(0.4, 0.9, 1, 1)
    selected_cell = (context.sample_int(0, row_count // 2), context.sample_int(0, len(widths) - 2))
    border = f"1px solid {mix_foreground(context.sample_int(12, 28))}"
    cell_css = f"{CLIP}padding:0 4px;border-inline-end:{border};border-bottom:{border};"
    header_css = f"{cell_css}{CENTRED}background:{mix_foreground(context.choose_option(0, 6, 10))};"
    title_css = BOLD + context.choose_option("", f"background:{mix_accent(25)};")

    def render_header(text: str, cell_width: int) -> str:
        style = f"{header_css}width:{cell_width}px;"
        return render_row(style, context.render_text(text), kind="table_cell")

    def render_cell(row: int, column: int) -> str:
        style, text = f"{cell_css}width:{widths[column]}px;", ""
        if row < used_row_count and column < len(generators):
            if row == 0:
                style, text = style + title_css, words.sample_term("field")
            elif context.sample_bool(density):
                text = generators[column]()
                style += "justify-content:end;" * text[-1].isdigit()
        is_selected = (row, column) == selected_cell
        style += f"outline:2px solid {ACCENT};outline-offset:-2px;" * is_selected
        content = context.render_text(text) if text else ""
        return render_row(style, content, kind="table_cell", selected=is_selected)

    row_css = f"align-items:stretch;height:{row_height}px;"
    rows = [
        render_row(row_css, render_header("", 38), *map(render_header, ascii_uppercase, widths))
    ]
    rows += [
        render_row(
            row_css,
            render_header(str(row + 1), 38),
            *(render_cell(row, column) for column in range(len(widths))),
        )
        for row in range(row_count)
    ]
    formula_bar = render_row(
        "gap:8px;",
        fields.render_dropdown(context, "width:110px;"),
        fields.render_input_field(context, GROW),
    )
    return (
        formula_bar
        + render_column(f"{GROW}{CLIP}border-top:{border};", *rows, kind="table")
        + context.keep_with_probability(0.7, controls.render_tabs(context, 500))
    )
