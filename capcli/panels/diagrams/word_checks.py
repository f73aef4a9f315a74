"""Check a figure's words against its drawing: for what they miss of it, and for borders between them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from capcli.documents.sheet import Sheet, Word
from capcli.geometry import Box
from capcli.panels.diagrams.outlines import BoxIndex
from capcli.panels.diagrams.phrases import Parted
from capcli.panels.diagrams.wording import UNREAD, is_doubled

PIXELS_TO_EM, LONGEST_SIDE = 14, 1_600
CONTRAST = 30  # grey levels between a border and its ground
BORDER_SHARE = 0.6  # of the width that two lines share; descenders cover less, and a dashed border about this
LONGEST_SYMBOL = 4  # characters; with one of them missed, it is another symbol
LEAST_MISSED = 2  # letters; one may be a bullet or a bracket
MARGIN, LINE_REACH, SCRIPT_DROP = 0.2, 1.2, 0.1  # ems
THICKEST_RULE = 0.15  # of its length
WITH_TAILS = "fgjpqyJQ"


def checked_words(sheet: Sheet) -> list[Word]:
    """A word that is surely misread is marked as unread, and one that may lack a sign as guessed."""
    words = sheet.words
    letters = [mark.box for mark in sheet.marks if mark.curved and not mark.stroke]
    rules = [mark.box for mark in sheet.marks if mark.box.height < THICKEST_RULE * mark.box.width]
    word_index, letter_index, rule_index = BoxIndex(word.box for word in words), BoxIndex(letters), BoxIndex(rules)
    covers = BoxIndex(word.box.padded(MARGIN * word.size) for word in words)

    def letters_in(box: Box) -> list[Box]:
        return [letters[each] for each in letter_index.touching(box) if letters[each].share_in(box) > 0.7]

    def checked(word: Word) -> Word:
        around = word.box.padded(MARGIN * word.size)
        if word.recognised:
            missed = [box for box in letters_in(_line_through(word)) if not covers.around(box)]
            is_misread = _is_cut(word, missed) or _has_scripts(word, letters_in(around))
        else:
            is_misread = any(_are_rivals(word, words[each]) for each in word_index.touching(word.box))
        if is_misread:
            return replace(word, text=UNREAD + word.text)
        is_barred = any(_is_bar_over(word, rules[each]) for each in rule_index.touching(around))
        return replace(word, guessed=True) if is_barred or is_doubled(word.text) else word

    def is_read_twice(word: Word) -> bool:
        typeset = (words[each] for each in word_index.touching(word.box) if not words[each].recognised)
        return word.recognised and any(each.box.share_in(word.box) > 0.5 for each in typeset)

    return [checked(word) for word in words if not is_read_twice(word)]


def _are_rivals(word: Word, other: Word) -> bool:
    """Of two texts in one place, one lies hidden under a shape, and the file does not say which."""
    is_comparable = min(len(word.text), len(other.text)) > 3 and not other.recognised and other.angle % 90 == 0
    differs = other.text not in word.text and word.text not in other.text
    return is_comparable and differs and min(word.box.share_in(other.box), other.box.share_in(word.box)) > 0.5


def _is_bar_over(word: Word, rule: Box) -> bool:
    """An overline, a fraction's bar and a root's are drawn, and so are missing from the text."""
    box, slack = word.box, MARGIN * word.size
    return rule.y1 < box.y0 + slack and abs(rule.x0 - box.x0) < slack and rule.x1 < box.x1 + slack


def _line_through(word: Word) -> Box:
    (x0, y0, x1, y1), reach = word.box, LINE_REACH * word.size
    return Box(x0, y0 - reach, x1, y1 + reach) if abs(word.angle) > 45 else Box(x0 - reach, y0, x1 + reach, y1)


def _is_cut(word: Word, missed: Sequence[Box]) -> bool:
    """Outlines in its line that no word covers show that OCR read only a part."""
    count = sum(max(box.width, box.height) > word.size / 3 for box in missed)
    return count >= (LEAST_MISSED if len(word.text) > LONGEST_SYMBOL else 1)


def _has_scripts(word: Word, outlines: Sequence[Box]) -> bool:
    """OCR sets a symbol's scripts on its line, as in "Lrec". More letters then hang below another than have tails."""
    if word.angle or not word.text.isalnum():
        return False
    tall = [box for box in outlines if box.height > word.size / 4]
    feet = [box.y1 for box in tall if not any(other.area > box.area and box.share_in(other) > 0.9 for other in tall)]
    hanging = sum(foot - min(feet) > SCRIPT_DROP * word.size for foot in feet)
    return hanging > sum(map(word.text.count, WITH_TAILS))


def borders_in(sheet: Sheet, em: float) -> Parted:
    """A bitmap has no shapes that would keep its labels apart, so its pixels are asked."""
    scale = min(PIXELS_TO_EM / em, LONGEST_SIDE / max(sheet.box.width, sheet.box.height))
    bitmaps = BoxIndex(picture.box for picture in sheet.pictures if any(word.recognised for word in sheet.words))

    @cache
    def grey() -> NDArray[np.int16]:
        return np.asarray(sheet.render(sheet.box, scale).convert("L"), np.int16)

    def is_parted(above: Box, below: Box) -> bool:
        between = Box(max(above.x0, below.x0), above.y1, min(above.x1, below.x1), below.y0)
        if between.height <= 0 or not bitmaps.around(between):
            return False
        x0, y0, x1, y1 = (max(round(side), 0) for side in between.moved(-sheet.box.x0, -sheet.box.y0).scaled(scale))
        strip = grey()[y0 + 1 : y1 - 1, x0:x1]
        return bool(strip.size and (abs(strip - np.median(strip)) > CONTRAST).mean(axis=1).max() > BORDER_SHARE)

    return is_parted
