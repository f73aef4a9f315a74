"""The scale of bars that have no axis, from the values that are printed at their ends."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from capcli.documents.sheet import Mark, Word
from capcli.geometry import Box, hull
from capcli.panels.axes.numbers import number_in
from capcli.panels.axes.rulers import Ruler, fit_scale
from capcli.panels.shapes import is_rectangle, transposed

FEWEST_BARS, MOST_BARS = 3, 200
LABEL_REACH = 1.6  # ems from a bar's end to its value
ROUNDING = 0.015  # of the longest bar, since the values are rounded


def printed_scales(marks: Sequence[Mark], words: Sequence[Word], em: float) -> Iterator[tuple[Box, Ruler, bool]]:
    """Each with the box of its bars, and whether they are horizontal."""
    numbers = [(word, value) for word in words if (value := number_in(word.text)) is not None]
    if len(numbers) < FEWEST_BARS:
        return
    boxes = {mark.box for mark in marks if mark.fill and mark.box.area > 0.1 * em**2 and is_rectangle(mark)}
    for horizontal in (False, True):
        rows: defaultdict[tuple[int, int], list[Box]] = defaultdict(list)
        for box in boxes:
            base, thickness = (box.x0, box.height) if horizontal else (box.y1, box.width)
            rows[round(4 * base / em), round(2 * thickness / em)].append(box)
        for bars in rows.values():
            if FEWEST_BARS <= len(bars) <= MOST_BARS and (ruler := _scale(bars, numbers, em, horizontal=horizontal)):
                yield hull(bars), ruler, horizontal


def _scale(bars: Sequence[Box], numbers: Sequence[tuple[Word, float]], em: float, *, horizontal: bool) -> Ruler | None:
    """Every bar has a value, and all of them agree."""
    turned = [(transposed(word.box) if horizontal else word.box, word, value) for word, value in numbers]
    ends: dict[float, tuple[float, Word]] = {}
    labels = []
    for bar in map(transposed, bars) if horizontal else bars:
        end = bar.y1 if horizontal else bar.y0
        near = [
            (gap, value, word)
            for box, word, value in turned
            if abs(box.centre_x - bar.centre_x) < 0.3 * bar.width
            and (gap := max(box.y0 - end, end - box.y1)) < LABEL_REACH * em
        ]
        if not near:
            return None
        _, value, word = min(near, key=lambda each: each[0])
        ends[value] = end, word
        labels.append(word)
    values = sorted(ends, key=lambda value: ends[value][0])
    places, longest = [ends[value][0] for value in values], max(bar.width if horizontal else bar.height for bar in bars)
    fit = fit_scale(places, values, ROUNDING * longest) if len(values) >= FEWEST_BARS else None
    if not fit or fit.scale != "linear" or len(fit.kept) < len(values) or (fit.slope > 0) != horizontal:
        return None
    names = tuple(ends[value][1].text for value in values)
    return Ruler("linear", tuple(places), names, tuple(labels), fit.slope, fit.start)
