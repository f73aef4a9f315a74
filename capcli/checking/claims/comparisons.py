"""Claims that one series or category is above another, or above all."""

import re
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from capcli.checking.claims.clauses import Clause, Contradiction
from capcli.checking.claims.names import Name, Role, is_a_bound, stem, stems_of
from capcli.checking.claims.scales import COMPARING, is_extreme, needs_than, sign_of
from capcli.checking.claims.spots import EVERYWHERE, named_curves, places_in
from capcli.checking.facts.curves import Curve
from capcli.checking.facts.messages import side_by_side, value, where
from capcli.panel import Coordinate

# Of the places where two curves can be compared. Curves cross by chance, above all at their start.
MOST_BY_CHANCE, LEAST_AGAINST = 0.1, 0.4
PREFIX = 5
_THAN = re.compile(r"\b(?:than|compared (?:to|with)|relative to|versus|vs)\b")
_THE_REST = re.compile(r"\b(?:others?|all|rest|baselines|alternatives|competitors|remaining|every|any|both)\b")
# In "at the highest dose", the word names a place.
_BEFORE_A_PLACE = re.compile(r"\b(?:at|for|(?<![§¤ds] )with|on|under|in) (?:the |a )?$")
_AFTER_A_PREPOSITION = re.compile(r"\b(?:on|in|for|among|at|under|with|of)(?: the)? $")
_PLACED_CATEGORY = re.compile(r"\b(?:on|in|for|at|under|with)(?: \w+)? ¤")
_NARROWED = re.compile(
    r"\b(?:second|third|next|one of|among(?! (?:\w+ ){0,2}[§¤])|close to|near\w*|almost|as \w+ as|comparabl\w+"
    r"|similar\w*|match\w*|tie[ds]?|par|after [§¤]|its \w+est|their \w+est|at (?:most|least|best)|is better\W*$|or)\b"
)
# "more stable" and "converges faster" compare something that no axis shows.
_MANNER = re.compile(r"(?:more|most|less|least) (\w+(?:ble|ive|ent|ant|ous|ful|ly|ic|al|ed|ust))\b")
_NOUN_AND_COPULA = re.compile(r"^(?:the )?(?:[a-z]+ )?([a-z]+) (?:is|are|was|were) (?:\w+ly )?$")
_OF_ANOTHER_KIND = re.compile(
    r"\b(?:more|most|less|least) (?:of\b|§|¤|cases)"
    r"|\b(?:ris|fall|grow|increas|decreas|declin|drop|decay|degrad|improv|scal|var|chang)\w+ (?:\w+ )?"
    r"(?:fast|slow|more|most|less|least)|converg|learn|trade-?off|calibrat|generali|\bfit|\bmost[,.]?$"
    r"|\d \S+ (?:above|below) the [a-z]"
)


class Claim(NamedTuple):
    word: str
    own: Name
    rivals: list[Name]
    """None stands for all of them."""


class Duel(NamedTuple):
    """The values of two rivals at one place."""

    curve: Curve
    place: Coordinate | None
    own: float
    other: float

    @property
    def lead(self) -> float:
        """In units of the least difference that counts."""
        return (self.curve.height(self.own) - self.curve.height(self.other)) / self.curve.gap


def comparison_claims(clause: Clause) -> Iterator[Contradiction]:
    charts = clause.charts()
    if not charts or not (readings := _readings(clause, charts[0])):
        return
    each_reading = [[_fault(clause, claim, chart) for claim in readings] for chart in charts]
    faults = [each[0] if all(each) else None for each in each_reading]
    is_of_each = EVERYWHERE.search(clause.pattern) and len({each[0].measure.title for each in charts}) == 1
    if all(faults) or (is_of_each and any(faults)):
        yield Contradiction(clause.text, next(filter(None, faults)))


def _readings(clause: Clause, chart: Sequence[Curve]) -> list[Claim]:
    """The claim "A is highest on Code" has two: A against the other series, and Code against the other categories."""
    pattern = clause.pattern
    words = (each for each in COMPARING.finditer(pattern) if not _BEFORE_A_PLACE.search(pattern[: each.start()]))
    word = next(words, None)
    if not word or clause.is_in_doubt or _NARROWED.search(pattern) or _is_of_another_kind(pattern, word, chart[0]):
        return []
    # "A does best at 150" may tell where its own curve peaks.
    if is_extreme(word[0]) and re.match(r" (?:at|near|around) [~\d]", pattern[word.end() :]):
        return []
    than = _THAN.search(pattern, word.end())
    is_of_two = (
        len(chart) == 2
        and len(clause.names(role=Role.SERIES)) == 1
        and pattern.endswith("the ", 0, word.start())
        and not than
    )
    is_top = is_extreme(word[0]) or is_of_two
    if needs_than(word[0]) and not (than or is_top):
        return []
    split = len(pattern) if is_top else than.start() if than else word.end()
    ours, theirs = [*filter(None, [clause.subject]), *clause.names(0, split)], clause.names(split)
    has_rivals = re.match(r"[^§¤]{0,30}[§¤]", pattern[split:]) if theirs else _THE_REST.search(pattern, split)
    roles = [theirs[0].role] if theirs else _roles_of_extreme(clause, ours, word)
    # "On A, our method beats the rest" compares no A.
    if not (theirs or is_top) and _PLACED_CATEGORY.search(pattern[:split]) and roles == [Role.CATEGORY]:
        return []
    owners = [[each for each in ours if each.role is role] for role in roles]
    if not (has_rivals or is_top) or any(len(each) != 1 for each in owners):
        return []
    return [
        Claim(word[0], own, [each for each in theirs if each.role is own.role and each != own]) for (own,) in owners
    ]


def _is_of_another_kind(pattern: str, word: re.Match[str], curve: Curve) -> bool:
    """As in "more stable", or "Degradation is greatest", unless the axis has such a word."""
    titled = {each[:PREFIX] for each in stems_of(curve.measure.title, curve.panel.title)}
    noun = _NOUN_AND_COPULA.search(pattern[: word.start()])
    manner = _MANNER.match(pattern, word.start())
    said = (noun and noun[1]) or (manner and manner[1])
    is_general = said in ("performance", "value", "values", "strongly", "intensely", "abundant", "it")
    return bool(_OF_ANOTHER_KIND.search(pattern) or (said and not is_general and stem(said)[:PREFIX] not in titled))


def _roles_of_extreme(clause: Clause, names: Sequence[Name], word: re.Match[str]) -> list[Role]:
    """With a series and a category, the one that no preposition leads to: "on Code, A is best"."""
    if len({each.role for each in names}) < 2:
        return [each.role for each in names[:1]]
    free = [each for each in clause.mentions if not _AFTER_A_PREPOSITION.search(clause.pattern[: each.start])]
    roles = {each.name.role for each in free if each.start < word.start()} - {Role.TITLE}
    if len(roles) == 1 and not re.search(r"\b(?:is|are|was|peaks|works|does) $", clause.pattern[: word.start()]):
        return list(roles)
    return [Role.SERIES, Role.CATEGORY]


def _fault(clause: Clause, claim: Claim, chart: Sequence[Curve]) -> str | None:
    sign = sign_of(claim.word, chart[0].measure.title)
    if not (sign and _can_be_compared(clause, chart)):
        return None
    for rival in _rivals(claim, chart):
        duels = _duels(clause, chart, claim.own, rival)
        lost = [each for each in duels if sign * each.lead < -1]
        if lost and _is_refuted(clause, [sign * each.lead for each in duels], chart[0]):
            curve, place, own, other = lost[-1]
            said = f"{claim.own.text} has {value(curve, own)} and {rival} {value(curve, other)}"
            return said if place is None else f"{said} {where(curve, place)}"
    return None


def _can_be_compared(clause: Clause, chart: Sequence[Curve]) -> bool:
    """Not on two axes, nor under one name, nor by what a scatter plot's other axis shows."""
    some = chart[0]
    is_along = stems_of(clause.pattern) & (stems_of(some.along.title) - stems_of(some.measure.title))
    is_mixed = len({each.series.axis for each in chart}) > 1 or len({each.series.name for each in chart}) < len(chart)
    return not (is_mixed or some.panel.kind == "histogram" or (some.panel.kind == "scatter" and is_along))


def _rivals(claim: Claim, chart: Sequence[Curve]) -> list[str]:
    if claim.own.role is Role.SERIES:
        everyone = [each.series.name for each in chart if each.series.name]
    else:
        everyone = list(dict.fromkeys(place for each in chart for place in each.places if isinstance(place, str)))
    meant = [each.text for each in claim.rivals] or [each for each in everyone if not is_a_bound(each)]
    return [each for each in meant if each in everyone and each != claim.own.text and claim.own.text in everyone]


def _is_refuted(clause: Clause, leads: Sequence[float], some: Curve) -> bool:
    """By one loss among categories if it is claimed of each, and along a curve by losing much of the way."""
    lost, won = sum(each < -1 for each in leads), sum(each > 1 for each in leads)
    if some.is_categorical:
        return lost == len(leads) or bool(EVERYWHERE.search(clause.pattern))
    return lost >= LEAST_AGAINST * len(leads) and won <= MOST_BY_CHANCE * len(leads) and leads[-1] < 1


def _duels(clause: Clause, chart: Sequence[Curve], own: Name, rival: str) -> list[Duel]:
    if own.role is Role.CATEGORY:
        return _between_categories(clause, chart, own.text, rival)
    one, other = (next(each for each in chart if each.series.name == name) for name in (own.text, rival))
    if not (one.is_function and other.is_function):
        picks = (min, median, max) if one.panel.kind == "scatter" else ()
        return [Duel(one, None, pick(one.values), pick(other.values)) for pick in picks]
    places = places_in(clause, one)
    if not one.is_categorical:
        places = [place if place != one.places[-1] else min(place, other.places[-1], key=float) for place in places]
    pairs = [(place, one.at(place), other.at(place)) for place in places] or side_by_side(one, other)
    return [Duel(one, place, a, b) for place, a, b in pairs if a is not None and b is not None]


def _between_categories(clause: Clause, chart: Sequence[Curve], own: str, rival: str) -> list[Duel]:
    curves, panel = named_curves(chart, clause.names()), chart[0].panel
    pairs = [(each, each.at(own), each.at(rival)) for each in curves]
    found = [Duel(curve, None, a, b) for curve, a, b in pairs if a is not None and b is not None]
    if panel.stacked and len(curves) > 1 and found:
        return [Duel(chart[0], None, sum(each.own for each in found), sum(each.other for each in found))]
    return found if panel.complete or len(curves) == 1 else []
