"""Plots with few numbers or none, such as embeddings and sketches. Their titles, ticks and marks show what they are."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from capcli.documents.sheet import Mark, Sheet, Word
from capcli.geometry import Box
from capcli.panels.axes.frames import possible_frames
from capcli.panels.axes.numeric import numeric_ruler
from capcli.panels.axes.rules import Rules
from capcli.panels.axes.sides import Side, Words
from capcli.panels.plots import MOST_PLOTS, Plot, not_in_nodes
from capcli.panels.shapes import Floats, holds, is_rectilinear, table, visible_box
from capcli.panels.titles import OFF_CENTRE

SMALLEST = 4.0  # ems along each side
TITLE_REACH = 4.5  # ems from the frame
FEW_MARKERS, CROWD = 12, 60  # a crowd needs no axes to be a scatter plot
FEWEST_CORNERS = 10  # of a curve; a diagram's connectors have fewer
MOST_WORDS = 16  # inside, for a legend and some notes
MOST_TRIED = 300  # frames


def unscaled_plots(sheet: Sheet, plots: Sequence[Plot], rules: Rules, em: float) -> list[Plot]:
    """Smallest first, since a border around a plot holds the same marks."""
    taken = {word for plot in plots for word in plot.words}
    free = [word for word in sheet.words if word not in taken]
    words, in_nodes = Words(free), set(sheet.words) - set(not_in_nodes(sheet, em))
    frames = [
        box
        for box, certainty, _ in possible_frames(sheet, rules, em)
        if certainty == 2 and min(box.width, box.height) > SMALLEST * em and _is_outlined(box, rules, sheet.marks, em)
    ]
    boxes, found = table(visible_box(mark) for mark in sheet.marks), list(plots)
    for frame in frames[:MOST_TRIED][::-1]:
        if len(found) >= MOST_PLOTS or any(frame.share_in(p.frame) + p.frame.share_in(frame) > 0.05 for p in found):
            continue
        marks = [sheet.marks[index] for index in np.flatnonzero(_within(boxes, frame.padded(em))).tolist()]
        inside = words.chosen(_within(words.boxes, frame))
        plot = _with_numbers(Plot(frame, None, None, None, em, rules, unscaled=True), words)
        if not _is_diagram(inside, in_nodes) and _is_plot(plot, marks, words):
            found.append(plot)
    return found[len(plots) :]


def with_crowds_known(plots: Sequence[Plot], sheet: Sheet) -> Iterator[Plot]:
    """A crowd of markers shows that a frame with a single axis is a plot, however small it is."""
    for plot in plots:
        area = plot.frame.padded(plot.em)
        marks = [] if plot.x and plot.y else [mark for mark in sheet.marks if holds(area, mark.box)]
        yield replace(plot, unscaled=True) if scattered(marks, plot.em) >= CROWD else plot


def _within(boxes: Floats, outer: Box) -> Floats:
    return np.asarray(((boxes[:, :2] >= outer[:2]) & (boxes[:, 2:] <= outer[2:])).all(axis=1))


def _is_outlined(frame: Box, rules: Rules, marks: Sequence[Mark], em: float) -> bool:
    """A white ground is no frame."""
    y, left, right = rules.level.T
    if ((abs(y - frame.y1) < 0.2 * em) & (left < frame.centre_x) & (abs(right - frame.x1) < 1.5 * em)).any():
        return True
    return any(mark.box == frame and (mark.stroke or min(mark.fill or (255,)) < 250) for mark in marks)


def _is_diagram(inside: Sequence[Word], in_nodes: Collection[Word]) -> bool:
    return len(inside) > MOST_WORDS or any(word in in_nodes for word in inside)


def _with_numbers(plot: Plot, words: Words) -> Plot:
    x, y = (numeric_ruler(plot.side(edge), words) for edge in ("bottom", "left"))
    return replace(plot, x=x, y=y, words=tuple(word for ruler in (x, y) if ruler for word in ruler.words))


def _is_plot(plot: Plot, marks: Sequence[Mark], words: Words) -> bool:
    markers, sides = scattered(marks, plot.em), (plot.side("left"), plot.side("bottom"))
    named = [ruler or _has_title(side, words) for side, ruler in zip(sides, (plot.y, plot.x), strict=True)]
    # Ticks alone have labels that were not read.
    has_axes = any(named) and all(name or _has_ticks(side, plot.em) for name, side in zip(named, sides, strict=True))
    has_axes |= _has_arrowheads(plot, marks)
    return markers >= CROWD or (has_axes and (markers >= FEW_MARKERS or any(_is_curve(m, plot) for m in marks)))


def _has_arrowheads(plot: Plot, marks: Sequence[Mark]) -> bool:
    """At the far ends of both axes."""
    x0, y0, x1, y1 = plot.frame
    heads = [
        m.box for m in marks if 2 < len(m.points) < FEWEST_CORNERS and max(m.box.width, m.box.height) < 1.5 * plot.em
    ]
    slack = 0.1 * plot.em
    is_up = any(abs(head.centre_x - x0) < slack and abs(head.centre_y - y0) < plot.em for head in heads)
    return is_up and any(abs(head.centre_y - y1) < slack and abs(head.centre_x - x1) < plot.em for head in heads)


def _has_title(side: Side, words: Words) -> bool:
    low, high = side.along(side.frame)
    return any(
        word.angle == 90 * side.is_vertical
        and abs(side.middle(word.box) - (low + high) / 2) < OFF_CENTRE * (high - low)
        for word in side.beside(words, TITLE_REACH)
    )


def _has_ticks(side: Side, em: float) -> bool:
    ticks = side.ticks(em)
    steps = np.diff(np.unique(ticks[ticks[:, 1] < em, 0].round(1)))
    return len(steps) > 1 and bool(steps.min() > em and np.ptp(steps) < 0.1 * steps.min())


def scattered(marks: Sequence[Mark], em: float) -> int:
    """How many markers of one size there are. The nodes of a network stand in rows, or have lines between them."""
    small = [mark.box for mark in marks if mark.closed and 0.7 * mark.box.height < mark.box.width < 1.2 * em]
    sizes = [(round(8 * box.width / em), round(8 * box.height / em)) for box in small]
    usual = next(iter(Counter(sizes).most_common(1)), (None,))[0]
    alike = [box for box, size in zip(small, sizes, strict=True) if size == usual]
    places = min(len({round(box[side] * 50 / em) for box in alike}) for side in (0, 1))
    centres = np.array([(box.centre_x, box.centre_y) for box in alike]).reshape(-1, 2)
    large = (mark.box for mark in marks if max(mark.box.width, mark.box.height) > 1.2 * em)
    others = sum(not _is_error_bar(box, centres, em) for box in large)
    is_scattered = places > min(0.5 * len(alike), CROWD) and others < 10 + len(alike) / 10
    return len(alike) if is_scattered and len(alike) > len(small) / 2 else 0


def _is_error_bar(box: Box, centres: Floats, em: float) -> bool:
    """It runs straight through one marker, where a network's line ends at two."""
    if min(box.width, box.height) > 0.05 * em:
        return False
    area = box.padded(0.1 * em)
    return int(((centres > area[:2]) & (centres < area[2:])).all(axis=1).sum()) == 1


def _is_curve(mark: Mark, plot: Plot) -> bool:
    """One that has one height at each place, over much of the frame."""
    if mark.closed or not mark.stroke or mark.box.width < 0.5 * plot.frame.width or mark.box.height < plot.em:
        return False
    steps = np.diff(mark.points[:, 0])
    is_shaped = mark.curved or len(mark.points) >= FEWEST_CORNERS or not is_rectilinear(mark, 0.03 * plot.em)
    return is_shaped and bool((steps > -1e-3).all() or (steps < 1e-3).all())
