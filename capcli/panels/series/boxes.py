"""Box plots: rectangles with a whisker, crossed by the line of their median."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from capcli.documents.sheet import Colour, Mark
from capcli.geometry import Box
from capcli.panels.axes.rules import THICKEST
from capcli.panels.plots import Plot
from capcli.panels.series.drawn import Drawing, Drawn
from capcli.panels.shapes import Floats, as_line, is_rectangle, table, transposed
from capcli.panels.styles import Style, patch_colour

MOST_BOXES = 600
NOTCHED = range(9, 13)  # corners


def read_boxes(plot: Plot, marks: Sequence[Mark]) -> Drawing | None:
    marks = [as_line(mark, THICKEST * plot.em) for mark in marks]
    bodies = [
        mark
        for mark in marks
        if is_rectangle(mark) or (mark.closed and len(mark.points) in NOTCHED and not mark.curved)
    ]
    lines = [mark for mark in marks if not mark.closed and len(mark.points) <= 3 and mark.stroke]
    if not lines or not 0 < len(bodies) <= MOST_BOXES:
        return None
    for ruler, horizontal in ((plot.y, False), (plot.x, True)):
        if ruler and ruler.is_numeric and (drawing := _read(plot, bodies, lines, horizontal=horizontal)):
            return drawing
    return None


def _read(plot: Plot, bodies: Sequence[Mark], lines: Sequence[Mark], *, horizontal: bool) -> Drawing | None:
    lines = [m for m in lines if m.box.width < 0.97 * plot.frame.width and m.box.height < 0.97 * plot.frame.height]
    strokes = table(transposed(mark.box) if horizontal else mark.box for mark in lines)
    is_dashed = np.array([bool(mark.dashes) for mark in lines], bool)
    slack = (0.3 if bodies[0].traced else 0.12) * plot.em
    whiskered: dict[tuple[int, int], tuple[Mark, Box]] = {}
    for mark in bodies:
        box = transposed(mark.box) if horizontal else mark.box
        if 0.25 * plot.em < box.width < 0.6 * (plot.frame.height if horizontal else plot.frame.width) and _has_whisker(
            box, strokes, slack
        ):
            whiskered.setdefault((round(box.centre_x / slack), round(box.centre_y / slack)), (mark, box))
    groups: defaultdict[Colour | None, list[tuple[Mark, float, float]]] = defaultdict(list)
    for mark, box in whiskered.values():
        if (middle := _median(box, strokes[~is_dashed], slack, is_notched=len(mark.points) > 8)) is not None:
            groups[patch_colour(mark)].append((mark, box.centre_x, middle))
    found = sum(map(len, groups.values()))
    feet = [box.y0 if horizontal else box.y1 for _, box in whiskered.values()]
    medians = {mark: middle for group in groups.values() for mark, _, middle in group}
    crossed = sum(
        box.y0 + slack / 4 < medians.get(mark, box.y0) < box.y1 - slack / 4 for mark, box in whiskered.values()
    )
    are_bars = len(feet) > 1 and np.ptp(feet) < slack and crossed < 0.6 * len(feet)
    sizes = np.array([(box.width, box.height) for _, box in whiskered.values()] or [(0, 0)])
    are_markers = np.ptp(sizes) < slack
    if are_markers or found < max(1, 0.6 * len(whiskered)) or are_bars or (found == 1 and len(bodies) > 3):
        return None
    series = []
    for group in groups.values():
        places = np.array(sorted(each[1:] for each in group))[:, :: -1 if horizontal else 1]
        series.append(Drawn(Style(patch=group[0][0]), places, places[:0]))
    return Drawing("box", series, found == len(whiskered), horizontal)


def _has_whisker(box: Box, strokes: Floats, slack: float) -> bool:
    x0, y0, x1, y1 = strokes.T
    upright = (x1 - x0 < slack) & (abs(x0 - box.centre_x) < slack)
    above = (y0 < box.y0 - slack / 2) & (y1 > box.y0 - slack)
    below = (y1 > box.y1 + slack / 2) & (y0 < box.y1 + slack)
    return bool((upright & (above | below)).any())


def _median(box: Box, strokes: Floats, slack: float, *, is_notched: bool) -> float | None:
    x0, y0, x1, y1 = strokes.T
    across = (abs((x0 + x1) / 2 - box.centre_x) < slack) & (x1 - x0 < box.width + 3 * slack) & (y1 - y0 < slack / 2)
    across &= (
        (x1 - x0 > (0.3 if is_notched else 0.75) * box.width) & (y0 > box.y0 - slack / 4) & (y0 < box.y1 + slack / 4)
    )
    levels = y0[across]
    inner = levels[(levels > box.y0 + slack / 4) & (levels < box.y1 - slack / 4)]
    levels = inner if len(inner) else levels
    return float(levels[0]) if len(levels) and np.ptp(levels) < slack else None
