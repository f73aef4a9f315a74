"""From an image to the patches that a vision graph takes. Families differ only in the numbers of their `View`."""

import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Channels = tuple[float, float, float]


@dataclass(frozen=True)
class PixelFormat:
    patch_size: int
    resampling: Image.Resampling
    mean: Channels = (0.5, 0.5, 0.5)
    deviation: Channels = (0.5, 0.5, 0.5)
    merge: int = 1
    """Patches come in blocks of `merge` by `merge`, so that a graph merges each into a token with a reshape."""
    frames: int = 1
    """How often a patch is repeated, for a model that also takes video."""

    @property
    def block_size(self) -> int:
        return self.merge * self.patch_size

    @property
    def patch_values(self) -> int:
        return 3 * self.frames * self.patch_size**2

    def places(self, rows: int, columns: int) -> Integers:
        """The row and column of each patch in a grid of blocks, in the order of the patches."""
        places = np.indices((rows * self.merge, columns * self.merge), np.int64)
        return places.reshape(2, rows, self.merge, columns, self.merge).transpose(1, 3, 2, 4, 0).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class View:
    """How one image is shown to a model."""

    png: bytes
    format: PixelFormat
    rows: int
    columns: int
    """Of blocks."""
    positions: Integers
    """What the vision graph is told of each patch's place."""
    box: tuple[float, float, float, float] | None = None
    """The part of the image that is kept, if not all."""

    def image(self) -> Image.Image:
        with Image.open(io.BytesIO(self.png)) as image:
            return image.convert("RGB")

    def pixels(self) -> Floats:
        """(patches, values), resized and normalized. On a GPU, `runtime.cuda.patchify` does the same."""
        form = self.format
        size = (self.columns * form.block_size, self.rows * form.block_size)
        levels = np.asarray(self.image().resize(size, form.resampling, self.box))
        axis = (form.merge, form.patch_size)
        patches = levels.reshape(self.rows, *axis, self.columns, *axis, 3, 1).transpose(0, 3, 1, 4, 6, 7, 2, 5)
        mean, deviation = (np.array(each, np.float32).reshape(3, 1, 1, 1) for each in (form.mean, form.deviation))
        scaled = (patches.repeat(form.frames, axis=5) / np.float32(255) - mean) / deviation
        return np.ascontiguousarray(scaled, np.float32).reshape(-1, form.patch_values)


def image_size(png: bytes) -> tuple[int, int]:
    """Width and height, from the header alone."""
    with Image.open(io.BytesIO(png)) as image:
        return image.size
