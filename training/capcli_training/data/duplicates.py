"""Find the same picture again, also where it was scaled, saved anew or drawn at another place on the page."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SIDE = 32
COARSE_SIDE = 4
# Scaling and a shift by a pixel stay within these. Levels are of 255.
MAX_SHAPE_DIFFERENCE = 0.05
MAX_COARSE_LEVELS = 5
MAX_LEVELS = 32
# Two line plots on the same axes differ by few levels, but by much of the little contrast that they have.
MAX_SHARE_OF_CONTRAST = 0.12


@dataclass(frozen=True)
class Thumbnail:
    pixels: NDArray[np.uint8]
    shape: float
    """The logarithm of width over height."""

    @classmethod
    def of(cls, png: bytes) -> Self:
        with Image.open(io.BytesIO(png)) as image:
            small = image.convert("RGB").resize((SIDE, SIDE), Image.Resampling.BILINEAR)
            return cls(np.asarray(small), float(np.log(image.width / image.height)))

    def outline(self) -> NDArray[np.float32]:
        """A few numbers that differ by at most 1 between copies."""
        step = SIDE // COARSE_SIDE
        blocks = self.pixels.reshape(COARSE_SIDE, step, COARSE_SIDE, step, 3).mean(axis=(1, 3, 4))
        return np.append(blocks / MAX_COARSE_LEVELS, self.shape / MAX_SHAPE_DIFFERENCE).astype(np.float32)

    def looks_like(self, other: Self) -> bool:
        difference = self.pixels.astype(np.float32) - other.pixels
        contrast = max(each.pixels.std(axis=(0, 1)).mean() for each in (self, other))
        is_slight = np.sqrt(np.mean(difference**2)) <= MAX_SHARE_OF_CONTRAST * contrast
        return bool(is_slight and np.abs(difference).max() <= MAX_LEVELS)


def find_copies(thumbnails: Sequence[Thumbnail], first_new: int = 0) -> Iterator[tuple[int, int]]:
    """Pairs of places, the earlier one first, that show one picture. Those before `first_new` are not compared."""
    outlines = np.array([each.outline() for each in thumbnails])
    for later in range(first_new, len(thumbnails)):
        for earlier in np.flatnonzero(np.abs(outlines[:later] - outlines[later]).max(axis=1) <= 1).tolist():
            if thumbnails[later].looks_like(thumbnails[earlier]):
                yield earlier, later
