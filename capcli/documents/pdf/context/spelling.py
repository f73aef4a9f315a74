"""Join lines into clean text."""

import re
from collections.abc import Iterable
from functools import cached_property

from capcli.documents.pdf.page.parts import SOFT_HYPHEN, Line
from capcli.text.scripts import UNSPACED, WIDE_PUNCTUATION

_BROKEN = re.compile(rf"([\w-]{{0,40}})[{SOFT_HYPHEN}‐-]\n(\w{{0,40}})")
_LIGATURE = re.compile("ff[il]?|f[il]")
_LONG_WORD = re.compile(r"\b[A-Za-z][a-z]{4,}\b")  # shorter ones are words either way: "red" and "fired"
_WIDE = f"[{UNSPACED}{WIDE_PUNCTUATION}]"
_NO_SPACE = re.compile(rf"(?<=\w[–—/])\n|(?<=\d)\n(?=[–—]\d)|(?<={_WIDE})\n|\n(?={_WIDE})")


class Speller:
    """Mends words that a line end broke, by how the rest of the document spells them."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._lines = list(lines)

    @cached_property
    def _known(self) -> set[str]:
        text = " ".join(line.text for line in self._lines).casefold()
        return {word.strip(".,;:()[]“”\"'") for word in set(text.split())}

    @cached_property
    def _ligatured(self) -> dict[str, str]:
        return {_LIGATURE.sub("", word): word for word in sorted(self._known) if _LIGATURE.search(word)}

    def with_ligatures(self, text: str) -> str:
        """A figure brings fonts of its own, which may give no letters for "fi". The running text has the word whole."""
        return _LONG_WORD.sub(self._restore, text)

    def _restore(self, match: re.Match[str]) -> str:
        word = match[0]
        whole = self._ligatured.get(word.lower())
        if not whole or word.lower() in self._in_prose:
            return word
        if _LIGATURE.match(whole):
            return whole if word.islower() else word
        return word[0] + whole[1:]

    @cached_property
    def _in_prose(self) -> set[str]:
        return set(_LONG_WORD.findall(" ".join(line.text for line in self._lines if len(line.text) > 50).lower()))

    def join(self, lines: Iterable[Line]) -> str:
        text = _BROKEN.sub(self._mend, "\n".join(line.text for line in lines))
        return _NO_SPACE.sub("", text).replace("\n", " ").replace(SOFT_HYPHEN, "-")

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
