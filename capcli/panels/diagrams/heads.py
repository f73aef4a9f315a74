"""Recognise arrowheads: as small marks of their own, and as part of an arrow that is one filled outline."""

from dataclasses import dataclass

import numpy as np

from capcli.panels.diagrams.outlines import Points, area, convex_hull, cross, distance, lengths_along, points_at, unit

TRIANGLE_FILL = 0.68  # the share that the largest triangle in it covers: 0.41 of a disc, and 0.5 of a square
FLATTEST = 0.06  # a head's area over its longest side squared
MOST_CORNERS = 48
EQUAL_SIDES = 0.72  # the least ratio of a head's two sides, which a stretched drawing makes unequal
STRAIGHT_ON = 0.78  # the cosine between a head and its line, which may still be bending
PAST_BARBS = 1.15  # how far a shaft runs from the tip, at least; a bare V ends with its barbs
NECK = 0.8  # the widest shaft, as a share of its head


@dataclass(frozen=True, eq=False)
class Head:
    tip: Points
    direction: Points
    length: float


def triangle_around(points: Points) -> Points | None:
    """The corners, if the points are shaped like a triangle, a barbed one or a V."""
    outline = convex_hull(points)
    if not 3 <= len(outline) <= MOST_CORNERS:
        return None
    offsets = outline[None] - outline[:, None]
    sizes = offsets[:, :, None, 0] * offsets[:, None, :, 1] - offsets[:, :, None, 1] * offsets[:, None, :, 0]
    largest = float(sizes.max()) / 2
    is_flat = largest < FLATTEST * float((offsets**2).sum(axis=2).max())
    if is_flat or largest < TRIANGLE_FILL * area(outline):
        return None
    return outline[list(np.unravel_index(sizes.argmax(), sizes.shape))]


def head_at(triangle: Points, end: Points, heading: Points, slack: float) -> Head | None:
    """The triangle as the head of a line that ends at `end`, if it sits there and points onwards."""
    for turn in range(3):
        tip, left, right = triangle[turn], triangle[turn - 1], triangle[turn - 2]
        base = (left + right) / 2
        direction, length = unit(tip - base), distance(tip, base)
        short, long = sorted((distance(tip, left), distance(tip, right)))
        is_onwards = direction @ heading > STRAIGHT_ON and short > EQUAL_SIDES * long
        is_on_axis = abs(cross(direction, end - base)) < 0.3 * distance(left, right)
        if is_onwards and is_on_axis and -0.4 * length - slack < (end - base) @ direction < length + slack:
            return Head(tip, direction, length)
    return None


def heads_of_outline(corners: Points) -> dict[int, Head]:
    """By the number of its corner, each tip that has two barbs and behind them a narrower shaft."""
    before, after = np.roll(corners, 1, axis=0) - corners, np.roll(corners, -1, axis=0) - corners
    turns = after[:, 0] * before[:, 1] - after[:, 1] * before[:, 0]
    outwards = np.sign(turns * np.sum(corners[:, 0] * after[:, 1] - corners[:, 1] * after[:, 0])) > 0
    sides = np.sort([np.hypot(*before.T), np.hypot(*after.T)], axis=0)
    is_tip = outwards & np.roll(outwards, 1) & np.roll(outwards, -1) & (sides[0] > EQUAL_SIDES * sides[1])
    has_necks = np.any([np.roll(~outwards, step) & np.roll(~outwards, -step) for step in (2, 3, 4)], axis=0)
    heads = {}
    for place in np.flatnonzero(is_tip & has_necks).tolist():
        ring = np.roll(corners, -place, axis=0)
        ring = np.concatenate([ring, ring[:1]])
        base, span, side = (ring[1] + ring[-2]) / 2, distance(ring[1], ring[-2]), sides[1, place]
        steps = np.linspace(side, side + span / 2 + side / 2, 6)
        widths = np.hypot(*(points_at(ring, steps) - points_at(ring[::-1], steps)).T)
        reach = np.hypot(*(ring - ring[0]).T).max()
        has_shaft = lengths_along(ring)[-1] > 2 * side + 1.3 * span and reach > PAST_BARBS * side
        if has_shaft and widths.min() < NECK * span and 0.3 * side < span < 1.9 * side:
            heads[place] = Head(ring[0], unit(ring[0] - base), distance(ring[0], base))
    return heads
