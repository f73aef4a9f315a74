"""The curves that a clause names, and the places along them that it speaks of."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from capcli.checking.claims.clauses import Clause
from capcli.checking.claims.names import Name, Role, stem, stems_of
from capcli.checking.facts.curves import Curve, share
from capcli.checking.facts.wording import unit_of
from capcli.panel import Coordinate

NUMBER = re.compile(
    r"(?<![\w.^/–-])(?P<digits>[-−]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:e-?\d+)?)(?![\d^/]|[-–:.,]\d|-[a-z])"
    r"(?: ?(?P<size>thousand|million|billion)\b|(?P<letter>k)\b)? ?(?P<unit>%|per ?cent\b|[^\W\d][\w/]*|[°×]\w?)?"
)
SIZES = {"k": 1e3, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_FRACTIONS = {"half": 50, "a third": 33, "a quarter": 25, "a fifth": 20, "two thirds": 67, "three quarters": 75}
_FRACTION = re.compile(rf"\b({'|'.join(_FRACTIONS)})(?= of (?:all|the (?!§|¤)))")
FRACTION_STEP = 10
_AT_END = re.compile(
    r"\b(?:at the (?:largest|highest|longest) \w+|final\w*|ends?|ending|ended|finish\w*|eventually|ultimately"
    r"|asymptot\w*|last|converges? to|plateau\w*|levels? (?:off|out)|saturat\w+|stalls?|settles?"
    r"|stabili[sz]es?|flattens?)\b"
)
_AT_START = re.compile(r"\b(?:initial\w*|starts?|starting|begins?|at first|at the (?:start|beginning|outset))\b")
EVERYWHERE = re.compile(
    r"\b(?:throughout|always|consistently|(?:at|in|on|for|across|under) (?:all|every|each|both)"
    r"|(?:whole|entire) (?:range|period))\b"
)
_LEADS_TO_SPAN = re.compile(
    r"\b(?:(?P<both>between|from)|(?P<until>until|before|up to|below)|after|beyond|past|above|since)(?: [a-z]+)? $"
)
_LEADS_TO_PLACE = re.compile(
    r"\b(?:at|after|in|by|for|with|on|near|around)(?: about| around| roughly)?(?: [a-z=]+){0,4} $|^an? $"
)


class Number(NamedTuple):
    value: float
    step: float
    """The worth of its last written digit."""
    unit: str
    start: int
    end: int


def numbers_in(clause: Clause) -> list[Number]:
    found = []
    for match in NUMBER.finditer(clause.pattern):
        digits, size = (
            Decimal(match["digits"].replace(",", "").replace("−", "-")),
            SIZES.get(match["size"] or match["letter"], 1),
        )
        step = 10.0 ** int(digits.as_tuple().exponent)
        unit = re.sub(r"per ?cent", "%", match["unit"] or "")
        found.append(
            Number(
                float(digits) * size,
                step * size,
                unit,
                match.start(),
                match.end() if unit == "%" else match.end("digits"),
            )
        )
    for match in _FRACTION.finditer(clause.pattern):
        found.append(Number(_FRACTIONS[match[1]], FRACTION_STEP, "%", *match.span()))
    return found


def is_place(number: Number, clause: Clause, curve: Curve) -> bool:
    """Whether the words beside it are those of the axis that the values run along."""
    if curve.is_categorical or not -0.02 <= share(curve.along, number.value) <= 1.02:
        return False
    along, measure = stems_of(curve.along.title), stems_of(curve.measure.title)
    before = re.search(r"([a-z]+)(?: of| ?=)? ?$", clause.pattern[: number.start])
    beside = {stem(number.unit), stem(before[1]) if before else ""} - {"", "of", "in", "per"}
    is_year = (
        number.step == 1
        and 1800 < number.value < 2200
        and re.search(r"\b(?:in|by|between|and|from|to|since|after) $", clause.pattern[: number.start])
    )
    has_unit = number.unit and number.unit == unit_of(curve.along).lower() != unit_of(curve.measure).lower()
    return bool(beside & (along - measure) or is_year or has_unit)


def places_in(clause: Clause, curve: Curve, *, apart_from: Sequence[Name] = ()) -> list[Coordinate]:
    """None stands for anywhere."""
    if curve.is_categorical:
        return [each.text for each in clause.names(role=Role.CATEGORY) if each not in apart_from]
    named = [each for each in numbers_in(clause) if is_place(each, clause, curve)]
    if named:
        is_span = re.search(
            r"\b(?:from|between|over|up to|until|beyond|before|within|than|above|below|first)\b(?: \w+)? [\d]",
            clause.pattern,
        )
        is_point = all(_LEADS_TO_PLACE.search(clause.pattern[: each.start]) for each in named)
        return (
            [each.value for each in named]
            if is_point and not (is_span and len(named) == 1 and " at " not in f" {clause.pattern}")
            else []
        )
    ends = [
        place
        for words, place in ((_AT_END, curve.places[-1]), (_AT_START, curve.places[0]))
        if words.search(clause.pattern)
    ]
    return ends if curve.is_function else []


def span_in(clause: Clause, curve: Curve) -> list[float]:
    """The values along the stretch that it speaks of, as in "after day 5" or "from A to B". Empty if it names none."""
    if curve.is_categorical:
        ends = [curve.at(each.text) for each in clause.names(role=Role.CATEGORY)]
        is_span = len(ends) > 1 and re.search(
            r"\b(?:from|between) (?:the )?¤+ (?:\w+ )?(?:through ¤+ )?(?:to|and) (?:the )?¤", clause.pattern
        )
        return [each for each in ends if each is not None] if is_span and None not in ends else []
    numbers = numbers_in(clause)
    lead = _LEADS_TO_SPAN.search(clause.pattern[: numbers[0].start]) if numbers else None
    is_placed = (
        lead and len(numbers) == (2 if lead["both"] else 1) and any(is_place(each, clause, curve) for each in numbers)
    )
    if not (lead and is_placed and curve.is_function):
        return []
    first, last = float(curve.places[0]), float(curve.places[-1])
    low, high = (first, numbers[0].value) if lead["until"] else (numbers[0].value, last)
    high = numbers[-1].value if lead["both"] else high
    inner = [place for place in curve.places if low < float(place) < high]
    values = [curve.at(place) for place in (low, *inner, high)]
    return [each for each in values if each is not None] if low < high and None not in values else []


def named_curves(chart: Sequence[Curve], names: Sequence[Name]) -> list[Curve]:
    """All of the chart's, if no series is named."""
    wanted = {each.text for each in names if each.role is Role.SERIES}
    return [each for each in chart if not wanted or each.series.name in wanted]


def is_all_read(charts: Sequence[Sequence[Curve]], names: Sequence[Name]) -> bool:
    """Whether no curve that may be meant is missing."""
    wanted = {each.text for each in names if each.role is Role.SERIES}
    for chart in charts:
        panel, read = chart[0].panel, {each.series.name for each in chart}
        is_keyed = all(each.name for each in panel.series) or not wanted
        if not (is_keyed and (panel.complete or (wanted and wanted <= read))):
            return False
    return any(named_curves(chart, names) for chart in charts)
