"""Find a figure's plots: the frames that have axes."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from capcli.documents.sheet import Mark, Sheet, Word
from capcli.geometry import Box, hull
from capcli.panels.axes.categories import category_ruler
from capcli.panels.axes.frames import IN_LINE, Frame, frames_without_lines, possible_frames
from capcli.panels.axes.numbers import number_in
from capcli.panels.axes.numeric import numeric_ruler
from capcli.panels.axes.printed import printed_scales
from capcli.panels.axes.rulers import AGREEING, Ruler
from capcli.panels.axes.rules import Rules, rules_of
from capcli.panels.axes.sides import Edge, Side, Words
from capcli.panels.shapes import holds, is_white, table, text_size

MOST_PLOTS, MOST_NODES = 150, 2_000
INSET = 0.45  # of a plot's area, at most, is taken by a plot inside it
SHORTEST_BASE = 8.0  # ems; a shorter line under bars is the foot of one, or of a group
FEWEST_ROWS = 4  # names on the right of a frame that are its axis; fewer may be the names of lines


@dataclass(frozen=True, eq=False)
class Plot:
    frame: Box
    x: Ruler | None
    y: Ruler | None
    y2: Ruler | None
    em: float
    rules: Rules
    words: tuple[Word, ...] = ()
    """The labels along its own sides, without those of an axis that it shares."""
    unscaled: bool = False
    """Whether it was known by its marks, since it has too few labels."""

    @property
    def box(self) -> Box:
        return hull([self.frame, *(word.box for word in self.words)])

    def side(self, edge: Edge) -> Side:
        return Side(self.frame, edge, self.rules)


def find_plots(sheet: Sheet, *, needs_marks: bool = False) -> list[Plot]:
    """With `needs_marks`, labels alone make no plot."""
    if len(sheet.words) < 4:
        return []
    em = text_size(sheet)
    rules, words = rules_of(sheet, em), Words(not_in_nodes(sheet, em))
    frames = possible_frames(sheet, rules, em)
    labelled = [(plot, frame) for frame in frames if (plot := _labelled(frame, rules, words))]
    drawn = [plot for plot, frame in labelled if frame.certainty]
    labelled = [(plot, frame) for plot, frame in labelled if frame.certainty or not _takes_in(plot, drawn)]
    plots: list[Plot] = []
    taken: set[Word] = set()
    for plot, _ in sorted(labelled, key=lambda pair: _merit(*pair), reverse=True):
        if len(plots) < MOST_PLOTS and taken.isdisjoint(plot.words) and all(_can_both_be(plot, p) for p in plots):
            plots.append(plot)
            taken.update(plot.words)
    if not needs_marks:
        plots += _without_lines(sheet.box, plots, Words([word for word in words.all if word not in taken]), rules)
        taken.update(word for plot in plots for word in plot.words)
    plots = [_with_right_axis(_without_borrowed(plot, plots), words, taken) for plot in plots]
    loose = Words([word for word in words.all if word not in taken])
    for _ in range(2):  # The far corner of a grid is in line only with other plots that lack numbers.
        plots += [_without_borrowed(_with_names(plot, loose), plots) for plot in _unlabelled(frames, plots)]
    plots = [_sharing(plot, plots, words) for plot in plots]
    return _with_printed_scales(sheet, plots, words, rules, em)


def _without_lines(sheet: Box, plots: Sequence[Plot], loose: Words, rules: Rules) -> list[Plot]:
    """Labels say little of where a frame ends, so this is the last resort."""
    found = list(plots)
    for frame in frames_without_lines(loose.all, sheet):
        is_apart = len(found) < MOST_PLOTS and all(frame.box.gap(other.frame) > 0 for other in found)
        if is_apart and (plot := _labelled(frame, rules, loose)) and plot.x and plot.y:
            found.append(plot)
    return found[len(plots) :]


def _takes_in(plot: Plot, drawn: Sequence[Plot]) -> bool:
    """Whether it runs on from one plot, whose labels it has, over another of the same size."""
    inside = [other for other in drawn if other.frame.share_in(plot.frame) > 0.9]
    sharing = (other for other in inside if not set(other.words).isdisjoint(plot.words))
    pairs = ((one.frame, other.frame) for one in sharing for other in inside)
    return any(a.gap(b) > 0 and abs(a.width - b.width) + abs(a.height - b.height) < plot.em for a, b in pairs)


def _with_printed_scales(sheet: Sheet, plots: Sequence[Plot], words: Words, rules: Rules, em: float) -> list[Plot]:
    """Years under upright bars pass for a plot's only scale, but the values on the bars say more."""
    scaled = [plot for plot in plots if plot.y and (plot.y.is_numeric or plot.y.ticked)]
    taken = {word for plot in scaled for word in plot.words}
    printed = list(_without_axis(sheet, scaled, Words([word for word in words.all if word not in taken]), rules, em))
    level = [each for each in printed if each.x and each.x.is_numeric]
    printed = [each for each in printed if each not in level or all(_can_both_be(each, plot) for plot in plots)]
    return [*(plot for plot in plots if plot in scaled or all(_can_both_be(plot, each) for each in printed)), *printed]


def _by_base_line(marks: Sequence[Mark], rules: Rules, em: float) -> list[list[Mark]]:
    """Bars in one row belong to several plots if they stand on several lines."""
    filled = [mark for mark in marks if mark.fill and len(mark.points) < 9]
    x0, _, x1, y1 = table(mark.box for mark in filled).T
    lines, slack = np.full(len(filled), -1), IN_LINE * em
    long = rules.level[rules.level[:, 2] - rules.level[:, 1] > SHORTEST_BASE * em][:MOST_PLOTS]
    for index, (y, left, right) in enumerate(long[np.argsort(long[:, 2] - long[:, 1])].tolist()):
        lines[(abs(y1 - y) < slack) & (x0 > left - slack) & (x1 < right + slack)] = index
    return [[filled[at] for at in np.flatnonzero(lines == line).tolist()] for line in np.unique(lines).tolist()]


def _without_axis(sheet: Sheet, plots: Sequence[Plot], loose: Words, rules: Rules, em: float) -> Iterator[Plot]:
    free = [word for word in loose.all if not any(holds(plot.frame, word.box) for plot in plots)]
    whole = list(printed_scales(sheet.marks, free, em))
    parts = [each for marks in _by_base_line(sheet.marks, rules, em) for each in printed_scales(marks, free, em)]
    upright = [each for each in parts if not each[2]]
    undivided = [each for each in whole if not any(bars.share_in(each[0]) > 0.9 for bars, _, _ in upright)]
    for bars, ruler, horizontal in (*upright, *undivided):
        grown = hull([bars, *(word.box for word in ruler.words)]).padded(0.5 * em)
        frame = grown._replace(x0=bars.x0) if horizontal else grown._replace(y1=bars.y1)
        if names := category_ruler(Side(frame, "left" if horizontal else "bottom", rules), loose):
            x, y = (ruler, names) if horizontal else (names, ruler)
            yield Plot(frame, x, y, None, ruler.em, rules, ruler.words + names.words)


def not_in_nodes(sheet: Sheet, em: float) -> list[Word]:
    """A word in a small shape of its own is a diagram's."""
    outlines = (mark.box for mark in sheet.marks if mark.closed and not is_white(mark.stroke))
    nodes = table(box for box in outlines if 0.9 * em < box.height < 3 * em > box.width)
    boxes = table(word.box for word in sheet.words)[:, None]
    margins = (boxes - nodes[:MOST_NODES]) * (1, 1, -1, -1)
    inside = (margins.min(axis=2) > 0).sum(axis=1)
    return [word for word, is_node in zip(sheet.words, inside.tolist(), strict=True) if not is_node]


def _labelled(frame: Frame, rules: Rules, words: Words) -> Plot | None:
    left, top, bottom = (Side(frame.box, edge, rules) for edge in ("left", "top", "bottom"))
    x, y = numeric_ruler(bottom, words), numeric_ruler(left, words)
    if not (y or x or frame.certainty):
        return None
    if frame.crossing and not (x or y):
        x = numeric_ruler(Side(frame.box._replace(y1=frame.crossing), "bottom", rules), words)
    x = x or (y and _at_zero(y, frame.box, "bottom", rules, words))
    y = y or (x and _at_zero(x, frame.box, "left", rules, words))
    x = x or category_ruler(bottom, words)
    y = y or category_ruler(left, words)
    x = x or (y and _at_zero(y, frame.box, "bottom", rules, words, category_ruler))
    if y and not x:
        above = numeric_ruler(top, words) or category_ruler(top, words)
        x = above if above and (above.ticked or not y.is_numeric) and _is_own_axis(above, top) else None
    if x and not (y or x.is_numeric):
        right = Side(frame.box, "right", rules)
        rows = category_ruler(right, words)
        is_named = rows and sum(number_in(name) is None for name in rows.names) >= FEWEST_ROWS
        y = rows if rows and is_named and _is_own_axis(rows, right) else None
    rulers = [ruler for ruler in (x, y) if ruler]
    is_sure = any(ruler.is_numeric and len(ruler.places) > 2 for ruler in rulers)
    is_partial = not (x and y) and not frame.certainty and not any(ruler.ticked for ruler in rulers)
    if is_partial or not (is_sure or (x and y and frame.certainty)):
        return None
    return Plot(
        frame.box,
        x,
        y,
        None,
        rulers[0].em,
        rules,
        tuple(word for ruler in rulers for word in ruler.words + ruler.notes),
    )


def _at_zero(
    other: Ruler,
    frame: Box,
    edge: Edge,
    rules: Rules,
    words: Words,
    read: Callable[[Side, Words], Ruler | None] = numeric_ruler,
) -> Ruler | None:
    """An axis that runs through the plot, at the other one's zero."""
    if other.scale != "linear":
        return None
    zero, em = other.place(0), other.em
    part = frame._replace(y1=zero) if edge == "bottom" else frame._replace(x0=zero)
    lines, length = (rules.level, frame.width) if edge == "bottom" else (rules.upright, frame.height)
    is_drawn = ((abs(lines[:, 0] - zero) < 0.15 * em) & (lines[:, 2] - lines[:, 1] > 0.9 * length)).any()
    is_inside = min(part.width, part.height) > em and (frame.y1 - zero if edge == "bottom" else zero - frame.x0) > em
    ruler = read(Side(part, edge, rules), words) if is_drawn and is_inside else None
    return ruler if ruler and len(ruler.places) > 2 else None


def _with_right_axis(plot: Plot, words: Words, taken: Collection[Word]) -> Plot:
    side = plot.side("right")
    right = numeric_ruler(side, words)
    if not right or not _is_own_axis(right, side) or any(word in taken for word in right.words):
        return plot
    plot = replace(plot, words=plot.words + right.words + right.notes)
    return replace(plot, y2=right) if plot.y else replace(plot, y=right)


def _with_names(plot: Plot, words: Words) -> Plot:
    x, y = (
        numeric_ruler(side, words) or category_ruler(side, words) for side in (plot.side("bottom"), plot.side("left"))
    )
    return replace(plot, x=x, y=y, words=(x.words if x else ()) + (y.words if y else ()))


def _is_own_axis(ruler: Ruler, side: Side) -> bool:
    """Numbers on the right may as well be a legend's, or the next plot's."""
    gaps = [side.out(word.box)[0] for word in ruler.words if word.text in ruler.names] or [0.0]
    return min(gaps) < (1.6 if ruler.ticked else 1.0) * ruler.em and (not ruler.is_numeric or len(ruler.places) > 2)


def _merit(plot: Plot, frame: Frame) -> tuple[float, ...]:
    rulers = [ruler for ruler in (plot.x, plot.y) if ruler]
    numbers = sum(len(ruler.places) for ruler in rulers if ruler.is_numeric)
    names = sum(len(ruler.places) for ruler in rulers if not ruler.is_numeric)
    # An inferred frame may run on into the next plot, and so gather more names than the true one.
    named = (ruler for ruler in rulers if ruler.ticked and not ruler.is_numeric)
    ticked = sum(number_in(name) is None or frame.certainty > 0 for ruler in named for name in ruler.names)
    is_graph = (
        frame.certainty > 0 and sum(each.is_numeric and each.ticked and len(each.places) > 2 for each in rulers) == 2
    )
    return (
        is_graph,
        numbers + ticked * bool(numbers),
        bool(names),
        frame.certainty > 0,
        names,
        frame.certainty,
        frame.box.area,
    )


def _can_both_be(one: Plot, other: Plot) -> bool:
    small, large = sorted((one, other), key=lambda plot: plot.frame.area)
    inside = small.frame.share_in(large.frame)
    is_whole = small.x and small.y and large.x and (large.y or large.x.ticked)
    is_inset = inside > 0.9 and small.frame.area < INSET * large.frame.area and bool(is_whole)
    return inside < 0.1 or is_inset


def _without_borrowed(plot: Plot, plots: Sequence[Plot]) -> Plot:
    """Words inside another plot are not this one's labels."""
    for name, ruler in (("x", plot.x), ("y", plot.y)):
        apart = (other for other in plots if plot.frame.share_in(other.frame) < 0.5)
        if ruler and any(all(word.box.share_in(p.frame) > 0.9 for word in ruler.words[:3]) for p in apart):
            own = tuple(word for word in plot.words if word not in ruler.words)
            plot = replace(plot, x=None, words=own) if name == "x" else replace(plot, y=None, words=own)
    return plot


def in_one_row(a: Box, b: Box, em: float) -> bool:
    return abs(a.y0 - b.y0) <= IN_LINE * em >= abs(a.y1 - b.y1)


def in_one_column(a: Box, b: Box, em: float) -> bool:
    return abs(a.x0 - b.x0) <= IN_LINE * em >= abs(a.x1 - b.x1)


def _unlabelled(frames: Sequence[Frame], plots: Sequence[Plot]) -> Iterator[Plot]:
    """The inner plots of a grid, whose labels are all on the outer ones."""
    boxes = [plot.frame for plot in plots]
    for box, certainty, _ in sorted(frames, key=lambda frame: -frame.certainty):
        beside = [p for p in plots if in_one_row(p.frame, box, p.em) and abs(p.frame.width - box.width) < p.em]
        over = [p for p in plots if in_one_column(p.frame, box, p.em) and abs(p.frame.height - box.height) < p.em]
        is_free = (beside or over) and certainty and all(box.share_in(other) < 0.05 for other in boxes)
        if is_free and len(boxes) < MOST_PLOTS:
            like = (beside or over)[0]
            plot = Plot(box, None, None, None, like.em, like.rules)
            if (beside and over) or _has_ticks_of(plot, like.y if beside else like.x, "left" if beside else "bottom"):
                boxes.append(box)
                yield plot


def _has_ticks_of(plot: Plot, ruler: Ruler | None, edge: Edge) -> bool:
    ticks = plot.side(edge).ticks(plot.em)[:, 0]
    if not ruler or not len(ticks):
        return False
    # Of four or more grid lines, one may be hidden.
    return bool((abs(np.subtract.outer(ruler.places, ticks)).min(axis=1) < IN_LINE * plot.em).mean() >= AGREEING)


def _sharing(plot: Plot, plots: Sequence[Plot], words: Words) -> Plot:
    """A side without labels takes the axis of a plot in line with it, if its ticks do not say otherwise."""
    if not plot.y:
        row = [p for p in plots if p.y and p.frame.x1 <= plot.frame.centre_x and in_one_row(p.frame, plot.frame, p.em)]
        donor = max(row, key=lambda other: other.frame.x0, default=None)
        plot = replace(plot, y=donor.y) if donor and _is_bare(plot, "left", donor.y, words) else plot
    if not plot.x:
        column = [p for p in plots if p.x and in_one_column(p.frame, plot.frame, p.em)]
        donor = min(column, key=lambda p: (p.frame.y0 < plot.frame.y0, abs(p.frame.y0 - plot.frame.y0)), default=None)
        plot = replace(plot, x=donor.x) if donor and _is_bare(plot, "bottom", donor.x, words) else plot
    return plot


def _is_bare(plot: Plot, edge: Edge, ruler: Ruler | None, words: Words) -> bool:
    side, (low, high) = plot.side(edge), plot.side(edge).along(plot.frame)
    own = side.beside(words, reach=1.2)
    if ruler is None or sum(any(map(str.isdigit, word.text)) or len(own) > 3 for word in own) > 1:
        return False
    if len(own) > 1 and not ruler.is_numeric:  # names of its own, which were not read as an axis
        return False
    ticks = side.ticks(plot.em)
    inner = ticks[(ticks[:, 0] > low + 0.3 * plot.em) & (ticks[:, 0] < high - 0.3 * plot.em)]
    return not ruler.ticked or len(inner) < 2 or _has_ticks_of(plot, ruler, edge)
