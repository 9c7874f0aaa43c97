"""The input limits and defaults that clients and services share, with their checks."""

from collections.abc import Sequence

from screenlens.common.errors import InvalidInput, LimitExceeded

MAX_IMAGE_BYTES = 64 * 2**20
MAX_DUMP_BYTES = 16 * 2**20
MAX_MESSAGE_BYTES = MAX_IMAGE_BYTES + 8 * 2**20
MAX_PIXELS = 80_000_000
MAX_PAGES = 1_000
MAX_ELEMENTS = 5_000
MAX_HITS = 1_000
MAX_VIEWPORTS = 256
MAX_PARTIAL_ELEMENTS = 32
MAX_TERMS = 64
MAX_WORDS_LENGTH = 1_000
MAX_DESCRIPTION_LENGTH = 500
MAX_TAG_LENGTH = 200
MAX_PAGE_SIZE = 1_000
MAX_IDS = 10_000
MAX_HISTORY = 100_000
MAX_DUPLICATES = 100
MAX_SOURCE_LENGTH = 4_096
MAX_PREVIEW_SIDE = 16_384
MAX_TIMEOUT_SECONDS = 86_400
MAX_BEAMS = 16
MAX_PROJECT_ENTRIES = 500_000
MAX_PROJECT_FILE_BYTES = 4 * 2**20
MAX_PROJECT_NESTING = 200
MAX_ICONS = 1_000
MAX_REPEATED_ITEMS = 10_000
"""The limit for a request's repeated field that has no specific limit."""
MAX_REQUEST_FIELDS = 1_000_000
MAX_REQUEST_DEPTH = 64
MIN_SCALE, MAX_SCALE = 0.1, 8
"""The range of an image's scale, in image pixels per CSS pixel or dp."""

DEFAULT_MIN_SCORE = 0.35
DEFAULT_HITS = 10
DEFAULT_DEBOUNCE_SECONDS = 2.0
DEFAULT_POLL_SECONDS = 10.0
DEFAULT_BEAMS = 1

HIGH_CONFIDENCE = 0.8
"""The minimum confidence at which an icon's label may be written to a project's files."""


def require_between(name: str, value: float, minimum: float, maximum: float) -> None:
    """Raise `InvalidInput`, naming `name`, unless `minimum <= value <= maximum`. NaN fails."""
    if not minimum <= value <= maximum:
        raise InvalidInput(f"{name} must be from {minimum:,} to {maximum:,}, not {value:g}")


def require_tags(tags: Sequence[str]) -> None:
    """Raise `InvalidInput` if there are too many tags, or a tag is blank or too long."""
    require_between("the number of tags", len(tags), 0, MAX_TERMS)
    for tag in tags:
        require_between("a tag's length", len(tag.strip()), 1, MAX_TAG_LENGTH)


def require_image_bytes(byte_count: int) -> None:
    """Raise `LimitExceeded` if `byte_count` is over `MAX_IMAGE_BYTES`."""
    if byte_count > MAX_IMAGE_BYTES:
        raise LimitExceeded(f"the image is over the limit of {MAX_IMAGE_BYTES // 2**20} MiB")


def require_dump_bytes(byte_count: int) -> None:
    """Raise `LimitExceeded` if a view hierarchy's `byte_count` is over `MAX_DUMP_BYTES`."""
    if byte_count > MAX_DUMP_BYTES:
        raise LimitExceeded(f"the dump is over the limit of {MAX_DUMP_BYTES // 2**20} MiB")


def require_density(density: float) -> None:
    """Raise `InvalidInput` unless `density` is from 60 to 1,000 dots per inch."""
    require_between("the density, in dots per inch,", density, 60, 1_000)


def require_scale(scale: float | None) -> None:
    """Raise `InvalidInput` unless `scale` is None, or from `MIN_SCALE` to `MAX_SCALE`."""
    if scale is not None:
        require_between("scale", scale, MIN_SCALE, MAX_SCALE)


def require_rotation(rotation: int) -> None:
    """Raise `InvalidInput` unless `rotation` is 0, 90, 180 or 270."""
    if rotation not in (0, 90, 180, 270):
        raise InvalidInput(f"rotation must be 0, 90, 180 or 270, not {rotation!r:.40}")


def require_pixels(width: int, height: int) -> None:
    """Raise `LimitExceeded` if `width * height` is over `MAX_PIXELS`."""
    if width * height > MAX_PIXELS:
        raise LimitExceeded(f"{width:,} x {height:,} is over the limit of {MAX_PIXELS:,} pixels")
