"""Read the charts of a figure: each plot with its titles, legend and series, and each pie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from capcli.documents.sheet import Mark, Sheet, Word
from capcli.geometry import Box, hull
from capcli.panel import Axis, Panel, Series
from capcli.panels.axes.numbers import number_in
from capcli.panels.axes.rulers import Ruler
from capcli.panels.axes.rules import rules_of
from capcli.panels.heatmaps import find_colour_bars, is_filled, is_tiled, without_colour_bars
from capcli.panels.ink import Ink
from capcli.panels.legends import Legend, find_legends
from capcli.panels.letters import Letter, find_letters
from capcli.panels.plots import Plot, find_plots
from capcli.panels.series.drawn import Drawing, marks_inside
from capcli.panels.series.naming import home_of, legends_for
from capcli.panels.series.pies import Pie, find_pies
from capcli.panels.series.reading import drawing_of, read_series, with_names_for_numbers
from capcli.panels.series.twins import is_mirror
from capcli.panels.series.values import extent_of
from capcli.panels.shapes import coincide, holds, table, text_size, visible_box
from capcli.panels.tidying import tidied
from capcli.panels.titles import Titles, find_titles

TICKED, UNTICKED, TRACED = 0.005, 0.015, 0.02  # how far off a value may be, as a share of its axis
MOST_PHRASES = 30


@dataclass(frozen=True)
class Charts:
    panels: list[Panel]
    letters: list[Letter]
    words: set[Word]
    """Those that the panels and letters account for."""
    legends: list[Box]


def read_charts(whole: Sheet) -> Charts:
    em = text_size(whole)
    ink = Ink(whole, em)
    sheet = tidied(_without_outlined_text(whole))
    rules = rules_of(sheet, em)
    bars = find_colour_bars(sheet, rules, ink, em)
    sheet = without_colour_bars(sheet, bars)
    plots = [_without_mirror(plot) for plot in find_plots(sheet)]
    if plots:
        sheet = replace(sheet, marks=ink.with_patterns_seen(sheet.marks))
    taken = {word for plot in (*plots, *bars) for word in plot.words}
    free = [mark for mark in sheet.marks if mark.fill and not any(holds(plot.frame, mark.box) for plot in plots)]
    has_pies = any(find_pies(free, (), (), em))
    legends = find_legends(sheet, taken, [plot.frame for plot in plots]) if plots or has_pies else []
    taken |= {word for legend in legends for word in legend.words}
    letters = find_letters(sheet, taken, [plot.box for plot in plots])
    taken |= {word for letter in letters for word in letter.words}
    pies = list(find_pies(free, [word for word in sheet.words if word not in taken], legends, em)) if has_pies else []
    taken |= {word for pie in pies for word in pie.words}
    rounds = [Plot(pie.box, None, None, None, em, rules) for pie in pies]
    titles = find_titles([*plots, *bars, *rounds], [word for word in sheet.words if word not in taken])
    taken |= titles.used
    reader = _Reader(sheet, ink, plots, bars, legends, titles, [word for word in sheet.words if word not in taken])
    panels = [panel for plot in plots if (panel := reader.panel(plot))]
    panels += [_pie_panel(pie, plot, titles) for pie, plot in zip(pies, rounds, strict=True)]
    if not panels:
        return Charts([], letters, {word for letter in letters for word in letter.words}, [])
    return Charts(panels, letters, taken, [each.box for each in (*legends, *bars)])


def _without_outlined_text(sheet: Sheet) -> Sheet:
    """Letters that are drawn as shapes would pass for markers."""
    small = [index for index, mark in enumerate(sheet.marks) if mark.fill and not mark.stroke and not mark.traced]
    recognised = [word for word in sheet.words if word.recognised]
    if not small or not recognised:
        return sheet
    boxes = table(sheet.marks[index].box for index in small)
    letters: set[int] = set()
    for word in recognised:
        around = word.box.padded(0.2 * word.size)
        inside = ((boxes[:, :2] >= around[:2]).all(axis=1) & (boxes[:, 2:] <= around[2:]).all(axis=1)).nonzero()[0]
        letters.update(small[index] for index in inside.tolist())
    return replace(sheet, marks=tuple(mark for index, mark in enumerate(sheet.marks) if index not in letters))


def _without_mirror(plot: Plot) -> Plot:
    return replace(plot, y2=None) if plot.y and plot.y2 and is_mirror(plot.y, plot.y2) else plot


def _pie_panel(pie: Pie, plot: Plot, titles: Titles) -> Panel:
    boxes = [pie.box, *(word.box for word in titles.own.get(plot, ())), *([pie.legend.box] if pie.legend else [])]
    return Panel(
        kind="pie",
        title=titles.texts.get((plot, "top")) or titles.texts.get((plot, "bottom")),
        bbox=hull(boxes),
        series=(Series(points=pie.shares),) if pie.shares else (),
        complete=bool(pie.shares),
        tolerance=TICKED * 2 if pie.shares else None,
        phrases=() if pie.shares else tuple(word.text for word in pie.words),
    )


class _Reader:
    def __init__(
        self,
        sheet: Sheet,
        ink: Ink,
        plots: Sequence[Plot],
        bars: Sequence[Plot],
        legends: Sequence[Legend],
        titles: Titles,
        loose: Sequence[Word],
    ) -> None:
        self._sheet, self._ink, self._plots, self._bars = sheet, ink, plots, bars
        self._legends, self._titles, self._loose = legends, titles, loose
        self._boxes = table(visible_box(mark) for mark in sheet.marks)
        self._in_legends = {mark for legend in legends for mark in legend.marks}

    def panel(self, plot: Plot) -> Panel | None:
        marks, texts = self._marks(plot), self._titles.texts
        bar = min(
            (each for each in self._bars if self._serves(each, plot)),
            key=lambda b: b.frame.gap(plot.frame),
            default=None,
        )
        drawing = self._drawing(plot, marks, bar)
        if drawing is None:
            return None
        plot_read = with_names_for_numbers(plot, drawing)
        legends = legends_for(plot, drawing.series, self._legends, self._plots)
        left, right = texts.get((plot, "left")), texts.get((plot, "right"))
        reading = read_series(plot_read, drawing, legends, self._loose, (left or "", right or ""), self._ink)
        own = [legend.box for legend in legends if home_of(legend, self._plots) is plot]
        frame, names = plot.frame, {each.name for each in reading.series}
        inside = [word for word in self._loose if holds(frame, word.box) and word.text not in names]
        if not plot.y2 and plot.y and plot.y.words[0].box.x0 > frame.x1:
            left, right = right, None
        has_values = any(each.points for each in reading.series)
        if not (has_values or (plot.x and plot.y) or any(ruler and ruler.ticked for ruler in (plot.x, plot.y))):
            return None  # a column of numbers, and nothing to show that it is an axis
        return Panel(
            kind=drawing.kind,
            title=", ".join(filter(None, (texts.get((plot, "top")), not plot.y2 and right))) or None,
            bbox=hull([plot.box, *own, *(word.box for word in self._titles.own.get(plot, ()))]),
            frame=frame,
            x=_axis(plot_read.x, texts.get((plot, "bottom")), frame.x0, frame.x1),
            y=_axis(None if _is_unread(plot_read.y, drawing) else plot_read.y, left, frame.y1, frame.y0),
            y2=plot.y2 and _axis(plot.y2, right, frame.y1, frame.y0),
            colour_scale=bar and self._colour_scale(bar),
            series=reading.series,
            complete=reading.complete,
            stacked=drawing.stacked,
            tolerance=_tolerance(plot, drawing) if has_values else None,
            phrases=tuple(word.text for word in sorted(inside, key=_reading_place)[:MOST_PHRASES]),
        )

    def _marks(self, plot: Plot) -> list[Mark]:
        marks = marks_inside(plot, self._sheet.marks, self._boxes, self._in_legends)
        insets = [other for other in self._plots if other is not plot and other.frame.share_in(plot.frame) > 0.9]
        for inset in insets:
            marks = [mark for mark in marks if visible_box(mark).share_in(inset.box.padded(0.3 * plot.em)) < 0.99]
        if any(other is not plot and plot.frame.share_in(other.frame) > 0.9 for other in self._plots):
            marks = [mark for mark in marks if visible_box(mark).share_in(plot.frame.padded(0.5 * plot.em)) > 0.99]
        return marks

    def _serves(self, bar: Plot, plot: Plot) -> bool:
        """A colour bar stands after its plot, or after the row or column of plots that share it."""
        is_beside = bar.frame.y_overlap(plot.frame) > 0 and bar.frame.x0 > plot.frame.centre_x
        return len(self._bars) == 1 or is_beside or (not bar.y and bar.frame.x_overlap(plot.frame) > 0)

    def _drawing(self, plot: Plot, marks: Sequence[Mark], bar: Plot | None) -> Drawing | None:
        are_names = not any(ruler and ruler.is_numeric for ruler in (plot.x, plot.y))
        is_picture = any(coincide(each.box, plot.frame, 0.6 * plot.em) for each in self._sheet.pictures)
        is_covered = is_picture or is_filled(plot, self._ink)
        if is_tiled(plot, marks) or (are_names and (bar or is_covered)):
            return Drawing("heatmap", whole=False)
        if are_names:  # as where an axis is broken, or has no labels
            return Drawing("other", whole=False) if plot.y and plot.y.ticked else None
        drawing = drawing_of(plot, marks, self._legends)
        if drawing.kind in ("bar", "histogram", "box") and not bar:
            return drawing
        if bar and (is_filled(plot, self._ink) or (is_picture and not drawing.series)):
            return Drawing("heatmap", whole=False)
        if is_picture and is_filled(plot, self._ink):
            return Drawing("picture", whole=False)
        return drawing

    def _colour_scale(self, bar: Plot) -> Axis | None:
        title = next((text for (plot, _), text in self._titles.texts.items() if plot is bar), None)
        frame = bar.frame
        return _axis(bar.y, title, frame.y1, frame.y0) if bar.y else _axis(bar.x, title, frame.x0, frame.x1)


def _is_unread(ruler: Ruler | None, drawing: Drawing) -> bool:
    """Numbers that fit no scale are names only beside bars and cells."""
    if not ruler or ruler.is_numeric or drawing.horizontal or drawing.kind == "heatmap":
        return False
    return all(number_in(name) is not None for name in ruler.names)


def _reading_place(word: Word) -> tuple[int, float]:
    return round(word.box.centre_y / word.size), word.box.x0


def _axis(ruler: Ruler | None, title: str | None, start: float, end: float) -> Axis | None:
    if ruler is None:
        return Axis(title=title) if title else None
    names = () if ruler.is_numeric else ruler.names
    return Axis(title=title, scale=ruler.scale, range=extent_of(ruler, start, end), categories=names, dated=ruler.dated)


def _tolerance(plot: Plot, drawing: Drawing) -> float:
    if any(each.style.traced for each in drawing.series):
        return TRACED
    return TICKED if all(ruler.ticked for ruler in (plot.x, plot.y) if ruler and ruler.is_numeric) else UNTICKED
