"""How a series is drawn, and how well that agrees with a sample in a legend."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from capcli.documents.sheet import Colour, Mark
from capcli.geometry import Box, hull
from capcli.panels import shapes
from capcli.panels.shapes import Dashes, Shape, difference, is_tint, is_white

LARGEST_MARKER = 1.9  # ems
SMALLEST_MARKER = 0.045  # ems; what is smaller is a crumb of a flattened drawing
FEWEST_IN_LETTER = 16  # corners of an outlined letter; a marker has fewer, or is round


class Dot(NamedTuple):
    """One marker."""

    box: Box
    shape: Shape | None
    colour: Colour
    hollow: bool
    form: tuple[int, ...]
    """Tells apart shapes that have one name or none, such as triangles that point up and down."""
    marks: tuple[Mark, ...]

    @property
    def edge(self) -> Colour | None:
        """The colour of its outline, where that is a colour of its own."""
        stroke = self.marks[0].stroke
        is_own = stroke and not shapes.is_grey(stroke) and not is_tint(stroke, self.colour)
        return stroke if is_own else None


@dataclass(frozen=True)
class Style:
    line: Mark | None = None
    dot: Dot | None = None
    patch: Mark | None = None

    @property
    def colour(self) -> Colour | None:
        if self.line:
            return self.line.stroke
        return patch_colour(self.patch) if self.patch else self.dot.colour if self.dot else None

    @property
    def dashes(self) -> Dashes | None:
        return shapes.dashes_of(self.line) if self.line else None

    @property
    def traced(self) -> bool:
        marks = (self.line, self.patch, *(self.dot.marks if self.dot else ()))
        return any(mark and (mark.traced or mark.patterned) for mark in marks)


def patch_colour(patch: Mark) -> Colour | None:
    is_outlined = is_white(patch.fill) and patch.stroke and not shapes.is_grey(patch.stroke)
    return patch.stroke if is_outlined else patch.fill or (255, 255, 255)


def dots_among(marks: Iterable[Mark], em: float) -> list[Dot]:
    """Small closed shapes, and short strokes that cross at their middles."""
    dots: list[Dot] = []
    strokes: defaultdict[tuple[object, ...], list[Mark]] = defaultdict(list)
    known: dict[tuple[int, ...], tuple[Shape | None, bool]] = {}
    first: Mark | None = None
    place: tuple[object, ...] = ()
    for mark in marks:
        box = mark.box
        short, long = sorted((box.width, box.height))
        if long > LARGEST_MARKER * em or (long < SMALLEST_MARKER * em and not mark.stroke):
            continue
        if mark.closed and long <= 1.9 * short and long:
            colour = mark.stroke if is_white(mark.fill) else mark.fill
            if colour and not is_white(colour):
                form = _form(mark)
                key = (*form, len(mark.points), round(20 * short / em), int(mark.points[0, 0] - box.x0 < 0.1 * long))
                if key not in known or mark.traced:
                    known[key] = ("circle", True) if is_ring(mark) else (shapes.shape_of(mark), False)
                shape, has_hole = known[key]
                dots.append(Dot(box, shape, colour, has_hole or is_white(mark.fill), form, (mark,)))
        elif mark.stroke and long < 0.2 * mark.width > 0.03 * em:  # a round cap, and nothing else
            dots.append(Dot(box.padded(mark.width / 2), "circle", mark.stroke, False, (0,), (mark,)))
        elif mark.stroke and len(mark.points) == 2:
            if not (first and first.stroke == mark.stroke and math.dist(_middle(first.box), _middle(box)) < 0.1 * em):
                first, place = mark, (mark.stroke, round(box.centre_x * 8 / em), round(box.centre_y * 8 / em))
            strokes[place].append(mark)
    return dots + [dot for crossing in strokes.values() if (dot := _crossed(crossing))]


def is_ring(mark: Mark) -> bool:
    """An open circle whose stroke was turned into a fill. The letter o is not as round."""
    box = mark.box
    if not (mark.fill and mark.curved and box.area) or abs(box.width / box.height - 1) > 0.04:
        return False
    radii = np.hypot(*(mark.points - _middle(box)).T) / (box.width / 2)
    inner = radii[radii < 0.93]
    is_double = radii.max() < 1.05 and 0.25 < len(inner) / len(radii) < 0.75
    return bool(is_double and np.ptp(np.percentile(inner, (5, 75))) < 0.05)


def _middle(box: Box) -> tuple[float, float]:
    return box.centre_x, box.centre_y


def _form(mark: Mark) -> tuple[int, ...]:
    if len(mark.points) != 3:
        return (0 if mark.curved or len(mark.points) > 12 else len(mark.points),)
    x, y = mark.points.mean(axis=0).tolist()
    return 3, round(6 * (x - mark.box.centre_x) / mark.box.width), round(6 * (y - mark.box.centre_y) / mark.box.height)


def _crossed(strokes: Sequence[Mark]) -> Dot | None:
    box, colour = hull(mark.box for mark in strokes), strokes[0].stroke
    if len(strokes) < 2 or not colour or not 0.75 * box.width <= box.height <= 1.33 * box.width or not box.area:
        return None
    slanted = {min(mark.box.width, mark.box.height) > 0.2 * box.width for mark in strokes}
    shape: Shape = "star" if len(slanted) == 2 else "cross" if True in slanted else "plus"
    return Dot(box, shape, colour, False, (-1,), tuple(strokes))


def mismatch(drawn: Style, sample: Style) -> float | None:
    """From 0 for the very same style. None if the colours differ, so that it cannot be that entry's series."""
    traced = drawn.traced or sample.traced
    ours, theirs = drawn.colour, sample.colour
    if drawn.dot and sample.dot and not drawn.patch:
        is_marker = not sample.line and (sample.dot.hollow or not sample.patch)
        ours, theirs = (drawn.dot.colour, sample.dot.colour) if is_marker or not drawn.line else (ours, theirs)
    if drawn.patch and sample.patch:
        theirs = patch_colour(sample.patch)
        if drawn.patch.texture != sample.patch.texture:
            return None
    if not (ours and theirs):
        return None
    off = difference(ours, theirs)
    if off <= (shapes.SAME_TRACED_COLOUR if traced else shapes.SAME_COLOUR):
        cost = off / 100
    elif is_tint(ours, theirs) or (drawn.line and _is_translucent(drawn.line, theirs)):
        cost = 1.5 + off / 100
    else:
        return None
    return cost + _line_mismatch(drawn, sample, traced=traced) + _dot_mismatch(drawn, sample, traced=traced)


def _is_translucent(line: Mark, colour: Colour) -> bool:
    red, green, blue = (round(255 - (255 - channel) * line.opacity) for channel in colour)
    return bool(line.stroke and difference(line.stroke, (red, green, blue)) <= shapes.SAME_COLOUR)


def _line_mismatch(drawn: Style, sample: Style, *, traced: bool) -> float:
    if not (drawn.line and sample.line):
        is_swatch = bool(sample.patch)
        return 0.0 if bool(drawn.line) == bool(sample.line) else 0.6 if is_swatch or not drawn.line else 1.2
    if drawn.dashes != sample.dashes:
        return 0.8 if traced else 3.0
    if traced:
        return 0.0
    ours, theirs = (sum(line.dashes) + line.width + 1e-6 for line in (drawn.line, sample.line))
    return 0.4 * (1 - min(ours, theirs) / max(ours, theirs))


def _dot_mismatch(drawn: Style, sample: Style, *, traced: bool) -> float:
    ours, theirs = drawn.dot, sample.dot
    if not (ours and theirs):
        return 0.0 if drawn.patch or bool(ours) == bool(theirs) else 0.1 if traced else 0.7
    if traced:
        return 0.3 * (ours.shape != theirs.shape) + 0.3 * (ours.hollow != theirs.hollow)
    same_colour = difference(ours.colour, theirs.colour) <= shapes.SAME_COLOUR or is_tint(ours.colour, theirs.colour)
    return (
        1.0 * ((ours.shape, ours.form) != (theirs.shape, theirs.form))
        + 0.8 * (ours.hollow != theirs.hollow)
        + 0.8 * (not same_colour)
        + 0.5 * (ours.edge != theirs.edge)
    )


def is_named(style: Style, samples: Sequence[Style], limit: float = 2.5) -> bool:
    """Whether one of a legend's samples fits a style."""
    return any(cost is not None and cost < limit for cost in (mismatch(style, sample) for sample in samples))
