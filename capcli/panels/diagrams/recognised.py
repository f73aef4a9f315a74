"""Check the words that OCR gave against the drawing: for letters that it missed, and for borders between them."""

from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from capcli.documents.sheet import Sheet, Word
from capcli.geometry import Box
from capcli.panels.diagrams.outlines import BoxIndex
from capcli.panels.diagrams.phrases import Parted
from capcli.panels.diagrams.wording import UNREAD

PIXELS_TO_EM, LONGEST_SIDE = 14, 1_600
CONTRAST = 30  # grey levels between a border and its ground
BORDER_SHARE = 0.6  # of the width that two lines share; descenders cover less, and a dashed border about this
LONGEST_SYMBOL = 4  # characters; with one of them missed, it is another symbol
LEAST_MISSED = 2  # letters; one may be a bullet or a bracket


def with_cut_words_marked(sheet: Sheet) -> list[Word]:
    """Where text is drawn as outlines, those that no word covers show that OCR read only a part."""
    if not any(word.recognised for word in sheet.words):
        return list(sheet.words)
    letters = [mark.box for mark in sheet.marks if mark.curved and not mark.stroke]
    index, covers = BoxIndex(letters), BoxIndex(word.box.padded(word.size / 5) for word in sheet.words)

    def is_cut(word: Word) -> bool:
        x0, y0, x1, y1 = word.box
        reach = 1.2 * word.size
        line = Box(x0, y0 - reach, x1, y1 + reach) if abs(word.angle) > 45 else Box(x0 - reach, y0, x1 + reach, y1)
        beside = (letters[each] for each in index.touching(line) if letters[each].share_in(line) > 0.7)
        missed = (box for box in beside if max(box.width, box.height) > word.size / 3 and not covers.around(box))
        return sum(1 for _ in missed) >= (LEAST_MISSED if len(word.text) > LONGEST_SYMBOL else 1)

    return [replace(e, text=UNREAD + e.text) if e.recognised and is_cut(e) else e for e in sheet.words]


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
