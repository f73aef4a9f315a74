"""Join a figure's characters into words: runs on one baseline, at any slant, with their scripts."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from capcli.documents.pdf.page.letters import clean
from capcli.documents.pdf.sheet.glyphs import Glyph, colour_of
from capcli.documents.sheet import Word
from capcli.geometry import hull

# All in ems, between the ink of two characters.
SPACED_GAP, LOOSE_GAP = 0.85, 0.6  # the widest space inside one text object, and between two
NARROWEST_SPACE, WIDEST_SPACE, WIDEST_KERN = 0.1, 1.05, 0.42
SET_SPACE = 0.3  # between two letters of a formula, which has no space characters
SCRIPT_SHIFT, SCRIPT_GAP, SCRIPT_SIZE = 0.65, 0.25, 0.85
RUNS_IN_VIEW = 12
ACCENT_REACH = 4  # characters from its letter
_ACCENTS = {"ˆ": "\u0302", "˜": "\u0303", "¯": "\u0304", "˙": "\u0307"}
_NUMBER = re.compile(r"[-−–+]?[\d.,:]+[%kKM]?(\^[-−]?\d+)?")


class _Set(NamedTuple):
    """A character, measured along and across its own baseline."""

    glyph: Glyph
    start: float
    end: float
    baseline: float


class _Run(NamedTuple):
    characters: list[_Set]
    base: _Set
    end: float

    def takes(self, new: _Set) -> bool:
        return _continues(self.base, self.characters[-1], self.end, new) or self._stacks(new)

    def _stacks(self, new: _Set) -> bool:
        """A letter's second script starts back under or over its first, however long that is."""
        small = SCRIPT_SIZE * self.base.glyph.size
        if max(new.glyph.size, self.characters[-1].glyph.size) >= small:
            return False
        letter = next(each for each in reversed(self.characters) if each.glyph.size >= small)
        return new.start > letter.start and _continues(self.base, self.characters[-1], letter.end, new)

    def has_script(self, new: _Set) -> bool:
        em = self.base.glyph.size
        is_close = new.start > self.base.start and new.start - self.end < SCRIPT_GAP * em
        return new.glyph.size < SCRIPT_SIZE * em and is_close and self.takes(new)


def words_of(glyphs: Sequence[Glyph]) -> list[Word]:
    runs: list[_Run] = []
    for each in map(_measured, _with_accents(glyphs)):
        # PDFium may put other labels of a row between a letter and its script.
        earlier = (at for at in range(max(len(runs) - RUNS_IN_VIEW, 0), len(runs)) if runs[at].has_script(each))
        at = -1 if runs and runs[-1].takes(each) else next(earlier, None)
        characters, base, end = _Run([], each, each.end) if at is None else runs.pop(at)
        characters.append(each)
        runs.append(_Run(characters, each if each.glyph.size > 1.1 * base.glyph.size else base, max(end, each.end)))
    words = (_word(part) for run in runs for part in _numbers_apart(run.characters))
    return list({(word.text, *map(round, word.box)): word for word in words if word.text}.values())


def _with_accents(glyphs: Sequence[Glyph]) -> list[Glyph]:
    """A hat or a bar is a character of its own, set over a letter near it. A subscript may come between."""
    result = list(glyphs)
    for index, glyph in enumerate(glyphs):
        if glyph.text in _ACCENTS:
            accent = _measured(glyph)
            near = range(max(index - ACCENT_REACH, 0), min(index + ACCENT_REACH + 1, len(glyphs)))
            letters = {at: _measured(result[at]) for at in near if result[at].text.isalpha()}
            shared = {
                at: min(each.end, accent.end) - max(each.start, accent.start)
                for at, each in letters.items()
                if each.glyph.text not in _ACCENTS and abs(each.baseline - accent.baseline) < SCRIPT_SHIFT * glyph.size
            }
            at = max(shared, key=shared.__getitem__, default=None)
            if at is not None and shared[at] > 0:
                spaced = glyph.spaced if at > index else result[at].spaced
                result[at] = result[at]._replace(text=result[at].text + _ACCENTS[glyph.text], spaced=spaced)
    return [glyph for glyph in result if glyph.text not in _ACCENTS]


def _measured(glyph: Glyph) -> _Set:
    box = glyph.box
    if not glyph.angle:
        return _Set(glyph, box.x0, box.x1, glyph.y)
    cos, sin = math.cos(math.radians(glyph.angle)), math.sin(math.radians(glyph.angle))
    middle, half = box.centre_x * cos - box.centre_y * sin, (box.width * cos**2 + box.height * sin**2) / 2
    return _Set(glyph, middle - half, middle + half, glyph.x * sin + glyph.y * cos)


def _continues(base: _Set, last: _Set, end: float, new: _Set) -> bool:
    em = max(base.glyph.size, new.glyph.size)
    is_script = min(base.glyph.size, new.glyph.size) < 0.92 * em or new.start - end < SCRIPT_GAP * em
    level = abs(new.baseline - base.baseline) <= (SCRIPT_SHIFT if is_script else 0.15) * em
    reach = SPACED_GAP if new.glyph.owner == last.glyph.owner else LOOSE_GAP
    if new.glyph.spaced and new.glyph.owner == last.glyph.owner and new.glyph.text.isalpha():
        reach = WIDEST_SPACE
    if last.glyph.text == "0" and new.glyph.size < 0.92 * em and base.baseline - new.baseline > 0.2 * em:
        reach = WIDEST_SPACE  # an exponent, placed for a wider font than the one that shows
    is_next_digit = new.glyph.text.isdigit() and abs(new.baseline - last.baseline) < 0.05 * em
    overlap = 0.3 if is_next_digit and not new.glyph.angle % 90 else 1.0  # the boxes of slanted characters overlap
    return abs(new.glyph.angle - base.glyph.angle) <= 1 and level and -overlap * em <= new.start - end <= reach * em


def _is_space(before: _Set, after: _Set) -> bool:
    gap = (after.start - before.end) / max(before.glyph.size, after.glyph.size)
    if after.glyph.spaced and after.glyph.angle % 90:
        return True  # the boxes of slanted characters overlap
    if before.glyph.owner != after.glyph.owner and (before.glyph.text + after.glyph.text).isalpha():
        return gap > (NARROWEST_SPACE if after.glyph.spaced else SET_SPACE)
    is_narrow = before.glyph.text in "1.,il" or after.glyph.text in "1.,il"
    return gap > (NARROWEST_SPACE if after.glyph.spaced else WIDEST_KERN + 0.15 * is_narrow)


def _numbers_apart(run: list[_Set]) -> Iterator[list[_Set]]:
    """The labels of crowded ticks lie as close together as words do."""
    parts = [run[:1]]
    for before, after in pairwise(run):
        ends_number = before.glyph.owner != after.glyph.owner and len(parts[-1]) > 2 and len(run) > 9
        ends_number = ends_number and parts[-1][-2].glyph.text != ":"  # minutes and seconds have two digits
        is_digits = before.glyph.text.isdigit() and after.glyph.text.isdigit() and after.baseline >= before.baseline
        is_exponent = before.baseline - after.baseline > 0.2 * before.glyph.size
        if (_is_space(before, after) and not is_exponent) or (ends_number and is_digits):
            parts.append([])
        parts[-1].append(after)
    texts = [_text(part) for part in parts]
    in_thousands = len(parts) <= 3 and len(texts[0]) <= 3 and all(text in ("000", "500") for text in texts[1:])
    is_one_object = run[0].glyph.owner == run[-1].glyph.owner
    if all(map(_NUMBER.fullmatch, texts)) and not (in_thousands and is_one_object) and texts[0][-1] != ",":
        yield from parts
    else:
        yield run


def _base(run: Sequence[_Set]) -> _Set:
    largest = max(each.glyph.size for each in run)
    full = [each for each in run if each.glyph.size > 0.92 * largest]
    return next((each for each in full if each.glyph.text.isalnum()), full[0])


def _text(run: Sequence[_Set]) -> str:
    base, pieces, level = _base(run), [], ""
    for before, each in zip([None, *run], run, strict=False):
        rise, is_small = (base.baseline - each.baseline) / base.glyph.size, each.glyph.size < 0.92 * base.glyph.size
        now = "^" if rise > (0.2 if is_small else 0.3) else "_" if rise < (-0.08 if is_small else -0.2) else ""
        if before and _is_space(before, each) and not now:
            pieces.append(" ")
        pieces.append((now if now != level and each.glyph.text not in "°◦′®™" else "") + each.glyph.text)
        level = now if each.glyph.text else level
    return re.sub(r"(\^o|◦) ?(?=[CF]\b)", "°", clean("".join(pieces)))


def _word(run: Sequence[_Set]) -> Word:
    base = _base(run).glyph
    pieces = [list(piece) for _, piece in groupby(run, lambda each: each.glyph.owner)]
    if len(pieces) == 1:
        starts = [index for index, pair in enumerate(pairwise(run), 1) if _is_space(*pair)]
        pieces = [list(run[start:end]) for start, end in pairwise([0, *starts, len(run)])]
    parts = tuple(map(_word, pieces)) if len(pieces) > 1 and min(map(len, pieces)) > 1 and not base.angle else ()
    box = hull(each.glyph.box for each in run)
    guessed = any(each.glyph.guessed for each in run)
    return Word(_text(run), box, base.size, base.angle, base.bold, colour_of(base), parts=parts, guessed=guessed)
