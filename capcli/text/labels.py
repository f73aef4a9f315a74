"""Figure labels at the start of a caption."""

import re
from functools import lru_cache
from typing import NamedTuple

from capcli.text import label_words as words
from capcli.text.label_grammar import (
    BEFORE_NUMBER,
    DASHED_NUMBER,
    LETTER,
    NAME,
    NUMBER_FIRST,
    in_series,
    key_of,
    plain,
)

REMEMBERED_LINES = 16_384  # those of a long paper
_LEAD = r"[\s*_#◂▸◀▶►◄■▲△●◆▼•▪]*"
_OPEN, _CLOSE = r"[<\[〈《【〔]", r"[>\]〉》】〕]"
_SEPARATOR = r"\s*(?P<separator>[:.|–—\-―•·∣│]+|(?<=[十一二三四五六七八九])、)?\s*(?:[–—]\s+)?"
_LABEL = re.compile(
    rf"{_LEAD}(?P<open>{_OPEN}\s?)?{NAME}(?::\s?(?=\d+(?:\.\d+)*(?:[.:]\s|\s(?-i:[A-Z])))|{BEFORE_NUMBER})"
    rf"(?P<round>\(\s?)?(?P<number>{DASHED_NUMBER})(?(round)\s?\))"
    rf"(?:\s?[—–-]\s?figure supplement (?P<child>\d+))?(?P<panel>[a-z](?=[.:]|\s?\|))?"
    rf"(?!\d|(?![a-z]{{2}}|[a-z]$){LETTER})"
    rf"(?(open)\.?\s?{_CLOSE}){_SEPARATOR}(?:\*\*{_SEPARATOR.replace('?P<separator>', '')})?",
    re.IGNORECASE,
)
_LABEL_NUMBER_FIRST = re.compile(rf"\s*{NUMBER_FIRST}{_SEPARATOR}")
_UNNUMBERED = re.compile(
    rf"{_LEAD}(?P<word>e?(?:Figur[ea]|FIGUR[EA])|Abbildung|Рисунок|(?:Fig|FIG|Abb|Рис)(?=\.?:|\. [^\W\d]{{3}}))"
    r"(?P<number>)\.?\s?(?P<separator>[.:|–—])\s+(?=[^\W\d]|\()"
)
_SPACED = re.compile(r"(?i)\s*(?:f ?i ?g(?: ?u ?r ?[ea])?|s ?c ?h ?e ?m ?e)(?: ?\.)?(?: (?:S ?)?\d \d(?= \D|[.:]|$))?")
_OTHER_FLOAT = re.compile(
    rf"(?P<open>{_OPEN}\s?)?(?i:(?:supplementa\w+ |e)?(?:{words.TABLES}))\.?[\s\-]*\(?{DASHED_NUMBER}\)?"
    rf"(?(open){_CLOSE})\s*(?:$|[:.|–—-](?!\d)|(?=[A-ZÀ-ÞА-Я(\u05d0-\u06ff])|(?!{words.GOES_ON})(?=[\u3040-\ud7af]))"
)
_ONLY_WORDS = re.compile(r"[A-Za-z][a-z, ]{30}")  # as most lines start, and no label does
_GOES_ON = re.compile(words.GOES_ON)
_PLACEHOLDER = re.compile(
    r"(?:to ?do|tbd|tba|tbc|fixme|x{3,}|lorem ipsum|placeholder)\b.*"
    r"|(?:(?:insert|add|write|enter|type|your|my|this is|an?|the|some|example|sample|short|figure|image) )*"
    r"(?:caption|legend|title|description)(?: (?:text|goes|here|needed|missing|to come|to follow))*"
    r"|untitled|none|n a|no caption|text|test|fig|figure|image|to be \w+|coming soon"
)


class Label(NamedTuple):
    """A label at the start of a text."""

    number: str
    """As the record gives it: "3", "2.4", "S1". Empty for a lone "Figure."."""
    key: str
    """What citations of it come to, however they spell it."""
    word: str
    separator: str
    rest: str

    @property
    def label_word(self) -> str | None:
        """As the record gives it: "Scheme", or None for a plain figure."""
        return words.series_of(self.word)


@lru_cache(maxsize=REMEMBERED_LINES)  # every layout step asks about the same lines
def parse_label(text: str) -> Label | None:
    """The label that `text` starts with, if any."""
    if _ONLY_WORDS.match(text):
        return None
    start = _closed_up(plain(text))
    match = _LABEL.match(start)
    if not match or match["number"].isalpha():  # in "Figure. A map", the A is no number
        match = _UNNUMBERED.match(start) or match or _LABEL_NUMBER_FIRST.match(start)
    if not match:
        return None
    parts = match.groupdict()
    number = in_series(match["number"], match) + (f"-S{parts['child']}" if parts.get("child") else "")
    word, separator = (parts.get("word") or "fig").lower(), match["separator"] or ""
    rest = text[len(text) - len(start) + match.end() :].strip()
    if words.series_of(word) in words.EVERYDAY and not (rest or separator):
        return None
    return Label(number + (parts.get("panel") or ""), key_of(number, word), word, separator, rest)


def _closed_up(text: str) -> str:
    """Read "F I G U R E 1 2" as "FIGURE12". A word that is not spaced out keeps its digits apart."""
    spaced = _SPACED.match(text)
    if not spaced or " " not in spaced[0].strip()[:3]:
        return text
    return spaced[0].replace(" ", "") + text[spaced.end() :]


def strip_label(caption: str) -> str:
    """A caption without its leading "Figure 3:". A sentence such as "Figure 3 shows ..." is left whole."""
    label = parse_label(caption)
    if label is None or (not label.separator and reads_on(label.rest)):
        return caption.strip()
    return label.rest


def reads_on(rest: str) -> bool:
    """Whether the words after a label go on with a sentence that the label began."""
    return bool(_GOES_ON.match(plain(rest)))


def is_placeholder(caption: str | None) -> bool:
    """Whether a caption is missing, or only stands in for one."""
    words = " ".join(re.findall(r"[^\W_]+", strip_label(caption or "").casefold()))
    return not re.search(r"[^\W\d]{2}", words) or bool(_PLACEHOLDER.fullmatch(words))


@lru_cache(maxsize=REMEMBERED_LINES)
def starts_other_float(text: str) -> bool:
    """Whether `text` starts like the caption of a table, an algorithm or a listing."""
    return not _ONLY_WORDS.match(text) and bool(_OTHER_FLOAT.match(plain(text)))
