"""The slanted rectangle that a line of text lies in."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from capcli.geometry import Box

T = TypeVar("T")
Pixels = NDArray[Any]
"""An image or a mask, as OpenCV takes and gives them."""


class Strip(NamedTuple):
    x: float
    y: float
    """With `x`, its centre."""
    length: float
    height: float
    angle: float = 0.0
    """Degrees counterclockwise."""

    @classmethod
    def around(cls, points: Pixels) -> "Strip":
        """The smallest one, slanted by 45 degrees at most."""
        (x, y), (length, height), clockwise = cv2.minAreaRect(np.asarray(points, np.float32))
        return cls(x, y, length, height, -clockwise).turned(round(clockwise / 90))

    @classmethod
    def of(cls, box: Box) -> "Strip":
        return cls(box.centre_x, box.centre_y, box.width, box.height)

    @property
    def box(self) -> Box:
        cos, sin = map(abs, self._direction)
        across, down = (cos * self.length + sin * self.height) / 2, (sin * self.length + cos * self.height) / 2
        return Box(self.x - across, self.y - down, self.x + across, self.y + down)

    @property
    def _direction(self) -> tuple[float, float]:
        return math.cos(math.radians(self.angle)), -math.sin(math.radians(self.angle))

    def turned(self, quarters: int) -> "Strip":
        """The same rectangle, read in another direction."""
        length, height = (self.height, self.length) if quarters % 2 else (self.length, self.height)
        return Strip(self.x, self.y, length, height, (self.angle + 90 * quarters + 180) % 360 - 180)

    def padded(self, along: float, across: float) -> "Strip":
        return self._replace(length=self.length + 2 * along, height=self.height + 2 * across)

    def on_whole_pixels(self) -> "Strip":
        """So that cutting it out does not blur it, where it is level or upright."""
        if self.angle % 90:
            return self._replace(length=round(self.length), height=round(self.height))
        return Strip.of(Box(*map(round, self.box))).turned(round(self.angle / 90))

    def part(self, box: Box) -> "Strip":
        """Where a box of its cut-out lies."""
        cos, sin = self._direction
        along, across = box.centre_x - self.length / 2, box.centre_y - self.height / 2
        x, y = self.x + cos * along - sin * across, self.y + sin * along + cos * across
        return Strip(x, y, box.width, box.height, self.angle)

    def cut(self, pixels: Pixels) -> Pixels:
        """Its pixels, upright."""
        (cos, sin), first = self._direction, self.part(Box(0, 0, 1, 1))
        matrix = np.array([[cos, -sin, first.x - 0.5], [sin, cos, first.y - 0.5]])
        size = max(round(self.length), 1), max(round(self.height), 1)
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(pixels, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def from_the_top(items: Iterable[T], box_of: Callable[[T], Box]) -> list[T]:
    """Row by row, each from the left."""
    rows: list[list[T]] = []
    for item in sorted(items, key=lambda each: box_of(each).y0):
        box = box_of(item)
        if not rows or box.y0 - box_of(rows[-1][0]).y0 > min(box.width, box.height) / 2:
            rows.append([])
        rows[-1].append(item)
    return [item for row in rows for item in sorted(row, key=lambda each: box_of(each).x0)]
