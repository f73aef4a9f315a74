"""The boxes that may be a plot's area. Their labels decide which are."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from capcli.documents.sheet import Sheet, Word
from capcli.geometry import Box, hull
from capcli.panels.axes.numbers import number_in
from capcli.panels.axes.rules import Rules
from capcli.panels.shapes import Floats, holds, is_rectangle, table, transposed, visible_box

SMALLEST = 2.0  # ems along each side of a plot
CORNER_GAP = 1.6  # ems by which two axes may stop short of their corner
OVERSHOOT = 2.0  # ems by which they may run past it
IN_LINE = 0.25  # ems by which the edges of plots that share an axis may differ
LABEL_GAP = 1.5  # ems from an axis line to its labels
SMALLEST_FACET = 4.0  # ems; the sides of bars and boxes are as alike as the axes of facets
MOST_FRAMES = 1_500
MOST_CROSSES = 12
MOST_RULES = 600  # in each direction


class Frame(NamedTuple):
    box: Box
    certainty: int
    """2 if drawn as a box or as two axes that meet; 1 for a clip, or axes that stop short or cross; 0 if inferred."""
    crossing: float | None = None
    """Where its level axis lies, if the two axes cross."""


def possible_frames(sheet: Sheet, rules: Rules, em: float) -> list[Frame]:
    least = SMALLEST * em
    large = (mark for mark in sheet.marks if mark.box.width >= least and mark.box.height >= least)
    corners = list(_corners(rules, em))
    drawn = [*(visible_box(mark) for mark in large if is_rectangle(mark)), *(box for box, meet in corners if meet)]
    recognised = [word.box for word in sheet.words if word.recognised]
    # A picture with print in it is a whole chart, and not the area of its data.
    pictures = [each.box for each in sheet.pictures if sum(holds(each.box, box) for box in recognised) < 3]
    clips = [*dict.fromkeys(mark.clip for mark in sheet.marks if mark.clip), *pictures]
    columns, rows = _columns_and_rows(sheet.words)
    cornered = list(dict.fromkeys(box for box, _ in corners))
    likely = [*clips, *cornered, *_facets(cornered, sheet.words, rules, em), *_storeys(cornered, columns, rules, em)]
    frames: dict[tuple[int, ...], Frame] = {}
    for certainty, boxes in ((2, drawn), (1, likely), (0, _inferred(sheet, columns, rows, rules))):
        for box in boxes:
            if min(box.width, box.height) >= least:
                frames.setdefault(tuple(round(side * 4 / em) for side in box), Frame(box, certainty))
    if any(mark.traced for mark in sheet.marks):  # the edges of bars and boxes pass for a grid in pixels
        frames = {key: each for key, each in frames.items() if each.certainty or not _is_part(each.box, drawn, em)}
    return sorted([*frames.values(), *_crosses(rules, em)], key=lambda frame: -frame.box.area)[:MOST_FRAMES]


def frames_without_lines(words: Sequence[Word], sheet: Box) -> Iterator[Frame]:
    """A column and a row of numbers still make a corner. A table has words between them."""
    for column, row in product(*_columns_and_rows(words)):
        side, foot, em = hull(word.box for word in column), hull(word.box for word in row), column[0].size
        rise, stride = side.height / (len(column) - 1), foot.width / (len(row) - 1)
        if -0.5 * em < foot.y0 - side.y1 < rise + em and -em < foot.x0 - side.x1 < stride + em:
            # Data goes on a little past the last labels.
            box = Box(side.x1 + 0.3 * em, side.y0 - 0.3 * rise, foot.x1 + 0.3 * stride, foot.y0 - 0.3 * em)
            if sum(holds(box, word.box) for word in words) < len(column) + len(row):
                yield Frame(box.clipped(sheet) or box, 0)


def _columns_and_rows(words: Sequence[Word]) -> tuple[list[list[Word]], list[list[Word]]]:
    numbers = [(word, value) for word in words if (value := number_in(word.text)) is not None]
    return list(_runs(numbers, vertical=True)), list(_runs(numbers, vertical=False))


def _crosses(rules: Rules, em: float) -> Iterator[Frame]:
    """Only where there is no grid, all of whose lines cross."""
    level, upright = _long(rules.level, em), _long(rules.upright, em)
    for x, top, bottom in upright[:MOST_CROSSES].tolist():
        y, left, right = level.T
        met = level[(left < x - 0.6 * em) & (right > x + 2 * em) & (y > top + 2 * em) & (y < bottom + 0.2 * em)]
        if len(met) == 1:
            at, start, end = met[0].tolist()
            if x - start < OVERSHOOT * em > bottom - at:
                yield Frame(Box(x, top, end, at), 2)
            else:
                yield Frame(Box(start, top, end, bottom), 1, at)


def _is_part(box: Box, drawn: Iterable[Box], em: float) -> bool:
    """Whether a drawn frame holds it, and either starts at the same axis or is nearly the same."""
    holding = (each for each in drawn if box.share_in(each) > 0.8)
    return any(abs(box.x0 - each.x0) < 1.3 * em or each.share_in(box) > 0.9 for each in holding)


def _long(rules: Floats, em: float) -> Floats:
    long = rules[rules[:, 2] - rules[:, 1] >= SMALLEST * em]
    return long[np.argsort(long[:, 1] - long[:, 2], kind="stable")[:MOST_RULES]]


def _corners(rules: Rules, em: float) -> Iterator[tuple[Box, bool]]:
    """An upright rule with a level one at its foot, or across it as the zero line of bars is, and whether they meet."""
    level, upright = _long(rules.level, em), _long(rules.upright, em)
    y, left, right = level.T
    for x, top, bottom in upright.tolist():
        starts_here = (left - x > -0.6 * em) & (left - x < CORNER_GAP * em)
        meeting = np.flatnonzero(starts_here & (y > top - 0.3 * em) & (y < bottom + CORNER_GAP * em))
        if len(meeting):
            lowest = meeting[y[meeting] > y[meeting].max() - 0.1 * em]
            index = lowest[right[lowest].argmax()]
            foot = float(y[index]) if y[index] > bottom - 0.6 * em else bottom
            yield Box(x, top, float(right[index]), foot), bool(left[index] - x < 0.2 * em > y[index] - bottom)


def _facets(corners: Sequence[Box], words: Sequence[Word], rules: Rules, em: float) -> Iterator[Box]:
    """A grid may have axis lines only on its left and under each column, as long as those that meet in its corner."""
    large = [box for box in corners if min(box.width, box.height) > SMALLEST_FACET * em]
    boxes, slack = table(word.box for word in words), IN_LINE * em
    feet = _with_labels(_long(rules.level, em), boxes[:, 1], boxes[:, ::2].mean(axis=1), LABEL_GAP * em)
    sides = _with_labels(_long(rules.upright, em), boxes[:, 2], boxes[:, 1::2].mean(axis=1), -LABEL_GAP * em)
    for x0, y0, x1, y1 in large:
        columns = feet[(abs(feet[:, 2] - feet[:, 1] - (x1 - x0)) < slack) & (feet[:, 0] < y1 + slack)]
        rows = sides[(abs(sides[:, 2] - sides[:, 1] - (y1 - y0)) < slack) & (abs(sides[:, 0] - x0) < slack)]
        if not (abs(columns[:, :2] - (y1, x0)).max(axis=1) < slack).any():
            continue
        for foot, left, right in columns[columns[:, 1] > x0 - slack].tolist():
            if (abs(rows[:, 2] - foot) < slack).any():
                yield from (Box(left, top, right, end) for _, top, end in rows.tolist() if end < foot + slack)


def _with_labels(lines: Floats, edges: Floats, middles: Floats, reach: float) -> Floats:
    """The rules that have several words along them, whose near edges are within reach."""
    at, start, end = lines.T[:, :, None]
    gaps = (edges - at) / reach
    return np.asarray(lines[((gaps > 0) & (gaps < 1) & (middles >= start) & (middles <= end)).sum(axis=1) > 1])


def _storeys(corners: Sequence[Box], columns: Sequence[list[Word]], rules: Rules, em: float) -> Iterator[Box]:
    """Plots that stand on each other have one upright between them, along which the numbers start again."""
    slack, (y, left, right) = IN_LINE * em, rules.level.T
    for box in corners if len(columns) > 1 else ():
        own = [run for run in columns if 0 < box.x0 - run[0].box.x1 < LABEL_GAP * em]
        own = [run for run in own if box.y0 - em < run[0].box.centre_y and run[-1].box.centre_y < box.y1 + em]
        # Those of a broken axis go on falling.
        if not any((number_in(b[0].text) or 0) > (number_in(a[-1].text) or 0) for a, b in pairwise(own)):
            continue
        floors = np.append(y[(abs(left - box.x0) < slack) & (abs(right - box.x1) < slack)], box.y0)
        for run in own:
            above, below = floors[floors < run[0].box.centre_y + slack], floors[floors > run[-1].box.centre_y - slack]
            if len(above) and len(below):
                yield box._replace(y0=float(above.max()), y1=float(below.min()))


def _inferred(sheet: Sheet, columns: Sequence[list[Word]], rows: Sequence[list[Word]], rules: Rules) -> Iterator[Box]:
    """From a run of numbers across the grid lines that start at it, or else across the marks that follow it."""
    marks = table(visible_box(mark) for mark in sheet.marks)
    for run in columns:
        yield from _spanned([word.box for word in run], run[0].size, rules.level, marks)
    for run in rows:
        # Mirrored, a row of numbers under a plot is a column on its left.
        labels = [_mirrored(word.box) for word in run]
        upright = rules.upright[:, [0, 2, 1]] * (1, -1, -1)
        for box in _spanned(labels, run[0].size, upright, marks[:, [3, 0, 1, 2]] * (-1, 1, -1, 1)):
            yield transposed(Box(-box.x1, box.y0, -box.x0, box.y1))


def _mirrored(box: Box) -> Box:
    return Box(-box.y1, box.x0, -box.y0, box.x1)


def _spanned(labels: list[Box], em: float, level: Floats, marks: Floats) -> Iterator[Box]:
    edge, top, bottom = hull(labels).x1, labels[0].centre_y, labels[-1].centre_y
    step = (bottom - top) / (len(labels) - 1)
    y, left, right = level.T
    grid = level[(abs(left - edge - em) < 1.3 * em) & (right - left > 3 * em) & (y > top - step) & (y < bottom + step)]
    is_level = (marks[:, 1] > top - step) & (marks[:, 3] < bottom + step) & (marks[:, 0] > edge)
    following = marks[is_level][np.argsort(marks[is_level, 0])]
    if len(grid):
        start, end = float(np.median(grid[:, 1])), float(np.median(grid[:, 2]))
        inside = following[following[:, 2] <= end + 0.1 * em]
        inside = inside[inside[:, 3] - inside[:, 1] > 1.5 * em]
        top, bottom = inside[:, 1].min(initial=top), inside[:, 3].max(initial=bottom)
        yield Box(start, float(min(top, grid[:, 0].min())), end, float(max(bottom, grid[:, 0].max())))
    elif len(following) and following[0, 0] < edge + 4 * em:
        reach = np.maximum.accumulate(following[:, 2])
        breaks = np.flatnonzero(following[1:, 0] - reach[:-1] > 4 * em)
        near = following[: breaks[0] + 1 if len(breaks) else None]
        start = min(float(near[0, 0]), edge + em)
        yield Box(start, min(top, near[:, 1].min()), float(near[:, 2].max()), max(bottom, near[:, 3].max()))


def _goes_on(run: list[tuple[Word, Box, float]], step: float, value: float) -> bool:
    """At the same step or, where crowded labels are left out, at the same scale."""
    if len(run) < 2:
        return True
    (_, first, earlier), (_, last, before) = run[-2:]
    usual = last.centre_y - first.centre_y
    return abs(step - usual) < 0.15 * step or abs(step - usual * (value - before) / (before - earlier)) < 0.03 * step


def _runs(numbers: Iterable[tuple[Word, float]], *, vertical: bool) -> Iterator[list[Word]]:
    """Three or more numbers in line, at even steps and in order."""
    runs: list[list[tuple[Word, Box, float]]] = []
    placed = [(word, word.box if vertical else transposed(word.box), value) for word, value in numbers]
    for word, box, value in sorted(placed, key=lambda each: each[1].centre_y):
        for run in reversed(runs[-60:]):
            _, last, before = run[-1]
            step = box.centre_y - last.centre_y
            is_in_line = box.x_overlap(last) > 0.6 * min(box.width, last.width) and step > 0.5 * word.size
            if is_in_line and (value < before if vertical else value > before) and _goes_on(run, step, value):
                run.append((word, box, value))
                break
        else:
            runs.append([(word, box, value)])
    return ([word for word, _, _ in run] for run in runs if len(run) >= 3)
