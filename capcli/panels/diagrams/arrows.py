"""Put the heads that are drawn as marks of their own on their lines."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import nsmallest
from itertools import product
from typing import NamedTuple

import numpy as np

from capcli.geometry import Box
from capcli.panels.diagrams.heads import Head, head_at, triangle_around
from capcli.panels.diagrams.outlines import BoxIndex, Points, cross, distance
from capcli.panels.diagrams.strokes import JOINT, Line, Shape, Strokes
from capcli.panels.shapes import box_of

# In ems.
LARGEST_HEAD, LARGEST_OPEN_HEAD, SMALLEST_HEAD = 2.6, 1.7, 0.12
LAST_STRETCH = 0.25  # of a line, which gives its direction
MOST_TRIED = 16  # heads for each end, from those painted just before or after its line
AS_STRAIGHT = 0.08  # radians, about


class _Triangle(NamedTuple):
    corners: Points
    parts: tuple[Line | Shape, ...]


def with_heads(strokes: Strokes, em: float) -> Strokes:
    """The marks that turn out to be heads are no longer among the lines and shapes."""
    lines = [_without_drawn_back_head(line, em) for line in strokes.lines]
    triangles = [*_triangles(lines, strokes.shapes, em), *_pairs_of_barbs(lines, em)]
    index = BoxIndex(box_of(each.corners) for each in triangles)
    claims: dict[int, list[tuple[float, Line, int, Head]]] = {}
    for line, side in product(lines if triangles else (), (0, 1)):
        end, slack = line.end(side), JOINT * em + line.width
        near = index.near(end, slack + LAST_STRETCH * em)
        heading = line.heading(side, LAST_STRETCH * em) if near else end
        for place in nsmallest(MOST_TRIED, near, key=lambda each: abs(triangles[each].parts[0].order - line.order)):
            corners, parts = triangles[place]
            if line not in parts and (head := head_at(corners, end, heading, slack)):
                askew = abs(cross(head.direction, heading)) + abs(cross(head.direction, head.tip - end)) / head.length
                claims.setdefault(place, []).append((askew, line, side, head))
    heads = {line: list(line.heads) for line in lines}
    # Where lines crowd at a node, a head is its straightest line's.
    for claimants in claims.values():
        best = min(askew for askew, *_ in claimants)
        for askew, line, side, head in claimants:
            heads[line][side] = heads[line][side] or (head if askew < best + AS_STRAIGHT else None)
    used = {part for place in claims for part in triangles[place].parts}
    kept = [replace(line, heads=(first, last)) for line, (first, last) in heads.items() if line not in used]
    return Strokes(kept, [shape for shape in strokes.shapes if shape not in used])


def _has_size(box: Box, largest: float, em: float) -> bool:
    return SMALLEST_HEAD * em < max(box.width, box.height) < largest * em


def _triangles(lines: Sequence[Line], shapes: Sequence[Shape], em: float) -> Iterator[_Triangle]:
    for shape in shapes:
        if _has_size(shape.box, LARGEST_HEAD, em) and (corners := triangle_around(shape.outline)) is not None:
            yield _Triangle(corners, (shape,))
    for line in lines:
        is_bent = len(line.points) > 2 and not any(line.heads) and _has_size(line.box, LARGEST_OPEN_HEAD, em)
        if is_bent and (corners := triangle_around(line.points)) is not None:
            yield _Triangle(corners, (line,))


def _pairs_of_barbs(lines: Sequence[Line], em: float) -> Iterator[_Triangle]:
    """Two short strokes, drawn one soon after the other, that meet in a V."""
    short = [line for line in lines if _has_size(line.box, LARGEST_OPEN_HEAD, em) and not any(line.heads)]
    for place, one in enumerate(short):
        for other in short[place + 1 : place + 3]:
            meet = min(distance(one.end(side), other.end(end)) for side in (0, 1) for end in (0, 1)) < JOINT * em
            if meet and (corners := triangle_around(np.vstack([one.points, other.points]))) is not None:
                yield _Triangle(corners, (one, other))


def _without_drawn_back_head(line: Line, em: float) -> Line:
    """A pen that draws the head without lifting passes through the tip twice."""
    points = line.points
    if len(points) < 5 or any(line.heads):
        return line
    for ordered in (points, points[::-1]):
        for count in range(4, min(len(points), 7)):
            barbs = ordered[-count:]
            comes_back = any(distance(barbs[0], each) < 0.02 * em for each in barbs[2:])
            if comes_back and _has_size(box_of(barbs), LARGEST_HEAD, em):
                shaft, corners = replace(line, points=ordered[: 1 - count]), triangle_around(barbs)
                heading = shaft.heading(1, LAST_STRETCH * em)
                head = None if corners is None else head_at(corners, barbs[0], heading, JOINT * em)
                if head:
                    return replace(shaft, heads=(None, head))
    return line
