"""Sort a drawing's marks into lines and closed shapes, however each was painted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from capcli.documents.sheet import Colour, Mark
from capcli.geometry import Box
from capcli.panels.diagrams import outlines
from capcli.panels.diagrams.heads import Head, heads_of_outline
from capcli.panels.diagrams.outlines import BoxIndex, Points, distance, lengths_along, points_at
from capcli.panels.shapes import box_of, is_white

# In ems.
THICKEST_LINE = 0.3
JOINT = 0.12  # the gap between two lines that meet
LONGEST_DASH = 1.6
FINEST_DETAIL = 0.03
MOST_CORNERS = 150  # of an outline that may be a line or an arrow
LEAST_DASHES = 4
SAMPLES = 40  # along a line, to see what it passes through
SLENDER_BAR, SLENDER_OUTLINE = 4.4, 14  # lengths to a width; a bar may be stubbier, since it cannot be a narrow head
CONVEX = 0.97  # the share of its hull that an outline without barbs covers


@dataclass(frozen=True, eq=False)
class Line:
    points: Points
    width: float
    order: int
    """Its place in the order of painting."""
    heads: tuple[Head | None, Head | None] = (None, None)
    """At its first point and at its last."""

    @cached_property
    def box(self) -> Box:
        return box_of(self.points)

    @cached_property
    def length(self) -> float:
        return float(lengths_along(self.points)[-1])

    def end(self, side: int) -> Points:
        return np.asarray(self.points[-side])

    def heading(self, side: int, reach: float) -> Points:
        """The direction in which it runs out at one end, over its last `reach`."""
        points = self.points[::-1] if side else self.points
        if distance(points[0], points[1]) > reach:
            return outlines.unit(points[0] - points[1])
        return outlines.unit(points[0] - points_at(points, np.array(reach)))


@dataclass(frozen=True, eq=False)
class Shape:
    outline: Points
    box: Box
    order: int
    fill: Colour | None = None
    is_stroked: bool = True
    is_opaque: bool = False
    is_picture: bool = False


@dataclass
class Strokes:
    lines: list[Line] = field(default_factory=list)
    shapes: list[Shape] = field(default_factory=list)


def strokes_of(marks: Sequence[Mark], em: float) -> Strokes:
    found = Strokes()
    for order, mark in enumerate(_with_dashes_joined(marks, em)):
        points, extent = mark.points, max(mark.box.width, mark.box.height)
        returns = len(points) > 3 and distance(points[0], points[-1]) < min(JOINT * em, extent / 20)
        if not (mark.closed or returns):
            if not is_white(mark.stroke) and extent:
                found.lines.append(Line(points, mark.width, order))
        elif line := _outlined_line(mark, order, em):
            found.lines.append(line)
        else:
            is_stroked = not is_white(mark.stroke)
            is_opaque = mark.fill is not None and mark.opacity == 1
            found.shapes.append(Shape(points, mark.box, order, mark.fill, is_stroked, is_opaque))
    return _with_loops_closed(found, em)


def _with_dashes_joined(marks: Sequence[Mark], em: float) -> Iterator[Mark]:
    """Some writers draw each dash of a line as a piece of one path."""
    for path, group in groupby(marks, lambda mark: mark.path):
        runs: list[list[Mark]] = []
        for piece in group:
            if runs and path >= 0 and _is_next_dash(runs[-1][-1], piece, em):
                runs[-1].append(piece)
            else:
                runs.append([piece])
        for run in runs:
            if len(run) < (2 if run[0].closed else LEAST_DASHES):
                yield from run
                continue
            middles = np.array([(each.box.centre_x, each.box.centre_y) for each in run])
            ends = ((run[0].points, middles[0] - middles[1]), (run[-1].points, middles[-1] - middles[-2]))
            first, last = (each[np.argmax(each @ outwards)] for each, outwards in ends)
            points, colour = np.vstack([first, middles, last]), run[0].stroke or run[0].fill
            widest = max(one.box.gap(other.box) for one, other in pairwise(run))
            is_ring = len(run) > LEAST_DASHES and run[0].box.gap(run[-1].box) <= 1.2 * widest
            yield replace(run[0], points=points, box=box_of(points), closed=is_ring, stroke=colour, fill=None)


def _is_next_dash(last: Mark, piece: Mark, em: float) -> bool:
    return 0 < last.box.gap(piece.box) < LONGEST_DASH * em / 2 and _is_dash(last, em) and _is_dash(piece, em)


def _is_dash(mark: Mark, em: float) -> bool:
    extent = max(mark.box.width, mark.box.height)
    is_narrow = not mark.closed or (len(mark.points) > 3 and outlines.area(mark.points) < extent * em / 5)
    return extent < LONGEST_DASH * em and is_narrow


def _outlined_line(mark: Mark, order: int, em: float) -> Line | None:
    """An arrow or a thin line that is painted as a filled outline."""
    if is_white(mark.stroke or mark.fill) or max(mark.box.width, mark.box.height) < em / 6:
        return None
    half, area = outlines.perimeter(mark.points) / 2, outlines.area(mark.points)
    width = area / half
    is_bar = len(mark.points) == 4 and np.allclose(mark.points[::2].sum(0), mark.points[1::2].sum(0), atol=width / 2)
    is_thin = width < min(THICKEST_LINE * em, half / (SLENDER_BAR if is_bar and not mark.stroke else SLENDER_OUTLINE))
    if not is_thin and area > CONVEX * outlines.area(outlines.convex_hull(mark.points)):
        return None
    corners = outlines.simplified(mark.points, max(FINEST_DETAIL * em, width / 10))
    if not 2 <= len(corners) <= MOST_CORNERS:
        return None
    heads = heads_of_outline(corners) if len(corners) > 5 else {}
    if len(heads) > 2 or not (heads or is_thin):
        return None
    ring = np.roll(corners, -min(heads), axis=0) if heads else corners
    line = _middle_line(np.concatenate([ring, ring[:1]]), 0.0 if heads else None) if len(ring) > 2 else ring
    if line is None:
        return None
    first, second = (*heads.values(), None, None)[:2]
    if second and distance(second.tip, line[-1]) > second.length:
        return None
    return Line(line, min(width, THICKEST_LINE * em) + mark.width, order, (first, second))


def _middle_line(ring: Points, start: float | None) -> Points | None:
    """Fold the outline in two at `start`, or else at the corner where its halves lie closest together."""
    along = lengths_along(ring)
    whole = along[-1]
    starts = np.append(along[:-1], (along[:-1] + along[1:]) / 2)[:, None] if start is None else np.array([[start]])
    steps = np.linspace(0, whole / 2, 32)
    one, other = (points_at(ring, (starts + side * steps) % whole) for side in (1, -1))
    gaps = np.linalg.norm(one - other, axis=2)
    best = int(gaps.mean(axis=1).argmin())
    # The halves of a fork run apart.
    if gaps[best].max() > whole / 10 and gaps[best].max() > 4 * outlines.area(ring) / (whole / 2) and start is None:
        return None
    places = np.unique(np.append((along - starts[best]) % whole, [0, whole / 2]))
    places = places[places <= whole / 2] if start is None else steps
    return (points_at(ring, (starts[best] + places) % whole) + points_at(ring, (starts[best] - places) % whole)) / 2


def _with_loops_closed(found: Strokes, em: float) -> Strokes:
    """A box may be drawn side by side, as lines."""
    plain = [line for line in found.lines if not any(line.heads)]
    ends = [line.end(side) for line in plain for side in (0, 1)]
    index, groups, loose = BoxIndex(Box(*end, *end) for end in ends), DisjointSet(range(len(plain))), set()
    for place, end in enumerate(ends):
        met = [each // 2 for each in index.near(end, JOINT * em + plain[place // 2].width / 2) if each != place]
        if len(met) == 1:
            groups.merge(place // 2, met[0])
        else:
            loose.add(place // 2)
    used: set[Line] = set()
    for group in groups.subsets():
        sides = [plain[each] for each in group]
        if len(group) > 2 and not group & loose:
            outline = outlines.convex_hull(np.vstack([side.points for side in sides]))
            found.shapes.append(Shape(outline, box_of(outline), sides[0].order))
            used.update(sides)
    return Strokes([line for line in found.lines if line not in used], found.shapes)
