"""Renders the pages of a PDF with PDFium, in a worker process."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import cv2
import numpy as np
from PIL import Image

from screenlens.common.errors import InvalidInput, LimitExceeded
from screenlens.common.limits import MAX_PAGES
from screenlens_services.imaging import colour
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.imaging.render_size import compute_render_size
from screenlens_services.imaging.worker_pool import CheckDeadline, DecoderJob, start_job

_MAX_VISIBLE_LEVEL = 245


def count_pages(data: bytes, check_deadline: CheckDeadline | None) -> int:
    """Return the number of pages of the PDF `data`, from 1 to `MAX_PAGES`."""
    with _open_document(data, check_deadline) as (_, page_count):
        return page_count


def render_page(data: bytes, page_number: int, check_deadline: CheckDeadline | None) -> Pixels:
    """Render a page, numbered from 1, on white: browsers print no background under dark text."""
    with _open_document(data, check_deadline) as (job, page_count):
        if not 1 <= page_number <= page_count:
            raise InvalidInput(f"there is no page {page_number}: the PDF has {page_count:,}")
        page, _ = job.send_request("load_pdf_page", page_number=page_number)
        size = compute_render_size(*page["size"])
        pixels = _render_loaded_page(job, size, background_alpha=255)
        if pixels.min() > _MAX_VISIBLE_LEVEL:  # The page may hold a white icon.
            pixels = _render_loaded_page(job, size, background_alpha=0)
        return pixels


def _render_loaded_page(job: DecoderJob, size: tuple[int, int], background_alpha: int) -> Pixels:
    _, samples = job.send_request("render_pdf_page", size=size, background_alpha=background_alpha)
    bgra = np.frombuffer(samples, np.uint8).reshape(size[1], size[0], 4)
    if bgra[..., 3].min() == 255:
        return cast(Pixels, cv2.cvtColor(bgra, cv2.COLOR_BGRA2RGB))
    return colour.flatten_image(Image.frombytes("RGBA", size, samples, "raw", "BGRA"))


@contextmanager
def _open_document(
    data: bytes, check_deadline: CheckDeadline | None
) -> Iterator[tuple[DecoderJob, int]]:
    """Yield a job whose worker has the PDF open, and the page count."""
    # PDFium would render what is left of a truncated file, with parts missing.
    end_offset = data.rfind(b"%%EOF")
    if end_offset < 0 or data.find(b" obj", end_offset) >= 0:
        raise InvalidInput("the PDF is truncated")
    with start_job("PDF", check_deadline, data) as job:
        page_count = job.send_request("count_pdf_pages")[0]["page_count"]
        if page_count < 1:
            raise InvalidInput("the PDF has no pages")
        if page_count > MAX_PAGES:
            raise LimitExceeded(
                f"the PDF has {page_count:,} pages, over the limit of {MAX_PAGES:,}"
            )
        yield job, page_count
