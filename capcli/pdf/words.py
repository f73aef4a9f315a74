"""Join lines into clean text, and cut text into sentences."""

import re
from collections.abc import Iterable
from functools import cached_property

from capcli.pdf.layout import SOFT_HYPHEN, Line

_BROKEN = re.compile(rf"([\w-]{{0,40}})[{SOFT_HYPHEN}‐-]\n(\w{{0,40}})")
_ABBREVIATIONS = (
    r"figs?|abb|afb|rys|ryc|obr|рис|eqs?|eqns?|refs?|secs?|sect|tabs?|algs?|apps?|chap|ch|thm|def|prop|lem|cor"
    r"|suppl?|al|cf|vs|viz|resp|approx|ca|nos?|nr|vol|pp?|dr|prof|st|spp?|e\.\s?g|i\.\s?e|w\.r\.t|i\.i\.d|s\.t"
    r"|vgl|bzw|z\.\s?b|d\.\s?h|s"
)
_STOP = re.compile(r"[.!?][\"'”’)\]]*(?:(?<=[a-z)]\.)\d{1,3}(?:[,–]\d{1,3})*)?\s+(?=[\"“‘(\[¿¡]?(\w))")
_INITIAL = re.compile(r"(?:^|[\s(.])[A-Z]\.\Z")
_ABBREVIATED = re.compile(rf"(?i)(?<![\w.])(?<!\d )(?:{_ABBREVIATIONS})\.\Z|\bfigs?\.\Z|\babb\.\Z")
_NAMED_PART = re.compile(r"(?i)(?:appendix|section|panel|table|model|group|type|case|and|\d) [A-Z]\.\Z")


class Speller:
    """Mends words that a line end broke, by how the rest of the document spells them."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._lines = list(lines)

    @cached_property
    def _known(self) -> set[str]:
        text = " ".join(line.text for line in self._lines).casefold()
        return {word.strip(".,;:()[]“”\"'") for word in set(text.split())}

    def join(self, lines: Iterable[Line]) -> str:
        text = _BROKEN.sub(self._mend, "\n".join(line.text for line in lines))
        return re.sub(r"(?<=\w[–—/])\n", "", text).replace("\n", " ").replace(SOFT_HYPHEN, "-")

    def _mend(self, match: re.Match[str]) -> str:
        left, right = match.groups()
        if not left:
            return f"- {right}"
        whole, hyphenated = left + right, f"{left}-{right}"
        if whole.casefold() in self._known and left[-1].isalpha():
            return whole
        if right in ("and", "or", "und", "oder"):
            return f"{left}- {right}"
        syllables = (
            left[-1].isalpha() and len(left) > 1 and right[:1].isalpha() and left[-1].islower() == right[0].islower()
        )
        both_words = min(len(left), len(right)) > 3 and {left.casefold(), right.casefold()} <= self._known
        compound = "-" in left or both_words or hyphenated.casefold() in self._known
        return whole if syllables and not compound else hyphenated


def sentences(text: str) -> list[str]:
    """The sentences of a paragraph, each exactly as it stands there."""
    found, start = [], 0
    for stop in _STOP.finditer(text):
        before = text[max(0, stop.start() - 16) : stop.start() + 1]
        initial = _INITIAL.search(before) and not _NAMED_PART.search(before)
        shortened = stop[0][1].isspace() and (initial or _ABBREVIATED.search(before))
        if not (stop[1].islower() or shortened):
            found.append(text[start : stop.end()].strip())
            start = stop.end()
    return [*found, text[start:].strip()] if text[start:].strip() else found
