"""Builds the CSS declarations of a single view."""

import math
from collections import Counter

from screenlens_services.core.boxes import Insets
from screenlens_services.generator.codegen.ir import INDICATOR_ROLES, IrView, Typography, to_hex

Declarations = dict[str, str]

IMAGE_DIRECTORY = "images"
_MIRRORED_PROPERTIES = {"margin-left": "margin-right", "margin-right": "margin-left"}


def format_px(length: float) -> str:
    """Format `length` as a CSS length in px."""
    return f"{length:g}px" if length else "0"


def build_box_declarations(view: IrView, parent: IrView | None) -> Declarations:
    """Return the size, position, layout and background of `view`. `parent` is None for the root."""
    declarations = (
        _build_placement_declarations(view, parent)
        if parent
        else {"max-width": format_px(view.box.width)}
    )
    if view.role == "picture" or not (view.children or view.typography):
        declarations["height"] = format_px(view.box.height)
    elif view.spacing.min_height:
        declarations["min-height"] = format_px(view.spacing.min_height)
    if any(view.spacing.padding):
        declarations["padding"] = _format_shorthand(*map(format_px, view.spacing.padding))
    return declarations | _build_container_declarations(view) | _build_surface_declarations(view)


def mirror_declarations(declarations: Declarations) -> Declarations:
    """Return `declarations` with left and right swapped, for a right-to-left page."""
    mirrored = {}
    for key, value in declarations.items():
        if key in ("margin", "padding") and len(sides := value.split()) == 4:
            value = " ".join(sides[index] for index in (0, 3, 2, 1))
        mirrored[_MIRRORED_PROPERTIES.get(key, key)] = value
    return mirrored


def build_font_declarations(typography: Typography) -> Declarations:
    """Return the font and text colour declarations of `typography`."""
    declarations = {
        "font-size": format_px(typography.size),
        "line-height": format_px(typography.line_height),
        "color": to_hex(typography.colour),
    }
    if typography.bold:
        declarations["font-weight"] = "bold"
    if typography.underlined:
        declarations["text-decoration"] = "underline"
    return declarations


def _build_placement_declarations(view: IrView, parent: IrView) -> Declarations:
    spacing, declarations = view.spacing, {}
    in_row = parent.flow == "row"
    left, top, right, bottom = _format_margins(view)
    if spacing.width == "fixed" or (spacing.width == "fill" and in_row):
        declarations["width"] = format_px(view.box.width)
    if spacing.min_width:
        declarations["min-width"] = format_px(spacing.min_width)
    if spacing.width == "fill" and in_row:
        declarations["flex-grow"] = "1"
    if spacing.rigid and in_row:
        declarations["flex"] = "none"
    sides = [side for side in (left, right) if side != "0" and not side.startswith("-")]
    if (
        sides
        and spacing.is_shrunk
        and spacing.width != "fill"
        and (parent.spacing.wraps or not in_row)
    ):
        declarations["max-width"] = f"calc(100% - {' - '.join(sides)})"
    if spacing.max_width_fraction:
        declarations["max-width"] = f"{math.ceil(1000 * spacing.max_width_fraction) / 10:g}%"
    if spacing.has_auto_margin and not _is_space_between(parent):
        left, top = ("auto", top) if in_row else (left, "auto")
    margins = {"left": left, "top": top, "right": right, "bottom": bottom}
    used = {f"margin-{side}": value for side, value in margins.items() if value != "0"}
    declarations |= (
        used if len(used) < 3 else {"margin": _format_shorthand(left, top, right, bottom)}
    )
    if parent.flow != "grid" and (align := _get_alignment(view, parent)) != _get_dominant_alignment(
        parent
    ):
        declarations["justify-self" if parent.flow == "stack" else "align-self"] = align
    if spacing.rigid and view.role == "text":
        declarations["white-space"] = "nowrap"
    if view.typography and view.typography.align != "start":
        declarations["text-align"] = view.typography.align
    elif view.typography and spacing.align == "center" and not in_row and not spacing.rigid:
        declarations |= {"text-align": "center"} if spacing.width == "hug" else {}
    return declarations


def _format_margins(view: IrView) -> list[str]:
    margin, span = view.spacing.margin, view.spacing.percent_base_width

    def format_horizontal_margin(length: int) -> str:
        is_wide = span and abs(length) > 16
        # Rounded down, so that a full row does not wrap.
        return f"{math.floor(1000 * length / span) / 10:g}%" if is_wide else format_px(length)

    return [
        format_horizontal_margin(margin.left),
        format_px(margin.top),
        format_horizontal_margin(margin.right),
        format_px(margin.bottom),
    ]


def _format_shorthand(left: str, top: str, right: str, bottom: str) -> str:
    if left != right:
        return f"{top} {right} {bottom} {left}"
    if top != bottom:
        return f"{top} {right} {bottom}"
    return top if top == right else f"{top} {right}"


def _get_alignment(view: IrView, parent: IrView) -> str:
    is_stretched = view.spacing.width == "fill" and parent.flow != "row"
    return "stretch" if is_stretched else view.spacing.align


def _get_dominant_alignment(parent: IrView) -> str:
    """Return the commonest alignment of the first nine children, so long lists stay cheap."""
    return Counter(_get_alignment(child, parent) for child in parent.children[:9]).most_common(1)[
        0
    ][0]


def _is_space_between(view: IrView) -> bool:
    later = view.children[1:]
    return (
        view.flow == "row"
        and bool(later)
        and later[0].spacing.has_auto_margin & later[-1].spacing.has_auto_margin
    )


def _build_container_declarations(view: IrView) -> Declarations:
    spacing, declarations = view.spacing, {}
    if not view.children:
        return {}
    if view.flow == "grid":
        declarations["grid-template-columns"] = f"repeat({view.columns}, minmax(0, 1fr))"
        if spacing.gap or spacing.row_gap:
            declarations["gap"] = f"{format_px(spacing.row_gap)} {format_px(spacing.gap)}"
        return declarations
    if spacing.gap:
        declarations["gap"] = (
            format_px(spacing.gap) if not spacing.wraps else f"0 {format_px(spacing.gap)}"
        )
    if spacing.centred or _is_space_between(view):
        declarations["justify-content"] = "center" if spacing.centred else "space-between"
    if (align := _get_dominant_alignment(view)) != "start":
        declarations["justify-items" if view.flow == "stack" else "align-items"] = align
    return declarations


def _build_surface_declarations(view: IrView) -> Declarations:
    surface, declarations = view.surface, {}
    fill = to_hex(surface.fill) if surface.fill else ""
    if view.role in (*INDICATOR_ROLES, "slider"):
        return {"accent-color" if view.role != "switch" else "color": fill}
    if surface.image and view.role != "picture":
        image_layer = f'url("{IMAGE_DIRECTORY}/{surface.image.file_name}") top / cover'
        declarations["background"] = f"{fill} {image_layer}".strip()
    elif fill:
        is_inset = view.role == "divider" and view.spacing.padding != Insets()
        declarations["background"] = f"{fill} content-box" if is_inset else fill
    if surface.border:
        side = "border-bottom" if surface.bottom_border_only else "border"
        declarations[side] = f"{format_px(surface.border_width)} solid {to_hex(surface.border)}"
    if surface.radius:
        declarations["border-radius"] = format_px(surface.radius)
    if surface.image and view.role == "picture" and surface.image.is_opaque:
        declarations["object-fit"] = "cover"
    return declarations
