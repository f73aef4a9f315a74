"""Resize, normalize and cut up images of any sizes in one launch, as `View.pixels` does on the CPU."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
import triton
import triton.language as tl
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from capcli.models.pixels import Floats, PixelFormat, View
from capcli.runtime.tensors import upload

BLOCK = 1024
Curve = Callable[[NDArray[np.float64]], NDArray[np.float64]]
# Each filter's radius, and its weight at a distance within that.
FILTERS: dict[Image.Resampling, tuple[int, Curve]] = {
    Image.Resampling.BILINEAR: (1, lambda x: 1 - x),
    Image.Resampling.BICUBIC: (2, lambda x: np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, -(x - 1) * (x - 2) ** 2 / 2)),
    Image.Resampling.LANCZOS: (3, lambda x: np.sinc(x) * np.sinc(x / 3)),
}


@dataclass(frozen=True)
class Unpacked:
    """The CPU's share of the work, which can be done ahead in a thread."""

    view: View
    levels: NDArray[np.uint8]
    down: Floats
    across: Floats
    """For each new row or column: the first old one that it draws on, and then the weights."""


def unpack(view: View) -> Unpacked:
    image, form = view.image(), view.format
    left, top, right, bottom = view.box or (0, 0, *image.size)
    down = _taps(image.height, top, bottom, view.rows * form.block_size, form.resampling)
    across = _taps(image.width, left, right, view.columns * form.block_size, form.resampling)
    return Unpacked(view, np.asarray(image), down, across)


def _taps(old: int, start: float, end: float, new: int, resampling: Image.Resampling) -> Floats:
    radius, curve = FILTERS[resampling]
    step = (end - start) / new
    # When shrinking, the filter widens to cover every old pixel.
    stretch = max(step, 1)
    centres = start + (np.arange(new)[:, None] + 0.5) * step
    count = min(2 * math.ceil(radius * stretch) + 1, old)
    first = np.clip(np.floor(centres - radius * stretch + 0.5), 0, old - count)
    distances = np.abs(first + np.arange(count) + 0.5 - centres) / stretch
    weights = np.where(distances < radius, curve(distances), 0)
    return np.hstack([first, weights / weights.sum(axis=1, keepdims=True)]).astype(np.float32)


@dataclass(frozen=True)
class Packed:
    """Images of one format, end to end on the device."""

    format: PixelFormat
    sizes: list[int]
    """Of each image's output."""
    tensors: tuple[Tensor, Tensor, Tensor]


def pack(images: Sequence[Unpacked], device: torch.device) -> Packed:
    form = images[0].view.format
    sizes = [each.view.rows * each.view.columns * form.merge**2 * form.patch_values for each in images]
    # The weights begin with the channels' means and deviations.
    weights: list[Floats] = [np.array([form.mean, form.deviation], np.float32)]
    table, source, target = [], 0, 0
    for each, size in zip(images, sizes, strict=True):
        at = sum(part.size for part in weights)
        taps = at, each.down.shape[1], at + each.down.size, each.across.shape[1]
        table.append((source, each.levels.shape[1], target, size, each.view.columns, *taps))
        weights += [each.down, each.across]
        source, target = source + each.levels.size, target + size
    return Packed(
        form,
        sizes,
        (
            upload(np.concatenate([each.levels.ravel() for each in images]), device),
            upload(np.concatenate([part.ravel() for part in weights]), device),
            upload(np.array(table, np.int64), device),
        ),
    )


def patchify(packed: Packed) -> list[Tensor]:
    form, sizes = packed.format, packed.sizes
    pixels = packed.tensors[0].new_empty(sum(sizes), dtype=torch.float32)
    grid = (triton.cdiv(max(sizes), BLOCK), len(sizes))
    patchify_kernel[grid](*packed.tensors, pixels, form.patch_size, form.merge, form.frames, BLOCK)
    return [each.view(-1, form.patch_values) for each in pixels.split(sizes)]


@triton.jit
def _level(value: tl.tensor) -> tl.tensor:
    """Pillow rounds to a byte after each of its two passes. Where it takes the height first, edges differ a little."""
    return tl.minimum(tl.maximum(tl.floor(value + 0.5), 0.0), 255.0)


@triton.jit
def patchify_kernel(
    levels: tl.tensor,
    weights: tl.tensor,
    table: tl.tensor,
    pixels: tl.tensor,
    patch: tl.constexpr,
    merge: tl.constexpr,
    frames: tl.constexpr,
    block: tl.constexpr,
) -> None:
    entry = table + tl.program_id(1) * 9
    source, width, target, size = tl.load(entry), tl.load(entry + 1), tl.load(entry + 2), tl.load(entry + 3)
    columns, down_size, across_size = tl.load(entry + 4), tl.load(entry + 6), tl.load(entry + 8)
    if tl.program_id(0) * block < size:
        index = tl.program_id(0) * block + tl.arange(0, block)
        inside = index < size
        place = tl.where(inside, index, 0)
        channel = place // (frames * patch * patch) % 3
        which = place // (3 * frames * patch * patch)
        token, within = which // (merge * merge), which % (merge * merge)
        y = (token // columns * merge + within // merge) * patch + place // patch % patch
        x = (token % columns * merge + within % merge) * patch + place % patch

        down = weights + tl.load(entry + 5) + y * down_size
        across = weights + tl.load(entry + 7) + x * across_size
        corner = levels + source + (tl.load(down).to(tl.int64) * width + tl.load(across).to(tl.int64)) * 3 + channel
        total = tl.zeros([block], tl.float32)
        for row in range(down_size - 1):
            line = tl.zeros([block], tl.float32)
            for column in range(across_size - 1):
                line += tl.load(corner + (row * width + column) * 3).to(tl.float32) * tl.load(across + 1 + column)
            total += _level(line) * tl.load(down + 1 + row)
        scaled = (_level(total) / 255 - tl.load(weights + channel)) / tl.load(weights + 3 + channel)
        tl.store(pixels + target + index, scaled, mask=inside)
