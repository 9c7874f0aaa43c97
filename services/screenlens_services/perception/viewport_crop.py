"""The input of the ratings model: an image's first viewport, resized to a fixed size."""

from dataclasses import dataclass

from screenlens_services.core.layout import Layout
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.imaging.resize import resize_image

LANDSCAPE_SIZE, PORTRAIT_SIZE = (768, 576), (480, 960)
# The maximum rated height, as a multiple of the width. No rated page was taller than 4:3.
_MAX_PAGE_HEIGHT_RATIO, _MAX_PHONE_HEIGHT_RATIO = 0.75, 2.4


@dataclass(frozen=True)
class ViewportCrop:
    """The top of an image, with its elements."""

    pixels: Pixels
    """Resized to `LANDSCAPE_SIZE` or `PORTRAIT_SIZE`."""
    layout: Layout
    """The elements of the cropped region, in the original image's pixels."""
    style: str

    @classmethod
    def from_image(cls, pixels: Pixels, layout: Layout, style: str) -> "ViewportCrop":
        """Crop an RGB image and its layout to the first viewport, and resize the image."""
        height, width = pixels.shape[:2]
        size, max_height_ratio = (
            (PORTRAIT_SIZE, _MAX_PHONE_HEIGHT_RATIO)
            if style != "web" and height > width
            else (LANDSCAPE_SIZE, _MAX_PAGE_HEIGHT_RATIO)
        )
        if (rows := max(1, round(max_height_ratio * width))) < height:
            pixels, layout = pixels[:rows], layout.crop(0, 0, width, rows)
        return cls(resize_image(pixels, *size), layout, style)

    def resize_for_metrics(self) -> Pixels:
        """Return the pixels at 2/3 size, which is faster, as predictive, and hides JPEG noise."""
        height, width = self.pixels.shape[:2]
        return resize_image(self.pixels, width * 2 // 3, height * 2 // 3)
