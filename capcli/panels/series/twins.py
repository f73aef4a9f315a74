"""Which of two vertical axes a series is read on."""

import re
from collections.abc import Sequence
from typing import Literal

from capcli.panels import shapes
from capcli.panels.axes.rulers import Ruler
from capcli.panels.series.drawn import Drawn

Which = Literal["y", "y2"]
_SIDES: tuple[tuple[Which, str], ...] = (("y", r"\b(left|lhs)\b"), ("y2", r"\b(right|rhs)\b"))


def is_mirror(y: Ruler, y2: Ruler) -> bool:
    """Whether the right side only repeats the left."""
    if not (y.is_numeric and y2.is_numeric):
        return False
    extent = abs(y.value(y.places[0]) - y.value(y.places[-1]))
    return all(abs(y.value(place) - y2.value(place)) < 0.01 * extent for place in y2.places)


def axes_of(series: Sequence[Drawn], rulers: tuple[Ruler, Ruler], titles: tuple[str, str]) -> list[Which | None]:
    """By the colour of an axis's labels, or by the words that a name has in common with its title."""
    found = [_by_colour(each, rulers) or _by_name(each, titles) for each in series]
    if len(found) == 2 and found.count(None) == 1:
        other: Which = "y" if "y2" in found else "y2"
        return [each or other for each in found]
    return found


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
    ours, left, right = ({word[:4] for word in re.findall(r"\w{2,}", text.casefold())} for text in (name, *titles))
    is_left, is_right = bool(ours & left - right), bool(ours & right - left)
    return None if is_left == is_right else "y" if is_left else "y2"
