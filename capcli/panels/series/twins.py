"""Which of two vertical axes a series is read on."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from capcli.documents.sheet import Mark
from capcli.geometry import Box
from capcli.panels import shapes
from capcli.panels.axes.rulers import Ruler
from capcli.panels.plots import Plot
from capcli.panels.series.drawn import Drawn

Which = Literal["y", "y2"]
_SIDES: tuple[tuple[Which, str], ...] = (("y", r"\b(left|lhs)\b"), ("y2", r"\b(right|rhs)\b"))


def is_mirror(y: Ruler, y2: Ruler) -> bool:
    """Whether the right side only repeats the left."""
    if not (y.is_numeric and y2.is_numeric):
        return False
    extent = abs(y.value(y.places[0]) - y.value(y.places[-1]))
    return all(abs(y.value(place) - y2.value(place)) < 0.01 * extent for place in y2.places)


class Twins(NamedTuple):
    rulers: tuple[Ruler, Ruler]
    titles: tuple[str, str]
    painted: Sequence[int]
    """When the strokes and ticks of the two sides were painted."""


def twins_of(plot: Plot, titles: tuple[str, str], marks: Sequence[Mark]) -> Twins | None:
    if not (plot.y and plot.y2):
        return None
    frame, reach = plot.frame, 0.7 * plot.em
    sides = [Box(x, frame.y0, x, frame.y1).padded(reach) for x in (frame.x0, frame.x1)]
    strokes = (mark for mark in marks if len(mark.points) == 2 and mark.path >= 0)
    painted = [
        mark.path
        for mark in strokes
        for side in sides
        if mark.box.clipped(side) == mark.box and mark.box.gap(side.padded(-reach)) < 0.1 * reach
    ]
    return Twins((plot.y, plot.y2), titles, painted)


def axes_of(series: Sequence[Drawn], twins: Twins) -> dict[Drawn, Which | None]:
    """By the colour of an axis's labels, by the words that a name has in common with its title, or by painting."""
    found = {each: _by_colour(each, twins.rulers) or _by_name(each, twins.titles) for each in series}
    sides = list(found.values())
    if len(sides) == 2 and sides.count(None) == 1:
        return {each: side or ("y" if "y2" in sides else "y2") for each, side in found.items()}
    ordered = _by_painting(series, twins.painted)
    return {**found, **ordered} if all(found[each] in (side, None) for each, side in ordered.items()) else found


def _by_painting(series: Sequence[Drawn], painted: Sequence[int]) -> dict[Drawn, Which]:
    """The left axis and its series are painted first. Where they end shows by a change of axis, or of kind."""
    when = {
        each: mark.path
        for each in series
        if (mark := each.style.line or each.style.patch or (each.style.dot and each.style.dot.marks[0]))
    }
    order = sorted(when.values())
    cuts = [after for before, after in pairwise(order) if any(before < path < after for path in painted)]
    if len(series) == 2 and bool(series[0].style.patch) != bool(series[1].style.patch):
        cuts = order[1:]
    if len(cuts) != 1 or order[0] < 0:
        return {}
    return {each: "y" if path < cuts[0] else "y2" for each, path in when.items()}


def _by_colour(each: Drawn, rulers: tuple[Ruler, Ruler]) -> Which | None:
    ours, (left, right) = each.style.colour, (ruler.words[0].colour for ruler in rulers)
    if not (ours and left and right) or shapes.difference(left, right) < 40:
        return None
    is_left, is_right = (shapes.difference(ours, side) < 40 or shapes.is_tint(ours, side) for side in (left, right))
    return None if is_left == is_right else "y" if is_left else "y2"


def _by_name(each: Drawn, titles: tuple[str, str]) -> Which | None:
    name = (each.name or "").casefold()
    for which, pattern in _SIDES:
        if re.search(pattern, name):
            return which
    # A symbol is too short to count as a word, as in "E" for "E (kJ/mol)".
    is_left, is_right = (bool(name) and re.split(r"\s*[(\[,]|\s/", title)[0] == each.name for title in titles)
    if is_left != is_right:
        return "y" if is_left else "y2"
    ours, left, right = ({word[:4] for word in re.findall(r"\w{2,}", text.casefold())} for text in (name, *titles))
    is_left, is_right = bool(ours & left - right), bool(ours & right - left)
    return None if is_left == is_right else "y" if is_left else "y2"
