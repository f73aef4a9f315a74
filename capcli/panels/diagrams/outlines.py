"""Measure open and closed lines."""

import math
from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from capcli.geometry import Box

Points = NDArray[np.float64]
"""One row of x and y for each point, or a single point."""


def distance(one: Points, other: Points) -> float:
    return math.dist(one.tolist(), other.tolist())


def unit(vector: Points) -> Points:
    return vector / (math.hypot(*vector.tolist()) or 1.0)


def cross(one: Points, other: Points) -> float:
    return float(one[0] * other[1] - one[1] * other[0])


def middle_of(box: Box) -> Points:
    return np.array([box.centre_x, box.centre_y])


def corners_of(box: Box) -> Points:
    return np.array([(box.x0, box.y0), (box.x1, box.y0), (box.x1, box.y1), (box.x0, box.y1)], np.float64)


def lengths_along(points: Points) -> Points:
    return np.concatenate([[0.0], np.hypot(*np.diff(points, axis=0).T).cumsum()])


def points_at(points: Points, places: Points) -> Points:
    """The points that lie so far along a line."""
    along = lengths_along(points)
    return np.stack([np.interp(places, along, points[:, 0]), np.interp(places, along, points[:, 1])], axis=-1)


def area(outline: Points) -> float:
    return cv2.contourArea(outline.astype(np.float32))


def perimeter(outline: Points) -> float:
    return cv2.arcLength(outline.astype(np.float32), closed=True)


def convex_hull(points: Points) -> Points:
    return np.asarray(cv2.convexHull(points.astype(np.float32)), np.float64).reshape(-1, 2)


def simplified(outline: Points, tolerance: float) -> Points:
    return np.asarray(cv2.approxPolyDP(outline.astype(np.float32), tolerance, closed=True), np.float64).reshape(-1, 2)


def depth(outline: Points, point: Points) -> float:
    """How far a point lies inside a closed outline; negative outside."""
    return cv2.pointPolygonTest(outline.astype(np.float32), (float(point[0]), float(point[1])), measureDist=True)


def distance_to_line(line: Points, point: Points) -> float:
    return abs(depth(np.concatenate([line, line[-2:0:-1]]), point))


class BoxIndex:
    """Finds boxes by place, all at once."""

    def __init__(self, boxes: Iterable[Box]) -> None:
        self._sides = np.array(list(boxes), np.float64).reshape(-1, 4).T.copy()

    def touching(self, box: Box) -> list[int]:
        x0, y0, x1, y1 = self._sides
        return list(((x0 <= box.x1) & (x1 >= box.x0) & (y0 <= box.y1) & (y1 >= box.y0)).nonzero()[0].tolist())

    def near(self, point: Points, reach: float) -> list[int]:
        x, y = point.tolist()
        return self.touching(Box(x - reach, y - reach, x + reach, y + reach))

    def around(self, box: Box) -> list[int]:
        x0, y0, x1, y1 = self._sides
        return list(((x0 <= box.x0) & (x1 >= box.x1) & (y0 <= box.y0) & (y1 >= box.y1)).nonzero()[0].tolist())
