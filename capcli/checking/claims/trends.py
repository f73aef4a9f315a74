"""Claims that something rises, falls or stays level."""

import re
from collections.abc import Iterator

import numpy as np

from capcli.checking.claims.clauses import Clause, Contradiction
from capcli.checking.claims.names import Role, stems_of
from capcli.checking.claims.quantities import good_end, with_synonyms
from capcli.checking.claims.spots import EVERYWHERE, is_all_read, named_curves
from capcli.checking.facts.curves import Curve, Shape, setback
from capcli.checking.facts.messages import value
from capcli.text.terms import COMMON_WORDS

# A curve that moves by this share of its axis is not level, whatever is meant by "roughly".
CLEAR_CHANGE = 0.3
_UP = (
    r"increas(?:es?|ed|ing)|ris(?:es?|ing|en)|rose|grow(?:s|ing|n)?|grew|climb(?:s|ed|ing)?|(?:go(?:es)?|went|going|trends?) up(?:wards?)?"
    r"|soars?|surg(?:es?|ed)|expands?|builds? up|accumulates?|upward trend|positive(?:ly)? (?:correlat|relat|associat)\w+"
    r"|(?:gets?|becomes?) (?:higher|larger|greater)|correlat\w+ positively"
)
_DOWN = (
    r"decreas(?:es?|ed|ing)|fall(?:s|ing|en)?|fell|drop(?:s|ped|ping)?|declin(?:es?|ed|ing)|shrink(?:s|ing)?|shrank|decay(?:s|ed|ing)?"
    r"|diminish(?:es|ed|ing)?|(?:go(?:es)?|went|going|trends?) down(?:wards?)?|dwindles?|fades?|plummets?|sinks?|wanes?|downward trend"
    r"|(?:negative|inverse)(?:ly)? (?:correlat|relat|associat)\w+|(?:gets?|becomes?) (?:lower|smaller)|correlat\w+ negatively"
)
_TREND = re.compile(
    rf"\b(?:(?P<up>{_UP})|(?P<down>{_DOWN})|(?P<better>improv(?:es?|ed)|(?:gets?|becomes?) better)"
    r"|(?P<worse>worsens?|deteriorat(?:es?|ed)|degrad(?:es?|ed)|(?:gets?|becomes?) worse)"
    r"|(?P<level>(?:stays?|remains?|is|are|holds?) (?:\w+ly |almost |nearly )?(?:flat|constant|unchanged|level|steady)))\b"
)
_DRIVER = re.compile(r"\b(?:as|with|when|over|during|across|along|against|for|versus)\b")
_SHRINKING = re.compile(rf"\b(?:{_DOWN}|smaller|lower|fewer|less|shorter|weaker|reduc\w+|cool\w*|younger)\b")
_GROWING = re.compile(
    rf"\b(?:{_UP}|larger|higher|more|greater|longer|stronger|bigger|older|progress\w*|proceeds?|goes on)\b"
)
_TIME = stems_of("time year month week day hour epoch step iteration round cycle episode training period decade date")
_MANNER = stems_of(
    "all every each both whole entire range case group panel setting curve series condition gets becomes"
)
# "drops below B" compares, and "increases the error" tells of a cause.
_NO_TREND = re.compile(
    r" (?:\w+ly )?(?:below|above|behind|short|within|between|outside|into|on |in (?:the )?§|than|out|the |its |their |[§¤]|rate|order)"
)
_PART = re.compile(
    r"\b(?:after|before|until|beyond|first|initial\w*|then|early|late\w*|once|from \d|between|above|below|brief\w*|end|up to|past)\b"
)


def trend_claims(clause: Clause) -> Iterator[Contradiction]:
    pattern = clause.pattern
    fronted = re.match(r"(?:as|with|when|over|during)\b[^,]*, ", pattern)
    trend = _TREND.search(pattern, fronted.end() if fronted else 0)
    if (
        not trend
        or clause.is_in_doubt
        or _NO_TREND.match(pattern, trend.end())
        or re.search(r"\bthan\b|compared|relative to", pattern)
    ):
        return
    later = _DRIVER.search(pattern, trend.end())
    driver = fronted[0] if fronted else pattern[later.start() :] if later else ""
    subject = pattern[fronted.end() if fronted else 0 : trend.start()]
    # In "increasing the dose", the word is about the cause, and in "rises and falls" it is half of the claim.
    is_cause = trend[0].endswith("ing") and not re.search(
        r"\b(?:is|are|keeps?|shows? an?) (?:\w+ly )?$|[§¤]\S* $", subject
    )
    if (
        is_cause
        or _TREND.search(pattern, trend.end(), later.start() if later else len(pattern))
        or re.search(r"\b(?:as|when)\b", subject)
    ):
        return
    names, charts = [*filter(None, [clause.subject]), *clause.names()], clause.charts()
    curves = [
        each for chart in charts for each in named_curves(chart, names) if each.panel.kind not in ("histogram", "pie")
    ]
    if not curves or not is_all_read(charts, names) or (clause.names(role=Role.CATEGORY) and " from " not in pattern):
        return
    if not all(names or _is_measured(subject, each) for each in curves):
        return
    faults = [_fault(trend, _direction(driver, each), each, bool(_PART.search(pattern))) for each in curves]
    is_of_each = EVERYWHERE.search(pattern) or (len(charts) == 1 and len(clause.names(0, trend.start())) > 1)
    if all(faults) or (is_of_each and any(faults) and len(charts) == 1):
        yield Contradiction(clause.text, next(filter(None, faults)))


def _is_measured(subject: str, curve: Curve) -> bool:
    """Whether the clause's subject is the plotted quantity, or a word for the curves."""
    own = stems_of(*(each for each in re.findall(r"[a-z]\w*", subject) if each not in ("the", "of", "in", "and")))
    general = stems_of("curve line series value performance both all trend signal response")
    return bool(own & (with_synonyms(stems_of(curve.measure.title, curve.panel.title)) | general)) or "¶" in subject


def _direction(driver: str, curve: Curve) -> int | None:
    """1 if the clause follows the horizontal axis, -1 if it goes against it, and None if it follows something else."""
    driver = re.sub(
        r"\b(?:in|for|across|on|under) (?:all|every|each|both|the)?[\w ]*[§¤¶].*|\b(?:in|for|across) (?:all|every|each|both)\b.*",
        "",
        driver,
    )
    said = _GROWING.sub("", _SHRINKING.sub("", driver))
    own = (
        stems_of(*(each for each in re.findall(r"[a-z]\w*", said) if each == "time" or each not in COMMON_WORDS))
        - _MANNER
    )
    own -= stems_of("during along against versus")
    along = with_synonyms(stems_of(curve.along.title))
    is_time = bool(along & _TIME) or (
        not curve.along.title and bool(re.fullmatch(r"(?:19|20)\d\d(?:\.0)?", str(curve.places[0])))
    )
    if not (
        own & along or (is_time and own <= _TIME) or (not own and is_time) or (not own and not curve.is_categorical)
    ):
        return None
    is_ordered = not curve.is_categorical or all(re.match(r"[<>≤≥]? ?\d", str(each)) for each in curve.places)
    if not is_ordered or (curve.is_categorical and _first_number(curve.places[0]) > _first_number(curve.places[-1])):
        return None
    return -1 if _SHRINKING.search(driver) else 1


def _first_number(place: object) -> float:
    return float(re.findall(r"\d+(?:\.\d+)?", str(place))[0])


def _fault(trend: re.Match[str], direction: int | None, curve: Curve, is_of_a_part: bool) -> str | None:
    if direction is None or curve.shape not in (Shape.RISE, Shape.FALL):
        return None
    actual, change = 1 if curve.shape is Shape.RISE else -1, float(np.ptp(curve.profile))
    good = good_end(curve.measure.title) or 0
    claimed = direction * {"up": 1, "down": -1, "better": good, "worse": -good}.get(trend.lastgroup or "", 0)
    if trend.lastgroup == "level":
        is_wrong = curve.is_function and change > CLEAR_CHANGE and not (is_of_a_part or curve.levels_off)
    else:
        # A small dip may be just what the text points out.
        has_turn = curve.is_function and setback(actual * curve.profile) > (1 if is_of_a_part else 3) * curve.gap
        is_wrong = claimed == -actual and not has_turn
    if not is_wrong:
        return None
    name, verb = curve.series.name or "it", "rises" if actual > 0 else "falls"
    span = f"from {value(curve, curve.values[0])} to {value(curve, curve.values[-1])}"
    return f"{name} {verb} {span}" if curve.is_function else f"{name} {verb} from left to right"
