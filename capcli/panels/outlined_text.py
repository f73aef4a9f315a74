"""Keep apart the words that OCR read from outlines and the marks around them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from capcli.documents.sheet import Mark, Sheet, Word
from capcli.panels.shapes import table

_SAMPLE = re.compile(r"[-–—−]*[^\s\-–—−]?[-–—−]+\s*(?=\D)|[^\w\s(\[]\s+")


def without_outlined_text(sheet: Sheet) -> Sheet:
    """Letters that are drawn as shapes would pass for markers."""
    sheet = replace(sheet, words=tuple(_without_sample(word, sheet.marks) for word in sheet.words))
    small = [index for index, mark in enumerate(sheet.marks) if (mark.fill or mark.curved) and not mark.traced]
    recognised = [word for word in sheet.words if word.recognised]
    if not small or not recognised:
        return sheet
    boxes = table(sheet.marks[index].box for index in small)
    letters: set[int] = set()
    for word in recognised:
        around = word.box.padded(0.2 * word.size)
        inside = np.flatnonzero(((boxes - around) * (1, 1, -1, -1)).min(axis=1) >= 0)
        letters.update(small[index] for index in inside.tolist())
    return replace(sheet, marks=tuple(mark for index, mark in enumerate(sheet.marks) if index not in letters))


def _without_sample(word: Word, marks: Sequence[Mark]) -> Word:
    """OCR reads a legend's black line and marker as characters, as in "-o-Control"."""
    if not (word.recognised and not word.angle and (found := _SAMPLE.match(word.text))):
        return word
    box, em = word.box, word.size
    ends = [
        mark.box.x1
        for mark in marks
        if mark.stroke and not mark.traced and abs(mark.box.centre_y - box.centre_y) < 0.4 * em
        if box.x0 < mark.box.x1 < box.x1 - em and mark.box.x0 < box.x0 + em and mark.box.height < 1.2 * em
    ]
    return replace(word, text=word.text[found.end() :], box=box._replace(x0=max(ends) + 0.25 * em)) if ends else word
