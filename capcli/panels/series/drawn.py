"""A series as it lies on the sheet, and the marks that may be part of one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from capcli.documents.sheet import Mark
from capcli.geometry import Box
from capcli.panel import Kind
from capcli.panels.axes.rules import THICKEST
from capcli.panels.plots import Plot
from capcli.panels.shapes import Floats, as_line, coincide, holds, is_rectilinear, visible_box
from capcli.panels.styles import Style

LONGEST_TICK = 0.9  # ems


@dataclass(frozen=True, eq=False)
class Drawn:
    style: Style
    places: Floats
    """Where each value is on the sheet."""
    ink: Floats
    """Places that must show its colour."""
    bases: Floats | None = None
    """For bars that stand on others, where each starts. NaN for the lowest, whose foot an axis may cut off."""
    name: str | None = None
    is_varied: bool = False
    """Whether its marks differ in colour."""


@dataclass(frozen=True)
class Drawing:
    kind: Kind
    series: Sequence[Drawn] = ()
    whole: bool = True
    """Whether nothing that could be a series was left out."""
    horizontal: bool = False
    stacked: bool = False


def marks_inside(plot: Plot, marks: Sequence[Mark], boxes: Floats, foreign: Collection[Mark]) -> list[Mark]:
    """Without the plot's own background, frame and ticks."""
    frame, reach = plot.frame, plot.frame.padded(0.3 * plot.em)
    touching = (boxes[:, :2] <= reach[2:]).all(axis=1) & (boxes[:, 2:] >= reach[:2]).all(axis=1)
    bounds = frame.padded(1.2 * plot.em)
    within = (boxes[:, :2] >= bounds[:2]).all(axis=1) & (boxes[:, 2:] <= bounds[2:]).all(axis=1)
    found = (marks[index] for index in np.flatnonzero(touching & within).tolist())
    return [mark for mark in found if mark not in foreign and not _is_furniture(mark, frame, plot.em)]


def _is_furniture(mark: Mark, frame: Box, em: float) -> bool:
    if not mark.closed and len(mark.points) > 2 and _is_arrowhead(mark.box, frame, em):
        return True
    if mark.curved or len(mark.points) > 6:
        return False
    box, slack = visible_box(mark), 0.12 * em
    if box.width > 0.9 * frame.width and box.height > 0.9 * frame.height:
        return is_rectilinear(mark, slack) and (mark.closed or coincide(box, frame, slack))
    if as_line(mark, THICKEST * em) is not mark:  # a grid line or a tick, unless it is a narrow bar
        return box.width > 0.98 * frame.width or box.height > 0.98 * frame.height or not holds(frame, box)
    if len(mark.points) != 2:
        return False
    at_side = min(abs(end - edge) for end in (box.x0, box.x1) for edge in (frame.x0, frame.x1)) < slack
    at_end = min(abs(end - edge) for end in (box.y0, box.y1) for edge in (frame.y0, frame.y1)) < slack
    if box.height < 0.2 * slack:
        return (at_side and box.width < LONGEST_TICK * em) or (at_end and box.width > 0.7 * frame.width)
    return box.width < 0.2 * slack and ((at_end and box.height < LONGEST_TICK * em) or at_side)


def _is_arrowhead(box: Box, frame: Box, em: float) -> bool:
    """Of an axis, at its far end."""
    tips = ((frame.x0, frame.y0), (frame.x1, frame.y1))
    is_small = max(box.width, box.height) < LONGEST_TICK * em
    return is_small and any(box.gap(Box(x, y, x, y)) < 0.1 * em for x, y in tips)


def centres(boxes: Sequence[Box]) -> Floats:
    return np.array([(box.centre_x, box.centre_y) for box in boxes]).reshape(-1, 2)
