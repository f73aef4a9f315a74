"""Read the numbers or dates along one side of a frame."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from capcli.documents.sheet import Word
from capcli.panels.axes.categories import anchors, first_row
from capcli.panels.axes.numbers import number_in, offset_in, year_in
from capcli.panels.axes.rulers import Fit, Ruler, fit_pair, fit_scale
from capcli.panels.axes.sides import Side, Words, snapped
from capcli.panels.shapes import Floats

TICK_SLACK, LABEL_SLACK = 0.12, 0.3  # ems by which a tick, or a label without one, may be off its scale
ROUNDING = 0.006  # of an axis, since labels are rounded
COVERED = 0.3  # of a side, at least, lies between its first and last label


def numeric_ruler(side: Side, words: Words) -> Ruler | None:
    beside = side.beside(words)
    if len(beside) < 2:
        return None
    ruler = _read(side, beside, number_in) or _read(side, beside, _date_or_year, dated=True)
    return ruler and _with_offset(ruler, side, words)


def _date_or_year(text: str) -> float | None:
    return year_in(text) or (float(text) if len(text) == 4 and text.isdecimal() else None)


def _read(side: Side, beside: list[Word], parse: Callable[[str], float | None], *, dated: bool = False) -> Ruler | None:
    numbers = [word for word in beside if parse(word.text) is not None]
    if len(numbers) < 2 or (dated and not any(year_in(word.text) for word in numbers)):
        return None
    row = first_row(side, numbers)
    others = [word for word in beside if word not in numbers and side.out(word.box)[0] < side.out(row[0].box)[1]]
    if len(row) < 2 or len(others) > len(row):
        return None
    em = row[len(row) // 2].size
    ticks, middles = side.ticks(em), anchors(side, row)
    exact = snapped(middles, ticks, em)
    values = [parse(word.text) or 0.0 for word in row]
    low, high = side.along(side.frame)
    ticked = [index for index, place in enumerate(exact) if place is not None]
    trials = [(list(range(len(row))), middles, LABEL_SLACK * em)] if len(row) > 2 else []
    if len(ticked) >= max(2, 0.7 * len(row)):
        trials.insert(0, (ticked, [exact[index] or 0.0 for index in ticked], TICK_SLACK * em))
    for chosen, places, slack in trials:
        if len(chosen) == 2:
            fit = _from_two(places, [values[index] for index in chosen], [row[index] for index in chosen], ticks)
        else:
            fit = _from_many(places, [values[index] for index in chosen], max(slack, ROUNDING * (high - low)))
        if fit and places[fit.kept[-1]] - places[fit.kept[0]] >= COVERED * (high - low):
            at, names = zip(*((places[index], row[chosen[index]].text) for index in fit.kept), strict=True)
            return Ruler(fit.scale, at, names, tuple(row), fit.slope, fit.start, places is not middles, dated)
    return None


def _from_many(places: list[float], values: list[float], slack: float) -> Fit | None:
    fit = fit_scale(places, values, slack)
    if fit and len(fit.kept) == len(values):
        return fit
    # A broken axis has labels that are in order and yet off the scale. A misread label is seldom in order.
    steps = np.diff(values)
    if (steps > 0).all() or (steps < 0).all():
        is_inner = fit and fit.kept[0] == 0 and fit.kept[-1] == len(values) - 1
        return fit if is_inner else None
    return fit


def _from_two(places: list[float], values: list[float], row: Sequence[Word], ticks: Floats) -> Fit | None:
    """Two labels fit any scale, so the small ticks between them decide, or else how they are written."""
    if values[0] == values[1] or places[1] - places[0] < row[0].size:
        return None
    between = np.unique(ticks[(ticks[:, 0] >= places[0]) & (ticks[:, 0] <= places[1]), 0].round(2))
    gaps = np.diff(between)
    is_uneven = len(gaps) > 3 and gaps.max() > 2.5 * gaps.min()
    decades = min(values) > 0 and all(math.log10(value) % 1 == 0 for value in values)
    if is_uneven and min(values) <= 0:
        return None
    return fit_pair(places, values, is_log=is_uneven or decades or (min(values) > 0 and "^" in row[0].text))


def _with_offset(ruler: Ruler, side: Side, words: Words) -> Ruler:
    """A factor stands above the top of a vertical axis, or after the end of a horizontal one."""
    frame, em, (x0, y0, x1, y1) = side.frame, ruler.em, words.boxes.T
    if side.is_vertical:
        at = frame.x0 if side.edge == "left" else frame.x1
        near = (abs(y1 - frame.y0 + 0.6 * em) < 1.1 * em) & (x0 < at + 1.5 * em) & (x1 > at - 1.5 * em)
    else:
        near = (abs(y0 - frame.y1 - 1.2 * em) < 2 * em) & (x1 > frame.x1 - 1.5 * em) & (x0 < frame.x1 + 2 * em)
    for word in words.chosen(near):
        is_label = word in ruler.words and word.text in ruler.names
        if ruler.scale == "linear" and not is_label and (offset := offset_in(word.text)):
            factor, addend = offset
            slope, start = ruler.slope * factor, ruler.start * factor + addend
            return replace(ruler, slope=slope, start=start, words=(*ruler.words, word))
    return ruler
