"""Read the numbers or dates along one side of a frame."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from capcli.documents.sheet import Word
from capcli.geometry import Box
from capcli.panels.axes.categories import anchors, first_row
from capcli.panels.axes.numbers import is_date, number_in, offset_in, values_in, years_in
from capcli.panels.axes.rulers import Fit, Ruler, fit_pair, fit_scale
from capcli.panels.axes.sides import Side, Words, snapped
from capcli.panels.axes.slips import restored, unrounded
from capcli.panels.shapes import Floats, holds

TICK_SLACK, LABEL_SLACK = 0.12, 0.3  # ems by which a tick, or a label without one, may be off its scale
ROUNDING = 0.006  # of an axis, since labels are rounded
FEWEST_UNTICKED = 4  # labels on a scale, where others are off it: any three may fit by chance
FLUSH = 0.25  # ems by which the ends of two labels of one axis differ, at most
COVERED = 0.3  # of a side, at least, lies between its first and last label


def numeric_ruler(side: Side, words: Words) -> Ruler | None:
    beside = side.beside(words)
    if len(beside) < 2:
        return None
    if sum(is_date(word.text) for word in beside) > 1:
        return _dates(side, beside, words)
    numbers = [word for word in beside if number_in(word.text) is not None]
    row = first_row(side, numbers)
    if len(row) < 2:
        return None
    depth = min(side.out(word.box)[1] for word in row)
    if sum(word not in numbers and side.out(word.box)[0] < depth for word in beside) > len(row):
        return None
    labels = [word.text for word in row]
    slack = LABEL_SLACK * row[len(row) // 2].size
    values = restored(labels, anchors(side, row), slack) if row[0].recognised else values_in(labels)
    ruler = _fitted(side, row, unrounded(labels, values, anchors(side, row)))
    return ruler and _with_offset(ruler, side, words)


def _dates(side: Side, beside: list[Word], words: Words) -> Ruler | None:
    """The year may be printed once, under the labels."""
    row = first_row(side, beside)
    under = [
        word for word in side.beside(words, reach=3.5) if word not in row and re.fullmatch(r"(19|20)\d\d", word.text)
    ]
    under.sort(key=lambda word: side.middle(word.box))
    years = years_in([word.text for word in row], int(under[-1].text) if under else None)
    if len(row) < 3 or None in years:
        return None
    ruler = _fitted(side, row, [year or 0.0 for year in years])
    return ruler and replace(ruler, dated=True, notes=tuple(under))


def _fitted(side: Side, row: list[Word], values: list[float]) -> Ruler | None:
    em = row[len(row) // 2].size
    ticks, middles = side.ticks(em), anchors(side, row)
    exact = snapped(middles, ticks, em)
    low, high = side.along(side.frame)
    ticked = [index for index, place in enumerate(exact) if place is not None]
    is_telling = len(row) > 2 or all(word.text.startswith("10^") for word in row) or _rises_from_zero(side, row, values)
    trials = [(list(range(len(row))), middles, LABEL_SLACK * em)] if is_telling else []
    if len(ticked) >= max(2, 0.7 * len(row)):
        trials.insert(0, (ticked, [exact[index] or 0.0 for index in ticked], TICK_SLACK * em))
    for chosen, places, slack in trials:
        if len(chosen) == 2:
            fit = _from_two(places, [values[index] for index in chosen], [row[index] for index in chosen], ticks)
        else:
            fit = _from_many(
                places,
                [values[index] for index in chosen],
                max(slack, ROUNDING * (high - low), _rounding(row, values, places)),
                is_vertical=side.is_vertical,
            )
        if fit and places is middles and len(fit.kept) < min(len(row), FEWEST_UNTICKED):
            continue
        if fit and places[fit.kept[-1]] - places[fit.kept[0]] >= COVERED * (high - low):
            at, names = zip(*((places[index], row[chosen[index]].text) for index in fit.kept), strict=True)
            # The last label of the next plot may be in line with these.
            own = tuple(word for word in row if word.text in names or low < side.middle(word.box) < high)
            return Ruler(fit.scale, at, names, own, fit.slope, fit.start, places is not middles)
    return None


def _rises_from_zero(side: Side, row: Sequence[Word], values: Sequence[float]) -> bool:
    """No log scale has a zero, so one more label, set flush with it, is enough."""
    top, bottom = (side.out(word.box)[0] for word in row)
    return side.edge == "left" and values[0] > values[1] == 0 and abs(top - bottom) < FLUSH * row[0].size


def _rounding(row: Sequence[Word], values: Sequence[float], places: Sequence[float]) -> float:
    """How far evenly spaced labels are off because they have too few decimals, as 0.82, 0.85, 0.88 and 0.90 have."""
    decimals, steps = max(len(word.text.partition(".")[2]) for word in row), np.diff(places)
    if not decimals or len(steps) < 4 or np.ptp(steps) > 0.05 * steps.mean() or values[0] == values[-1]:
        return 0.0
    half_digit = 0.55 * 10.0**-decimals * (places[-1] - places[0]) / abs(values[-1] - values[0])
    return half_digit if half_digit < 0.25 * steps.mean() else 0.0


def _from_many(places: list[float], values: list[float], slack: float, *, is_vertical: bool) -> Fit | None:
    fit = fit_scale(places, values, slack)
    if fit and len(fit.kept) == len(values):
        return fit
    # A font may lack its minus sign, and then the labels fall to zero and rise again.
    if 0 in values[1:-1] and min(values) == 0:
        signed = [value if index >= values.index(0) else -value for index, value in enumerate(values)]
        mended = fit_scale(places, [-value for value in signed] if is_vertical else signed, slack)
        return mended if mended and len(mended.kept) == len(values) else fit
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
    ticks = ticks[(ticks[:, 0] >= places[0]) & (ticks[:, 0] <= places[1])]
    short = ticks[ticks[:, 1] < row[0].size, 0]  # Data may meet the axis too.
    between = np.unique((short if len(short) > 4 else ticks[:, 0]).round(2))
    gaps = np.diff(between)
    is_uneven = len(gaps) > 3 and gaps.max() > 2.5 * gaps.min()
    decades = min(values) > 0 and all(math.log10(value) % 1 == 0 for value in values)
    if is_uneven and min(values) <= 0:
        return None
    return fit_pair(places, values, is_log=is_uneven or decades or (min(values) > 0 and "^" in row[0].text))


def _with_offset(ruler: Ruler, side: Side, words: Words) -> Ruler:
    """A factor stands at the top of a vertical axis, or after the end of a horizontal one. It may be in the frame."""
    frame, em, (x0, y0, x1, y1) = side.frame, ruler.em, words.boxes.T
    if side.is_vertical:
        at = frame.x0 if side.edge == "left" else frame.x1
        near = (abs(y1 - frame.y0 + 0.6 * em) < 1.1 * em) & (x0 < at + 1.5 * em) & (x1 > at - 1.5 * em)
        corner = Box(at, frame.y0, at, frame.y0)
    else:
        near = (abs(y0 - frame.y1 - 1.4 * em) < 1.7 * em) & (x1 > frame.x1 - 1.5 * em) & (x0 < frame.x1 + 2 * em)
        corner = Box(frame.x1, frame.y1, frame.x1, frame.y1)
    # In the frame, a number without a sign of multiplication may be a datum's label.
    inside = (
        word
        for word in words.all
        if word.text.startswith(("x", "×")) and word.box.gap(corner) < em and holds(frame, word.box)
    )
    for word in (*words.chosen(near), *inside):
        is_label = word in ruler.words and word.text in ruler.names
        # A power without its sign of multiplication may be a label of the next plot.
        is_label |= word.text.startswith("10^") and any(
            other.text.startswith("10^") and other.text != word.text and 0 < other.box.gap(word.box) < 6 * em
            for other in words.all
        )
        is_log = ruler.scale == "log"
        if not (is_label or (is_log and "^" in ruler.names[0])) and (offset := offset_in(word.text)):
            factor, addend = offset
            slope, start = ruler.slope * factor, ruler.start * factor + addend
            if is_log:
                slope, start = ruler.slope, ruler.start + math.log10(factor)
            return replace(
                ruler,
                slope=slope,
                start=start,
                words=tuple(each for each in ruler.words if each != word),
                notes=(word,),
            )
    return ruler
