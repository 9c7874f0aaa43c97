"""Serves the web UI: its static files, this release's constants and the demo's screens."""

import io
import mimetypes
from functools import cache

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

import screenlens_web
from screenlens.common import limits
from screenlens.common.colours import SEARCHABLE_COLOURS, get_kind_colour
from screenlens.common.image_discovery import INDEXED_SUFFIXES
from screenlens.common.kinds import KINDS
from screenlens.common.metric_names import METRIC_GROUPS, SCALES
from screenlens.common.version import __version__
from screenlens.demo.templates import SCREENS_PER_TEMPLATE, TEMPLATES, draw_screen

_DEMO_SCREENS = {
    f"{name}-{n}.png": (name, n) for n in range(SCREENS_PER_TEMPLATE) for name in TEMPLATES
}


def create_web_ui_routes() -> list[BaseRoute]:
    """Return the web UI's routes. The last one matches every path."""
    # The Windows registry may map .js to text/plain, which browsers refuse to run as a module.
    mimetypes.add_type("text/javascript", ".js")
    files = StaticFiles(directory=screenlens_web.FILES, html=True)
    return [
        Route("/about.json", _serve_about),
        Route("/demo/{name}", _serve_demo_screen),
        Mount("/", files),
    ]


async def _serve_about(_: Request) -> Response:
    return JSONResponse(
        {
            "version": __version__,
            "kinds": {kind: "#{:02x}{:02x}{:02x}".format(*get_kind_colour(kind)) for kind in KINDS},
            "colours": SEARCHABLE_COLOURS,
            "scales": SCALES,
            "metrics": METRIC_GROUPS,
            "suffixes": sorted(INDEXED_SUFFIXES),
            "demo": list(_DEMO_SCREENS),
            "most": {
                "bytes": limits.MAX_IMAGE_BYTES,
                "boxes": limits.MAX_PARTIAL_ELEMENTS,
                "hits": limits.MAX_HITS,
                "ids": limits.MAX_IDS,
            },
        }
    )


def _serve_demo_screen(request: Request) -> Response:
    if request.path_params["name"] not in _DEMO_SCREENS:
        raise HTTPException(404)
    return Response(_render_demo_png(request.path_params["name"]), media_type="image/png")


@cache
def _render_demo_png(name: str) -> bytes:
    draw_screen(*_DEMO_SCREENS[name]).save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()
