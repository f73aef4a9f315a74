"""Rectangles, with y growing downwards.

The methods that run for every object compare by hand, which is several times as fast as `min` and `max`.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Box(NamedTuple):
    """A rectangle in points."""

    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def area(self) -> float:
        return (self.x1 - self.x0) * (self.y1 - self.y0)

    @property
    def centre_x(self) -> float:
        return (self.x0 + self.x1) / 2

    @property
    def centre_y(self) -> float:
        return (self.y0 + self.y1) / 2

    def x_overlap(self, other: "Box") -> float:
        """The width that both cover; if negative, the gap between them."""
        return (other.x1 if other.x1 < self.x1 else self.x1) - (other.x0 if other.x0 > self.x0 else self.x0)

    def y_overlap(self, other: "Box") -> float:
        """The height that both cover; if negative, the gap between them."""
        return min(self.y1, other.y1) - max(self.y0, other.y0)

    def gap(self, other: "Box") -> float:
        """The larger of the horizontal and the vertical gap; negative if the two overlap."""
        return max(self.x0 - other.x1, other.x0 - self.x1, self.y0 - other.y1, other.y0 - self.y1)

    def clipped(self, other: "Box") -> "Box | None":
        """The part inside `other`, if there is one."""
        x0, y0, x1, y1 = self
        left, top, right, bottom = other
        x0, y0 = left if left > x0 else x0, top if top > y0 else y0
        x1, y1 = right if right < x1 else x1, bottom if bottom < y1 else y1
        return Box(x0, y0, x1, y1) if x0 <= x1 and y0 <= y1 else None

    def share_in(self, other: "Box") -> float:
        """How much of this box lies inside `other`, from 0 to 1."""
        common = self.clipped(other)
        if common is None:
            return 0.0
        return common.area / self.area if self.area else 1.0

    def joined(self, other: "Box") -> "Box":
        x0, y0, x1, y1 = self
        left, top, right, bottom = other
        x0, y0 = left if left < x0 else x0, top if top < y0 else y0
        return Box(x0, y0, right if right > x1 else x1, bottom if bottom > y1 else y1)

    def padded(self, margin: float) -> "Box":
        return Box(self.x0 - margin, self.y0 - margin, self.x1 + margin, self.y1 + margin)

    def moved(self, dx: float, dy: float) -> "Box":
        return Box(self.x0 + dx, self.y0 + dy, self.x1 + dx, self.y1 + dy)

    def scaled(self, factor: float) -> "Box":
        return Box(self.x0 * factor, self.y0 * factor, self.x1 * factor, self.y1 * factor)

    def turned(self, quarters: int) -> "Box":
        """Turned clockwise about the origin."""
        if not quarters:
            return self
        x0, y0, x1, y1 = self
        for _ in range(quarters % 4):
            x0, y0, x1, y1 = -y1, x0, -y0, x1
        return Box(x0, y0, x1, y1)


def hull(boxes: Iterable[Box]) -> Box:
    """The smallest box around one or more boxes."""
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return Box(min(x0), min(y0), max(x1), max(y1))


def clusters(items: Iterable[T], box_of: Callable[[T], Box], reach: float) -> list[tuple[Box, list[T]]]:
    """Group items until no two groups' hulls are within `reach` of each other."""
    groups = [(box_of(item), [item]) for item in items]
    while True:
        merged = _sweep(groups, reach)
        if len(merged) == len(groups):
            return merged
        groups = merged


def _sweep(groups: list[tuple[Box, list[T]]], reach: float) -> list[tuple[Box, list[T]]]:
    """One pass down the page, comparing each group only with those that still reach its top."""
    done: list[tuple[Box, list[T]]] = []
    active: list[tuple[Box, list[T]]] = []
    for box, members in sorted(groups, key=lambda group: group[0].y0):
        top, apart = box.y0 - reach, []
        for group in active:
            other, others = group
            if other.y1 < top:
                done.append(group)
            elif other.x0 - reach <= box.x1 and box.x0 - reach <= other.x1:
                box = box.joined(other)
                members, fewer = (members, others) if len(members) > len(others) else (others, members)
                members.extend(fewer)
            else:
                apart.append(group)
        active = [*apart, (box, members)]
    return done + active
