"""What a chart's values say: trends, peaks, crossings, and who is highest where."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from capcli.checking.facts.curves import Curve, Shape, curves_of
from capcli.checking.facts.subjects import name_of
from capcli.checking.facts.wording import amount, bare_title, counted, listed
from capcli.panel import Coordinate, Panel
from capcli.text.words import capitalized

MOST_LISTED = 4
MOST_TIED = 2
VERBS = {
    Shape.FLAT: ("stays level", "stay level"),
    Shape.RISE: ("rises", "rise"),
    Shape.FALL: ("falls", "fall"),
    Shape.PEAK: ("rises and then falls", "rise and then fall"),
    Shape.DIP: ("falls and then rises", "fall and then rise"),
}


def messages(panel: Panel) -> list[str]:
    """Sentences, the one that says most first."""
    curves = curves_of(panel)
    if len(curves) == 1:
        is_alone = (panel.complete or panel.kind == "box") and len(panel.series) == 1 and not curves[0].series.name
        name = None if is_alone else name_of(curves[0].series, panel)
        found = [course(curves[0], name) if is_alone or name else None]
    elif len({each.series.axis for each in curves}) > 1 or panel.kind == "histogram":
        found = details(panel)[:MOST_LISTED]
    elif curves and curves[0].is_categorical:
        found = list(_across_categories(curves))
    elif curves and curves[0].runs_backwards:
        found = details(panel)[:MOST_LISTED]
    elif len({each.shape for each in curves}) == 1:
        is_turning = curves[0].shape in (Shape.PEAK, Shape.DIP)
        found = [shared_course(curves), _turns(curves)] if is_turning else [shared_course(curves), _ends(curves)]
        found += [] if is_turning else [_crossing(curves)]
    else:
        found = [_ends(curves), shared_course(curves), _crossing(curves)] if curves else []
    return [each for each in found if each]


def details(panel: Panel) -> list[str | None]:
    """A sentence for each series that can be named."""
    named = ((each, name_of(each.series, panel)) for each in curves_of(panel))
    return [course(curve, name, in_full=True) for curve, name in named if name]


def course(curve: Curve, name: str | None, *, in_full: bool = False) -> str | None:
    if curve.is_categorical:
        return _by_category(curve, name, in_full)
    first, last = value(curve, curve.values[0]), value(curve, curve.values[-1])
    high, low = int(np.argmax(curve.values)), int(np.argmin(curve.values))
    extent = f"between {value(curve, curve.values[low])} and {value(curve, curve.values[high])}"
    if curve.panel.kind == "histogram":
        return capitalized(f"{name or 'the distribution'} {_modes(curve)}.")
    who = capitalized(name or bare_title(curve.measure) or "the value")
    if not curve.is_function:
        drift = curve.shape in VERBS and f"tends to {VERBS[curve.shape][1]} {_with(curve)}, and "
        return f"{who} {drift or ''}lies {extent}."
    turn = high if curve.shape is Shape.PEAK else low
    turning = f"{value(curve, curve.values[turn])} {where(curve, curve.places[turn])}"
    span = f"from {first} {where(curve, curve.places[0])} to {last} at {_place(curve, curve.places[-1])}"
    said = {
        Shape.FLAT: f"stays near {value(curve, float(np.median(curve.values)))}",
        Shape.RISE: f"rises {span}{', levelling off' * curve.levels_off}",
        Shape.FALL: f"falls {span}{', levelling off' * curve.levels_off}",
        Shape.PEAK: f"rises from {first} to a peak of {turning}, then falls to {last}",
        Shape.DIP: f"falls from {first} to a low of {turning}, then rises to {last}",
        Shape.MIXED: f"varies {extent}",
    }
    return f"{who} {said[curve.shape]}."


def gist(curve: Curve) -> str | None:
    """A few words on a panel's only series, to follow its name."""
    if curve.is_categorical:
        pairs = list(zip(map(str, curve.places), curve.values, strict=True))
        (top, high), (bottom, low) = extremes(pairs, curve, 1), extremes(pairs, curve, -1)
        is_clear = len(top) == len(bottom) == 1 and top != bottom
        return (
            f"{top[0]} is highest ({value(curve, high)}), {bottom[0]} lowest ({value(curve, low)})."
            if is_clear
            else None
        )
    high, low = int(np.argmax(curve.values)), int(np.argmin(curve.values))
    if curve.panel.kind == "histogram":
        return f"{_modes(curve)}."
    if curve.runs_backwards:
        return None
    if not curve.is_function:
        return f"tends to {VERBS[curve.shape][1]}." if curve.shape in VERBS else None
    span = f"from {value(curve, curve.values[0])} to {value(curve, curve.values[-1])}"
    return {
        Shape.FLAT: f"stays near {value(curve, float(np.median(curve.values)))}.",
        Shape.RISE: f"rises {span}.",
        Shape.FALL: f"falls {span}.",
        Shape.PEAK: f"peaks at {value(curve, curve.values[high])} ({where(curve, curve.places[high])}).",
        Shape.DIP: f"dips to {value(curve, curve.values[low])} ({where(curve, curve.places[low])}).",
        Shape.MIXED: f"varies between {value(curve, curve.values[low])} and {value(curve, curve.values[high])}.",
    }[curve.shape]


def _modes(curve: Curve) -> str:
    places = [_place(curve, each) for each in curve.modes]
    return f"peaks near {listed(places)}" if len(places) <= MOST_LISTED else "has many peaks"


def value(curve: Curve, number: float) -> str:
    return amount(number, curve.measure, curve.tolerance)


def where(curve: Curve, place: Coordinate) -> str:
    if isinstance(place, str):
        return f"for {place}"
    text, title = _place(curve, place), bare_title(curve.along)
    is_named = title and title == curve.along.title and len(title.split()) <= 2 and "year" not in title.lower()
    return f"at {title} {text}" if is_named else f"at {text}"


def _place(curve: Curve, place: Coordinate) -> str:
    return amount(place, curve.along, curve.tolerance)


def _with(curve: Curve) -> str:
    title = bare_title(curve.along)
    return f"with {title}" if title else "along the horizontal axis"


def _by_category(curve: Curve, name: str | None, in_full: bool) -> str | None:
    pairs = list(zip(map(str, curve.places), curve.values, strict=True))
    is_median = curve.panel.kind in ("box", "scatter")
    is_pie = curve.panel.kind == "pie"
    if in_full or len(pairs) <= MOST_LISTED * (1 + is_pie):
        ranked = pairs if in_full or curve.panel.kind == "line" else sorted(pairs, key=lambda pair: -pair[1])
        lead = " of ".join(filter(None, ("Medians" * is_median, name))) or ("Shares" if is_pie else "Values")
        return f"{capitalized(lead)}: {', '.join(f'{place} {value(curve, each)}' for place, each in ranked)}."
    (top, high), (bottom, low) = extremes(pairs, curve, 1), extremes(pairs, curve, -1)
    what = " of ".join(filter(None, ("the median" * is_median, name)))
    what = what or ("the share" if is_pie else bare_title(curve.measure) or "the value")
    if set(top) & set(bottom) or max(len(top), len(bottom)) > MOST_TIED or not curve.panel.complete:
        return capitalized(f"{what} ranges from {value(curve, low)} to {value(curve, high)}.")
    highest, lowest = f"{listed(top)} ({value(curve, high)})", f"{listed(bottom)} ({value(curve, low)})"
    return capitalized(f"{what} is highest for {highest} and lowest for {lowest}.")


def extremes(pairs: Sequence[tuple[str, float]], curve: Curve, sign: int) -> tuple[list[str], float]:
    """The names that share the highest value, or with a `sign` of -1 the lowest, and that value."""
    best = sign * max(sign * each for _, each in pairs)
    return [name for name, each in pairs if abs(curve.height(each) - curve.height(best)) < curve.gap], best


def _named(curves: Sequence[Curve]) -> list[tuple[str, Curve]]:
    return [(name, each) for each in curves if (name := name_of(each.series, each.panel))]


def leader(curves: Sequence[Curve], sign: int) -> str | None:
    """The one series that ends highest, or is highest in every category. With a `sign` of -1, lowest."""
    named = _named(curves)
    is_whole = len(named) == len(curves) > 1 and curves[0].panel.complete and all(each.is_function for each in curves)
    if not is_whole or len({each.series.axis for each in curves}) > 1 or curves[0].panel.kind == "histogram":
        return None
    if curves[0].is_categorical:
        return next((name for name, wins in _wins(named, sign).items() if wins == len(_places(curves))), None)
    names, _ = extremes([(name, each.values[-1]) for name, each in named], curves[0], sign)
    return names[0] if len(names) == 1 else None


def _ends(curves: Sequence[Curve]) -> str | None:
    if not all(each.is_function for each in curves):
        return None
    some, ends, named = curves[0], [each.values[-1] for each in curves], _named(curves)
    if some.height(max(ends)) - some.height(min(ends)) < 2 * some.gap:
        return f"{_all(curves)} end near {value(some, float(np.median(ends)))}."
    if len(named) < len(curves):
        return f"{_all(curves)} end between {value(some, min(ends))} and {value(some, max(ends))}."
    pairs = [(name, each.values[-1]) for name, each in named]
    (top, high), (bottom, low) = extremes(pairs, some, 1), extremes(pairs, some, -1)
    first, last = (listed(each) if len(each) <= MOST_TIED else f"{len(each)} series" for each in (top, bottom))
    opening = capitalized(f"{first} end{'s' * (len(top) == 1)}")
    if len(curves) == 2 or not some.panel.complete:
        return f"{opening} at {value(some, high)}, above {last} at {value(some, low)}."
    return f"{opening} highest, at {value(some, high)}, and {last} lowest, at {value(some, low)}."


def _turns(curves: Sequence[Curve]) -> str | None:
    """Of curves that all peak, or all dip: the furthest turn and the slightest."""
    sign = 1 if curves[0].shape is Shape.PEAK else -1
    turns = [(name, each, int(np.argmax(sign * np.array(each.values)))) for name, each in _named(curves)]
    turns.sort(key=lambda turn: -sign * turn[1].values[turn[2]])
    said = [(name, f"{value(each, each.values[at])} ({where(each, each.places[at])})") for name, each, at in turns]
    if len(said) < 2:
        return None
    verb = "peaks" if sign > 0 else "bottoms out"
    return capitalized(f"{said[0][0]} {verb} at {said[0][1]}, and {said[-1][0]} at {said[-1][1]}.")


def _all(curves: Sequence[Curve]) -> str:
    if all(each.panel.complete for each in curves):
        return "Both series" if len(curves) == 2 else "All series"
    return capitalized(counted(len(curves), "series")) if len(curves) < 3 else "Several series"


def shared_course(curves: Sequence[Curve]) -> str | None:
    """The trends of several series, which may be of several panels with one horizontal axis."""
    groups = defaultdict(list)
    for curve in curves:
        groups[curve.shape].append(curve)
    shape, most = max(groups.items(), key=lambda group: len(group[1]))
    if len(groups) == 1 and shape in VERBS:
        ending = ", then level off" * all(each.levels_off for each in curves)
        tends = "tend to " * (not most[0].is_function)
        driver = f" {_with(curves[0])}" if shape in (Shape.RISE, Shape.FALL) else ""
        return f"{_all(curves)} {tends}{VERBS[shape][1]}{driver}{ending}."
    is_one_panel = len({id(each.panel) for each in curves}) == 1
    if is_one_panel and len(curves) == len(_named(curves)) <= MOST_LISTED and curves[0].is_function:
        names = {shape: [name for name, _ in _named(group)] for shape, group in groups.items() if shape in VERBS}
        parts = [f"{listed(each)} {VERBS[shape][len(each) > 1]}" for shape, each in names.items()]
        return capitalized(f"{'; '.join(parts)}.") if parts else None
    is_usual = shape in VERBS and 3 * len(most) >= 2 * len(curves) and all(each.panel.complete for each in curves)
    return f"Most series {'tend to ' * (not most[0].is_function)}{VERBS[shape][1]}." if is_usual else None


def _crossing(curves: Sequence[Curve]) -> str | None:
    """Where the one that ends on top passes its last rival, if it started clearly lower."""
    named = sorted(_named(curves), key=lambda each: -each[1].values[-1])
    if len(named) != len(curves) or not all(each.is_function for each in curves):
        return None
    (winner, above), (loser, below) = named[:2]
    leads = [(at, above.height(own) - above.height(other)) for at, own, other in side_by_side(above, below)]
    clear = [(at, lead > 0) for at, lead in leads if abs(lead) > 2 * above.gap]
    signs = [is_ahead for _, is_ahead in clear]
    if signs != sorted(signs) or len(set(signs)) < 2:
        return None
    before, after = (_place(above, clear[signs.index(True) - back][0]) for back in (1, 0))
    return capitalized(
        f"{winner} passes {loser} {f'near {after}' if before == after else f'between {before} and {after}'}."
    )


def side_by_side(one: Curve, other: Curve) -> list[tuple[Coordinate, float, float]]:
    """Each place where both have a value, with the two values."""
    places = one.places if one.is_categorical else sorted({*one.places, *other.places}, key=float)
    found = ((place, one.at(place), other.at(place)) for place in places)
    return [(place, own, others) for place, own, others in found if own is not None and others is not None]


def _places(curves: Sequence[Curve]) -> list[Coordinate]:
    return list(dict.fromkeys(place for each in curves for place in each.places))


def _wins(named: Sequence[tuple[str, Curve]], sign: int) -> Counter[str]:
    wins = Counter[str]()
    for place in _places([each for _, each in named]):
        pairs = [(name, found) for name, each in named if (found := each.at(place)) is not None]
        names, _ = extremes(pairs, named[0][1], sign)
        wins.update(names if len(names) == 1 < len(pairs) else ())
    return wins


def _across_categories(curves: Sequence[Curve]) -> Iterator[str]:
    some, named, places = curves[0], _named(curves), _places(curves)
    if len(named) < len(curves) or not some.panel.complete:
        return
    words = ("the largest part", "the smallest") if some.panel.stacked else ("highest", "lowest")
    words = ("higher", "lower") if len(curves) == 2 and not some.panel.stacked else words
    for sign, word in list(zip((1, -1), words, strict=True))[: len(curves) - 1]:
        for name, wins in _wins(named, sign).most_common(1):
            values = dict(named)[name].values
            ends = list(dict.fromkeys(value(some, each) for each in (min(values), max(values))))
            count = "every group" if wins == len(places) else "most groups"
            if 2 * wins > len(places):
                yield capitalized(f"{name} ({' to '.join(ends)}) is {word} in {count}.")
    cells = [
        (name if at == name else f"{name} for {at}", each)
        for name, curve in named
        for at, each in zip(curve.places, curve.values, strict=True)
    ]
    if some.panel.stacked:
        cells = [(f"the total for {at}", sum(each.at(at) or 0 for each in curves)) for at in places]
    (top, high), (bottom, low) = extremes(cells, some, 1), extremes(cells, some, -1)
    if len(top) == 1:
        lowest = f", and the lowest {bottom[0]} ({value(some, low)})" if len(bottom) == 1 else ""
        yield f"The highest is {top[0]} ({value(some, high)}){lowest}."
