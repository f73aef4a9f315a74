"""Know a figure's picture again, wherever on a page it stands and at whatever size."""

import io
import math
import re
from array import array
from functools import lru_cache

SIDE = 12
TOP_LEVEL = 15
# By `distance`. One figure at another size stays within the second, and other curves on the same axes rarely do.
IDENTICAL, ALIKE = 0.1, 0.25


def fingerprint(png: bytes) -> str | None:
    """A grey thumbnail with a hexadecimal digit for each pixel. A blank picture has none."""
    from PIL import Image

    with Image.open(io.BytesIO(png)) as image:
        levels = array("f", image.convert("L").convert("F").resize((SIDE, SIDE), Image.Resampling.BILINEAR).tobytes())
    darkest, span = min(levels), max(levels) - min(levels)
    return "".join(f"{round((each - darkest) * TOP_LEVEL / span):x}" for each in levels) if span >= 1 else None


def is_fingerprint(text: str) -> bool:
    return bool(re.fullmatch(f"[0-9a-f]{{{SIDE * SIDE}}}", text)) and len(set(text)) > 1


def distance(one: str, other: str) -> float:
    """The root of 1 less their correlation: 0 for one picture, and about 1 for unrelated ones."""
    return math.dist(_direction(one), _direction(other)) / math.sqrt(2)


@lru_cache(maxsize=4096)
def _direction(digits: str) -> tuple[float, ...]:
    levels = [int(each, 16) for each in digits]
    mean = sum(levels) / len(levels)
    length = math.hypot(*(each - mean for each in levels))
    return tuple((each - mean) / length for each in levels)
