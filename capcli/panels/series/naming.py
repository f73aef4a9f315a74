"""Tie series to their names: in a legend, or printed beside them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from capcli.documents.sheet import Word
from capcli.panels import shapes
from capcli.panels.legends import Entry, Legend
from capcli.panels.plots import Plot
from capcli.panels.series.drawn import Drawn
from capcli.panels.series.lines import distances
from capcli.panels.styles import Dot, Style, mismatch

WORST = 2.6  # the mismatch past which a sample is not a series's
ROUNDING = 3  # levels by which one colour differs between two paths
TIE = 0.02  # mismatches this close cannot be told apart


def matched(series: Sequence[Drawn], entries: Sequence[Entry]) -> dict[Drawn, Entry]:
    """Best fits first. A series that fits two entries equally has neither, and equal series share theirs."""
    costs = {(each, entry): _cost(each, entry) for each in series for entry in entries}
    fitting = {
        pair: cost
        for pair, cost in costs.items()
        if cost is not None and (cost < WORST or _is_only_colour(*pair, costs))
    }
    result: dict[Drawn, Entry] = {}
    settled: dict[Entry, float] = {}
    doubtful: set[Drawn] = set()
    for (each, entry), cost in sorted(fitting.items(), key=lambda item: item[1]):
        if each in result or each in doubtful or cost > settled.get(entry, cost) + TIE:
            continue
        rivals = (other for other in entries if other.name != entry.name and other not in settled)
        if any(fitting.get((each, other), np.inf) <= cost + TIE for other in rivals):
            doubtful.add(each)
        else:
            result[each] = entry
            settled.setdefault(entry, cost)
    return result


def _cost(each: Drawn, entry: Entry) -> float | None:
    """Markers alone are not the series of a plain line, nor is a dashed line that of a marker."""
    shown = entry.style.dot
    is_stray = not (each.style.line or each.style.patch) and (_is_odd(each, shown) or (entry.style.line and not shown))
    is_guide = (
        each.style.line and each.style.line.dashes and not (each.style.dot or entry.style.line or entry.style.patch)
    )
    return None if is_stray or is_guide or each.is_varied else mismatch(each.style, entry.style)


def _is_odd(each: Drawn, shown: Dot | None) -> bool:
    """Shapeless marks, or one or two, must be just like the sample. Else they are pieces of a line, or overlaps."""
    own = each.style.dot
    if not own or own.marks[0].traced:
        return False
    if not shown:
        return len(each.places) < 3
    is_same = shapes.difference(own.colour, shown.colour) <= ROUNDING or shapes.is_tint(own.colour, shown.colour)
    return not (own.shape == shown.shape and is_same) if len(each.places) < 3 else bool(shown.shape and not own.shape)


def _is_only_colour(each: Drawn, entry: Entry, costs: dict[tuple[Drawn, Entry], float | None]) -> bool:
    """A legend's short sample may not show dashes or markers. Then a colour that is used once still tells."""
    colour = entry.style.colour
    sharing = sum(cost is not None for (one, other), cost in costs.items() if one is each or other is entry)
    return sharing == 1 and colour is not None and not shapes.is_grey(colour)


def named_by_legend(series: Sequence[Drawn], entries: Sequence[Entry]) -> tuple[list[Drawn], list[Entry]]:
    """The series with their names, and the entries that none has."""
    if crossed := _by_colour_and_dashes(series, entries):
        return crossed, []
    pairs = matched(series, entries)
    pairs |= _last_hatching([each for each in series if each not in pairs], set(entries) - set(pairs.values()))
    named = [replace(each, name=pairs[each].name) if each in pairs else each for each in series]
    found = {entry.name for entry in pairs.values()}
    return named, [entry for entry in entries if entry.name not in found]


def _last_hatching(series: Sequence[Drawn], entries: Collection[Entry]) -> dict[Drawn, Entry]:
    """A swatch may be too small to show its pattern. If all the others are taken, it is the last series's."""
    if len(series) != 1 or len(entries) != 1:
        return {}
    (each,), (entry,) = series, entries
    return {each: entry} if each.style.patch and each.style.patch.texture and entry.style.patch else {}


def _by_colour_and_dashes(series: Sequence[Drawn], entries: Sequence[Entry]) -> list[Drawn] | None:
    """Where coloured samples say one thing and grey ones another, a series has two names."""
    greys = [entry for entry in entries if entry.style.colour and shapes.is_grey(entry.style.colour)]
    hues = [entry for entry in entries if entry not in greys]
    if len(greys) < 2 or len(series) <= len(hues) or len({_pattern(entry.style) for entry in greys}) < len(greys):
        return None
    result = []
    for each in series:
        first = [entry for entry in hues if mismatch(each.style, entry.style) is not None]
        second = [entry for entry in greys if _pattern(entry.style) == _pattern(each.style, entry.style)]
        if len(first) != 1 or len(second) != 1:
            return None
        result.append(replace(each, name=f"{first[0].name}, {second[0].name}"))
    return result


def _pattern(style: Style, like: Style | None = None) -> tuple[object, ...]:
    like = like or style
    return like.line and style.dashes, like.dot and style.dot and style.dot.shape


def legends_for(plot: Plot, series: Sequence[Drawn], legends: Sequence[Legend], plots: Sequence[Plot]) -> list[Legend]:
    """Its own, or else one that it shares. Another plot's legend is shared only if it explains this one fully."""
    if own := [legend for legend in legends if home_of(legend, plots) is plot and matched(series, legend.entries)]:
        return own
    are_alike = len({tuple(entry.name for entry in legend.entries) for legend in legends}) == 1
    for legend in likeliest_first(legends, plot):
        pairs, home = matched(series, legend.entries), home_of(legend, plots)
        found, is_inside = len(set(pairs.values())), home and legend.box.share_in(home.frame) > 0.5
        nearest = home or min(plots, key=lambda each: legend.box.gap(each.box))
        if found < len(legend.entries) and _are_turned(nearest, plot):
            continue
        # One colour tells only where the figure uses others too: any plot's only line has the tool's first colour.
        is_telling = (
            len(legend.entries) == len(series) == 1 and _are_coloured(pairs) and _has_own_colour(legend, legends)
        )
        if is_inside and len(pairs) >= 0.75 * len(series) and found >= max(2 - is_telling, 0.6 * len(legend.entries)):
            is_exact = found == len(legend.entries) and _is_in_row(legend, plot)
            rivals = (other for other in legends if not is_exact or _is_in_row(other, plot))
            return [] if any(_contradicts(matched(series, other.entries), pairs) for other in rivals) else [legend]
        if not is_inside and (
            found >= min(2, len(legend.entries)) or (found and are_alike and (home is None or _are_coloured(pairs)))
        ):
            return [legend]
    # One that stands among several plots, and fits nothing that was read here, may be any other part's.
    left = [each for each in legends if not series or len(plots) == 1 or each.box.gap(plot.frame) < 2 * plot.em]
    return [legend for legend in left if home_of(legend, plots) is plot and len(legend.entries) > 1]


def likeliest_first(legends: Iterable[Legend], plot: Plot) -> list[Legend]:
    """A row of plots shares the legend at its end, although that of the next row may be nearer."""
    return sorted(
        legends, key=lambda each: (len(each.entries) < 2 or not _is_in_row(each, plot), each.box.gap(plot.frame))
    )


def _is_in_row(legend: Legend, plot: Plot) -> bool:
    return legend.box.y_overlap(plot.frame) > 0.5 * min(legend.box.height, plot.frame.height)


def _are_turned(one: Plot, other: Plot) -> bool:
    """With values only along y in one and only along x in the other, they are different charts in one palette."""
    numeric = {tuple(bool(ruler and ruler.is_numeric) for ruler in (plot.x, plot.y)) for plot in (one, other)}
    return numeric == {(True, False), (False, True)}


def _contradicts(theirs: dict[Drawn, Entry], ours: dict[Drawn, Entry]) -> bool:
    """Whether another legend explains as much, by other names."""
    return len(theirs) >= len(ours) and any(each not in ours or ours[each].name != theirs[each].name for each in theirs)


def _has_own_colour(legend: Legend, legends: Sequence[Legend]) -> bool:
    others = [entry.style for other in legends if other is not legend for entry in other.entries]
    return len(others) > 1 and all(mismatch(legend.entries[0].style, style) is None for style in others)


def _are_coloured(series: Iterable[Drawn]) -> bool:
    return all(each.style.colour and not shapes.is_grey(each.style.colour) for each in series)


def home_of(legend: Legend, plots: Sequence[Plot]) -> Plot | None:
    """The plot that holds a legend, or the only one that it stands by."""
    inside = [plot for plot in plots if legend.box.share_in(plot.frame) > 0.5]
    if inside or len(plots) == 1:
        return min(inside or plots, key=lambda plot: plot.frame.area)
    near = sorted(plots, key=lambda plot: legend.box.gap(plot.box))
    in_line = [plot for plot in near if max(legend.box.x_overlap(plot.box), legend.box.y_overlap(plot.box)) > 0]
    if near and near[0] not in in_line:  # off that plot's corner
        return in_line[0] if len(in_line) == 1 else None
    is_over_several = sum(legend.box.x_overlap(plot.frame) > 0 for plot in near[:2]) > 1
    is_clear = near[1:] and legend.box.gap(near[1].box) > max(legend.box.gap(near[0].box), 0) + 1.5 * near[0].em
    return near[0] if is_clear and not (is_over_several and near[0].frame.y_overlap(near[1].frame) > 0) else None


def named_directly(series: Sequence[Drawn], loose: Sequence[Word], plot: Plot) -> list[Drawn]:
    """By a word in the series's own colour, or else by one just after the end of its line."""
    near = words_by(plot, loose)
    words = [word for word in near if any(map(str.isalpha, word.text))]
    for fits, among in ((_has_colour_of, words), (_has_colour_of, near), (_follows, words)):
        found = [[word for word in among if fits(word, each)] for each in series]
        if fits is _has_colour_of:
            coloured = [word for own in found for word in own]
            found = [own or _grey_among(coloured, words, each) for each, own in zip(series, found, strict=True)]
        else:
            found = [own if len(own) == 1 else [] for own in found]
        names = list(map(_phrase, found))
        given = list(filter(None, names))
        if len(set(given)) == len(given) >= max(2, 0.6 * len(series)):
            return [replace(each, name=name) for each, name in zip(series, names, strict=True)]
    return _named_by_nearness(series, [word for word in words if shapes.holds(plot.frame, word.box)])


def words_by(plot: Plot, loose: Sequence[Word]) -> list[Word]:
    """In it, or after it."""
    reach = plot.frame.padded(plot.em)._replace(x1=plot.frame.x1 + 8 * plot.em)
    return [word for word in loose if shapes.holds(reach, word.box)]


def _named_by_nearness(series: Sequence[Drawn], words: Sequence[Word]) -> list[Drawn]:
    """Only where each of several lines has one word beside it, which is clearly nearer to it than to the others."""
    if not 1 < len(series) <= len(words) <= len(series) + 2 or not all(each.style.line for each in series):
        return list(series)
    names: dict[int, list[str]] = {}
    for word in words:
        x0, y0, x1, y1 = word.box
        rim = np.array([(x, y) for x in np.linspace(x0, x1, 5) for y in (y0, y1)])
        gaps = np.array([distances(rim, each.places).min() for each in series]) / word.size
        first, second = np.sort(gaps)[:2]
        if first < 1.0 and second > first + 0.35:
            names.setdefault(int(gaps.argmin()), []).append(word.text)
    if len(names) < len(series) or any(len(own) > 1 for own in names.values()):
        return list(series)
    return [replace(each, name=names[index][0]) for index, each in enumerate(series)]


def _phrase(words: Sequence[Word]) -> str | None:
    """One word, or a few that are set under each other."""
    lines = sorted(words, key=lambda word: word.box.y0)
    is_one = all(
        0 < -a.box.y_overlap(b.box) + 0.2 * a.size < a.size and a.box.x_overlap(b.box) > 0 for a, b in pairwise(lines)
    )
    return " ".join(word.text for word in lines) if is_one and 0 < len(lines) < 3 else None


def _has_colour_of(word: Word, each: Drawn) -> bool:
    colour = each.style.colour
    return bool(word.colour and colour and not shapes.is_grey(colour) and shapes.difference(word.colour, colour) < 30)


def _grey_among(coloured: Sequence[Word], words: Sequence[Word], each: Drawn) -> list[Word]:
    """Most text is black, so a black name counts only in a list with coloured ones."""
    colour = each.style.colour
    return [
        word
        for word in words
        if word.colour and colour and shapes.difference(word.colour, colour) < 30
        if any(
            abs(word.box.x0 - other.box.x0) < 0.2 * word.size > word.box.gap(other.box) - word.size
            for other in coloured
        )
    ]


def _follows(word: Word, each: Drawn) -> bool:
    x, y = each.places[-1].tolist()
    return (
        bool(each.style.line)
        and -0.2 < (word.box.x0 - x) / word.size < 2
        and abs(word.box.centre_y - y) < 0.6 * word.size
    )
