"""Claims of what a panel shows, and that it is there."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from capcli.checking.claims.clauses import POINTER, Contradiction, Sentence
from capcli.checking.claims.names import stems_of
from capcli.checking.claims.places import Pointer
from capcli.checking.claims.quantities import with_synonyms
from capcli.checking.facts.curves import axes_of
from capcli.checking.facts.subjects import CHARTS, place_of
from capcli.panel import Panel
from capcli.text.findings import FINDING
from capcli.text.terms import COMMON_WORDS
from capcli.text.words import words

MOST_SUBJECT_WORDS = 8
PREFIX = 5
_PLAIN_WORDS = COMMON_WORDS | {"measurement", "same", "gives", "give", "versus", "per", "mean"}
_BEFORE_AN_OPENING_POINTER = re.compile(
    r"(?:^|[,;:.] |\b(?:and|or|vs|versus|of|for|in|on|with|shows?|showing|while|whereas) )$"
)
_IS_IN = re.compile(
    rf"(?P<subject>[^,;{POINTER}]+) (?:is|are|appears?)"
    r"(?: shown| plotted| given| displayed| reported)? (?:in|at) (?:the )?"
)
_NO_NAME = re.compile(r"(?i)\b(?:we|data|sets?)\b|^\W*\w+\W+\w+ed\W*$")
_PHRASE_START = re.compile(rf"^|[,;:] (?:and |whereas |while )?|{POINTER}+ (?:and |but )?")
_PHRASE_END = re.compile(
    rf"[,;:.](?: |$)|{POINTER}| (?:and|while|whereas|which|where) (?=(?:the )?{POINTER}|which|where)|$"
)


class Subject(NamedTuple):
    """What a text says that a panel is of."""

    place: int
    text: str


def panel_claims(found: Sequence[Sentence], panels: Sequence[Panel]) -> Iterator[Contradiction]:
    """A caption that names its other panels as they name themselves is wrong about one that it names otherwise."""
    if len(panels) < 2 or not all(each.kind in CHARTS for each in panels):
        return
    subjects = [
        Subject([each is pointer.panels[0] for each in panels].index(True), text)
        for sentence in found
        for pointer, text in _phrases(sentence)
        if pointer.panels and len(pointer.panels) == 1
    ]
    for names in ([_measure(each) for each in panels], [each.title or each.subcaption or "" for each in panels]):
        if not all(names) or len(set(names)) < len(names):
            continue
        shared = set.intersection(*map(stems_of, names))
        own = [_telling(re.sub(r"\(.*\)", "", name)) - shared for name in names]
        right = {place for place, text in subjects if _fits(text, _printed(panels[place]) - shared, names[place])}
        names_so = any(_telling(text) & own[place] for place, text in subjects)
        for place, text in subjects:
            said = _telling(text)
            is_anothers = any(each and each <= said for other, each in enumerate(own) if other != place)
            is_misnamed = is_anothers or (names_so and _is_a_name(text) and re.search(r"[a-z]{4}", names[place]))
            if place not in right and said and own[place] and is_misnamed:
                panel = place_of(panels[place], panels) if panels[place].label else "that panel"
                yield Contradiction(text, f"{panel} shows {names[place]}")
        if names_so:
            return


def absent_letters(letters: set[str], panels: Sequence[Panel]) -> list[str]:
    """Those that come after the last of a figure whose panels were all read."""
    labels = [(each.label or "").lower() for each in panels]
    printed = {word for each in panels for text in (*each.phrases, *each.nodes) for word in words(text)}
    if len(labels) < 2 or labels != list("abcdefgh"[: len(labels)]) or not all(each.kind in CHARTS for each in panels):
        return []
    return sorted(letters - {*labels, *printed})


def _is_a_name(text: str) -> bool:
    """A result, a setting or a set of data is often told in other words than the panel has."""
    return len(words(text)) <= MOST_SUBJECT_WORDS and not (FINDING.search(text) or _NO_NAME.search(text))


def _measure(panel: Panel) -> str:
    along, measure = axes_of(panel)
    return measure.title or (along.title if panel.kind == "histogram" else None) or ""


def _printed(panel: Panel) -> set[str]:
    along, measure = axes_of(panel)
    return stems_of(measure.title, along.title, panel.title, panel.subcaption, *panel.phrases, CHARTS[panel.kind])


def _telling(text: str) -> set[str]:
    return stems_of(*(each for each in words(text) if each not in _PLAIN_WORDS and (len(each) > 1 or each.isdecimal())))


def _fits(text: str, printed: set[str], name: str) -> bool:
    """By a word, a synonym, the start of a word, or an abbreviation either way."""
    said = _telling(text)
    starts = (sorted((one[:PREFIX], other[:PREFIX]), key=len) for one in said for other in printed)
    starts_alike = any(len(short) > 2 and long.startswith(short) for short, long in starts)
    return bool(with_synonyms(said) & printed) or starts_alike or _shortens(printed, text) or _shortens(said, name)


def _shortens(stems: set[str], text: str) -> bool:
    initials = "".join(each[0] for each in words(text) if each not in ("of", "the", "to"))
    return any(len(each) > 1 and each in initials for each in stems)


def _phrases(sentence: Sentence) -> Iterator[tuple[Pointer, str]]:
    """Each pointer with its words: those after it, or those before one that closes a phrase, as in "loss (a)"."""
    text, pattern = sentence.whole.text, sentence.whole.pattern
    closes = any(
        text[last.start] == "(" and not _BEFORE_AN_OPENING_POINTER.search(pattern[: last.start])
        for last in sentence.pointers[-1:]
    )
    for pointer in sentence.pointers:
        if is_in := _IS_IN.fullmatch(pattern, 0, pointer.start):
            yield pointer, text[: is_in.end("subject")]
        elif closes and pointer.start:
            start = max(each.end() for each in _PHRASE_START.finditer(pattern[: pointer.start]))
            yield pointer, text[start : pointer.end]
        elif end := _PHRASE_END.search(pattern, pointer.end + 1):
            yield pointer, text[pointer.start : end.start()]
