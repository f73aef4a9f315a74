"""Join words into whole phrases, and put things in reading order."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from capcli.documents.sheet import Word
from capcli.geometry import Box, hull
from capcli.panels.diagrams.wording import BULLET, UNFINISHED, joined, tidy

T = TypeVar("T")
Parted = Callable[[Box, Box], bool]
"""Whether a border runs between two lines of text."""

# In ems, between the ink of two words.
WORD_GAP, BULLET_GAP = 0.55, 3.0
LINE_GAP, ENTRY_GAP = 0.75, 0.42
MISALIGNMENT = 0.6  # of the left sides, the middles or the right sides of a phrase's lines
SCRIPT_GAP, SCRIPT_SHIFT = 0.25, 0.15  # after its letter, at most, and between their middles, at least
SCRIPT_SIZE = 0.85
SIZE_RATIO = 1.45  # past it, two lines are a heading and its text

LINES_IN_VIEW = 40  # phrases that a line may continue, which bounds the work on a page of text
_PANEL_LETTER = re.compile(r"\(?[a-zA-Z]\)(?:\s|$)")
_NUMBER = re.compile(r"[-−–+±<>~]?[\d.,: ]*\d[%kKM°]?(?:\^[-−]?\d+)?")


@dataclass(frozen=True, eq=False)
class Phrase:
    text: str
    box: Box
    size: float
    is_guessed: bool = False
    """In part, by OCR or from a font without a Unicode map."""

    @property
    def is_number(self) -> bool:
        return bool(_NUMBER.fullmatch(self.text))

    @property
    def is_subcaption(self) -> bool:
        return bool(_PANEL_LETTER.match(self.text))


def phrases_of(words: Iterable[Word], is_parted: Parted) -> list[Phrase]:
    """In reading order. Words that are turned by a quarter are joined along their own lines."""
    turned: dict[int, list[Phrase]] = {}
    phrases = []
    for word in (word for word in words if word.text):
        quarters, is_guessed = round(word.angle / 90), word.recognised or word.guessed
        if abs(word.angle - 90 * quarters) > 10:
            phrases.append(Phrase(tidy(word.text), word.box, word.size, is_guessed))
        else:
            upright = Phrase(word.text, word.box.turned(quarters), word.size, is_guessed)
            turned.setdefault(quarters % 4, []).append(upright)
    for quarters, each in turned.items():
        for block in _blocks(_lines(each), is_parted if not quarters else lambda *_: False):
            whole = merged(block, joined([line.text for line in block]))
            phrases.append(replace(whole, box=whole.box.turned(-quarters)))
    return in_reading_order([each for each in phrases if each.text], lambda phrase: phrase.box)


def merged(parts: Sequence[Phrase], text: str) -> Phrase:
    return Phrase(text, hull(part.box for part in parts), parts[0].size, any(part.is_guessed for part in parts))


def in_reading_order(items: Iterable[T], box_of: Callable[[T], Box]) -> list[T]:
    """Row by row. A row holds what begins above the middle of its shortest member."""
    rows: list[list[T]] = []
    limit = 0.0
    for item in sorted(items, key=lambda each: box_of(each).y0):
        box = box_of(item)
        if rows and box.y0 < limit:
            rows[-1].append(item)
            limit = min(limit, box.y1 - box.height / 4)
        else:
            rows.append([item])
            limit = box.y1 - box.height / 4
    return [item for row in rows for item in sorted(row, key=lambda each: box_of(each).x0)]


def _lines(words: Sequence[Phrase]) -> list[Phrase]:
    """From left to right, since a script may begin above its letter."""
    done: list[Phrase] = []
    in_reach: list[Phrase] = []
    for word in sorted(words, key=lambda each: each.box.x0):
        done += (line for line in in_reach if word.box.x0 - line.box.x1 > BULLET_GAP * line.size)
        in_reach = [line for line in in_reach if word.box.x0 - line.box.x1 <= BULLET_GAP * line.size]
        leading = [line for line in in_reach if _follows(line, word)]
        if last := max(leading, key=lambda line: line.box.y_overlap(word.box), default=None):
            in_reach[in_reach.index(last)] = merged([last, word], last.text + _glue(last, word) + word.text)
        else:
            in_reach.append(word)
    return done + in_reach


def _follows(last: Phrase, word: Phrase) -> bool:
    is_level = last.box.y_overlap(word.box) > 0.3 * min(last.box.height, word.box.height)
    if not is_level or (last.is_number and word.is_number):
        return False
    gap = (word.box.x0 - last.box.x1) / max(last.size, word.size)
    # A subscript and a superscript start one over the other.
    is_second_script = word.size < SCRIPT_SIZE * last.size and ("^" in last.text or "_" in last.text)
    is_after = word.box.x0 > last.box.x0 and (gap > -1 or is_second_script)
    return is_after and gap < (BULLET_GAP if BULLET.fullmatch(last.text) else WORD_GAP)


def _glue(last: Phrase, word: Phrase) -> str:
    gap, drop = (word.box.x0 - last.box.x1) / last.size, (word.box.centre_y - last.box.centre_y) / last.size
    if word.size > SCRIPT_SIZE * last.size or gap > SCRIPT_GAP or " " in word.text:
        return " "
    # A tall subscript is about level with a short letter, but ends below it.
    is_lowered = drop > SCRIPT_SHIFT or word.box.y1 - last.box.y1 > SCRIPT_SHIFT / 2 * last.size
    return "_" if is_lowered else "^" if drop < -SCRIPT_SHIFT else " "


def _blocks(lines: Sequence[Phrase], is_parted: Parted) -> list[list[Phrase]]:
    blocks: list[list[Phrase]] = []
    for line in sorted(lines, key=lambda each: each.box.y0):
        above = [block for block in blocks[-LINES_IN_VIEW:] if _is_next_line(block, line)]
        if len(above) == 1 and not is_parted(above[0][-1].box, line.box):
            above[0].append(line)
        else:
            blocks.append([line])
    return blocks


def _is_next_line(block: Sequence[Phrase], line: Phrase) -> bool:
    last = block[-1]
    small, em = sorted((last.size, line.size))
    above, box = last.box, line.box
    offset = min(abs(above.x0 - box.x0), abs(above.centre_x - box.centre_x), abs(above.x1 - box.x1))
    is_aligned = offset < MISALIGNMENT * em or bool(BULLET.match(line.text) or BULLET.match(last.text))
    is_close = -0.4 * em < box.y0 - above.y1 < LINE_GAP * em and above.x_overlap(box) > 0
    # The entries of a list or a legend begin with capitals, and are not centred.
    is_entry = line.text[0].isupper() and abs(above.centre_x - box.centre_x) > abs(above.x0 - box.x0) + em / 10
    is_entry = is_entry and (len(block) > 1 or box.y0 - above.y1 > ENTRY_GAP * em)
    is_new = line.is_subcaption or last.is_number or (is_entry and not UNFINISHED.search(last.text))
    return is_aligned and is_close and em < SIZE_RATIO * small and not is_new
