"""Make the panel of one plot, from its axes, titles, legend and marks."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from capcli.documents.sheet import Mark, Sheet, Word
from capcli.geometry import hull
from capcli.panel import Axis, Panel
from capcli.panels.axes.numbers import number_in, unit_of
from capcli.panels.axes.rulers import Ruler
from capcli.panels.heatmaps import is_filled, is_tiled
from capcli.panels.ink import Ink
from capcli.panels.legends import Legend
from capcli.panels.plots import Plot
from capcli.panels.series.bars import unstacked
from capcli.panels.series.drawn import Drawing, marks_inside
from capcli.panels.series.naming import home_of, legends_for
from capcli.panels.series.reading import drawing_of, read_series, with_names_for_numbers
from capcli.panels.series.twins import twins_of
from capcli.panels.series.values import extent_of
from capcli.panels.shapes import coincide, holds, table, visible_box
from capcli.panels.titles import Titles
from capcli.panels.unscaled import FEW_MARKERS, scattered

TICKED, UNTICKED = 0.005, 0.015  # how far off a value may be, as a share of its axis
TRACED_EDGE, TRACED_LINE = 2, 4  # the same in pixels
PIXELS_TO_EM = 20  # at which a picture is traced, if it has as many
MOST_PHRASES = 30
PAVED = 0.9  # of a frame
FEWEST_REVERSED = 4  # recognised labels that run backwards; so many do not all lose their minus signs
ICON = 8.0  # ems; a smaller plot with one axis and no values is a sketch in a diagram


class PlotReader:
    """Holds what the plots of one figure have in common."""

    def __init__(
        self,
        sheet: Sheet,
        ink: Ink,
        plots: Sequence[Plot],
        legends: Sequence[Legend],
        titles: Titles,
        loose: Sequence[Word],
    ) -> None:
        self._sheet, self._ink, self._plots = sheet, ink, plots
        self._legends, self._titles, self._loose = legends, titles, loose
        self._boxes = table(visible_box(mark) for mark in sheet.marks)
        self._in_legends = {mark for legend in legends for mark in legend.marks}

    def panel(self, plot: Plot, bar: Plot | None) -> Panel | None:
        """`bar` is the colour bar that may serve it."""
        marks, texts = self._marks(plot), self._titles.texts
        drawing = self._drawing(plot, marks, bar)
        if drawing is None:
            return None
        plot_read = _without_reversed(with_names_for_numbers(plot, drawing), drawing)
        legends = legends_for(plot, drawing.series, self._legends, self._plots)
        left, right = texts.get((plot, "left")), texts.get((plot, "right"))
        twins = twins_of(plot_read, (left or "", right or ""), self._sheet.marks)
        reading = read_series(plot_read, drawing, legends, self._loose, twins, self._ink)
        own = [legend.box for legend in legends if home_of(legend, self._plots) is plot]
        frame, names = plot.frame, {each.name for each in reading.series}
        inside = [word for word in self._loose if holds(frame, word.box) and word.text not in names]
        bands = [
            entry.name
            for legend in legends
            for entry in legend.entries
            if entry.style.patch and entry.name not in names
        ]
        if not plot.y2 and plot.y and plot.y.words[0].box.x0 > frame.x1:
            left, right = right, None
        has_values = any(each.points for each in reading.series)
        is_ticked = any(ruler and ruler.ticked for ruler in (plot.x, plot.y))
        is_large = min(frame.width, frame.height) > ICON * plot.em
        is_titled = is_large and ((plot.x and (plot, "bottom") in texts) or (plot.y and left))
        is_cloud = drawing.kind == "scatter" and not has_values and scattered(marks, plot.em) >= FEW_MARKERS
        is_drawn = drawing.kind in ("line", "bar", "histogram", "box") or is_titled or (is_large and is_cloud)
        has_axes = (
            plot.x and plot.y and (is_ticked or drawing.kind != "other" or plot.x.is_numeric == plot.y.is_numeric)
        )
        is_spectrum = plot.x and plot.x.is_numeric and drawing.kind == "line" and is_titled and left
        if not (has_values or has_axes or is_spectrum or plot.unscaled or (is_ticked and is_drawn)):
            return None  # a column of numbers, and nothing to show that it is an axis
        top, bottom = texts.get((plot, "top")), texts.get((plot, "bottom"))
        if plot.unscaled and not (plot.x or plot.y or left):  # With no sign of axes, the text under it is its name.
            top, bottom = top or bottom, None
        is_known = drawing.kind != "scatter" or has_values or has_axes or is_cloud
        return Panel(
            kind=drawing.kind if is_known else "other",
            title=", ".join(filter(None, (top, None if plot.y2 else right))) or None,
            bbox=hull([plot.box, *own, *(word.box for word in self._titles.own.get(plot, ()))]),
            frame=frame,
            x=_axis(plot_read.x, bottom, frame.x0, frame.x1),
            y=_axis(None if _is_unread(plot_read.y, drawing) else plot_read.y, left, frame.y1, frame.y0),
            y2=_axis(plot.y2, right, frame.y1, frame.y0) if plot.y2 else None,
            colour_scale=self._colour_scale(bar) if bar and _may_use(drawing, plot, bar) else None,
            series=reading.series,
            complete=reading.complete,
            stacked=drawing.stacked,
            tolerance=_tolerance(plot, drawing, self._sheet) if has_values else None,
            phrases=(*bands, *(word.text for word in sorted(inside, key=_reading_place)))[:MOST_PHRASES],
        )

    def _marks(self, plot: Plot) -> list[Mark]:
        marks = marks_inside(plot, self._sheet.marks, self._boxes, self._in_legends)
        insets = [other for other in self._plots if other is not plot and other.frame.share_in(plot.frame) > 0.9]
        for inset in insets:
            marks = [mark for mark in marks if visible_box(mark).share_in(inset.box.padded(0.3 * plot.em)) < 0.99]
        if any(other is not plot and plot.frame.share_in(other.frame) > 0.9 for other in self._plots):
            marks = [mark for mark in marks if visible_box(mark).share_in(plot.frame.padded(0.5 * plot.em)) > 0.99]
        return marks

    def _drawing(self, plot: Plot, marks: Sequence[Mark], bar: Plot | None) -> Drawing | None:
        if plot.unscaled:
            drawing = drawing_of(plot, marks, self._legends)
            return None if drawing.kind == "other" else drawing
        are_names = not any(ruler and ruler.is_numeric for ruler in (plot.x, plot.y))
        is_picture = any(coincide(each.box, plot.frame, 0.6 * plot.em) for each in self._sheet.pictures)
        is_covered = is_picture or is_filled(plot, self._ink)
        if is_tiled(plot, marks) or (are_names and (bar or is_covered)):
            return Drawing("heatmap", whole=False)
        if are_names:  # as where an axis is broken, or has no labels
            return Drawing("other", whole=False) if plot.y and plot.y.ticked else None
        drawing = unstacked(drawing_of(plot, marks, self._legends), plot, self._loose)
        if drawing.kind in ("bar", "histogram", "box") and not bar:
            return drawing
        if bar and drawing.kind in ("bar", "histogram") and _is_paved(plot, marks):
            return Drawing("heatmap", whole=False)
        if bar and (is_filled(plot, self._ink) or (is_picture and not drawing.series)):
            return Drawing("heatmap", whole=False)
        if is_picture and is_filled(plot, self._ink):
            is_titled = all((plot, edge) in self._titles.texts for edge in ("left", "bottom"))
            return Drawing("heatmap" if is_titled else "picture", whole=False)
        return drawing

    def _colour_scale(self, bar: Plot) -> Axis | None:
        title = next((text for (plot, _), text in self._titles.texts.items() if plot is bar), None)
        frame = bar.frame
        return _axis(bar.y, title, frame.y1, frame.y0) if bar.y else _axis(bar.x, title, frame.x0, frame.x1)


def _is_after(bar: Plot, plot: Plot) -> bool:
    is_beside = bar.frame.y_overlap(plot.frame) > 0 and bar.frame.x0 > plot.frame.centre_x
    return is_beside or (not bar.y and bar.frame.x_overlap(plot.frame) > 0)


def _may_use(drawing: Drawing, plot: Plot, bar: Plot) -> bool:
    """Lines and bars have no use for a colour bar that stands elsewhere in the figure."""
    return drawing.kind not in ("line", "bar", "histogram", "box") or _is_after(bar, plot)


def _is_paved(plot: Plot, marks: Sequence[Mark]) -> bool:
    """Whether filled shapes cover the frame, however pale they are and however few their colours."""
    return sum(cv2.contourArea(mark.points.astype(np.float32)) for mark in marks if mark.fill) > PAVED * plot.frame.area


def _without_reversed(plot: Plot, drawing: Drawing) -> Plot:
    """A few recognised numbers that run backwards may have lost their minus signs. Out of order, one is misread."""

    def trusted(ruler: Ruler | None, direction: int) -> Ruler | None:
        if ruler and not ruler.is_numeric and ruler.words[0].recognised and drawing.kind in ("line", "scatter"):
            numbers = [number for name in ruler.names if (number := number_in(name)) is not None]
            is_misread = len(numbers) > 0.7 * len(ruler.names) and sorted(numbers) not in (numbers, numbers[::-1])
            return None if is_misread else ruler
        is_held = ruler and (ruler.ticked or direction > 0)  # a legend's numbers run downwards too
        is_reversed = ruler and ruler.is_numeric and ruler.words[0].recognised and ruler.slope * direction < 0
        is_reversed = is_reversed and ruler and (len(ruler.places) < FEWEST_REVERSED or not is_held)
        return None if is_reversed and drawing.kind not in ("heatmap", "picture") else ruler

    return replace(plot, x=trusted(plot.x, 1), y=trusted(plot.y, -1))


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
    return Axis(
        title=title,
        scale=ruler.scale,
        range=extent_of(ruler, start, end),
        categories=names,
        unit=unit_of(ruler.names) if ruler.is_numeric else None,
        dated=ruler.dated,
    )


def _tolerance(plot: Plot, drawing: Drawing, sheet: Sheet) -> float:
    drawn = TICKED if all(ruler.ticked for ruler in (plot.x, plot.y) if ruler and ruler.is_numeric) else UNTICKED
    if not any(each.style.traced for each in drawing.series):
        return drawn
    pixel = max(
        [
            plot.em / PIXELS_TO_EM,
            *(1 / each.resolution for each in sheet.pictures if each.resolution and holds(each.box, plot.frame)),
        ]
    )
    off = pixel * (TRACED_LINE if drawing.kind == "line" else TRACED_EDGE)
    return round(max(drawn, off / (plot.frame.width if drawing.horizontal else plot.frame.height)), 3)
