"""A new text as LaTeX for one project: maths stays maths, and all else is escaped."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from capcli.documents.latex.writing.formulas import FORMULA, checked_formula
from capcli.text.latex import ACCENTS, TRANSLATIONS, latex_character, spelled_out

_LETTERS = {
    **{letter: f"\\{name}{{}}" for letter, name in zip("øØłŁı", "oOlLi", strict=True)},
    **{letter: f"\\{name}{{}}" for letter, name in zip("ßæÆœŒ", ("ss", "ae", "AE", "oe", "OE"), strict=True)},
    **{"§": r"\S{}", "¶": r"\P{}", "©": r"\copyright{}", "®": r"\textregistered{}", "£": r"\pounds{}"},
    **{"€": r"\texteuro{}", "¥": r"\textyen{}", "¿": "?`", "¡": "!`", "đ": "d", "Đ": "D"},
    # With German or Dutch, babel makes a straight quote an accent.
    '"': "''",
}
_ACCENTS = ACCENTS | {"\u0327": "c", "\u030b": "H", "\u0323": "d"}


@dataclass(frozen=True)
class Escaper:
    spellings: Mapping[str, str]
    """The author's own formulas, citations and references, by their plain text."""
    letters: frozenset[str]
    """Those beyond ASCII that the project has, and so can set."""

    @classmethod
    def of(cls, texts: Iterable[str], spellings: Mapping[str, str], *, is_utf8: bool) -> Self:
        printed = (re.sub(r"(?<!\\)%[^\r\n]*", "", text) for text in texts if is_utf8 and not text.isascii())
        letters = (letter for text in printed for letter in set(text) if letter.isalpha() and not letter.isascii())
        return cls(spellings, frozenset(letters))

    def caption(self, text: str) -> str:
        return self._escaped(text, self.spellings)

    def alt_text(self, text: str) -> str:
        """It is read aloud, and has no use for a link."""
        return self._escaped(text, [plain for plain, each in self.spellings.items() if each.startswith(("$", "\\("))])

    def _escaped(self, text: str, known: Iterable[str]) -> str:
        text = " ".join(
            "".join(each if each.isprintable() else " " for each in unicodedata.normalize("NFC", text)).split()
        )
        present = sorted((plain for plain in known if plain and plain in text), key=len, reverse=True)
        spelled = "|".join(map(re.escape, present)) or "(?!)"
        pieces = re.finditer(rf"(?P<formula>{FORMULA})|(?<![\w^])(?P<spelled>{spelled})(?![\w^]|\.\d)|.", text)
        return "".join(map(self._piece, pieces))

    def _piece(self, piece: re.Match[str]) -> str:
        if piece["spelled"]:
            return self.spellings[piece[0]]
        if piece["formula"] and (formula := checked_formula(piece[0], self.spellings.values())):
            return formula
        if piece[0] == '"' and piece.string[: piece.start()][-1:] in ("", " ", "(", "[", "{"):
            return "``"
        return "".join(map(self._character, piece[0]))

    def _character(self, character: str) -> str:
        """pdfLaTeX knows only some Latin letters. A project that has another script has a font for all of it."""
        script = _script(character)
        if character in self.letters or (script not in ("LATIN", "GREEK") and script in map(_script, self.letters)):
            return character
        if character in _LETTERS:
            return _LETTERS[character]
        if character in TRANSLATIONS or character.isascii():
            return latex_character(character)
        base, *marks = list(unicodedata.normalize("NFKD", character))
        if base == character:
            return spelled_out(character)
        if not all(map(unicodedata.combining, marks)):
            return "".join(map(self._character, (base, *marks)))
        text = self._character(base)
        for mark in (mark for mark in marks if mark in _ACCENTS and base.isascii()):
            text = f"\\{_ACCENTS[mark]}{{{text}}}"
        return text


def _script(letter: str) -> str:
    name = unicodedata.name(letter, "").partition(" ")[0]
    return "CJK" if name in ("HIRAGANA", "KATAKANA", "IDEOGRAPHIC") else name
