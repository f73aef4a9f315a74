"""Turn what a paper says about a figure into sentences that can stand in its caption."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import takewhile

from capcli.text.words import capitalized, words

MIN_WORDS = 4
MAX_LETTERS = 350
# Further from a mention, a paragraph has usually moved on.
SENTENCES_AFTER = 4
SENTENCES_BEFORE = 2
# Below this share of letters a sentence is mostly a formula, which plain text garbles.
MIN_LETTER_SHARE = 0.8

_SIDE = "left|right|top|bottom|middle|center|centre"
_FIGURE = (
    rf"(?:the (?P<part>{_SIDE}) (?:part|panel|plot|side) (?:of|in) )?Fig(?:ure|\.)? ?(?:[A-Z]\.?)?\d+(?:\.\d+)?"
    rf"(?:(?P<letter>[a-z])| ?\((?:(?P<bracketed>[a-z])|(?P<side>{_SIDE}))\))?"
    r"(?: (?:in|of) (?:the )?Appendix(?: [A-Z])?)?"
)
# "To see why, Figure 2 shows ..."
_LEAD = r"(?:[^,:]+[,:] )?"
_ADVERB = r"(?:(?:also|further|then|now|clearly) )?"
_SHOW = "show|illustrate|depict|present|plot|display|give|provide|visuali[sz]e|report|summari[sz]e|demonstrate|contain"
_SHOWN = (
    "shown|illustrated|depicted|presented|plotted|displayed|given|provided|visuali[sz]ed|reported|summari[sz]ed|"
    "demonstrated|seen|found|observed"
)
_WE_SEE = r"(?:we (?:can )?(?:see|observe|note|find)|it can be (?:seen|observed))"


def _patterns(*forms: str) -> list[re.Pattern[str]]:
    return [re.compile(each, re.IGNORECASE) for each in forms]


_SUBJECTS = _patterns(
    rf"{_LEAD}{_FIGURE} {_ADVERB}(?:{_SHOW})s (?!that )(?P<said>.+)",
    rf"In {_FIGURE},? we {_ADVERB}(?:{_SHOW}) (?!that )(?P<said>.+)",
    rf"{_LEAD}we {_ADVERB}(?:{_SHOW}) (?!that )(?P<said>.+) in {_FIGURE}",
    rf"(?P<said>[^,]+) (?:is|are|can be) {_ADVERB}(?:{_SHOWN}) in {_FIGURE}",
    rf"{_LEAD}we {_ADVERB}(?:{_SHOW}) in {_FIGURE} (?!that )(?P<said>.+)",
    rf"See {_FIGURE} for (?P<said>.+)",
)
_FINDINGS = _patterns(
    rf"(?:.+ )?{_FIGURE} {_ADVERB}(?:{_SHOW}|indicate|suggest|confirm|reveal)s? that,? (?P<said>.+)",
    rf"(?:In|From) {_FIGURE},? (?:{_WE_SEE}|we (?:{_SHOW})) that,? (?P<said>.+)",
    rf"As (?:(?:is |can be )?(?:{_SHOWN})|{_WE_SEE}) (?:in|from|by) {_FIGURE}, (?P<said>.+)",
    rf"(?P<said>.+?), see {_FIGURE}",
    rf"(?P<said>.+?),? as (?:is |can be )?(?:{_SHOWN}) in {_FIGURE}",
)
_ASIDE = re.compile(rf" ?\((?:(?:see|cf\.|refer to|(?:as )?shown in) )?{_FIGURE}\)", re.IGNORECASE)
_CITATION = re.compile(r" ?[(\[][^()\[\]]*[a-z.],? (?:19|20)\d\d[a-z]?[)\]]")
_LINK = re.compile(
    r"^(?:(?:However|Moreover|Furthermore|Further|Additionally|In addition|Also|Finally|First|Second|Next|Thus|Hence|"
    r"Therefore|In particular|Specifically|For example|For instance|Indeed|Here|But|Overall|Similarly), )?"
    rf"(?:(?:{_WE_SEE}|Note) that,? )?",
    re.IGNORECASE,
)
_CITES = re.compile(r"\b(?:figs?|figures?|tables?)\b", re.IGNORECASE)
_ONE_SENTENCE = re.compile(r"\w(?:(?!\w{4}\. [a-z]).)*[^\s,:;]\.")
_BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"))
# Out of its paragraph, such a sentence points at nothing, or at the wrong thing.
_POINTS_AWAY = re.compile(
    r"^(?:this|that|it|its|they|their|such|instead|in contrast|then|here)\b|\b(?:each|the|of|and)\.$|"
    r"\b(?:this|these|those|above|below|former|latter|following|previous|figs?|figures?|tables?|sections?|appendix|"
    r"supplement\w*|eqs?|equations?|theorem|lemma|et al|again|respective)\b",
    re.IGNORECASE,
)


class Role(IntEnum):
    SUBJECT = 0
    """Says what the figure is of."""
    FINDING = 1
    """Cites the figure for a claim, or says what one panel is of."""
    NEARBY = 2


@dataclass(frozen=True)
class Quote:
    text: str
    role: Role


def quotes(mentions: Sequence[str], paragraphs: Sequence[Sequence[str]]) -> list[Quote]:
    """The mentions without their reference to the figure, and the sentences around them."""
    found = [_restated(each) for each in mentions if len(each) <= MAX_LETTERS]
    found += [("", each, Role.NEARBY) for paragraph in paragraphs for each in _nearby(mentions, paragraph)]
    return [Quote(panel + text, role) for panel, sentence, role in found if (text := _standing_alone(sentence))]


def _restated(mention: str) -> tuple[str, str, Role]:
    text = _LINK.sub("", mention).removesuffix(".")
    for role, patterns in ((Role.SUBJECT, _SUBJECTS), (Role.FINDING, _FINDINGS)):
        if match := next(filter(None, (each.fullmatch(text) for each in patterns)), None):
            panel = _panel(match)
            return panel, f"{match['said'].rstrip(' ,')}.", Role.FINDING if panel else role
    return "", _ASIDE.sub("", mention), Role.FINDING


def _panel(match: re.Match[str]) -> str:
    if letter := match["letter"] or match["bracketed"]:
        return f"({letter}) "
    side = match["side"] or match["part"]
    return f"{side.capitalize()}: " if side else ""


def _nearby(mentions: Sequence[str], paragraph: Sequence[str]) -> Iterator[str]:
    """Up to where the text cites another figure or a table."""
    for place in (place for place, each in enumerate(paragraph) if each in mentions):
        before, after = paragraph[:place][::-1], paragraph[place + 1 :]
        for run in (after[:SENTENCES_AFTER], before[:SENTENCES_BEFORE]):
            yield from takewhile(lambda each: not _CITES.search(each), run)


def _standing_alone(sentence: str) -> str | None:
    if len(sentence) > MAX_LETTERS:
        return None
    text = _LINK.sub("", _CITATION.sub("", sentence))
    is_whole = _ONE_SENTENCE.fullmatch(text) and all(text.count(left) == text.count(right) for left, right in _BRACKETS)
    is_prose = sum(each.isalpha() or each == " " for each in text) >= MIN_LETTER_SHARE * len(text)
    if not (is_whole and is_prose and len(words(text)) >= MIN_WORDS) or _POINTS_AWAY.search(text):
        return None
    return capitalized(text)
