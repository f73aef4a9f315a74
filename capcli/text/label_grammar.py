"""How a label is put together, in a caption and in a citation alike."""

import re

from capcli.text import label_words as words
from capcli.text.scripts import WIDE

LETTER = rf"[^\W\d{WIDE}]"
"""A letter that would make one word with its neighbour."""
DASH = "[-–]"
NUMERALS = "一二三四五六七八九"
_CAPITAL = "[A-ZА-Я]"
NUMBER = (
    rf"(?-i:(?:(?:\d{{1,2}}\.)?{_CAPITAL}{{1,4}}[.\-]?|Atlas\.|(?:S|SPM|TS|ES) |e-?)?"
    rf"\d{{1,3}}(?:\.\d{{1,3}}){{0,3}}(?!\d)"
    rf"|[IVX]{{1,5}}(?:[.\-]\d{{1,2}})?(?!{LETTER}|\d)|\b{_CAPITAL}(?!{LETTER}|[\d'’])"
    rf"|(?<=[图圖図])[{NUMERALS}十]{{1,3}})"
)
DASHED_NUMBER = rf"{NUMBER}(?:(?:{DASH}|(?<=\d) - ?(?=\d+(?:[.:,)]|\s(?![a-z])|$)))\d{{1,2}}(?!\d)){{0,2}}"
"""As theses number their figures by chapter: 3-1."""

_SERIES = rf"(?P<supplement>{words.SUPPLEMENT})|(?P<extended>extended\s+data)|(?P<appendix>appendix)"
# A box numbers its figures afresh. "Appendix A, Figure 7" may well be the paper's figure 7.
_PART = rf"(?P<part>appendix|annex|(?P<box>box|faq))\s(?P<part_number>{NUMBER})\s?(?(box)[,—–-]|[—–-])\s?"
_WORD = "|".join((words.ONLY_FIGURES, words.JOINED_FIGURES, *words.OWN_SERIES.values()))
NAME = rf"(?:{_PART}|(?:{_SERIES})\s*)?(?P<word>{_WORD})(?:\s+(?P<after>{words.SUPPLEMENT_AFTER}))?"
BEFORE_NUMBER = r"\s?\.?\s*(?:(?:no\b\.?|nr\.|n\.?[º°]|[#№]|رقم|شماره)\s*|[-–](?=\s?\d)\s?)?"
NUMBER_FIRST = (
    r"(?:第\s?)?(?P<number>S\d{1,3}(?= Fig)|\d{1,3}(?=\. ábra| pav\.)|(?:(?<=第)|(?<=第 ))\d{1,3}(?:[.\-]\d{1,2})?)"
    r"\.? ?(?:Fig(?:ure)?\b|ábr\w+|pav|[図图圖])"
)

_PLAIN = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
    | {zero + digit: ord("0") + digit for zero in (0x660, 0x6F0, 0x966, 0xE50) for digit in range(10)}
    | dict.fromkeys(map(ord, "‐‑‒−"), ord("-"))
    | {ord("〜"): ord("~"), ord("\u066b"): ord(".")}
)
_LOOK_ALIKES = str.maketrans("АВСЕНКМОРТХ", "ABCEHKMOPTX")


def plain(text: str) -> str:
    """The text with ASCII for its wide signs and for other scripts' digits. Each character keeps its place."""
    return text if text.isascii() else text.translate(_PLAIN)


def in_series(number: str, match: re.Match[str]) -> str:
    """A printed number as the record gives it, with a letter for a supplement or an appendix."""
    parts = match.groupdict()
    number = re.sub(r"^(?:SI?|e)[ .\-]?(?=\d)", "S", _in_digits(number))
    number = re.sub(" ?- ?", "-", number).replace(" ", ".")
    if parts.get("part"):
        part, initial = parts["part_number"], parts["part"][0].upper()
        return f"{part if initial == 'A' and not part[0].isdigit() else initial + part}.{number}"
    if not number[:1].isdigit():
        return number
    if parts.get("supplement") or parts.get("after"):
        return "S" + number
    return ("ED" if parts.get("extended") else "A" if parts.get("appendix") else "") + number


def key_of(number: str, word: str) -> str:
    """What all spellings of one label come to."""
    number = re.sub(r"(?<=[^\W\d])[.\-](?=\d)", "", number).replace("–", "-").translate(_LOOK_ALIKES)
    series = words.series_of(word)
    return f"{series.lower()} {number}" if series else number


def _in_digits(number: str) -> str:
    if not number or number.strip(NUMERALS + "十"):
        return number
    tens, ten, ones = number.rpartition("十")
    return str((NUMERALS.find(tens) + 1) * 10 * bool(ten) + (NUMERALS.find(ones) + 1) * bool(ones))
