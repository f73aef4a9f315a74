"""Claims that a series or a category has a value."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from capcli.checking.claims.clauses import Clause, Contradiction
from capcli.checking.claims.names import Name, Role, stem, stems_of
from capcli.checking.claims.spots import Number, is_all_read, is_place, named_curves, numbers_in, places_in
from capcli.checking.facts.curves import Curve, share
from capcli.checking.facts.messages import value, where
from capcli.checking.facts.wording import amount, unit_of
from capcli.panel import Axis

# How far a stated value may be off, beyond its last digit and the reading's own error: of itself, and of the axis.
SLACK, HEDGED_SLACK = (0.04, 0.02), (0.15, 0.04)
_HEDGE = r"(?:(?:about|around|roughly|approximately|approx\.|nearly|almost|near|close to|some|ca\.|circa|just|only|a mere|still) |[~≈∼] ?)"
_ABOVE, _BELOW = (
    r"more than|over|above|exceed\w*|at least|beyond|upwards of|surpass\w*|tops",
    r"less than|under|below|at most|up to",
)
_VERBS = (
    r"is|are|was|were|reach\w*|achiev\w*|attain\w*|hits?|scor\w+|obtain\w*|gives?|yields?|deliver\w*|suppl(?:y|ies)|has|have"
    r"|takes?|needs?|requires?|costs?|accounts? for|makes? up|contributes?|represents?|averag\w+|totals?|produces?|holds?"
    r"|records?|gets?|manages?|retains?|uses?|approach\w*|shows?|comprises?|constitutes?|provides?|generates?"
)
_STATED = re.compile(
    rf"(?:\b(?:{_VERBS}|at|to|of|from|with|near|around) |\(|, (?={_HEDGE})|\b(?=(?:{_ABOVE}|{_BELOW}) ))"
    rf"(?P<words>(?:{_HEDGE}|(?:well |a little |slightly )?(?:(?P<above>{_ABOVE})|(?P<below>{_BELOW})) )*)[$€£]?$"
)
_RELATIVE = re.compile(
    r" ?(?:%|\w+ )? ?(?:times|x\b|×|-?fold|higher|lower|more|less|fewer|better|worse|faster|slower|larger|smaller|greater|above"
    r"|below|ahead|behind|points?|pp\b|improve|reduc|increase|decrease|gain|drop|confidence|ci\b|credible|quantile|percentile"
    r"|interval|of (?:the |its |their )?(?:[§¤]|time|runs|cases|data|samples|that|what)|to \d|and \d|or \d|±)"
)
_NO_UNIT = stems_of(
    "at in on for with and after by while but when to of before under across versus vs as within from around is"
)
_HIGHEST = re.compile(r"\b(?:peak\w*|maxim\w+|tops? out|highest|at best|at most)\b")
_LOWEST = re.compile(r"\b(?:bottom\w*|minim\w+|lowest|trough)\b")
_ON_THE_WAY = re.compile(
    r"\b(?:earl|soon|fast|quick|slow|first|before|within|fewer|after|alread|cross|pass|when|once|until|need|requir)"
)


def value_claims(clause: Clause) -> Iterator[Contradiction]:
    if clause.is_in_doubt or "respectively" in clause.pattern or not (numbers := numbers_in(clause)):
        return
    charts = clause.charts()
    for number in numbers:
        names = _owners(clause, number, len(numbers))
        curves = [curve for chart in charts for curve in named_curves(chart, names)]
        is_owned = names or all(len(each) == 1 for each in charts) or _HIGHEST.search(clause.pattern)
        if is_owned and is_all_read(charts, names) and not _RELATIVE.match(clause.pattern, number.end):
            faults = [_misplaced_turn(clause, number, each) or _fault(clause, number, each, names) for each in curves]
            if all(faults):
                yield Contradiction(clause.text, str(faults[0]), is_detail=True)
                return


def _owners(clause: Clause, number: Number, numbers: int) -> list[Name]:
    """With one number, every name of the clause: it need only be right for one of them."""
    names = [*filter(None, [clause.subject]), *clause.names()]
    if numbers == 1:
        return names
    near = re.match(r"(?: ?[\w/%]+)? (?:for|in|with|on|under) (?:the )?[§¤]", clause.pattern[number.end :])
    own = clause.names(number.end)[:1] if near else []
    before = [each for each in clause.mentions if each.end <= number.start and each.name.role is not Role.TITLE][-1:]
    # In "34 for A to 11", A is done with.
    before = [
        each
        for each in before
        if not re.search(r"\d[^,]{0,8} (?:for|in|with|on) (?:the )?$", clause.pattern[: each.start])
    ]
    own = own or [each.name for each in before if re.fullmatch(r"[^\d,]*", clause.pattern[each.end : number.start])]
    return [*own, *(each for each in names if each.role not in {name.role for name in own})]


def _fault(clause: Clause, number: Number, curve: Curve, names: Sequence[Name]) -> str | None:
    stated, claimed = _STATED.search(clause.pattern[: number.start]), _in_units(number, curve.measure)
    if not stated or claimed is None or is_place(number, clause, curve) or curve.panel.kind == "histogram":
        return None
    could_be_place = not curve.is_categorical and 0 <= share(curve.along, number.value) <= 1
    is_bare = number.unit != "%" and stem(number.unit) not in stems_of(curve.measure.title)
    if (
        is_bare
        and could_be_place
        and re.search(r"\b(?:at|from|to|around|near|of|with|above|below|over|beyond)\b", stated[0])
    ):
        return None
    if (
        curve.panel.kind in ("box", "scatter")
        and not re.search(r"median|typical", clause.pattern)
        and curve.is_categorical
    ):
        return None
    spans, place = _spans(_around(clause, number), curve, names, is_origin=stated[0].startswith("from"))
    if not spans:
        return None
    slack = HEDGED_SLACK if stated["words"] or re.match("near|around", stated[0]) else SLACK
    scale = claimed / number.value if number.value else 1
    rounding = max(number.step * scale / 2, slack[0] * abs(claimed))

    def is_near(actual: float) -> bool:
        return (
            abs(actual - claimed) <= rounding
            or abs(curve.height(actual) - curve.height(claimed)) <= slack[1] + curve.gap
        )

    for low, high in spans:
        bounded = (stated["above"] and high > claimed) or (stated["below"] and low < claimed)
        if bounded or low <= claimed <= high or is_near(low) or is_near(high):
            return None
    low, high = (value(curve, each) for each in (min(min(spans)), max(map(max, spans))))
    shown = f"is {low}" if low == high else f"lies between {low} and {high}"
    return " ".join(filter(None, (curve.series.name or "the value", shown, place)))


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
    title, top = measure.title or "", max(map(abs, measure.range or (0,)))
    if number.unit == "%":
        if unit_of(measure) == "%":
            return number.value
        is_share = re.search(r"(?i)accura|rate|share|proportion|fraction|probab|precision|recall|surviv", title)
        return None if unit_of(measure) or not is_share or top > 110 else number.value / (100 if top <= 1.1 else 1)
    is_known = not number.unit or stem(number.unit) in _NO_UNIT or stems_of(number.unit) <= stems_of(title)
    is_scaled = (
        re.search(r"(?i)thousand|million|billion|[×x] ?10|\blog|\(\s*[kmb]\s*\)", title) and measure.scale != "log"
    )
    is_fraction = unit_of(measure) == "%" and number.value <= 1
    return (
        number.value if is_known and not (is_scaled or is_fraction) and -1 < share(measure, number.value) < 2 else None
    )


def _spans(
    clause: Clause, curve: Curve, names: Sequence[Name], *, is_origin: bool
) -> tuple[list[tuple[float, float]], str]:
    """The ranges of values that the clause may mean, and in words where they are."""
    others = [each for each in clause.names(role=Role.CATEGORY) if each not in names]
    places = places_in(clause, curve, apart_from=others) or [each.text for each in names if each.role is Role.CATEGORY]
    low, high = min(curve.values), max(curve.values)
    if places and not (is_origin and not curve.is_categorical):
        found = [each for place in places if (each := curve.at(place)) is not None]
        stacked = [sum(value for _, value in _column(curve, place)) for place in places if curve.panel.stacked]
        is_alone = not any(each.role is Role.SERIES for each in names)
        return [(each, each) for each in (*found, *stacked * is_alone)], where(curve, places[0]) if len(
            places
        ) == 1 else ""
    for words, extreme, phrase in ((_HIGHEST, high, "at its highest"), (_LOWEST, low, "at its lowest")):
        if words.search(clause.pattern) and not curve.is_categorical and not is_origin:
            return [(extreme, extreme), (curve.values[-1], curve.values[-1])], phrase if extreme == curve.values[
                -1
            ] else ""
    is_goal = re.search(r"\b(?:reach|achiev|attain)", clause.pattern) and not _ON_THE_WAY.search(clause.pattern)
    if is_goal and curve.is_function and not (curve.is_categorical or is_origin or len(numbers_in(clause)) > 1):
        furthest = high if high - curve.values[0] >= curve.values[0] - low else low
        return [(min(furthest, curve.values[-1]), max(furthest, curve.values[-1]))], "in the end"
    return [(low, high)], ""


def _column(curve: Curve, place: object) -> list[tuple[object, float]]:
    points = (point if point[0] == place else point[::-1] for each in curve.panel.series for point in each.points)
    return [(at, float(each)) for at, each in points if at == place]


def _misplaced_turn(clause: Clause, number: Number, curve: Curve) -> str | None:
    """As in "peaks on day 5"."""
    before = clause.pattern[: number.start]
    turn = re.search(
        rf"\b(?:(peak\w*|maxim\w+|highest)|bottoms out|minim\w+|lowest)(?: is| occurs| lies)? (?:at|on|in|near|around) {_HEDGE}*(?:an? )?(?:[a-z]+ )?(?:of )?$",
        before,
    )
    is_curve = curve.is_function and not curve.is_categorical and is_place(number, clause, curve)
    if not (turn and is_curve) or (len(curve.panel.series) > 1 and turn[0].startswith(("highest", "lowest"))):
        return None
    sign = 1 if turn[1] else -1
    best = sign * max(sign * each for each in curve.values)
    tops = [
        step
        for step, each in zip(curve.steps, curve.values, strict=True)
        if abs(curve.height(each) - curve.height(best)) < 4 * curve.gap
    ]
    if min(abs(each - share(curve.along, number.value)) for each in tops) <= 3 * HEDGED_SLACK[1]:
        return None
    place = amount(curve.places[curve.values.index(best)], curve.along, curve.tolerance)
    return f"{curve.series.name or 'it'} is {'highest' if sign > 0 else 'lowest'} at {place}"
