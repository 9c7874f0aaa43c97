"""Conversions between the shared protobuf messages and the services' internal types."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from screenlens.common.errors import InvalidInput
from screenlens.common.limits import MAX_ELEMENTS, MAX_VIEWPORTS, require_between
from screenlens.common.rpc import CallContext
from screenlens.v1 import common_pb2
from screenlens_services.core.instrumentation import time_stage
from screenlens_services.core.kinds import STATES
from screenlens_services.core.layout import ElementRow, Layout, build_default_states
from screenlens_services.core.viewports import (
    THUMBNAIL_SIDE,
    Viewport,
    ViewportFeatures,
    build_viewport,
    compute_regions,
)
from screenlens_services.imaging.decode import decode_image
from screenlens_services.imaging.pixels import Pixels

_FEATURE_DTYPE = np.dtype("<f4")


def decode_request_image(image: bytes, context: CallContext) -> Pixels:
    """Decode `image`, caching it in `context` so that in-process services decode it only once."""
    if context.request_cache.get("image") != image:
        context.check_deadline()
        with time_stage("decode"):
            cache_decoded_image(
                image, decode_image(image, check_deadline=context.check_deadline), context
            )
    pixels: Pixels = context.request_cache["pixels"]
    return pixels


def cache_decoded_image(image: bytes, pixels: Pixels, context: CallContext) -> None:
    """Cache `pixels` in `context` as the result of decoding `image`, replacing any earlier one."""
    context.request_cache.update(image=image, pixels=pixels)


def build_box_message(edges: Sequence[float]) -> common_pb2.Box:
    """Convert (left, top, right, bottom) to a Box message."""
    left, top, right, bottom = edges
    return common_pb2.Box(left=left, top=top, right=right, bottom=bottom)


def build_element_message(row: ElementRow) -> common_pb2.Element:
    """Convert an `ElementRow` to an Element message."""
    return common_pb2.Element(kind=row[0], score=row[1], box=build_box_message(row[2:]))


def build_element_messages(layout: Layout) -> list[common_pb2.Element]:
    """Convert a layout's elements to Element messages, in order, with any known states."""
    elements = [build_element_message(row) for row in layout.to_rows()]
    if layout.states is not None:
        for element, states in zip(elements, layout.states.tolist(), strict=True):
            element.interactive, *visible_states = states
            if layout.has_visible_states:
                element.checked, element.selected, element.disabled = visible_states
    return elements


def get_screen_fields(layout: common_pb2.Layout) -> dict[str, Any]:
    """Return the fields that describe the full image, as in Detect and Parse responses."""
    names = "width", "height", "style", "scale", "device", "rotation", "screen_boxes"
    return {name: getattr(layout, name) for name in names}


def build_viewport_features_message(viewport_features: ViewportFeatures) -> common_pb2.Sight:
    """Convert viewport features to a Sight message."""
    return common_pb2.Sight(
        region=build_box_message(viewport_features.region),
        glance=b""
        if viewport_features.thumbnail is None
        else viewport_features.thumbnail.tobytes(),
        features=b""
        if viewport_features.detector_features is None
        else viewport_features.detector_features.astype(_FEATURE_DTYPE).tobytes(),
    )


def parse_layout(message: common_pb2.Layout) -> Layout:
    """Convert a Layout message to a `Layout`.

    Raises:
        InvalidInput: The element count, the size, the scale, a score or a box is out of range.
    """
    require_between("the number of elements", len(message.elements), 0, MAX_ELEMENTS)
    rows = [
        (element.kind, element.score, (box := element.box).left, box.top, box.right, box.bottom)
        for element in message.elements
    ]
    try:
        layout = Layout.from_rows(message.width, message.height, rows)
        return _add_states(replace(layout, scale=message.scale), message)
    except ValueError as error:
        raise InvalidInput(str(error)) from None


def _add_states(layout: Layout, message: common_pb2.Layout) -> Layout:
    """Return `layout` with `message`'s states, if it sets any. Unset ones follow from the kind."""
    states, set_states = build_default_states(layout.kinds), set()
    for index, element in enumerate(message.elements):
        for field, value in element.ListFields():
            if field.name in STATES:
                states[index, STATES.index(field.name)] = value
                set_states.add(field.name)
    has_visible_states = bool(set_states - {"interactive"})
    return replace(
        layout, states=states if set_states else None, has_visible_states=has_visible_states
    )


def parse_viewports(
    message: common_pb2.Layout, layout: Layout, max_count: int = MAX_VIEWPORTS
) -> list[Viewport]:
    """Split a Layout message into viewports. Without `sights`, they have no visual features.

    Args:
        message: The message, for its style and `sights`.
        layout: The result of `parse_layout(message)`.
        max_count: The maximum number of viewports to return, from the top.

    Raises:
        InvalidInput: `message.sights` is too long or malformed.
    """
    require_between("the number of sights", len(message.sights), 0, MAX_VIEWPORTS)
    viewport_features = [
        _parse_viewport_features(sight) for sight in message.sights[:max_count]
    ] or [
        ViewportFeatures(region)
        for region in compute_regions(layout.height / layout.width, message.style)[:max_count]
    ]
    return [build_viewport(layout, message.style, features) for features in viewport_features]


def _parse_viewport_features(message: common_pb2.Sight) -> ViewportFeatures:
    box = message.region
    if not (0 <= box.left < box.right <= 1 and 0 <= box.top < box.bottom <= 1):
        raise InvalidInput("a sight's region must be a non-empty box with coordinates from 0 to 1")
    try:
        thumbnail = np.frombuffer(message.glance, np.uint8).reshape(
            THUMBNAIL_SIDE, THUMBNAIL_SIDE, 3
        )
        features = np.frombuffer(message.features, _FEATURE_DTYPE)
    except ValueError:
        raise InvalidInput("a sight's glance or features are of the wrong length") from None
    if not (np.abs(features) < 1e9).all():
        raise InvalidInput("a sight's features must be finite")
    return ViewportFeatures(
        (box.left, box.top, box.right, box.bottom), thumbnail, features if len(features) else None
    )
