"""Tell when a page's fonts give other letters than they show."""

import re
import unicodedata
from collections.abc import Sequence

from capcli.documents.pdf.page import native
from capcli.documents.pdf.page.parts import Line

LONG_SPAN = 12  # ems; shorter spans are formulas, ticks and the cells of tables
ENOUGH_CHARACTERS = 150
NO_LETTERS = 0.35  # of the characters: control codes, private codes and rare signs
COMMON_LETTERS = 0.44  # of the Latin letters; every language has over half, and shuffled letters have a third
FEW_KINDS = 12  # letters; a gene's sequence has fewer, and is as it should be
ACCENTED = 0.6  # of the letters; so many come from Cyrillic or Greek that is read as Latin
SAMPLES = 20  # characters for which PDFium is asked whether it guessed

_NO_LETTER = re.compile(r"[\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd!\"#$%&'*+@^`~\\]")
_NO_TEXT = re.compile(r"[\s._·-]+|(.)\1{3,}")
_ACCENTED = re.compile("[\xa1-\xff]")
_NO_WORD = re.compile(r"[^a-z]+")


def is_garbled(page: int, count: int, spans: Sequence[Line]) -> bool:
    """Whether the running text is gibberish. The spans still have every code that the text page at `page` gave."""
    long = (span.text for span in spans if max(span.box.width, span.box.height) > LONG_SPAN * span.size)
    text = _NO_TEXT.sub("", "".join(long)[:1_500])
    if len(text) < ENOUGH_CHARACTERS:
        return False
    if len(_NO_LETTER.findall(text)) > NO_LETTERS * len(text) or len(_ACCENTED.findall(text)) > ACCENTED * len(text):
        return True
    latin = _NO_WORD.sub("", unicodedata.normalize("NFD", text).lower())
    if len(latin) > len(text) / 2:
        is_varied = len(set(latin)) > FEW_KINDS
        return is_varied and sum(map(latin.count, "eaiontrsl")) < COMMON_LETTERS * len(latin)
    # Without a map to Unicode, PDFium gives the glyphs' numbers, which fall in any script.
    guessed = [native.char_is_unmapped(page, index) == 1 for index in range(0, count, count // SAMPLES + 1)]
    return sum(character > "\xff" for character in text) > len(text) / 3 and sum(guessed) > len(guessed) / 2
