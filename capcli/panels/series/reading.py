"""From a plot's marks to its named and checked series."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from capcli.documents.sheet import Mark, Word
from capcli.geometry import Box
from capcli.panel import Series
from capcli.panels.axes.rulers import Ruler
from capcli.panels.ink import Ink
from capcli.panels.legends import Entry, Legend
from capcli.panels.plots import Plot
from capcli.panels.series.bars import read_bars
from capcli.panels.series.boxes import read_boxes
from capcli.panels.series.curves import read_curves
from capcli.panels.series.drawn import Drawing, Drawn
from capcli.panels.series.lines import distances
from capcli.panels.series.lists import coloured_list, named_by_list
from capcli.panels.series.naming import named_by_legend, named_directly, words_by
from capcli.panels.series.twins import Twins, Which, axes_of
from capcli.panels.series.values import Points, points_of
from capcli.panels.shapes import in_hex, is_white
from capcli.panels.styles import Style

MOST_UNNAMED = 12
SLENDER = 5  # times as wide as high, which no swatch is


@dataclass(frozen=True)
class Reading:
    series: tuple[Series, ...]
    complete: bool


def drawing_of(plot: Plot, marks: Sequence[Mark], legends: Sequence[Legend]) -> Drawing:
    samples = [entry.style for legend in legends for entry in legend.entries]
    if boxes := read_boxes(plot, marks):
        return boxes
    bars = read_bars(plot, marks)
    if not bars:
        return read_curves(plot, marks, samples)
    # Markers on bars are the cases behind them, but a line over them may be a series.
    over = read_curves(plot, [mark for mark in marks if not mark.closed], samples).series
    lines = [each for each in over if each.style.line and len(each.places) > 2]
    return replace(bars, series=[*bars.series, *lines]) if bars.kind == "bar" and not bars.horizontal else bars


def with_names_for_numbers(plot: Plot, drawing: Drawing) -> Plot:
    """Years or sizes under bars and boxes are their names, where each stands at one of them."""
    ruler = plot.y if drawing.horizontal else plot.x
    if drawing.kind not in ("bar", "box") or not (ruler and ruler.is_numeric) or len(ruler.names) < len(ruler.words):
        return plot
    for each in drawing.series:
        gaps = abs(np.subtract.outer(each.places[:, int(drawing.horizontal)], ruler.places))
        reach = (0.5 if len(drawing.series) > 1 else 0.15) * ruler.step
        if gaps.min(axis=1).max() > reach or len(set(gaps.argmin(axis=1).tolist())) < len(gaps):
            return plot
    names = replace(ruler, scale="category", dated=False)
    return replace(plot, y=names) if drawing.horizontal else replace(plot, x=names)


def read_series(
    plot: Plot, drawing: Drawing, legends: Sequence[Legend], loose: Sequence[Word], twins: Twins | None, ink: Ink
) -> Reading:
    entries = [entry for legend in legends for entry in legend.entries]
    paper = ink.paper(plot.frame)
    shown = [each for each in drawing.series if _shows(each, ink, paper, [legend.box for legend in legends])]
    named, missing = named_by_legend(shown, entries) if entries else (named_directly(shown, loose, plot), [])
    listed = {} if entries or drawing.kind in ("heatmap", "picture") else coloured_list(words_by(plot, loose))
    named = named if any(each.name for each in named) else named_by_list(named, listed)
    named = _without_repeats(named, plot.em)
    across = plot.y if drawing.horizontal else plot.x
    named = _one_for_all_categories(named, drawing, across)
    is_merged = len(named) == 1 and named[0].is_varied
    is_listed = sum(each.name in listed for each in named) > 1
    kept = _worth_giving(named, has_legend=is_listed or (len(entries) > 1 and not is_merged))
    doubled = {name for name, count in Counter(each.name for each in kept).items() if name and count > 1}
    axes: dict[Drawn, Which | None] = axes_of(named, twins) if twins else dict.fromkeys(kept, "y")
    series: dict[object, Series] = {}
    for each in kept:
        axis = axes[each]
        is_known = axis and each.name not in doubled and (across or all(len(one.places) == 1 for one in kept))
        points = points_of(each, drawing, plot.x, plot.y2 if axis == "y2" else plot.y, plot.frame) if is_known else ()
        if points or each.name:
            series[each.name or each] = _record(each.name, None if each.is_varied else each.style, points, axis or "y")
    absent = [entry for entry in missing if _may_be_series(entry, drawing)]
    series |= {entry.name: _record(entry.name, entry.style, (), "y") for entry in absent}
    series |= {name: Series(name=name, colour=in_hex(listed[name])) for name in _not_found(listed, named)}
    colours = [colour for each in drawing.series if (colour := each.style.colour)]
    # A median may have a colour of its own.
    across = plot.y if drawing.horizontal else plot.x
    has_every_box = (
        drawing.kind == "box"
        and across is not None
        and not across.is_numeric
        and all(len(each.points) == len(across.names) for each in series.values())
    )
    complete = (
        drawing.whole
        and not (drawing.kind in ("bar", "box") and across and _has_empty_category(series.values(), across))
        and len(shown) == len(drawing.series)
        and len(kept) == len(named) == len(series) > 0
        and all(each.points for each in series.values())
        and (has_every_box or not ink.has_other_colours(plot.frame, colours, [legend.box for legend in legends], paper))
    )
    order = [entry.name for entry in entries]
    return Reading(tuple(sorted(series.values(), key=lambda each: [*order, each.name].index(each.name))), complete)


def _not_found(listed: Collection[str], series: Sequence[Drawn]) -> list[str]:
    """A list that names none of a plot's series is about something else."""
    names = {each.name for each in series}
    return [name for name in listed if name not in names] if not series or names.intersection(listed) else []


def _has_empty_category(series: Iterable[Series], names: Ruler) -> bool:
    given = {each for one in series for point in one.points for each in point}
    return not names.is_numeric and not given.issuperset(names.names)


def _shows(each: Drawn, ink: Ink, paper: np.ndarray, covers: Sequence[Box]) -> bool:
    patch, colour = each.style.patch, each.style.colour
    if patch and is_white(colour):
        colour = patch.stroke
    if not colour or (patch and patch.patterned):
        return bool(colour)
    places = each.ink
    for box in covers:
        is_open = ((places < box[:2]) | (places > box[2:])).any(axis=1)
        places = places[is_open] if is_open.any() else places
    return ink.shows(places, colour, paper, is_broken=each.style.dashes not in (None, "solid"))


def _without_repeats(series: Sequence[Drawn], em: float) -> list[Drawn]:
    """A line that runs along a longer one of its name adds nothing to it."""
    lines = sorted((each for each in series if each.name and each.style.line), key=lambda e: np.ptp(e.places[:, 0]))
    longest = {each.name: each for each in lines}
    repeats = [
        each
        for each in lines
        if longest[each.name] is not each and distances(each.ink[:200], longest[each.name].places).max() < 0.2 * em
    ]
    return [each for each in series if each not in repeats]


def _one_for_all_categories(series: Sequence[Drawn], drawing: Drawing, across: Ruler | None) -> list[Drawn]:
    """Colours that only repeat the categories make no series of their own."""
    if len(series) < 2 or not across or drawing.kind == "line" or drawing.stacked:
        return list(series)
    column = int(drawing.horizontal or (drawing.kind == "scatter" and across.is_numeric))
    if across.is_numeric or any(each.style.line for each in series):
        return list(series)
    slots = [{across.nearest(place) for place in each.places[:, column].tolist()} for each in series]
    are_apart = sum(map(len, slots)) == len(set().union(*slots))
    if not are_apart or any(each.name and each.name not in across.names for each in series):
        return list(series)
    places = np.vstack([each.places for each in series])
    return [Drawn(series[0].style, places[np.argsort(places[:, column], kind="stable")], places[:0], is_varied=True)]


def _worth_giving(series: Sequence[Drawn], *, has_legend: bool) -> list[Drawn]:
    """What a legend leaves unnamed is a band's edge, a fit or a guide."""
    unnamed = sum(not each.name for each in series)
    fewest = 3 if any(each.style.line for each in series) else 1
    is_plain = not has_legend and unnamed <= MOST_UNNAMED
    return [each for each in series if each.name or (is_plain and (each.style.line or len(each.places) >= fewest))]


def _may_be_series(entry: Entry, drawing: Drawing) -> bool:
    """In a plot of lines, a plain swatch explains a band. A slender one is a thick line."""
    is_slender = entry.sample.width > SLENDER * entry.sample.height
    is_band = entry.style.patch and not (entry.style.line or entry.style.dot or is_slender)
    return not (
        is_band and drawing.kind in ("line", "scatter") and any(not each.style.patch for each in drawing.series)
    )


def _record(name: str | None, style: Style | None, points: Points, axis: Which) -> Series:
    if style is None:
        return Series(name=name, points=points, axis=axis)
    marker = style.dot.shape if style.dot and not (style.patch and not style.line) else None
    return Series(name=name, colour=in_hex(style.colour), dashes=style.dashes, marker=marker, axis=axis, points=points)
