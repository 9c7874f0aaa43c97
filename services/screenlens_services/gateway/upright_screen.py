"""Presents a sideways capture to the generator as an upright one."""

import copy
from collections.abc import Iterator
from typing import Any, TypeVar

from google.protobuf.message import Message

from screenlens.common.limits import require_rotation
from screenlens.common.rpc import CallContext
from screenlens.v1.common_pb2 import Box, Layout, Point
from screenlens_services.core.boxes import to_box_array
from screenlens_services.core.rotation import rotate_boxes, rotate_image, rotate_size
from screenlens_services.imaging.preview import encode_png
from screenlens_services.serving.messages import cache_decoded_image, decode_request_image

_Response = TypeVar("_Response", bound=Message)


class UprightScreen:
    """An image and its layout, rotated by the layout's `rotation`.

    They are unchanged if that is 0, or if there is a `hierarchy`, whose boxes match the original.

    Attributes:
        image: The encoded upright image. Empty if the original is.
        layout: The upright layout.
        context: The context for requests that carry `image`.

    Raises:
        InvalidInput: `layout.rotation` is invalid, or the image cannot be decoded.
    """

    def __init__(
        self, image: bytes, layout: Layout, context: CallContext, hierarchy: bytes = b""
    ) -> None:
        self.image, self.layout, self.context = image, layout, context
        self._rotation = 0 if hierarchy else layout.rotation
        require_rotation(self._rotation)
        if not self._rotation:
            return
        width, height = rotate_size(layout.width, layout.height, self._rotation)
        self.layout = Layout()
        self.layout.CopyFrom(layout)
        self.layout.width, self.layout.height, self.layout.rotation = width, height, 0
        _rotate_message(self.layout, layout.width, layout.height, -self._rotation)
        if image:
            pixels = rotate_image(decode_request_image(image, context), -self._rotation)
            # Other parts of the request may be using the original image's cache entry.
            self.image, self.context = encode_png(pixels), copy.copy(context)
            self.context.request_cache = {}
            cache_decoded_image(self.image, pixels, self.context)

    def restore_orientation(self, response: _Response) -> _Response:
        """Map every box and point of `response` to the original image in place, and return it."""
        if self._rotation:
            _rotate_message(response, self.layout.width, self.layout.height, self._rotation)
        return response


def _rotate_message(message: Message, width: int, height: int, degrees: int) -> None:
    shapes = list(_iter_shapes(message))
    boxes = to_box_array(
        (shape.left, shape.top, shape.right, shape.bottom)
        if isinstance(shape, Box)
        else (shape.x, shape.y, shape.x + 1, shape.y + 1)
        for shape in shapes
    )
    rotated_boxes = rotate_boxes(boxes, width, height, degrees).tolist()
    for shape, edges in zip(shapes, rotated_boxes, strict=True):
        if isinstance(shape, Box):
            shape.left, shape.top, shape.right, shape.bottom = edges
        else:
            shape.x, shape.y = round(edges[0]), round(edges[1])


def _iter_shapes(message: Any) -> Iterator[Box | Point]:
    if isinstance(message, Box | Point):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for child in value if field.is_repeated else [value]:
                yield from _iter_shapes(child)
