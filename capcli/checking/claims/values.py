"""Claims that a series or a category has a value, or turns at a place."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from capcli.checking.claims.clauses import Clause, Contradiction
from capcli.checking.claims.names import Name, Role, stem, stems_of
from capcli.checking.claims.spots import Number, is_all_read, is_place, named_curves, numbers_in, places_in
from capcli.checking.facts.curves import Curve, curves_of, share
from capcli.checking.facts.messages import value, where
from capcli.checking.facts.wording import amount, unit_of
from capcli.panel import Axis, Coordinate


class Slack(NamedTuple):
    """How far a stated value may be off, beyond its last digit and the reading's own error."""

    of_itself: float
    of_the_axis: float


PLAIN, HEDGED = Slack(0.04, 0.02), Slack(0.15, 0.04)
# Of the axis. A peak is broad, so its place is told more loosely than a value.
TURN_SLACK = 0.12
_HEDGE = (
    r"(?:(?:about|around|roughly|approximately|approx\.|nearly|almost|near|close to|some|ca\.|circa|just|only"
    r"|a mere|still) |[~≈∼] ?)"
)
_ABOVE = r"more than|over|above|exceed\w*|at least|beyond|upwards of|surpass\w*|tops"
_BELOW = r"less than|under|below|at most|up to"
_VERBS = (
    r"is|are|was|were|has|have|reach\w*|achiev\w*|attain\w*|hits?|scor\w+|obtain\w*|gives?|yields?|deliver\w*"
    r"|suppl(?:y|ies)|takes?|needs?|requires?|costs?|accounts? for|makes? up|contributes?|represents?|averag\w+"
    r"|totals?|produces?|holds?|records?|gets?|manages?|retains?|uses?|approach\w*|shows?|comprises?|constitutes?"
    r"|provides?|generates?"
)
# What comes before a number that is given as a value.
_STATED = re.compile(
    rf"(?:(?P<lead>\b(?:{_VERBS}|at|to|of|from|with|near|around) |(?<!= )\(|, (?={_HEDGE}))|(?<= ))"
    rf"(?P<hedge>(?:{_HEDGE}|(?:well |a little |slightly )?(?:(?P<above>{_ABOVE})|(?P<below>{_BELOW})) )*)[$€£]?$"
)
# What comes after a number that is a difference, a factor, a share of something else or the start of a range.
_RELATIVE = re.compile(
    r" ?(?:%|\w+ )? ?(?:times|x\b|×|-?fold|higher|lower|more|less|fewer|better|worse|faster|slower|larger|smaller"
    r"|greater|above|below|ahead|behind|points?|pp\b|improve|reduc|increase|decrease|gain|drop|confidence|ci\b"
    r"|credible|quantile|percentile|interval|of (?:the |its |their )?(?:[§¤]|time|runs|cases|data|samples|that|what)"
    r"|to \d|and \d|or \d|±)"
)
_BEFORE_A_CHANGE = re.compile(
    r"\b(?:by|than|within|an?|the|top|(?:los|gain|sav|add|shed|cut|drop|ris|fall|fell|rose|gr[oe]w"
    r"|remov|recover)\w*) $"
)
# Its numbers are differences, ratios or the rest of a whole, or are paired off.
_OF_DERIVED_VALUES = re.compile(
    r"\b(?:respectively|twice|half of|ratio|lost|died|failed|than the \d|of them)\b|\d \w+ between"
    r"|\bby (?:\w+ )?[\d.]+ ?%, or"
)
_NO_UNIT = stems_of(
    "at in on for with and after by while but when to of before under across versus vs as within from around is"
)
# As in "60% of the controls survived".
_OPENING_SHARE = re.compile(r"(?:^|(?<=, )|(?<=^some )|(?<=^about ))[\d.]+ ?% of (?:the )?[§¤]")
_OWNER_FOLLOWS = re.compile(r"(?: ?[\w/%]+)? (?:for|in|with|on|under) (?:the )?[§¤]")
_HAS_ITS_VALUE = re.compile(r"\d[^,]{0,8} (?:for|in|with|on) (?:the )?$")
_MAY_LEAD_TO_A_PLACE = re.compile(r"\b(?:at|from|to|around|near|of|with|above|below|over|beyond)\b")
_HIGHEST = re.compile(r"\b(?:peak\w*|maxim\w+|tops? out|highest|at best|at most)\b")
_LOWEST = re.compile(r"\b(?:bottom\w*|minim\w+|lowest|trough)\b")
_OF_A_MEDIAN = re.compile(r"(?:median|typical)(?!.*(?:box|whisker|quartile|iqr|range|outlier))")
_GOAL = re.compile(r"\b(?:reach|achiev|attain)")
_ON_THE_WAY = re.compile(
    r"\b(?:earl|soon|fast|quick|slow|first|before|within|fewer|after|alread|cross|pass|when|once|until|need|requir)"
)
_TURN = re.compile(
    r"\b(?:(?P<top>peak\w*|maxim\w+|highest)|bottoms out|minim\w+|lowest)(?: is| occurs| lies)?"
    rf" (?:at|on|in|near|around) {_HEDGE}*(?:an? )?(?:[a-z]+ )?(?:of )?{_HEDGE}*$"
)
_SHARE_TITLE = re.compile(r"(?i)accura|rate|share|proportion|fraction|probab|precision|recall|surviv")
_FACTOR_TITLE = re.compile(r"(?i)speed-?up|fold")
_SCALED_TITLE = re.compile(r"(?i)thousand|million|billion|[×x] ?10|\blog|\(\s*[kmb]\s*\)")


class Meant(NamedTuple):
    """The ranges of values that a clause may mean, and in words where they are."""

    spans: list[tuple[float, float]]
    place: str = ""


def value_claims(clause: Clause) -> Iterator[Contradiction]:
    if clause.is_in_doubt or _OF_DERIVED_VALUES.search(clause.pattern) or not (numbers := numbers_in(clause)):
        return
    charts = clause.charts()
    for number in numbers:
        # A lone number need only be right for one of the clause's names.
        names = _owners(clause, number) if len(numbers) > 1 else clause.names_with_subject
        curves = [curve for chart in charts for curve in named_curves(chart, names)]
        is_named = any(_follows_title(number, clause, each) for each in curves)
        is_owned = names or is_named or all(len(each) == 1 for each in charts) or _HIGHEST.search(clause.pattern)
        is_a_share = _OPENING_SHARE.match(clause.pattern, number.start)
        is_plotted_factor = number.unit == "×" and all(
            _FACTOR_TITLE.search(each.measure.title or "") for each in curves
        )
        is_absolute = is_a_share or is_plotted_factor or not _RELATIVE.match(clause.pattern, number.end)
        if is_owned and is_absolute and is_all_read(charts, names):
            faults = [_misplaced_turn(clause, number, each) or _fault(clause, number, each, names) for each in curves]
            if all(faults):
                yield Contradiction(clause.text, str(faults[0]), is_detail=True)
                return


def _owners(clause: Clause, number: Number) -> list[Name]:
    """The name beside it, and the clause's names of the other role."""
    pattern = clause.pattern
    before = [each for each in clause.mentions if each.end <= number.start and each.name.role is not Role.TITLE]
    own = []
    if _OWNER_FOLLOWS.match(pattern, number.end) or _OPENING_SHARE.match(pattern, number.start):
        own = clause.names(number.end)[:1]
    elif before and re.fullmatch(r"[^\d,]*", pattern[before[-1].end : number.start]):
        # In "34 for A to 11", A is done with.
        own = [] if _HAS_ITS_VALUE.search(pattern[: before[-1].start]) else [before[-1].name]
    return [*own, *(each for each in clause.names_with_subject if all(each.role is not one.role for one in own))]


def _fault(clause: Clause, number: Number, curve: Curve, names: Sequence[Name]) -> str | None:
    stated, claimed = _STATED.search(clause.pattern[: number.start]), _in_units(number, curve.measure)
    if (
        not stated
        or claimed is None
        or not _is_a_value(stated, number, curve)
        or _may_be_a_place(number, stated[0], clause, curve)
    ):
        return None
    # Any dot or whisker may be meant.
    is_spread = curve.is_categorical and curve.panel.kind in ("box", "scatter")
    is_median = _OF_A_MEDIAN.search(clause.pattern[: number.start])
    if curve.panel.kind == "histogram" or (is_spread and not is_median):
        return None
    meant = _meant(_around(clause, number), curve, names, is_origin=stated[0].startswith("from"))
    slack = HEDGED if stated["hedge"] or stated[0].startswith(("near", "around")) else PLAIN
    last_digit = number.step * (claimed / number.value if number.value else 1)

    def is_near(actual: float) -> bool:
        is_rounded = abs(actual - claimed) <= max(last_digit / 2, slack.of_itself * abs(claimed))
        return is_rounded or abs(curve.height(actual) - curve.height(claimed)) <= slack.of_the_axis + curve.gap

    def holds(low: float, high: float) -> bool:
        is_bounded = (stated["above"] and high > claimed) or (stated["below"] and low < claimed)
        return bool(is_bounded) or low <= claimed <= high or is_near(low) or is_near(high)

    if not meant.spans or any(holds(*each) for each in meant.spans):
        return None
    low, high = value(curve, min(map(min, meant.spans))), value(curve, max(map(max, meant.spans)))
    shown = f"is {low}" if low == high else f"lies between {low} and {high}"
    return f"{curve.series.name or 'the value'} {shown} {meant.place}".strip()


def _is_a_value(stated: re.Match[str], number: Number, curve: Curve) -> bool:
    """After a word that leads to one, or in the axis's own unit."""
    is_a_change = _BEFORE_A_CHANGE.search(stated.string, 0, stated.start())
    return bool(
        stated["lead"] or stated["above"] or stated["below"] or (_has_unit(number, curve.measure) and not is_a_change)
    )


def _has_unit(number: Number, measure: Axis) -> bool:
    unit = stems_of(number.unit) - _NO_UNIT
    return bool(unit) and unit <= stems_of(measure.title, unit_of(measure))


def _follows_title(number: Number, clause: Clause, curve: Curve) -> bool:
    """As in "a loss of 0.3"."""
    before = re.search(rf"(\w+) (?:of|is|was) {_HEDGE}*$", clause.pattern[: number.start])
    own = stems_of(curve.measure.title) - stems_of(curve.along.title)
    return bool(before and stems_of(before[1]) <= own)


def _may_be_a_place(number: Number, lead: str, clause: Clause, curve: Curve) -> bool:
    is_within = not curve.is_categorical and 0 <= share(curve.along, number.value) <= 1
    is_bare = not (_has_unit(number, curve.measure) or _follows_title(number, clause, curve))
    is_year = is_bare and number.step == 1 and 1800 < number.value < 2200
    return (
        is_year or is_place(number, clause, curve) or bool(is_within and is_bare and _MAY_LEAD_TO_A_PLACE.search(lead))
    )


def _around(clause: Clause, number: Number) -> Clause:
    """In "from 3 at the start to 9", the first place is not the second value's."""
    origin = re.search(r"\bfrom .* to (?=[^\d]*$)", clause.pattern[: number.start])
    if not origin:
        return clause
    start, end = origin.span()
    mentions = tuple(each for each in clause.mentions if not start <= each.start < end)
    return replace(clause, pattern=clause.pattern[:start].ljust(end) + clause.pattern[end:], mentions=mentions)


def _in_units(number: Number, measure: Axis) -> float | None:
    """The value as the axis would print it, unless it is one of something else."""
    title, unit = measure.title or "", unit_of(measure)
    if number.unit == "%":
        top = max(map(abs, measure.range or (0,)))
        is_share = unit == "%" or (not unit and _SHARE_TITLE.search(title) and top <= 110)
        return number.value / (100 if top <= 1.1 and not unit else 1) if is_share else None
    is_known = number.unit in ("", "×") or stem(number.unit) in _NO_UNIT or stems_of(number.unit) <= stems_of(title)
    is_scaled = _SCALED_TITLE.search(title) and measure.scale != "log"
    is_fraction = unit == "%" and number.value <= 1
    is_in_sight = -1 < share(measure, number.value) < 2
    return number.value if is_known and is_in_sight and not (is_scaled or is_fraction) else None


def _meant(clause: Clause, curve: Curve, names: Sequence[Name], *, is_origin: bool) -> Meant:
    others = [each for each in clause.names(role=Role.CATEGORY) if each not in names]
    places = places_in(clause, curve, apart_from=others) or [each.text for each in names if each.role is Role.CATEGORY]
    low, high, last = min(curve.values), max(curve.values), curve.values[-1]
    if places and (curve.is_categorical or not is_origin):
        return _at_places(curve, places, is_named=any(each.role is Role.SERIES for each in names))
    if is_origin or curve.is_categorical:
        return Meant([(low, high)])
    for words, extreme, phrase in ((_HIGHEST, high, "at its highest"), (_LOWEST, low, "at its lowest")):
        if words.search(clause.pattern):
            return Meant([(extreme, extreme), (last, last)], phrase if extreme == last else "")
    is_goal = _GOAL.search(clause.pattern) and not _ON_THE_WAY.search(clause.pattern)
    if is_goal and curve.is_function and len(numbers_in(clause)) == 1:
        furthest = high if high - curve.values[0] >= curve.values[0] - low else low
        return Meant([(min(furthest, last), max(furthest, last))], "in the end")
    return Meant([(low, high)])


def _at_places(curve: Curve, places: Sequence[Coordinate], *, is_named: bool) -> Meant:
    found = [each for place in places for each in curve.around(place)]
    if curve.panel.stacked and not is_named:
        found += [sum(each.at(place) or 0 for each in curves_of(curve.panel)) for place in places]
    return Meant([(each, each) for each in found], where(curve, places[0]) if len(places) == 1 else "")


def _misplaced_turn(clause: Clause, number: Number, curve: Curve) -> str | None:
    """As in "peaks on day 5"."""
    turn = _TURN.search(clause.pattern[: number.start])
    if not (turn and curve.is_function and is_place(number, clause, curve)):
        return None
    # Among several, "A is highest at 5" may compare them.
    if len(curve.panel.series) > 1 and turn[0].startswith(("highest", "lowest")):
        return None
    best = max(curve.values) if turn["top"] else min(curve.values)
    pairs = zip(curve.steps, curve.values, strict=True)
    near_best = [step for step, each in pairs if abs(curve.height(each) - curve.height(best)) < 4 * curve.gap]
    if min(abs(each - share(curve.along, number.value)) for each in near_best) <= TURN_SLACK:
        return None
    place = amount(curve.places[curve.values.index(best)], curve.along, curve.tolerance)
    return f"{curve.series.name or 'it'} is {'highest' if turn['top'] else 'lowest'} at {place}"
