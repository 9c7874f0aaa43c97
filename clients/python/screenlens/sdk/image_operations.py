"""The SDK operations that need no library. `Client` documents their arguments and results."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from screenlens.common import limits
from screenlens.common.analysis_parts import require_parts
from screenlens.common.errors import InvalidInput
from screenlens.common.image_input import ImageLike, format_path, prefix_errors_with_path, read_file
from screenlens.common.paths import require_nonempty_paths
from screenlens.common.rpc import GatewayService
from screenlens.sdk.connection import Connection, CoroutineRunner, Stream
from screenlens.sdk.queries import Boxes, Filters, SearchQuery, build_constraints, to_list
from screenlens.sdk.source_files import save_sources
from screenlens.v1 import common_pb2, gateway_pb2
from screenlens.v1.common_pb2 import IconInContext, IconLabel

DumpLike: TypeAlias = str | os.PathLike[str] | bytes
"""A view hierarchy: its file's path, its bytes, or its text, such as Appium's `page_source`."""

_MAX_BATCH_BYTES = 8 * 2**20
_MAX_BATCH_ICONS = 100


async def detect_elements(
    connection: Connection,
    image: ImageLike,
    min_score: float,
    style: str,
    scale: float | None,
    text: bool,
) -> gateway_pb2.DetectResponse:
    """Detect the UI elements of an image."""
    limits.require_scale(scale)
    limits.require_between("min_score", min_score, 0, 1)
    with prefix_errors_with_path(image):
        request = gateway_pb2.DetectRequest(
            image=await connection.encode_image(image),
            min_score=min_score,
            style=style,
            scale=scale,
            text=text,
        )
        return await connection.call(GatewayService.Detect, request)


async def score_image(
    connection: Connection,
    image: ImageLike,
    all_metrics: bool,
    heat_map: bool,
    metrics_only: bool,
    ignore_profile: bool,
) -> gateway_pb2.ScoreResponse:
    """Compute an image's metrics and scores."""
    options = common_pb2.ScoreOptions(
        all_metrics=all_metrics,
        heat_map=heat_map,
        metrics_only=metrics_only,
        ignore_profile=ignore_profile,
    )
    with prefix_errors_with_path(image):
        request = gateway_pb2.ScoreRequest(
            image=await connection.encode_image(image), options=options
        )
        return await connection.call(GatewayService.Score, request)


async def build_tree(
    connection: Connection, image: SearchQuery, style: str, scale: float | None, beams: int
) -> gateway_pb2.TreeResponse:
    """Build the view tree of an image or a list of elements."""
    limits.require_scale(scale)
    limits.require_between("beams", beams, 1, limits.MAX_BEAMS)
    request = gateway_pb2.TreeRequest(style=style, scale=scale, beams=beams)
    if isinstance(image, Boxes | gateway_pb2.DetectResponse):
        request.layout.CopyFrom(_to_layout(image))
        return await connection.call(GatewayService.Tree, request)
    with prefix_errors_with_path(image):
        request.image = await connection.encode_image(image)
        return await connection.call(GatewayService.Tree, request)


async def generate_code(
    connection: Connection,
    image: ImageLike,
    to: str,
    output: str | os.PathLike[str] | None,
    overwrite: bool,
    elements: Boxes | gateway_pb2.DetectResponse | None,
    style: str,
    scale: float | None,
    beams: int,
) -> gateway_pb2.CodeResponse:
    """Generate source files for an image, and save them if `output` is set."""
    limits.require_scale(scale)
    limits.require_between("beams", beams, 1, limits.MAX_BEAMS)
    require_nonempty_paths(output=output)
    layout = None if elements is None else _to_layout(elements)
    with prefix_errors_with_path(image):
        request = gateway_pb2.CodeRequest(
            image=await connection.encode_image(image),
            layout=layout,
            style=style,
            scale=scale,
            beams=beams,
            target=to,
        )
        response = await connection.call(GatewayService.Code, request)
    if output is not None:
        await connection.run_blocking(lambda: save_sources(response.files, Path(output), overwrite))
    return response


async def open_analysis(
    connection: Connection,
    image: ImageLike,
    parts: str | Iterable[str],
    k: int,
    style: str,
    scale: float | None,
    beams: int,
    all_metrics: bool,
    filters: Filters | None,
) -> Stream[gateway_pb2.AnalyzeResponse]:
    """Open the Analyze stream for an image. The caller closes it."""
    limits.require_scale(scale)
    require_parts(parts := to_list(parts))
    limits.require_between("k", k, 1, limits.MAX_HITS)
    limits.require_between("beams", beams, 1, limits.MAX_BEAMS)
    request = gateway_pb2.AnalyzeRequest(parts=parts, k=k, style=style, scale=scale, beams=beams)
    request.search.constraints.CopyFrom(build_constraints(filters or {}))
    request.score.all_metrics = all_metrics
    with prefix_errors_with_path(image):
        request.image = await connection.encode_image(image)
    context = connection.create_labelling_context()
    return connection.open_stream(GatewayService.Analyze, request, context)


async def render_preview(
    connection: Connection, image: ImageLike, width: int, height: int, region: common_pb2.Box | None
) -> bytes:
    """Render the decoded image, or a region of it, as a JPEG."""
    with prefix_errors_with_path(image):
        request = gateway_pb2.PreviewRequest(
            image=await connection.encode_image(image),
            max_width=width,
            max_height=height,
            region=region,
        )
        return (await connection.call(GatewayService.Preview, request)).jpeg


async def generate_alt_text(
    connection: Connection,
    image: ImageLike,
    hierarchy: DumpLike | None,
    read_as: str,
    write: bool,
    english: bool,
) -> gateway_pb2.AltTextResponse:
    """Label the icons of a screenshot, an icon file or an Android project."""
    if directory := await connection.run_blocking(
        lambda: resolve_project_directory(image, hierarchy)
    ):

        def label_directory(run: CoroutineRunner) -> gateway_pb2.AltTextResponse:
            from screenlens.android.project import label_project

            return label_project(
                lambda icons: run(label_icons(connection, icons)),
                directory,
                write=write,
                english=english,
            )

        return await connection.run_with_callbacks(label_directory)
    if write:
        raise InvalidInput("write applies only to an Android project's directory, not to an image")
    dump = await connection.run_blocking(lambda: _read_dump(hierarchy))
    name = Path(format_path(image)).name if isinstance(image, str | os.PathLike) else ""
    with prefix_errors_with_path(image):
        data = await _encode_image_with_dump(connection, image, dump)
        request = gateway_pb2.AltTextRequest(image=data, hierarchy=dump, name=name, read_as=read_as)
        context = connection.create_labelling_context()
        return await connection.call(GatewayService.AltText, request, context)


async def label_icons(connection: Connection, icons: Iterable[IconInContext]) -> list[IconLabel]:
    """Label `icons` in batches, and return the labels in input order."""
    labels: list[IconLabel] = []
    batches = _iter_icon_batches(icons)
    while batch := await connection.run_blocking(lambda: next(batches, None)):
        request = gateway_pb2.LabelIconsRequest(icons=batch)
        context = connection.create_labelling_context()
        labels += (await connection.call(GatewayService.LabelIcons, request, context)).labels
    return labels


async def audit_accessibility(
    connection: Connection, image: ImageLike, hierarchy: DumpLike | None, density: float | None
) -> gateway_pb2.AuditResponse:
    """Check a screenshot or an Android project for accessibility violations."""
    if directory := await connection.run_blocking(
        lambda: resolve_project_directory(image, hierarchy, density)
    ):

        def audit_directory() -> gateway_pb2.AuditResponse:
            from screenlens.android.project import audit_project

            return audit_project(directory)

        return await connection.run_blocking(audit_directory)
    dump = await connection.run_blocking(lambda: _read_dump(hierarchy))
    if density is not None:
        limits.require_density(density)
    with prefix_errors_with_path(image):
        data = await _encode_image_with_dump(connection, image, dump)
        request = gateway_pb2.AuditRequest(image=data, hierarchy=dump, density=density)
        context = connection.create_labelling_context()
        return await connection.call(GatewayService.Audit, request, context)


async def parse_screen(
    connection: Connection, image: ImageLike, style: str, scale: float | None
) -> gateway_pb2.ParseResponse:
    """List a screenshot's labelled targets."""
    limits.require_scale(scale)
    with prefix_errors_with_path(image):
        request = gateway_pb2.ParseRequest(
            image=await connection.encode_image(image), style=style, scale=scale
        )
        context = connection.create_labelling_context()
        return await connection.call(GatewayService.Parse, request, context)


def resolve_project_directory(source: ImageLike, *screen_options: object) -> Path | None:
    """Return `source` as a path if it is a directory, and otherwise None.

    Raises:
        InvalidInput: It is a directory, and one of `screen_options`, which apply only to a
            screenshot, is not None.
    """
    # `Path` would read an empty string as the working directory.
    if not isinstance(source, str | os.PathLike) or not os.path.isdir(source):  # noqa: PTH112
        return None
    if any(option is not None for option in screen_options):
        raise InvalidInput(
            f"{format_path(source)}: hierarchy and density apply to a screenshot, not a directory"
        )
    return Path(source)


def _to_layout(source: Boxes | gateway_pb2.DetectResponse) -> common_pb2.Layout:
    if isinstance(source, Boxes):
        return source.layout()
    return common_pb2.Layout(
        width=source.width,
        height=source.height,
        style=source.style,
        scale=source.scale,
        rotation=source.rotation,
        elements=source.elements,
    )


async def _encode_image_with_dump(connection: Connection, image: ImageLike, dump: bytes) -> bytes:
    """Encode an image that shares one message, and so one size limit, with `dump`."""
    data = await connection.encode_image(image)
    limits.require_image_bytes(len(data) + len(dump))
    return data


def _read_dump(hierarchy: DumpLike | None) -> bytes:
    """Return a view hierarchy's bytes, or b"" for None. Text starts with `<` or `{`."""
    if hierarchy is None:
        return b""
    if isinstance(hierarchy, str) and hierarchy.lstrip().startswith(("<", "{")):
        hierarchy = hierarchy.encode(errors="surrogatepass")
    with prefix_errors_with_path(hierarchy):
        if not isinstance(hierarchy, bytes):
            hierarchy = read_file(hierarchy, "dump", limits.require_dump_bytes)
        limits.require_dump_bytes(len(hierarchy))
        if not hierarchy:
            raise InvalidInput("the dump is empty")
        return hierarchy


def _iter_icon_batches(icons: Iterable[IconInContext]) -> Iterator[list[IconInContext]]:
    batch: list[IconInContext] = []
    byte_count = 0
    for icon in icons:
        if batch and (
            len(batch) == _MAX_BATCH_ICONS or byte_count + icon.ByteSize() > _MAX_BATCH_BYTES
        ):
            yield batch
            batch, byte_count = [], 0
        batch.append(icon)
        byte_count += icon.ByteSize()
    if batch:
        yield batch
