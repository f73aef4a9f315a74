"""Put Arabic and Hebrew in reading order.

Writers store these scripts in different orders, and PDFium's guess moves numbers and brackets. Where the letters
stand is always right, so they are sorted from left to right, and each span is turned round once it is whole.
"""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from capcli.documents.pdf.page import native
from capcli.text.scripts import RIGHT_TO_LEFT, is_right_to_left

BLANKS = (9, 10, 13, 32, 0xA0)
WORD_GAP = 0.14  # ems; within a word, only a letter's side bearing lies between it and the next
LAM = 0x644

_LETTER = re.compile(f"[{RIGHT_TO_LEFT}]")
_PHRASE = re.compile(f"[{RIGHT_TO_LEFT}](?:[^A-Za-z]*[{RIGHT_TO_LEFT}])?")
_FORWARDS = re.compile(rf"(?:\d+ ?)?[A-Za-z](?:[^{RIGHT_TO_LEFT}]*[A-Za-z\d])?|\d+(?:[.,:/\u066b]\d+)*")
_BRACKETED = re.compile(r"[()] ?([^()]*?) ?[()]")


def in_shown_order(page: int, codes: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """A page's characters with such lines as they stand from left to right, and PDFium's index of each."""
    places = np.arange(len(codes))
    backwards = ((codes >= 0x5D0) & (codes < 0x780)) | ((codes >= 0xFB1D) & (codes < 0xFEFD) & (codes >> 7 != 0x1FC))
    if not backwards.any():
        return codes, places
    lines = np.split(places, np.flatnonzero(codes == 10))
    order = np.concatenate([_sorted(page, codes, line) if backwards[line].any() else line for line in lines])
    return np.where(order < 0, 32, codes[order]).astype(np.uint32), order


def in_reading_order(shown: str) -> str:
    if shown.isascii() or not _LETTER.search(shown):
        return shown
    if not is_right_to_left(shown):
        return _PHRASE.sub(lambda match: _turned_round(match[0]), shown)
    return _turned_round(shown)


def _turned_round(shown: str) -> str:
    """Numbers and Latin words still run from left to right. A bracket's code does not say which way it faces."""
    return _BRACKETED.sub(r"(\1)", _FORWARDS.sub(lambda match: match[0][::-1], shown)[::-1])


def _sorted(page: int, codes: NDArray[np.uint32], line: NDArray[np.int64]) -> NDArray[np.int64]:
    """The indices of a line's characters, with -1 for each space."""
    inked = line[~np.isin(codes[line], BLANKS)]
    left, top, right, bottom = native.per_character(native.char_loose_box, page, inked.tolist(), 4, as_struct=True).T
    centres, height = (left + right) / 2, float(np.median(top - bottom))
    # A letter that stands in for its glyph, as browsers write them, has only the box of its ink.
    left = np.minimum(left, native.per_character(native.char_origin, page, inked.tolist(), 2)[:, 0].clip(left - height))
    *_, across, up, _, _ = native.per_character(native.char_matrix, page, [int(inked[0])], 6, as_struct=True)[0]
    em = max(abs(native.char_size(page, int(inked[0]))) * float(np.hypot(across, up)), height * 0.7)
    marks = np.array([bool(unicodedata.combining(chr(code))) for code in codes[inked].tolist()])
    if not marks.all():
        bases = centres[~marks]
        centres[marks] = [bases[abs(bases - centre).argmin()] for centre in centres[marks]]
    rows = np.cumsum(np.r_[0, abs(np.diff(top + bottom)) > 1.5 * height] * ~marks)
    # The letters of a ligature share its box. Lam comes first in those that have it, and a vowel's mark last.
    order = np.lexsort((codes[inked] == LAM, ~marks, centres.round(1), rows))
    shown, end, row = [-1], np.inf, 0
    for index in order.tolist():
        if rows[index] != row or left[index] - end > WORD_GAP * em:
            shown.append(-1)
        shown.append(int(inked[index]))
        end, row = right[index] if rows[index] != row or end == np.inf else max(end, right[index]), rows[index]
    return np.array(shown, np.int64)
