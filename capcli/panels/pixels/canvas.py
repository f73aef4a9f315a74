"""Small tools for pixels, and for making marks of what is found in them. Every place is in pixels."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from capcli.documents.ocr.strips import Pixels
from capcli.documents.sheet import Colour, Mark
from capcli.geometry import Box

NEUTRAL = 32  # the most by which the channels of a grey differ, with room for JPEG's noise
BLACK, WHITE = (0, 0, 0), (255, 255, 255)


def odd(length: float, least: int = 3) -> int:
    """A kernel with an even side would shift the image."""
    return max(round(length) | 1, least)


def morphed(pixels: Pixels, operation: int, width: int, height: int) -> Pixels:
    is_mask = pixels.dtype == bool
    result = cv2.morphologyEx(pixels.view(np.uint8), operation, np.ones((height, width), np.uint8))
    return result.view(bool) if is_mask else result


def extremes(pixels: Pixels) -> tuple[Pixels, Pixels]:
    """Each pixel's lowest and highest channel."""
    red, green, blue = cv2.split(pixels)
    return cv2.min(cv2.min(red, green), blue), cv2.max(cv2.max(red, green), blue)


def stretches(flags: Pixels, bridging: float = 0) -> list[tuple[int, int]]:
    """Where each run of true values starts and ends, without the gaps up to `bridging`."""
    at = np.flatnonzero(flags)
    if not len(at):
        return []
    breaks = np.flatnonzero(np.diff(at) > bridging + 1)
    return list(zip([int(at[0]), *at[breaks + 1].tolist()], [*(at[breaks] + 1).tolist(), int(at[-1]) + 1], strict=True))


def commonest(colours: Pixels) -> tuple[Colour, float]:
    """Among rows of RGB, with its share of them."""
    codes = (colours >> 3).astype(np.int32) @ (1024, 32, 1)
    values, counts = np.unique(codes, return_counts=True)
    centre = colours[codes == values[counts.argmax()]].mean(axis=0)
    near = abs(colours - centre).max(axis=1) < 9
    return as_colour(np.median(colours[near], axis=0)), float(near.mean())


def as_colour(values: ArrayLike) -> Colour:
    red, green, blue = (min(max(round(value), 0), 255) for value in np.asarray(values).tolist())
    return red, green, blue


def stroke(points: ArrayLike, colour: Colour, width: float = 1.0, dashes: tuple[float, ...] = ()) -> Mark:
    corners = np.asarray(points, np.float64)
    return Mark(corners, _around(corners), stroke=colour, width=width, dashes=dashes, traced=True)


def polygon(points: ArrayLike, fill: Colour | None, edge: Colour | None = None, *, curved: bool = False) -> Mark:
    corners = np.asarray(points, np.float64)
    return Mark(corners, _around(corners), True, edge, fill, curved=curved, traced=True)


def rectangle(box: Box, fill: Colour | None, edge: Colour | None = None) -> Mark:
    x0, y0, x1, y1 = box
    return polygon([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], fill, edge)


def _around(points: Pixels) -> Box:
    return Box(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())
