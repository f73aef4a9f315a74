"""Bars and histograms: rectangles that stand on one base line, or on each other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from capcli.documents.sheet import Colour, Mark, Word
from capcli.geometry import Box
from capcli.panels import shapes
from capcli.panels.axes.numbers import number_in
from capcli.panels.axes.rulers import Ruler
from capcli.panels.plots import Plot
from capcli.panels.series.drawn import Drawing, Drawn
from capcli.panels.shapes import is_rectangle, is_rectilinear, transposed, visible_box
from capcli.panels.styles import Style, patch_colour

MEETING, TRACED_MEETING = 0.1, 0.35  # ems within which two edges are one
FEWEST_BINS = 5
MOST_BARS = 5_000
PRINTED = 0.8  # of overlaid bars carry the value at their end; of a stack, only the lowest and the highest do


class _Bar(NamedTuple):
    """Measured as if it stood upright."""

    mark: Mark
    box: Box
    start: float
    end: float


def read_bars(plot: Plot, marks: Sequence[Mark]) -> Drawing | None:
    rectangles = [bar for mark in marks for bar in _rectangles(mark, plot.em)]
    if not 0 < len(rectangles) <= MOST_BARS:
        return None
    found = [(_standing(plot, rectangles, horizontal=horizontal), horizontal) for horizontal in (False, True)]
    bars, horizontal = max(found, key=lambda pair: len(pair[0]))
    across = plot.y if horizontal else plot.x
    if len(bars) < 2 or (across and across.is_numeric and len(bars) < 3 and len(across.places) > 2):
        return None
    groups = _by_colour(bars)
    stacked = any(abs(bar.start - bars[0].start) > TRACED_MEETING * plot.em for bar in bars)
    told = [[bar for bar in group if not _is_cut_off(bar, plot.em, horizontal=horizontal)] for group in groups]
    series = [_drawn(group, bars[0].start if stacked else None, horizontal=horizontal) for group in told if group]
    is_histogram = (
        not _are_at_labels(bars, across)
        and across is not None
        and across.is_numeric
        and all(map(_are_bins, groups))
        and len(bars) >= FEWEST_BINS
    )
    return Drawing(
        "histogram" if is_histogram else "bar", series, sum(map(len, told)) == len(bars), horizontal, stacked
    )


def _is_cut_off(bar: _Bar, em: float, *, horizontal: bool) -> bool:
    """It runs on past the end of its axis."""
    whole = transposed(bar.mark.box) if horizontal else bar.mark.box
    return (bar.end - whole.y0 if bar.end < bar.start else whole.y1 - bar.end) > TRACED_MEETING * em


def _rectangles(mark: Mark, em: float) -> list[Mark]:
    """A bar may be left open at its foot, and a histogram may be one outline."""
    if is_rectangle(mark):
        return [mark]
    if mark.curved or len(mark.points) < 4 or not is_rectilinear(mark, 0.02 * em):
        return []
    points, box = mark.points, mark.box
    if len(points) == 4:
        return [replace(mark, closed=True)] if min(box.width, box.height) > 0.4 * em else []
    if len(points) < 2 * FEWEST_BINS or not (mark.fill or min(points[0, 1], points[-1, 1]) > box.y1 - 0.02 * em):
        return []
    tops = [(min(a, b), max(a, b), y) for (a, y), (b, _) in pairwise(points.tolist()) if abs(a - b) > 0.02 * em]
    tops = [top for top in tops if top[2] < box.y1 - 0.02 * em]
    width = min((right - left for left, right, _ in tops), default=0)
    if len(tops) < FEWEST_BINS or box.width > 500 * width or sum(b - a for a, b, _ in tops) > 1.01 * box.width:
        return []
    edges = ((np.linspace(left, right, round((right - left) / width) + 1).tolist(), y) for left, right, y in tops)
    return [replace(mark, box=Box(a, y, b, box.y1), closed=True) for each, y in edges for a, b in pairwise(each)]


def _standing(plot: Plot, rectangles: Sequence[Mark], *, horizontal: bool) -> list[_Bar]:
    ruler, frame = (plot.x, transposed(plot.frame)) if horizontal else (plot.y, plot.frame)
    if not (ruler and ruler.is_numeric):
        return []
    slack = (TRACED_MEETING if rectangles[0].traced else MEETING) * plot.em
    placed = [(mark, transposed(visible_box(mark)) if horizontal else visible_box(mark)) for mark in rectangles]
    placed = [(mark, box) for mark, box in placed if 0 < box.width < 0.6 * frame.width and _shows(mark)]
    bars = max((_on(base, placed, slack, plot) for base in _bases(ruler, frame, horizontal=horizontal)), key=len)
    lengths = [bar.box.height for bar in bars]
    if not bars or max(lengths) < max(0.9 * plot.em, 0.1 * frame.height):
        return []
    are_markers = np.ptp(lengths) < slack and abs(lengths[0] - bars[0].box.width) < slack
    are_shading = all(bar.box.height > 0.97 * frame.height for bar in bars)
    is_bar = {bar.mark for bar in bars}
    are_markers |= (
        sum(mark not in is_bar and abs(box.width - box.height) < slack for mark, box in placed) > 2 * len(bars) > 0
        and np.median(lengths) < 1.5 * plot.em
    )
    alike = (box for _, box in placed if abs(box.width - bars[0].box.width) < slack and box.height > 1.5 * plot.em)
    places = {(round(2 * box.centre_x / plot.em), round(2 * box.centre_y / plot.em)) for box in alike}
    return [] if are_markers or are_shading or len(bars) < 0.6 * len(places) else bars


def _shows(mark: Mark) -> bool:
    return not (shapes.is_white(mark.fill) and shapes.is_white(mark.stroke))


def _bases(ruler: Ruler, frame: Box, *, horizontal: bool) -> list[float]:
    edge, foot = (frame.y0, ruler.places[0]) if horizontal else (frame.y1, ruler.places[-1])
    zero = ruler.place(0 if ruler.scale == "linear" else 1)
    if frame.y0 - 1 <= zero <= frame.y1 + 1:
        return [zero, edge, foot]
    return [edge, foot, frame.y0 if zero < frame.y0 else frame.y1]  # bars that are all negative hang from the top


def _on(base: float, placed: Sequence[tuple[Mark, Box]], slack: float, plot: Plot) -> list[_Bar]:
    def standing_at(start: float, mark: Mark, box: Box) -> _Bar | None:
        near, far = (box.y0, box.y1) if abs(box.y0 - start) < abs(box.y1 - start) else (box.y1, box.y0)
        is_outward = abs(far - base) >= abs(near - base)
        return _Bar(mark, box, start, far) if abs(near - start) <= slack + mark.width and is_outward else None

    bars = [bar for mark, box in placed if (bar := standing_at(base, mark, box))]
    if not bars:
        return []
    # Ticks and whiskers may be drawn as thin rectangles.
    usual = median(sorted(bar.box.width for bar in bars)[len(bars) // 2 :])
    bars = [bar for bar in bars if bar.box.width > min(0.3 * usual, 0.3 * plot.em)]
    bars = _showing(bars, slack)
    used = {bar.mark for bar in bars}
    columns: defaultdict[int, list[tuple[Mark, Box]]] = defaultdict(list)
    for mark, box in placed:
        if mark not in used:
            columns[round(box.centre_x / plot.em)].append((mark, box))
    for bar in bars:
        column = round(bar.box.centre_x / plot.em)
        for mark, box in (*columns[column - 1], *columns[column], *columns[column + 1]):
            is_over = abs(box.x0 - bar.box.x0) <= slack >= abs(box.x1 - bar.box.x1) and mark.fill != bar.mark.fill
            if is_over and mark not in used and (above := standing_at(bar.end, mark, box)):
                used.add(mark)
                bars.append(above)
    return bars


def _showing(bars: Sequence[_Bar], slack: float) -> list[_Bar]:
    """Without those that a later one hides, and those of no length in the place of another."""
    slots: defaultdict[tuple[int, int], list[_Bar]] = defaultdict(list)
    for bar in bars:
        left, right = round(bar.box.x0 / slack), round(bar.box.x1 / slack)
        near = ((left + one, right + other) for one in (0, -1, 1) for other in (0, -1, 1))
        is_wide = bar.box.width > 4 * slack  # or else the next slot is the next bar's
        slot = slots[next((key for key in near if is_wide and key in slots), (left, right))]
        same = [
            other for other in slot if abs(other.end - bar.end) < slack / 4 + bar.mark.width * bool(other.mark.fill) / 2
        ]
        if not same or bar.mark.fill:
            hidden = [other for other in same if bar.mark.opacity == 1 or other.mark.fill == bar.mark.fill]
            slot[:] = [*(other for other in slot if not any(other is each for each in hidden)), bar]
    return [
        bar for slot in slots.values() for bar in [each for each in slot if each.box.height > slack / 4] or slot[:1]
    ]


def _by_colour(bars: Sequence[_Bar]) -> list[list[_Bar]]:
    groups: dict[tuple[Colour, int], list[_Bar]] = {}
    for bar in bars:
        colour = patch_colour(bar.mark) or (0, 0, 0)
        slack = shapes.SAME_TRACED_COLOUR // 3 if bar.mark.traced or bar.mark.patterned else 1
        slack *= 3 if bar.mark.texture else 1
        alike = (key for key in groups if key[1] == bar.mark.texture and shapes.difference(key[0], colour) <= slack)
        key = next(alike, (colour, bar.mark.texture))
        groups.setdefault(key, []).append(bar)
    return [sorted(group, key=lambda bar: bar.box.x0) for group in groups.values()]


def _are_at_labels(bars: Sequence[_Bar], ruler: Ruler | None) -> bool:
    return bool(
        ruler
        and all(abs(ruler.places[ruler.nearest(b.box.centre_x)] - b.box.centre_x) < 0.1 * b.box.width for b in bars)
    )


def _are_bins(bars: Sequence[_Bar]) -> bool:
    touching = sum(abs(after.box.x0 - before.box.x1) < 0.3 * before.box.width for before, after in pairwise(bars))
    return touching >= 0.5 * (len(bars) - 1)


def _drawn(bars: Sequence[_Bar], floor: float | None, *, horizontal: bool) -> Drawn:
    """`floor` is where stacks start."""
    order = slice(None, None, -1 if horizontal else 1)
    ends, starts = (np.array([(bar.box.centre_x, bar[index]) for bar in bars])[:, order] for index in (3, 2))
    ink = np.vstack([share * ends + (1 - share) * starts for share in (0.9, 0.5, 0.2)])
    ink = ink[np.tile([bar.box.height > 0.1 * bar.box.width for bar in bars], 3)]
    if shapes.is_white(bars[0].mark.fill):
        ink = ends
    starts[[bar.start == floor for bar in bars]] = np.nan
    return Drawn(Style(patch=bars[0].mark), ends, ink, None if floor is None else starts)


def unstacked(drawing: Drawing, plot: Plot, words: Sequence[Word]) -> Drawing:
    """A bar behind a shorter one seems to stand on it. The numbers printed at their ends tell which it does."""
    ruler, column = (plot.x, 0) if drawing.horizontal else (plot.y, 1)
    if not (drawing.stacked and ruler and drawing.kind == "bar"):
        return drawing
    printed = [(word.box, number) for word in words if (number := number_in(word.text)) is not None]
    own = []
    for each in drawing.series:
        for x, y in each.places.tolist() if each.bases is not None else ():
            end = (x, y)[column]
            low, high = sorted(ruler.value(end + off * plot.em) for off in (-MEETING, MEETING))
            own.append(any(low <= n <= high and box.gap(Box(x, y, x, y)) < 1.5 * plot.em for box, n in printed))
    if np.mean(own or [False]) < PRINTED:
        return drawing
    return replace(drawing, stacked=False, series=[replace(each, bases=None) for each in drawing.series])
