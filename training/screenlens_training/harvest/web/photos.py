"""Photographs that replace a page's missing images."""

import io
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

from screenlens_training.synthetic.photos import extract_photos

_PHOTO_COUNT = 300
_MAX_SIDE_PX = 2000
# Placeholder services put the size in the URL, as in `/640x480`, `/640/480` or `?w=640`.
_SIZE_PATTERN = re.compile(r"\b(\d{1,4})[x/](\d{1,4})(?:$|[/?.&])|[?&](?:w|s|size)=(\d{2,4})")
_AVATAR_PATTERN = re.compile("avatar|user|face|portrait|profile|logo", re.IGNORECASE)


@dataclass(frozen=True)
class PhotoLibrary:
    """A non-empty set of JPEG files."""

    paths: Sequence[Path]

    def render_jpeg(self, url: str) -> bytes:
        """Return the photograph that `url` hashes to, at the size that `url` suggests."""
        size = (96, 96) if _AVATAR_PATTERN.search(url) else (640, 420)
        if match := _SIZE_PATTERN.search(url):
            width, height = (int(side or match[3]) for side in match.groups()[:2])
            size = (min(max(width, 1), _MAX_SIDE_PX), min(max(height, 1), _MAX_SIDE_PX))
        buffer = io.BytesIO()
        with Image.open(self.paths[zlib.crc32(url.encode()) % len(self.paths)]) as photo:
            ImageOps.fit(photo, size, Image.Resampling.BILINEAR).save(buffer, "JPEG", quality=88)
        return buffer.getvalue()


def load_photos(label_files: Sequence[Path], cache_directory: Path) -> PhotoLibrary | None:
    """Crop photographs from labelled screens, or reuse the cached ones. None if there are none."""
    key = zlib.crc32("\n".join(str(path.resolve()) for path in label_files).encode())
    directory = cache_directory / f"photos-{key:08x}"
    if label_files and not any(directory.glob("*.jpg")):
        directory.mkdir(parents=True, exist_ok=True)
        extract_photos(label_files, directory, _PHOTO_COUNT, seed=0)
    paths = sorted(directory.glob("*.jpg"))
    return PhotoLibrary(paths) if paths else None
