"""Where a text points at panels: by their letters, or as left and right."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from string import ascii_lowercase
from typing import NamedTuple

from capcli.panel import Panel

_LETTERS = r"[a-hA-H](?:\s?(?:[,–\-&]|and|to)\s?[a-hA-H])*"
_SIDE = r"(?i:(?:top|bottom|upper|lower)[- ](?:left|right)|left|right|top|bottom|upper|lower|middle|cent(?:re|er))"
_POINTER = re.compile(
    rf"(?<![^\W_])\((?P<bracketed>{_LETTERS})\)|\b(?i:panels?|(?:sub)?figures?(?= \()) \(?(?P<named>{_LETTERS})\b\)?"
    rf"|(?:^|(?<=[.;:] ))(?P<opening>[a-hA-H])[),:] "
    rf"|\((?P<aside>{_SIDE})(?: (?:panel|plot))?\)|(?:^|(?<=[.;:] ))(?P<lead>{_SIDE})(?: (?:panel|plot))?[:,] "
    rf"|\b(?:[Tt]he )?(?P<side>{_SIDE})(?:[- ]hand)? (?:panel|plot|chart|graph|figure|subplot)\b"
    rf"|\b(?<=at )(?P<corner>(?:top|bottom)[- ](?:left|right))\b"
    rf"|\b(?i:on|at) the (?P<edge>(?i:left|right))\b(?! (?:y|axis|of|side of|vertical))"
)


class Pointer(NamedTuple):
    start: int
    end: int
    letters: tuple[str, ...]
    panels: tuple[Panel, ...] | None
    """None where it cannot be told which are meant."""


def pointers(text: str, panels: Sequence[Panel]) -> Iterator[Pointer]:
    found = [(match, _letters(match)) for match in _POINTER.finditer(text)]
    lettered = _by_letter(panels, {letter for _, letters in found for letter in letters})
    for match, letters in found:
        if letters:
            meant = [panel for letter in letters for panel in lettered.get(letter, ())]
            is_known = all(letter in lettered for letter in letters)
            yield Pointer(match.start(), match.end(), letters, tuple(meant) if is_known else None)
        else:
            yield Pointer(match.start(), match.end(), (), _at_side(match[match.lastgroup or 0].lower(), panels))


def _letters(match: re.Match[str]) -> tuple[str, ...]:
    written = (match["bracketed"] or match["named"] or match["opening"] or "").lower()
    letters = set(re.findall(r"\b[a-h]\b", written))
    for first, last in re.findall(r"\b([a-h])\s?(?:[–-]|to)\s?([a-h])\b", written):
        letters |= {each for each in ascii_lowercase if first <= each <= last}
    return tuple(sorted(letters))


def _by_letter(panels: Sequence[Panel], used: set[str]) -> dict[str, list[Panel]]:
    """Panels that print no letters have them in reading order, if the text has as many."""
    labels = [(each.label or "").lower() for each in panels]
    if not any(labels) and used == set(ascii_lowercase[: len(panels)]):
        labels = list(ascii_lowercase[: len(panels)])
    pairs = list(zip(labels, panels, strict=True))
    return {label: [panel for own, panel in pairs if own == label] for label in labels} if all(labels) else {}


def _at_side(side: str, panels: Sequence[Panel]) -> tuple[Panel, ...] | None:
    """Of a single row or column, or a corner of two by two."""
    boxes = [each.frame or each.bbox for each in panels]
    if (corner := re.fullmatch(r"(\w+)[- ](\w+)", side)) and len(panels) == 4:
        rows = panels[:2], panels[2:]
        is_grid = all(_at_side("left", row) for row in rows) and _at_side("top", panels[::2])
        return _at_side(corner[2], rows[corner[1] in ("bottom", "lower")]) if is_grid else None
    if len(panels) not in (2, 3) or not all(boxes):
        return None
    for start, sides in ((0, ("left", "right")), (1, ("top upper", "bottom lower"))):
        spans = sorted((box[start], box[start + 2], place) for place, box in enumerate(boxes) if box)
        is_line = all((before[0] + 3 * before[1]) / 4 < after[0] for before, after in pairwise(spans))
        is_level = max(box[1 - start] for box in boxes if box) < min(box[3 - start] for box in boxes if box)
        named = {sides[0]: 0, sides[1]: -1} | ({"middle centre center": 1} if len(panels) == 3 else {})
        for words, place in named.items():
            if is_line and is_level and side in words.split():
                return (panels[spans[place][2]],)
    return None
