"""Size a crop for a model that can read its print."""

import io
import math
from functools import lru_cache

from PIL import Image

from capcli.models.pixels import image_size

# Services shrink what is larger. A crop from a PDF is no larger, and goes as it is.
MAX_SIDE = 1600
# Anthropic takes 5 MB of base64, the least of the services.
MAX_BYTES = 3_600_000
SHRINK_STEP = 0.8
# Qwen's processor fails on a side shorter than one of its patches.
MIN_SIDE = 32
# A profile figure comes again with each of its neighbours.
REMEMBERED = 32


@lru_cache(REMEMBERED)
def fitted(png: bytes, max_pixels: int) -> bytes:
    width, height = image_size(png)
    scale = min(1, MAX_SIDE / max(width, height), math.sqrt(max_pixels / (width * height)))
    smaller = png if scale == 1 and min(width, height) >= MIN_SIDE else _resized(png, scale)
    while len(smaller) > MAX_BYTES:
        scale *= SHRINK_STEP
        smaller = _resized(png, scale)
    return smaller


def _resized(png: bytes, scale: float) -> bytes:
    buffer = io.BytesIO()
    with Image.open(io.BytesIO(png)) as image:
        width, height = (max(int(side * scale), MIN_SIDE) for side in image.size)
        image.resize((width, height), Image.Resampling.LANCZOS).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()
