"""Tell print from its background, and measure it."""

from typing import NamedTuple

import cv2
import numpy as np

from capcli.documents.ocr.strips import Pixels
from capcli.geometry import Box

PRINT_CONTRAST = 70  # levels of a colour channel; grid lines and shading are fainter
FEWEST_LETTERS = 5  # to tell their size by


class Blot(NamedTuple):
    """Connected ink."""

    label: int
    box: Box
    area: int


def blots_of(mask: Pixels) -> tuple[Pixels, list[Blot]]:
    """Each pixel's label, and the blots that the labels stand for."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    rows = enumerate(stats[1:].tolist(), 1)
    return labels, [Blot(label, Box(x, y, x + width, y + height), area) for label, (x, y, width, height, area) in rows]


def within(pixels: Pixels, box: Box) -> Pixels:
    """A view of the pixels in a box, as far as there are any."""
    x0, y0, x1, y1 = map(round, box)
    return pixels[max(y0, 0) : max(y1, 0), max(x0, 0) : max(x1, 0)]


def erase(box: Box, pixels: Pixels) -> None:
    """Paint a word over with the colour around it."""
    around = within(pixels, box.padded(2.5))
    if around.size:
        rim = np.vstack([around[0], around[-1], around[:, 0], around[:, -1]])
        within(pixels, box.padded(1.5))[:] = np.sort(rim, axis=0)[len(rim) // 2]


def contrast(pixels: Pixels, background: Pixels | tuple[int, int, int]) -> Pixels:
    """The largest difference in any channel."""
    other = background if np.ndim(background) == 3 else np.array([*background, 0], np.float64)
    red, green, blue = cv2.split(cv2.absdiff(pixels, np.asarray(other)))
    return cv2.max(cv2.max(red, green), blue)


def print_mask(pixels: Pixels, reach: float) -> Pixels:
    """What stands out from the usual colour within `reach` pixels."""
    step = max(round(reach / 2), 1)
    usual = cv2.medianBlur(np.ascontiguousarray(pixels[::step, ::step]), 5)
    return contrast(pixels, cv2.resize(usual, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST)) > PRINT_CONTRAST


def digit_height(pixels: Pixels) -> float | None:
    """That of the smaller print, judged by blots that stand side by side as letters do."""
    longest = max(pixels.shape[:2])
    stats = cv2.connectedComponentsWithStats(print_mask(pixels, longest / 40).view(np.uint8))[2][1:]
    _, _, width, height, area = stats.T
    is_letter = (height >= 4) & (height < longest / 12) & (width < 4 * height) & (4 * width > height)
    x, y, width, height, _ = stats[is_letter & (area < 0.75 * width * height)][:1_500].T
    gap, rise = x - (x + width)[:, None], (y + height) - (y + height)[:, None]
    taller, lower = np.maximum(height, height[:, None]), np.minimum(height, height[:, None])
    are_neighbours = (gap >= 0) & (gap < 0.6 * taller) & (abs(rise) <= 0.15 * taller) & (lower > 0.65 * taller)
    heights = taller[are_neighbours]
    return float(np.percentile(heights, 35)) if len(heights) >= FEWEST_LETTERS else None
