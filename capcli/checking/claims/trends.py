"""Claims that something rises, falls or stays level."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from capcli.checking.claims.clauses import Clause, Contradiction
from capcli.checking.claims.names import Role, stems_of
from capcli.checking.claims.quantities import good_end, with_synonyms
from capcli.checking.claims.spots import EVERYWHERE, is_all_read, named_curves, span_in
from capcli.checking.facts.curves import LEAST_CHANGE, Curve, Shape, setback
from capcli.checking.facts.messages import VERBS, value
from capcli.text.terms import COMMON_WORDS

# A curve that moves by this share of its axis is not level, whatever is meant by "roughly".
CLEAR_CHANGE = 0.3
_MOVES = r"(?:go(?:es)?|went|going|trend(?:s|ed)?)"
_TURNS = r"(?:gets?|becomes?)"
_UP = (
    r"increas(?:es?|ed|ing)|ris(?:es?|ing|en)|rose|grow(?:s|ing|n)?|grew|climb(?:s|ed|ing)?|soars?|surg(?:es?|ed)"
    rf"|expand(?:s|ed)?|lengthens?|builds? up|accumulates?|{_MOVES} up(?:wards?)?|upward trend"
    rf"|{_TURNS} (?:higher|larger|greater)"
    r"|positive(?:ly)? (?:correlat|relat|associat)\w+|correlat\w+ positively"
)
_DOWN = (
    r"decreas(?:es?|ed|ing)|fall(?:s|ing|en)?|fell|drop(?:s|ped|ping)?|declin(?:es?|ed|ing)|shrink(?:s|ing)?|shrank"
    r"|decay(?:s|ed|ing)?|diminish(?:es|ed|ing)?|dwindles?|shortens?|slips?|fades?|depleted|plummets?|sinks?|wanes?"
    rf"|{_MOVES} down(?:wards?)?|downward trend|{_TURNS} (?:lower|smaller)"
    r"|(?:negative|inverse)(?:ly)? (?:correlat|relat|associat)\w+|correlat\w+ negatively"
)
_LEVEL = (
    r"(?:stay(?:s|ed)?|remain(?:s|ed)?|is|are|was|were|holds?) (?:\w+ly |almost |at )?"
    r"(?:flat|constant|unchanged|level|steady|stable|independent(?= of))"
)
_TREND = re.compile(
    rf"\b(?:(?P<up>{_UP})|(?P<down>{_DOWN})|(?P<level>{_LEVEL})|(?P<better>improv(?:es?|ed)|{_TURNS} better)"
    rf"|(?P<worse>worsens?|deteriorat(?:es?|ed)|degrad(?:es?|ed)|{_TURNS} worse))\b"
)
_LEADING_DRIVER = re.compile(r"(?:as|with|when|over|during)\b[^,]*, ")
_DRIVER = re.compile(r"\b(?:as|with|when|over|during|across|along|against|for|versus|of|on|throughout|towards?)\b")
_SHRINKING = re.compile(rf"\b(?:{_DOWN}|smalle\w+|lowe\w+|fewer|less|shorter|weaker|reduc\w+|cool\w*|younger)\b")
_GROWING = re.compile(
    rf"\b(?:{_UP}|larger|higher|more|greater|longer|stronger|bigger|older|progress\w*|advanc\w+|proceeds?|goes on"
    r"|added|raised|warm\w+)\b"
)
# "for both methods" says of whom it holds, not what drives it.
_FOR_WHOM = re.compile(
    r"\b(?:in|for|across|on|under) [\w ]*[§¤¶].*|\b(?:in|for|across) (?:all|every|each|both)\b.*",
)
_TIME = stems_of("time year month week day hour epoch step iteration round cycle episode training period decade date")
_NO_DRIVER = stems_of(
    "all every each both whole entire range case group panel setting curve series condition gets becomes",
    "during along against versus throughout it progressively",
)
_ANY_CURVE = stems_of("curve line series value performance both all trend signal response")
# "drops below B" compares, and "increases the error" tells of a cause.
_NO_TREND = re.compile(
    r" (?:\w+ly )?(?:below|above|behind|short|within|between (?!(?:\w+ )?[\d¤])|outside|into|on (?!\w+ing)"
    r"|in (?:the )?§|than|out|the |[§¤]|rate|order)"
)
_BEFORE_A_VERB = re.compile(r"\w+ly|is|are|was|were|has|have|keeps?|kept|continue[sd]?|to|also|then|levels?|†+:?")
_COMPARES = re.compile(r"\bthan\b|compared|relative to")
_BEFORE_A_PARTICIPLE = re.compile(r"\b(?:is|are|keeps?|shows? an?) (?:\w+ly )?$|[§¤]\S* $")
_OPENS_A_CAUSE = re.compile(r"(?:in|de)creased (?!from|to|by|with|over|\w+ly)")
_OF_A_PART = re.compile(
    r"\b(?:after|before|until|beyond|first|initial\w*|then|early|late\w*|once|from \d|between|above|below|brief\w*"
    r"|end|up to|past)\b"
)
_WITHOUT_A_BREAK = re.compile(r"\b(?:monoton\w+|throughout|continuous\w*|continual\w*|steadily|all the way)\b")
_BY_MUCH = re.compile(r"\b(?:strongly|sharply|steeply|rapidly|markedly|substantially|dramatically)\b")
_VERBS = {1: "rises", -1: "falls"}
_NUMBERED_CATEGORY = re.compile(r"[<>≤≥a-z]? ?(\d+(?:\.\d+)?)")


class Trend(NamedTuple):
    """As in "the loss falls with the batch size"."""

    subject: str
    word: re.Match[str]
    driver: str


def trend_claims(clause: Clause) -> Iterator[Contradiction]:
    trend = None if clause.is_in_doubt else _stated_trend(clause.pattern)
    names, charts = clause.names_with_subject, clause.charts()
    curves = [each for chart in charts for each in named_curves(chart, names)]
    curves = [each for each in curves if each.panel.kind != "pie"]
    is_of_one_category = len(clause.names(role=Role.CATEGORY)) == 1
    if not (trend and curves and is_all_read(charts, names)) or is_of_one_category:
        return
    is_named = clause.subject or re.search("[§¤]", trend.subject)
    if not all(is_named or _is_measured(trend.subject, each) for each in curves):
        return
    faults = [_fault(clause, trend, each) for each in curves]
    is_of_each = EVERYWHERE.search(clause.pattern) or len(clause.names(0, trend.word.start())) > 1
    if all(faults) or (is_of_each and any(faults) and len(charts) == 1):
        yield Contradiction(clause.text, next(filter(None, faults)))


def _stated_trend(pattern: str) -> Trend | None:
    leading = _LEADING_DRIVER.match(pattern)
    start = leading.end() if leading else 0
    word = _TREND.search(pattern, start)
    if not word or _NO_TREND.match(pattern, word.end()) or _COMPARES.search(pattern):
        return None
    subject, later = pattern[start : word.start()], _DRIVER.search(pattern, word.end())
    end = later.start() if later else len(pattern)
    # In "increasing the dose", the word is about the cause, and in "rises and falls" it is half of the claim.
    is_cause = not _BEFORE_A_PARTICIPLE.search(subject) if word[0].endswith("ing") else _OPENS_A_CAUSE.match(pattern)
    if is_cause or re.search(r"\b(?:as|when)\b", subject) or _TREND.search(pattern, word.end(), end):
        return None
    return Trend(subject, word, leading[0] if leading and "§" not in leading[0] else pattern[end:])


def _is_measured(subject: str, curve: Curve) -> bool:
    """Whether the clause's subject is the plotted quantity, or a word for the curves."""
    head = re.split(r" (?:of|in|for|on) ", subject)[0].split()
    own = stems_of(
        *[each for each in head if not _BEFORE_A_VERB.fullmatch(each)][-1:],
        *(each for each in head if each in ("both", "all")),
    )
    return bool(own & (with_synonyms(stems_of(curve.measure.title, curve.panel.title)) | _ANY_CURVE)) or "¶" in subject


def _direction(driver: str, curve: Curve) -> int | None:
    """1 if the clause follows the horizontal axis, -1 if it goes against it, and None if it follows something else."""
    driver = _FOR_WHOM.sub("", driver)
    heated = stems_of("temperature") if re.search(r"\b(?:warm|heat|cool)(?:ed|ing)\b", driver) else set()
    said = re.findall(r"[a-z]\w*", _GROWING.sub("", _SHRINKING.sub("", driver)))
    own = stems_of(*(each for each in said if each == "time" or each not in COMMON_WORDS)) - _NO_DRIVER
    along = with_synonyms(stems_of(curve.along.title, *(each for each in curve.places if isinstance(each, str))))
    is_years = not curve.along.title and re.fullmatch(r"(?:19|20)\d\d(?:\.0)?", str(curve.places[0]))
    is_time = bool(along & _TIME or is_years or curve.along.dated)
    is_meanwhile = own <= _TIME or driver.startswith(("over the ", "throughout "))
    follows = (own | heated) & along or (is_time and is_meanwhile) or not (own or curve.is_categorical)
    # "as the step is refined" does not say which way it goes.
    is_unclear = re.search(r"\b(?:is|are) \w+ed\b", driver) and not (
        _GROWING.search(driver) or _SHRINKING.search(driver)
    )
    is_unclear = is_unclear or (curve.runs_backwards and not own & along)
    if is_unclear or not (follows and _is_in_rising_order(curve)):
        return None
    return -1 if _SHRINKING.search(driver) else 1


def _is_in_rising_order(curve: Curve) -> bool:
    if not curve.is_categorical:
        return True
    names = [str(each).lower() for each in curve.places]
    numbers = [float(match[1]) for each in names if (match := _NUMBERED_CATEGORY.match(each))]
    is_graded = re.search(r"\blow.*\bhigh|\bi\b.*\bii\b|\bmild.*\bsevere", " ".join(names))
    return bool(is_graded) or (len(numbers) == len(names) and numbers == sorted(numbers))


def _fault(clause: Clause, trend: Trend, curve: Curve) -> str | None:
    span = span_in(clause, curve)
    direction = 1 if span else _direction(trend.driver, curve)
    if direction is None:
        return None
    good = good_end(curve.measure.title) or 0
    claimed = direction * {"up": 1, "down": -1, "better": good, "worse": -good, "level": 0}[str(trend.word.lastgroup)]
    name = curve.series.name or "it"
    if not (claimed or trend.word["level"]):
        return None
    if not curve.is_function:
        actual = {Shape.RISE: 1, Shape.FALL: -1}.get(curve.shape)
        is_wrong = actual == -claimed if claimed else np.ptp(curve.profile) > CLEAR_CHANGE
        way = "from right to left" if curve.runs_backwards else "from left to right"
        return f"{name} {_VERBS[actual]} {way}" if actual and is_wrong and not span else None
    values = span or list(curve.values)
    if not _is_refuted(clause.pattern, claimed, np.array([curve.height(each) for each in values]), curve, bool(span)):
        return None
    if not span and curve.shape not in (Shape.RISE, Shape.FALL):
        return f"{name} {VERBS[curve.shape][0]}" if curve.shape in VERBS else None
    verb = _VERBS[1 if values[-1] > values[0] else -1]
    return f"{name} {verb} from {value(curve, values[0])} to {value(curve, values[-1])}"


def _is_refuted(pattern: str, claimed: int, heights: NDArray[np.float64], curve: Curve, has_span: bool) -> bool:
    heights = heights if has_span else curve.profile
    is_of_a_part = bool(_OF_A_PART.search(pattern)) and not has_span
    if not claimed:
        is_steady = has_span or (curve.shape in (Shape.RISE, Shape.FALL) and not curve.levels_off)
        return is_steady and not is_of_a_part and abs(heights[-1] - heights[0]) > CLEAR_CHANGE
    if _WITHOUT_A_BREAK.search(pattern) and curve.shape in (Shape.PEAK, Shape.DIP) and not _OF_A_PART.search(pattern):
        return True
    if curve.shape is Shape.FLAT and not has_span:
        return bool(_BY_MUCH.search(pattern))
    # A small turn may be just what the text points out.
    has_turn = setback(-claimed * heights) > (1 if is_of_a_part else 3) * curve.gap
    return claimed * (heights[-1] - heights[0]) < -LEAST_CHANGE and not has_turn
