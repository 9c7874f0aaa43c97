"""Draws search results as one image: each query, and its hits with their matched elements."""

import io
import math
from collections.abc import Iterable, Sequence
from pathlib import PureWindowsPath

from PIL import Image, ImageDraw, ImageFont

from screenlens.common.colours import get_kind_colour
from screenlens.common.image_input import format_path
from screenlens.sdk.client import Client
from screenlens.sdk.queries import Boxes
from screenlens.v1.common_pb2 import Box, Element, Hit
from screenlens.v1.gateway_pb2 import SearchResponse

_TILE_WIDTH, _TILE_HEIGHT, _CAPTION_HEIGHT, _GAP = 202, 360, 44, 16
_HITS_PER_ROW = 10
_BACKGROUND_COLOUR, _TEXT_COLOUR, _SECONDARY_TEXT_COLOUR, _ACCENT_COLOUR = (
    "#f1f2f6",
    "#1b1d26",
    "#5b6072",
    "#3451d1",
)


def draw_contact_sheet(
    client: Client,
    searches: Sequence[tuple[str | Boxes | None, SearchResponse]],
    query_screen_id: str = "",
) -> Image.Image:
    """Draw each query on the left, and its hits beside it, nearest first.

    Args:
        client: Fetches thumbnails and renders previews.
        searches: At least one pair of a query (an image path, boxes or None) and its response.
        query_screen_id: ID of the stored screen to show for a query of None, if any.
    """
    column_count = 1 + min(_HITS_PER_ROW, max(len(response.hits) for _, response in searches))
    row_counts = [max(1, math.ceil(len(response.hits) / _HITS_PER_ROW)) for _, response in searches]
    step_x, step_y = _TILE_WIDTH + _GAP, _TILE_HEIGHT + _CAPTION_HEIGHT + _GAP
    sheet = Image.new(
        "RGB",
        (column_count * step_x + 2 * _GAP, sum(row_counts) * step_y + _GAP),
        _BACKGROUND_COLOUR,
    )
    top = _GAP
    for (query, response), row_count in zip(searches, row_counts, strict=True):
        if isinstance(query, Boxes):
            caption = "Thin boxes are suggestions" if response.suggestions else ""
            _paste_tile(
                sheet,
                _GAP,
                top,
                _render_boxes_tile(query, response.suggestions),
                "Query",
                caption,
                _ACCENT_COLOUR,
            )
        elif query:
            tile = _decode_tile(client.preview(query, 2 * _TILE_WIDTH, 2 * _TILE_HEIGHT))
            _paste_tile(sheet, _GAP, top, tile, "Query", format_path(query), _ACCENT_COLOUR)
        elif query_screen_id:
            _paste_tile(
                sheet,
                _GAP,
                top,
                _decode_tile(client.get(query_screen_id).thumbnail),
                "Query",
                query_screen_id,
                _ACCENT_COLOUR,
            )
        for rank, hit in enumerate(response.hits):
            row, column = divmod(rank, _HITS_PER_ROW)
            x, y = 2 * _GAP + (column + 1) * step_x, top + row * step_y
            title = f"{rank + 1}.  distance {hit.distance:.2f}"
            title += f"  +{len(hit.duplicates)}" if hit.duplicates else ""
            name = (hit.source or hit.id) + (f" p. {hit.page}" if hit.page else "")
            _paste_tile(sheet, x, y, _render_hit_tile(client, hit), title, name, _TEXT_COLOUR)
        top += row_count * step_y
    return sheet


def _render_hit_tile(client: Client, hit: Hit) -> Image.Image:
    """Render the matched viewport of `hit`, with its matched elements outlined."""
    stored, region = client.get(hit.id), hit.region
    jpeg = stored.thumbnail
    if region.bottom - region.top < stored.screen.height:
        image = client.get(hit.id, include_image=True).image
        jpeg = client.preview(image, 2 * _TILE_WIDTH, 2 * _TILE_HEIGHT, region)
    tile = _decode_tile(jpeg)
    elements = (match.hit for match in hit.matches if match.HasField("hit"))
    _draw_element_outlines(tile, region, elements, 1)
    return tile


def _render_boxes_tile(query: Boxes, suggestions: Iterable[Element]) -> Image.Image:
    layout = query.layout()
    scale = min(_TILE_WIDTH / layout.width, _TILE_HEIGHT / layout.height)
    size = max(1, round(layout.width * scale)), max(1, round(layout.height * scale))
    tile, region = Image.new("RGB", size, "white"), Box(right=layout.width, bottom=layout.height)
    _draw_element_outlines(tile, region, suggestions, 1)
    _draw_element_outlines(tile, region, layout.elements, 3)
    return tile


def _draw_element_outlines(
    image: Image.Image, region: Box, elements: Iterable[Element], width: int
) -> None:
    """Outline `elements` on `image`, which shows `region` of their screen."""
    draw, scale = ImageDraw.Draw(image), image.width / (region.right - region.left)
    for element in elements:
        box = element.box
        corners = (box.left, box.top), (box.right, box.bottom)
        scaled_corners = [((x - region.left) * scale, (y - region.top) * scale) for x, y in corners]
        draw.rectangle(scaled_corners, outline=get_kind_colour(element.kind), width=width)


def _decode_tile(jpeg: bytes) -> Image.Image:
    tile = Image.open(io.BytesIO(jpeg))
    tile.thumbnail((_TILE_WIDTH, _TILE_HEIGHT), Image.Resampling.LANCZOS)
    return tile


def _paste_tile(
    sheet: Image.Image,
    x: int,
    y: int,
    image: Image.Image,
    title: str,
    source: str,
    title_colour: str,
) -> None:
    sheet.paste(image, (x, y))
    draw = ImageDraw.Draw(sheet)
    draw.rectangle((x - 1, y - 1, x + image.width, y + image.height), outline="#c5c8d4")
    draw.text((x, y + _TILE_HEIGHT + 6), title, title_colour, ImageFont.load_default(15))
    # `source` may come from any platform, and `PureWindowsPath` splits at both separators.
    name, font = " ".join(PureWindowsPath(source).name.split()), ImageFont.load_default(13)
    while draw.textlength(name, font) > _TILE_WIDTH:
        name = "…" + name[2:]
    draw.text((x, y + _TILE_HEIGHT + 26), name, _SECONDARY_TEXT_COLOUR, font)
