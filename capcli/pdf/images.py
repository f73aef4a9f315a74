"""Open a lone image as upright RGB."""

import warnings

import numpy as np
from PIL import Image, ImageOps

from capcli.errors import InputError
from capcli.pdf import limits

FORMATS = ("PNG", "JPEG", "WEBP", "TIFF")
LONGEST_SIDE = 4_096  # pixels kept; more than any model or reader uses


def open_image(source: str) -> Image.Image:
    """The first frame, turned as its EXIF says, with transparency on white."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(source, formats=FORMATS) as stored:
            limits.check_limit(stored.width * stored.height, limits.MAX_LONE_IMAGE_PIXELS, "pixels")
            stored.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
            image = _on_white(_eight_bit(ImageOps.exif_transpose(stored)))
    except Image.DecompressionBombError:
        raise limits.PastLimitError(
            f"too large: more than the limit of {limits.MAX_LONE_IMAGE_PIXELS:,} pixels"
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise InputError(source, "the image is damaged or incomplete") from None
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return image


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep images at 255, which leaves them white."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    low, high = min(float(values.min()), 0.0), float(values.max())
    # A 12-bit camera stores 16 bits and uses few of them, so scale by the depth in use.
    top = 2.0 ** np.ceil(np.log2(high + 1)) - 1 if image.mode != "F" and high > 0 else max(high, 1.0)
    grey = Image.fromarray(((values - low) * (255 / (top - low))).round().astype(np.uint8))
    if (clear := image.info.get("transparency")) is not None:
        grey.putalpha(Image.fromarray(values != clear))
    return grey


def _on_white(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB")
    image.info.clear()
    return image
