"""Runs the detector on the library's stored copy of a screen."""

import logging
from collections.abc import Callable

from screenlens.common.errors import INPUT_ERRORS, NotFound
from screenlens.common.rpc import CallContext
from screenlens.v1.common_pb2 import Layout
from screenlens.v1.indexer_pb2 import GetScreenRequest
from screenlens_services.gateway.backends import IndexerService
from screenlens_services.serving.messages import decode_request_image

log = logging.getLogger(__name__)

DetectFunction = Callable[[bytes, CallContext], Layout]


def detect_stored_screen(
    indexer: IndexerService,
    screen_id: str,
    detect: DetectFunction,
    context: CallContext,
    *,
    keep_text: bool = False,
) -> Layout | None:
    """Run `detect` on a screen's stored image, or on its thumbnail if the image is corrupt.

    With `keep_text`, any stored text is returned instead if the image is corrupt.

    Returns:
        The new layout, the stored elements if neither image decodes, or None if the screen has been
            deleted.
    """
    try:
        stored = indexer.GetScreen(GetScreenRequest(id=screen_id, include_image=True), context)
    except NotFound:
        return None
    width, height = stored.screen.width, stored.screen.height
    for name, image in [("image", stored.image), ("thumbnail", stored.thumbnail)]:
        try:
            # Decode here: the same errors from a detector may only mean that it is overloaded.
            decode_request_image(image, context)
        except INPUT_ERRORS as error:
            log.warning("Cannot decode the %s of screen %s: %s", name, screen_id, error)
            if keep_text and stored.texts:
                return Layout(width=width, height=height, elements=stored.texts)
        else:
            return detect(image, context)
    return Layout(width=width, height=height, elements=stored.elements)
