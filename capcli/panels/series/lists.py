"""Legends without samples: a list of names, each printed in the colour of its series."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from capcli.documents.sheet import Colour, Word
from capcli.panels.series.drawn import Drawn
from capcli.panels.shapes import SAME_TRACED_COLOUR, difference, is_grey

IN_LINE, LEADING = 0.4, 1.0  # ems by which the edges of a list's lines differ, and between two lines
OWN_COLOUR = 30  # levels by which the names of a list differ, at least
MOST_WORDS = 200


def coloured_list(words: Sequence[Word]) -> dict[str, Colour]:
    """The longest, from its top."""
    columns: list[list[Word]] = []
    for word in sorted((each for each in words[:MOST_WORDS] if not each.angle), key=lambda each: each.box.y0):
        if column := next((each for each in columns if _is_under(word, each[-1])), None):
            column.append(word)
        else:
            columns.append([word])
    return max(map(_names, columns), key=len, default={})


def _is_under(word: Word, last: Word) -> bool:
    a, b, em = word.box, last.box, word.size
    shift = min(abs(a.x0 - b.x0), abs(a.x1 - b.x1), abs(a.centre_x - b.centre_x))
    return shift < IN_LINE * em and a.centre_y > b.y1 and a.y0 - b.y1 < LEADING * em


def _names(column: Sequence[Word]) -> dict[str, Colour]:
    """A black line is a heading, unless it is the only one that has a number as all the coloured ones have."""
    inks = {word.text: word.colour for word in column if word.colour}
    hues = {text: colour for text, colour in inks.items() if not is_grey(colour)}
    if len(hues) < 2 or any(difference(a, b) < OWN_COLOUR for a, b in combinations(hues.values(), 2)):
        return {}
    numbered = {text: colour for text, colour in inks.items() if any(map(str.isdigit, text))}
    return numbered if hues.keys() < numbered.keys() and len(numbered) == len(hues) + 1 else hues


def named_by_list(series: Sequence[Drawn], names: dict[str, Colour]) -> list[Drawn]:
    """Where a name and a series have no other of their colour. Thin print is paler or darker than a line."""
    pairs = [
        (each, name)
        for each in series
        for name, colour in names.items()
        if each.style.colour and not each.is_varied and difference(each.style.colour, colour) <= SAME_TRACED_COLOUR
    ]
    sure = {each: name for each, name in pairs if sum(one is each or other == name for one, other in pairs) == 1}
    return [replace(each, name=sure[each]) if each in sure else each for each in series]
