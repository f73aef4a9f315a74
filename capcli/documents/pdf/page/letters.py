"""Turn the codes that fonts give into the letters that a person would type."""

import re
import unicodedata

from capcli.documents.pdf.page.parts import SOFT_HYPHEN
from capcli.text.scripts import UNSPACED, WIDE_PUNCTUATION

PDFIUM_HYPHEN = 2  # the code that PDFium gives a hyphen at the end of a line

_ACCENTS = dict(zip("´`¨ˆ˜¸ˇ˘˚˝¯", "\u0301\u0300\u0308\u0302\u0303\u0327\u030c\u0306\u030a\u030b\u0304", strict=True))
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([A-Za-zı])")
# Latin ligatures, the joining forms of Arabic letters, and the radicals that some writers give for Chinese characters.
_FORMS = (*range(0xFB00, 0xFDF0), *range(0xFE80, 0xFEFD), *range(0x2F00, 0x2FD6))
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in _FORMS}
_WIDE = f"[{UNSPACED}{WIDE_PUNCTUATION}]"
# A justified line is spread out, and PDFium takes the gaps for spaces. One space alone may follow a label.
_SPREAD = re.compile(rf"{_WIDE}(?: {_WIDE}){{2,}}|{_WIDE} (?=[{WIDE_PUNCTUATION}])|[，。、；] (?={_WIDE})")
# Fonts without a Unicode map leave TeX's ligatures at the codes of its T1 and OT1 encodings.
_TEX_LIGATURES = {0x1B: "ff", 0x1C: "fi", 0x1D: "fl", 0x1E: "ffi", 0x1F: "ffl"}
_TEX_LIGATURES |= {0x0B: "ff", 0x0C: "fi", 0x0E: "ffi", 0x0F: "ffl"}
_TEX_LIGATURE = re.compile(r"(?<=[A-Za-z]{2})[\x0b\x0c\x0e\x0f\x1b-\x1f]|[\x0b\x0c\x0e\x0f\x1b-\x1f](?=[a-z]{2})")
# Office fonts and older Mac ones leave theirs at letters that no word has in its middle.
_MISPLACED_LIGATURES = {"Ɵ": "ti", "Ʃ": "tt", "Ō": "ft", "ƫ": "tti", "Þ": "fi", "\uf001": "fi", "\uf002": "fl"}
_MISPLACED_LIGATURE = re.compile("(?<=[a-z])[ƟƩŌƫÞ](?=[a-z])|[Ɵ\uf001\uf002](?=[a-z]{2})")
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\ue000-\uf8ff\ufeff-\ufeff\ufffd-\uffff]"
)


def clean(text: str) -> str:
    """Plain letters for ligatures and loose accents, single spaces, and no control characters."""
    if not (text.isascii() and text.isprintable()):
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").translate(_LIGATURES)
        text = _TEX_LIGATURE.sub(lambda match: _TEX_LIGATURES[ord(match[0])], text)
        text = _MISPLACED_LIGATURE.sub(lambda match: _MISPLACED_LIGATURES[match[0]], text)
        text = _LOOSE_ACCENT.sub(lambda match: match[2].replace("ı", "i") + _ACCENTS[match[1]], text)
        broken = text.endswith((chr(PDFIUM_HYPHEN), SOFT_HYPHEN))
        text = _UNPRINTABLE.sub("", text).replace(SOFT_HYPHEN, "-").rstrip("-" if broken else "")
        text = _SPREAD.sub(lambda match: match[0].replace(" ", ""), text)
        text = unicodedata.normalize("NFC", text) + (SOFT_HYPHEN if broken else "")
    return " ".join(text.split())
