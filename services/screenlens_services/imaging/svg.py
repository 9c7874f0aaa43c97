"""Sanitises an SVG, so that resvg renders it as intended and reads no external resource."""

import base64
import io
import re
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote_to_bytes
from xml.etree.ElementTree import Element, tostring

from PIL import Image, ImageFont

from screenlens.common.errors import InvalidInput, LimitExceeded
from screenlens.common.limits import MAX_PIXELS, require_pixels
from screenlens_services.imaging import vector_drawable
from screenlens_services.imaging.render_size import DESKTOP_WIDTH, compute_render_size
from screenlens_services.imaging.svg_parser import (
    SVG_NAMESPACE,
    SvgParser,
    decode_uncompressed_source,
    find_root_tag,
)
from screenlens_services.imaging.worker_pool import CheckDeadline, DecoderError, start_job

_MAX_EMBEDDING_DEPTH = 3
_EMBEDDED_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_FALLBACK_FONTS = ("Arial.ttf", "arial.ttf", "LiberationSans-Regular.ttf", "DejaVuSans.ttf")
_PIXELS_PER_UNIT = {
    "": 1,
    "px": 1,
    "pt": 96 / 72,
    "pc": 16,
    "in": 96,
    "cm": 96 / 2.54,
    "mm": 96 / 25.4,
}
_PIXELS_PER_UNIT |= {"em": 16, "rem": 16, "ex": 8}
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_COLOUR = r"[^(),]*(?:\([^()]*\) *)?"
_COLOUR_FUNCTION_PATTERNS = (
    rf"var\(--[\w-]+,({_COLOUR})\)",
    rf"light-dark\(({_COLOUR}),{_COLOUR}\)",
)


def render_svg(
    source: str, long_side: int | None = None, check_deadline: CheckDeadline | None = None
) -> Image.Image:
    """Render an SVG or an Android vector drawable in a worker process, keeping its transparency.

    Args:
        source: The XML text.
        long_side: The output's longer side in pixels. By default `compute_render_size` sets the
            size.
        check_deadline: Polled during rendering. If it raises, rendering stops.

    Raises:
        InvalidInput: The document is malformed, links to a file or has HTML text.
        LimitExceeded: It exceeds a limit on size, nesting, rendering time or memory.
    """
    if find_root_tag(source) == "vector":
        root = vector_drawable.convert_to_svg(SvgParser("vector drawable").parse(source))
    else:
        parser = SvgParser()
        _sanitize_element(root := parser.parse(source), parser, 0)
    options: dict[str, Any] = {"dpi": 96}
    if size := _parse_size(root):
        if not _parse_view_box_size(root):
            root.set("viewBox", f"0 0 {size[0]} {size[1]}")
        width, height = compute_render_size(*size)
        if long_side:
            scale = long_side / max(width, height)
            width, height = max(1, round(width * scale)), max(1, round(height * scale))
        root.attrib.update(width=str(width), height=str(height))
    else:  # resvg computes the bounding box of the content.
        options.update(width=long_side or DESKTOP_WIDTH, height=long_side or DESKTOP_WIDTH)
    with tempfile.TemporaryDirectory() as resource_directory:
        # resvg omits text that has no font. Its final fallback is the serif family.
        family, font = _load_fallback_font()
        Path(resource_directory, "font").write_bytes(font)
        options.update(font_family=family, serif_family=family, sans_serif_family=family)
        options.update(
            font_files=[str(Path(resource_directory, "font"))], resources_dir=resource_directory
        )
        try:
            with start_job("SVG", check_deadline) as job:
                _, png = job.send_request("render_svg", tostring(root, "utf-8"), **options)
        except DecoderError as error:
            raise InvalidInput(f"the SVG cannot be drawn ({error})") from None
    return Image.open(io.BytesIO(png))


@cache
def _load_fallback_font() -> tuple[str | None, bytes]:
    """Return the fallback family's name, and Pillow's built-in font for a machine with no fonts."""
    font = built_in = cast(ImageFont.FreeTypeFont, ImageFont.load_default(10))
    for file in reversed(_FALLBACK_FONTS):
        with suppress(OSError):
            font = ImageFont.truetype(file)
    return font.getname()[0], built_in.font_bytes


def _parse_size(root: Element) -> tuple[float, float] | None:
    width, height = _parse_length(root.get("width", "")), _parse_length(root.get("height", ""))
    if width is not None and height is not None:
        return width, height
    if not (box := _parse_view_box_size(root)):
        return None
    scale = width / box[0] if width else height / box[1] if height else 1
    return box[0] * scale, box[1] * scale


def _parse_length(text: str) -> float | None:
    """Return a length in CSS pixels, or None if it is invalid or relative to the viewport."""
    match = re.fullmatch(f"({_NUMBER})([a-z]*)", text.strip().lower())
    return (
        float(match[1]) * _PIXELS_PER_UNIT[match[2]]
        if match and match[2] in _PIXELS_PER_UNIT
        else None
    )


def _parse_view_box_size(root: Element) -> tuple[float, float] | None:
    sides = [float(number) for number in re.findall(_NUMBER, root.get("viewBox", "")[:200])[2:]]
    return (sides[0], sides[1]) if len(sides) == 2 and min(sides) > 0 else None


def _sanitize_element(element: Element, parser: SvgParser, embedding_depth: int) -> None:
    """Recursively validate links, simplify colours and remove what resvg cannot render."""
    tag = element.tag.removeprefix(SVG_NAMESPACE)
    if tag == "switch" and any(_is_drawio_probe(child) for child in element):
        element.clear()
    for name, value in list(element.attrib.items()):
        if name.rpartition("}")[2] == "href" and tag in ("image", "feImage", "use"):
            value = value.strip()
            if not value or (tag == "image" and value.startswith("#")):
                del element.attrib[name]
            # resvg treats an id that `feImage` cannot resolve as a file path.
            elif not re.fullmatch("#.*" if tag == "use" else r"#[^/\\]*", value):
                element.set(name, _sanitize_data_uri(value, parser, embedding_depth))
        elif name in ("style", "fill", "stroke", "stop-color") and "(" in value:
            element.set(name, _simplify_colours(value))
    for child in list(element):
        if child.tag != SVG_NAMESPACE + "foreignObject":
            _sanitize_element(child, parser, embedding_depth)
        elif (tag != "switch" or len(element) == 1) and "".join(child.itertext()).strip():
            raise InvalidInput(
                "the SVG's text is HTML, which is not drawn: export it as PDF or PNG"
            )
        else:
            child.clear()


def _simplify_colours(style: str) -> str:
    """Replace newer CSS colour functions, which resvg paints black, with their fallbacks.

    Figma writes `color(display-p3 ...)` after an equivalent sRGB declaration, so it is dropped.
    """
    for pattern in _COLOUR_FUNCTION_PATTERNS:
        style = re.sub(pattern, lambda match: match[1].strip(), style)
    return ";".join(part for part in style.split(";") if "color(" not in part)


def _is_drawio_probe(element: Element) -> bool:
    """Return whether this is the feature test for draw.io's "Text is not SVG" overlay."""
    is_empty_group = element.tag == SVG_NAMESPACE + "g" and len(element) == 0
    return is_empty_group and element.get("requiredFeatures", "").endswith("#Extensibility")


def _sanitize_data_uri(uri: str, parser: SvgParser, embedding_depth: int) -> str:
    """Validate and re-encode a data URI. resvg opens anything that it cannot parse as a file."""
    header, comma, body = uri.partition(",")
    if not (comma and header.lower().startswith("data:")):
        raise InvalidInput(f"the SVG links to {uri[:80]!r}: export it with images embedded")
    try:
        data = unquote_to_bytes(body)
        if header.lower().rstrip().endswith("base64"):
            data = base64.b64decode(data + b"==")
        if (source := decode_uncompressed_source(data)) is None:
            image = Image.open(io.BytesIO(data), formats=_EMBEDDED_FORMATS)
            require_pixels(*image.size)
            media_subtype = str(image.format).lower().replace("mpo", "jpeg")
            image.verify()
        elif embedding_depth == _MAX_EMBEDDING_DEPTH:
            raise LimitExceeded(f"SVGs are embedded over the limit of {_MAX_EMBEDDING_DEPTH} deep")
        else:
            _sanitize_element(root := parser.parse(source), parser, embedding_depth + 1)
            media_subtype, data = "svg+xml", tostring(root, "utf-8")
    except Image.DecompressionBombError:
        raise LimitExceeded(
            f"an embedded image is over the limit of {MAX_PIXELS:,} pixels"
        ) from None
    except (OSError, ValueError, SyntaxError, LookupError):
        formats = ", ".join(_EMBEDDED_FORMATS)
        raise InvalidInput(f"an image in the SVG is damaged, or not {formats} or SVG") from None
    return f"data:image/{media_subtype};base64,{base64.b64encode(data).decode()}"
