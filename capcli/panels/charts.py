"""Read the charts of a figure: each plot with its titles, legend and series, and each pie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from capcli.documents.sheet import Sheet, Word
from capcli.geometry import Box, hull
from capcli.panel import Panel, Series
from capcli.panels.axes.rules import rules_of
from capcli.panels.heatmaps import bar_of, find_colour_bars, is_grid_of_pictures, without_colour_bars, without_strips
from capcli.panels.ink import Ink
from capcli.panels.legends import find_legends
from capcli.panels.letters import Letter, find_letters
from capcli.panels.outlined_text import without_outlined_text
from capcli.panels.plot_reader import TICKED, PlotReader
from capcli.panels.plots import Plot, find_plots
from capcli.panels.series.pies import Pie, find_pies
from capcli.panels.series.twins import is_mirror
from capcli.panels.shapes import holds, text_size
from capcli.panels.textures import with_patterns_numbered
from capcli.panels.tidying import tidied
from capcli.panels.titles import Titles, find_titles
from capcli.panels.unscaled import unscaled_plots, with_crowds_known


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
    sheet = tidied(without_outlined_text(whole))
    rules = rules_of(sheet, em)
    bars = find_colour_bars(sheet, rules, ink, em)
    sheet = without_colour_bars(sheet, bars)
    plots = [_without_mirror(plot) for plot in find_plots(sheet) if not is_grid_of_pictures(plot, ink)]
    plots = [*with_crowds_known(plots, sheet), *unscaled_plots(sheet, plots, rules, em)]
    if plots:
        sheet = without_strips(sheet, plots)
        sheet = with_patterns_numbered(replace(sheet, marks=ink.with_patterns_seen(sheet.marks)), em)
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
    reader = PlotReader(sheet, ink, plots, legends, titles, [word for word in sheet.words if word not in taken])
    panels = [panel for plot in plots if (panel := reader.panel(plot, bar_of(plot, bars, ink)))]
    panels += [_pie_panel(pie, pies, plot, titles) for pie, plot in zip(pies, rounds, strict=True)]
    if not panels:
        return Charts([], letters, {word for letter in letters for word in letter.words}, [])
    return Charts(panels, letters, taken, [each.box for each in legends] + [each.box for each in bars])


def _without_mirror(plot: Plot) -> Plot:
    return replace(plot, y2=None) if plot.y and plot.y2 and is_mirror(plot.y, plot.y2) else plot


def _pie_panel(pie: Pie, pies: Sequence[Pie], plot: Plot, titles: Titles) -> Panel:
    boxes, legend = [pie.box, *(word.box for word in titles.own.get(plot, ()))], pie.legend
    if legend and pie is min((each for each in pies if each.legend is legend), key=lambda e: e.box.gap(legend.box)):
        boxes.append(legend.box)
    return Panel(
        kind="pie",
        title=titles.texts.get((plot, "top")) or titles.texts.get((plot, "bottom")),
        bbox=hull(boxes),
        series=(Series(points=pie.shares),) if pie.shares else (),
        complete=bool(pie.shares),
        tolerance=TICKED * 2 if pie.shares else None,
        phrases=() if pie.shares else tuple(word.text for word in pie.words),
    )
