"""Claims that one series or category is above another, or above all."""

import re
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from capcli.checking.claims.clauses import Clause, Contradiction
from capcli.checking.claims.names import Name, Role, stems_of
from capcli.checking.claims.quantities import good_end
from capcli.checking.claims.spots import EVERYWHERE, named_curves, places_in
from capcli.checking.facts.curves import Curve
from capcli.checking.facts.messages import side_by_side, value, where
from capcli.panel import Coordinate

# Of the places where two curves can be compared. Curves cross by chance, above all at their start.
MOST_BY_CHANCE, LEAST_AGAINST = 0.1, 0.4
_TIME = r"(?i)time|latency|duration|wait|delay|\((?:s|ms|min)\)"
# Each pair of words, the one for more first, and what the axis's title must have for them to be about it.
_SCALES = {
    ("higher|highest|greater|greatest|larger|largest|bigger|biggest|more|most|above|exceeds?|tops|maximum|over",
     "lower|lowest|smaller|smallest|less|least|fewer|fewest|below|beneath|minimum"): "",
    ("longer|longest", "shorter|shortest"): rf"{_TIME}|length",
    ("slower|slowest", "faster|fastest|quicker|quickest"): _TIME,
    ("faster|fastest", "slower|slowest"): r"(?i)speed|throughput|velocity|per second|/s\b",
    ("stronger|strongest", "weaker|weakest"): r"(?i)strength|intensity|absorb|signal",
    ("heavier|heaviest", "lighter|lightest"): r"(?i)weight|mass",
    ("taller|tallest", "shorter|shortest"): r"(?i)height",
    ("costlier|costliest|(?:more|most) expensive", "cheaper|cheapest"): r"(?i)cost|price",
    ("warmer|warmest|hotter|hottest", "colder|coldest|cooler|coolest"): r"(?i)temperature",
}  # fmt: skip
_GOOD = r"better|best|(?:more|most) accurate\w*|outperform\w*|beats?|beating|surpass\w*|superior to|ahead of|wins?|improves (?:up)?on|ranks first|leads(?! to)|dominates"
_BAD = r"worse|worst|(?:less|least) accurate\w*|(?:outperformed|beaten|surpassed) by|underperforms?|inferior to|trails?|(?:lags? )?behind|ranks last"
_WORD = re.compile(rf"\b(?:{_BAD}|{_GOOD}|{'|'.join(each for pair in _SCALES for each in pair)})\b")
_EXTREME = re.compile(r".*(?:est|most|least|best|worst|first|last|wins?|leads|imum)(?: accurate\w*| expensive)?")
_BY_ITSELF = re.compile(
    r"above|below|beneath|over|exceed|top|outperform|beat|surpass|superior|inferior|ahead|improves|dominat|under|trail|lag|behind"
)
_THE_REST = re.compile(r"\b(?:others?|all|rest|baselines|alternatives|competitors|remaining|every|any|both)\b")
_NARROWED = re.compile(
    r"\b(?:second|third|next|one of|among|close to|near\w*|almost|as \w+ as|comparabl\w+|similar\w*|match\w*|tie[ds]?|par|after [§¤]|its \w+est|their \w+est|at (?:most|least|best)|is better\W*$|or)\b"
)
# A bound is drawn for reference, and nobody counts it among the rivals.
_BOUND = re.compile(
    r"(?i)oracle|optim|bound|truth|true|expert|ideal|reference|exact|theor|human|chance|target|total|\ball\b"
)
# "more stable" and "converges faster" compare something that no axis shows.
_OF_ANOTHER_KIND = re.compile(
    r"\b(?:more|most|less|least) (?:\w+(?:ble|ive|ent|ant|ous|ful|ly|ic|al|ed|ust)|of|§|¤|cases)\b|converg|learn|\b(?:ris|fall|grow|increas|decreas|declin|drop|decay|degrad|improv|scal|var|chang)\w+ (?:\w+ )?(?:fast|slow|more|most|less|least)|trade-?off|calibrat|generali|\bfit"
)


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
    pattern, charts = clause.pattern, clause.charts()
    if not charts or clause.is_in_doubt or _OF_ANOTHER_KIND.search(pattern):
        return
    for word in _WORD.finditer(pattern):
        if word[0] in ("over", "top") or re.search(
            r"\b(?:at|for|(?<![§¤ds] )with|on|under|in) (?:the |a )?$", pattern[: word.start()]
        ):
            continue
        own, rivals = _sides(clause, word)
        faults = [_fault(clause, word[0], chart, own, rivals) for chart in charts] if own else []
        is_of_each = EVERYWHERE.search(pattern) and len({each[0].measure.title for each in charts}) == 1
        if faults and (all(faults) or (is_of_each and any(faults))):
            yield Contradiction(clause.text, next(filter(None, faults)))
        return


def _sides(clause: Clause, word: re.Match[str]) -> tuple[Name | None, list[Name]]:
    """Who is said to lead, and over whom. No rivals stands for all of them."""
    pattern = clause.pattern
    link = re.compile(r"\b(?:than|compared (?:to|with)|relative to|versus|vs)\b").search(pattern, word.end())
    is_extreme = bool(_EXTREME.fullmatch(word[0]))
    if not (link or is_extreme or _BY_ITSELF.match(word[0])):
        return None, []
    split = len(pattern) if is_extreme else link.start() if link else word.end()
    ours, theirs = [*filter(None, [clause.subject]), *clause.names(0, split)], clause.names(split)
    narrowed = _NARROWED.search(re.sub(r"\bamong (?:the )?§", "", pattern))
    if narrowed or not (theirs or is_extreme or _THE_REST.search(pattern, split)):
        return None, []
    if theirs and not re.match(r"[^§¤]{0,30}?[§¤]", pattern[split:]):
        return None, []
    role = theirs[0].role if theirs else _role_of_extreme(clause, ours, word)
    own = [each for each in ours if each.role is role]
    return (own[0], [each for each in theirs if each.role is role and each != own[0]]) if len(own) == 1 else (None, [])


def _role_of_extreme(clause: Clause, names: Sequence[Name], word: re.Match[str]) -> Role | None:
    """With a series and a category, the one that no preposition leads to: "on Code, A is best"."""
    if len({each.role for each in names}) < 2:
        return names[0].role if names else None
    free = [
        each
        for each in clause.mentions
        if not re.search(r"\b(?:on|in|for|among|at|under|with|of)(?: the)? $", clause.pattern[: each.start])
    ]
    roles = {each.name.role for each in free if each.start < word.start()} - {Role.TITLE}
    if len(roles) == 1 and not re.search(r"\b(?:is|are|was|peaks) $", clause.pattern[: word.start()]):
        return roles.pop()
    # "A is highest on Code" may be either, and so is left alone, but "A is best on Code" is not.
    return Role.SERIES if roles == {Role.SERIES} and re.fullmatch(f"{_GOOD}|{_BAD}", word[0]) else None


def _sign(word: str, curve: Curve) -> int | None:
    title = curve.measure.title or ""
    for words, sign in ((_BAD, -1), (_GOOD, 1)):
        if re.fullmatch(words, word):
            return (good := good_end(title)) and sign * good
    for pair, needed in _SCALES.items():
        for words, sign in zip(pair, (1, -1), strict=True):
            if re.fullmatch(words, word) and re.search(needed, title):
                return sign
    return None


def _fault(clause: Clause, word: str, chart: Sequence[Curve], own: Name, rivals: Sequence[Name]) -> str | None:
    some, sign = chart[0], _sign(word, chart[0])
    is_along = some.panel.kind == "scatter" and stems_of(clause.pattern) & (
        stems_of(some.along.title) - stems_of(some.measure.title)
    )
    is_mixed = len({each.series.axis for each in chart}) > 1 or len({each.series.name for each in chart}) < len(chart)
    if not sign or is_along or is_mixed or some.panel.kind == "histogram":
        return None
    if own.role is Role.SERIES:
        everyone = [each.series.name for each in chart if each.series.name]
    else:
        everyone = list(dict.fromkeys(place for each in chart for place in each.places if isinstance(place, str)))
    named = [each.text for each in rivals] or [
        each for each in everyone if each != own.text and not _BOUND.search(each)
    ]
    duels = {each: _duels(clause, chart, own, each) for each in named if each in everyone and own.text in everyone}
    is_of_each = bool(EVERYWHERE.search(clause.pattern)) and some.is_categorical
    for rival, found in duels.items():
        lost = [each for each in found if sign * each.lead < -1]
        won = [each for each in found if sign * each.lead > 1]
        is_beaten = len(lost) >= LEAST_AGAINST * len(found) and len(won) <= MOST_BY_CHANCE * len(found)
        is_last_lost = found and (some.is_categorical or sign * found[-1].lead < 1)
        if lost and (
            is_of_each or (is_beaten and is_last_lost and (len(lost) == len(found) or not some.is_categorical))
        ):
            duel = lost[-1]
            place = f" {where(duel.curve, duel.place)}" if duel.place is not None else ""
            return f"{own.text} has {value(duel.curve, duel.own)} and {rival} {value(duel.curve, duel.other)}{place}"
    return None


def _duels(clause: Clause, chart: Sequence[Curve], own: Name, rival: str) -> list[Duel]:
    if own.role is Role.CATEGORY:
        curves = named_curves(chart, clause.names())
        pairs = [(each, each.at(own.text), each.at(rival)) for each in curves]
        found = [Duel(curve, None, a, b) for curve, a, b in pairs if a is not None and b is not None]
        if chart[0].panel.stacked and len(curves) > 1 and found:
            return [Duel(chart[0], None, sum(each.own for each in found), sum(each.other for each in found))]
        return found if chart[0].panel.complete or len(curves) == 1 else []
    one, other = (next(each for each in chart if each.series.name == name) for name in (own.text, rival))
    if not (one.is_function and other.is_function):
        is_cloud = one.panel.kind == "scatter"
        return [Duel(one, None, pick(one.values), pick(other.values)) for pick in (min, median, max) if is_cloud]
    places = places_in(clause, one)
    if places and not one.is_categorical:
        places = [place if place != one.places[-1] else min(place, other.places[-1], key=float) for place in places]
    pairs_at = [(place, one.at(place), other.at(place)) for place in places] or side_by_side(one, other)
    return [Duel(one, place, a, b) for place, a, b in pairs_at if a is not None and b is not None]
