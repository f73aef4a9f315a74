"""Find the figure's own names in a text: its series, its categories and its panels' titles."""

import calendar
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from capcli.checking.facts.colours import COLOUR_WORDS
from capcli.checking.facts.curves import axes_of, curves_of
from capcli.panel import Panel
from capcli.text.terms import COMMON_WORDS
from capcli.text.words import one_line

MOST_WORDS = 8
_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|[+%*]")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|ies|es|(?<!s)s|e|y)$")
_OURS = re.compile(r"(?i)\b(?:ours?|proposed)\b")
_BOUND = re.compile(
    r"(?i)oracle|optim|bound|truth|true|expert|ideal|reference|exact|theor|human|chance|target|total|\ball\b"
)
_OUR_WAYS = ("ours", *(f"{who} {what}" for who in ("our", "proposed") for what in ("method", "model", "approach")))
# "Healthy controls" are the controls.
_GROUPS = frozenset(("control", "patient", "baselin", "mutant", "placebo"))
_MONTHS = {each[:3].casefold(): each for each in calendar.month_name if each}


class Role(StrEnum):
    """With the character that stands for such a name in a clause's pattern."""

    SERIES = "§"
    CATEGORY = "¤"
    TITLE = "¶"


class Name(NamedTuple):
    role: Role
    text: str
    """As the figure prints it."""


class Mention(NamedTuple):
    name: Name
    start: int
    end: int


def stem(word: str) -> str:
    return _ENDING.sub("", re.sub(r"(?<=\w{3})iz(?=e|ation|ing)", "is", word.casefold()))


def is_a_bound(name: str) -> bool:
    """It is drawn for reference, and nobody counts it among the rivals."""
    return bool(_BOUND.search(name))


def stems_of(*texts: str | None) -> set[str]:
    return {stem(word) for text in texts for word in _TOKEN.findall(one_line(text or ""))}


class Names:
    def __init__(self, panels: Sequence[Panel]) -> None:
        names = list(dict.fromkeys(name for panel in panels for name in _names_in(panel)))
        axes = stems_of(*(axis.title for panel in panels for axis in axes_of(panel)))
        uses = Counter(word for name in names for word in stems_of(name.text))
        whole, partial = defaultdict(list), defaultdict(list)
        for name in names:
            whole[_key(name.text)].append(name)
            for other in {_key(each) for each in _other_ways(name.text, axes, uses)}:
                partial[other].append(name)
        # A name that is both a series and a category is the series, which comes first.
        self._names = {key: found[0] for key, found in partial.items() if len(found) == 1}
        self._names |= {key: min(found, key=lambda each: list(Role).index(each.role)) for key, found in whole.items()}
        self._names.pop("", None)

    def find(self, text: str) -> Iterator[Mention]:
        """The longest name at each place."""
        tokens, place = list(_TOKEN.finditer(text)), 0
        while place < len(tokens):
            for last in reversed(range(place, min(place + MOST_WORDS, len(tokens)))):
                start, end = tokens[place].start(), tokens[last].end()
                name = self._names.get("".join(stem(each[0]) for each in tokens[place : last + 1]))
                if name and _stands_for(name, text, start, end):
                    yield Mention(name, start, end + (text[start:end].count("(") > text[start:end].count(")")))
                    place = last
                    break
            place += 1


def _names_in(panel: Panel) -> Iterator[Name]:
    yield from (Name(Role.SERIES, each.name) for each in panel.series if each.name)
    places = (place for curve in curves_of(panel) for place in curve.places if isinstance(place, str))
    yield from (Name(Role.CATEGORY, each) for each in (*axes_of(panel)[0].categories, *places))
    yield from (Name(Role.TITLE, each) for each in (panel.title, panel.subcaption) if each)


def _key(text: str) -> str:
    return "".join(map(stem, _TOKEN.findall(one_line(text))))


def _other_ways(name: str, axes: set[str], uses: Counter[str]) -> Iterator[str]:
    """Without its brackets, as "our method", or by a first or last word that nothing else in the figure has."""
    yield re.sub(r"\(.*\)|\[.*\]", "", name)
    if _OURS.search(name):
        yield from _OUR_WAYS
    tokens = _TOKEN.findall(name)
    for word in (*tokens[:1], *(each for each in tokens[-1:] if stem(each) in _GROUPS or not each[1:].islower())):
        is_plain = word.casefold() in COMMON_WORDS or word.casefold() in COLOUR_WORDS or stem(word) in axes
        if len(word) > 3 and uses[stem(word)] == 1 and not is_plain and not re.search(r"[\d=+]", name):
            yield word
    if len(tokens) > 1 and all(each.istitle() for each in tokens):
        yield "".join(each[0] for each in tokens)
    if month := _MONTHS.get(name.casefold()):
        yield month


def _stands_for(name: Name, text: str, start: int, end: int) -> bool:
    """Not part of a longer name, as GAN is of GAN-2, nor a common word that is spelt like a short name."""
    written = text[start:end]
    is_part = re.search(r"(?:[^\W_]|\d[.,]|[A-Z\d][-+/])$", text[:start]) or re.match(
        r"[^\W_]|[.,]\d|[-/][A-Z\d]|\+", text[end:]
    )
    is_short = len(written) < 3 or (name.text.isupper() and written.casefold() in COMMON_WORDS)
    is_initials = len(written) > 1 and written.isupper() and " " in name.text
    is_article = written in ("A", "a") and re.match(r" [a-z]", text[end:]) and not text[:start].strip()
    is_across = re.search(r"[,;:]", written) and not re.search(r"[,;:]", name.text)
    is_colour = written.casefold() in COLOUR_WORDS
    return not (
        is_part or is_article or is_across or is_colour or (is_short and written != name.text and not is_initials)
    )
