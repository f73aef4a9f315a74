"""Trace the charts in a figure's pictures. Plots and legends are found first, since they tell what to look for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from capcli.documents.ocr.figures import Scan
from capcli.documents.ocr.ink import erase, within
from capcli.documents.ocr.strips import Pixels
from capcli.documents.sheet import Mark, Sheet, Word
from capcli.geometry import Box
from capcli.panels.axes.sides import Words
from capcli.panels.legends import Legend, find_legends
from capcli.panels.pixels.canvas import NEUTRAL, commonest, rectangle
from capcli.panels.pixels.furniture import blocks_in, open_frames, rules_in, ticks_of, without_grid
from capcli.panels.pixels.keys import Key, key_beside, key_like
from capcli.panels.pixels.labels import is_error_bar, parted_at_ticks, unless_contradicted
from capcli.panels.pixels.patches import flatten_hatching
from capcli.panels.pixels.pies import slices_in
from capcli.panels.pixels.plot import area_of, data_of, is_cut_short, paper_of
from capcli.panels.plots import Plot, find_plots
from capcli.panels.series.naming import home_of, likeliest_first
from capcli.panels.shapes import coincide, holds, text_size

FEWEST_WORDS = 2  # of a pie; other charts have more
MOST_KEYS = 150  # words that are looked beside


def with_traced_marks(sheet: Sheet, scan: Scan) -> Sheet:
    if len(sheet.words) < FEWEST_WORDS:
        return sheet
    words = tuple(replace(word, box=scan.in_pixels(word.box), size=word.size * scan.scale) for word in sheet.words)
    pixels = _pictures_alone(sheet, scan)
    printed = tuple(word for word in words if not is_error_bar(word, pixels))
    has_paths = any(mark.stroke for mark in sheet.marks)
    traced = _traced(Sheet(scan.in_pixels(sheet.box), sheet.render, printed), pixels, has_paths=has_paths)
    origin, scale = scan.origin[:2], scan.scale
    marks = [
        replace(
            mark,
            points=mark.points / scale + origin,
            box=scan.on_sheet(mark.box),
            width=mark.width / scale,
            dashes=tuple(length / scale for length in mark.dashes),
        )
        for mark in traced.marks
    ]
    same = dict(zip(words, sheet.words, strict=True))
    placed = (
        same.get(word) or replace(word, box=scan.on_sheet(word.box), size=word.size / scale) for word in traced.words
    )
    return replace(sheet, words=tuple(placed), marks=(*sheet.marks, *marks))


def _pictures_alone(sheet: Sheet, scan: Scan) -> Pixels:
    """What is drawn beside them is among the sheet's marks already."""
    pixels = np.full_like(scan.pixels, 255)
    for picture in sheet.pictures:
        box = scan.in_pixels(picture.box).padded(1)
        within(pixels, box)[:] = within(scan.pixels, box)
    return pixels


def _erase(words: Sequence[Word], pixels: Pixels) -> Pixels:
    """Also gives where they were."""
    hidden = np.zeros(pixels.shape[:2], bool)
    for word in words:
        # A slanted word's box reaches into its neighbours, and at most into the ticks.
        box = word.box.padded(-0.3 * word.size) if word.angle % 90 else word.box
        erase(box, pixels)
        within(hidden, box.padded(1.5))[:] = True
    return hidden


def _traced(sheet: Sheet, pixels: Pixels, *, has_paths: bool) -> Sheet:
    """The sheet's units are the pixels. If it has paths too, labels without a traced frame may have a drawn one."""
    em, with_words = text_size(sheet), cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    hidden = _erase(sheet.words, pixels)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    has_numbers = sum(any(map(str.isdigit, word.text)) for word in sheet.words) > 1
    rules, blocks = (rules_in(with_words, hidden, em), blocks_in(pixels, em)) if has_numbers else ([], [])
    framed = replace(sheet, marks=(*blocks, *rules, *open_frames(rules, em)))
    plots = find_plots(framed, needs_marks=has_paths) if has_numbers else []
    has_colour_bar = any(
        _may_be_colour_bar(block.box, plots, em) and _is_shaded(within(pixels, block.box)) for block in blocks
    )
    plots = [plot for plot in plots if has_colour_bar or _is_chart(plot, pixels)]
    slices = [mark for mark in slices_in(pixels, em) if not any(mark.box.share_in(plot.frame) for plot in plots)]
    if not (plots or slices):
        return sheet
    ticks = [tick for plot in plots for tick in ticks_of(plot.frame, grey, plot.em)]
    furniture = [*_furniture(blocks, [rule for rule in rules if not _has_hue(rule, pixels)], plots, em), *ticks]
    flatten_hatching(pixels, em)
    plain = pixels.copy()
    for plot in plots:
        within(plain, area_of(plot))[:] = without_grid(within(pixels, area_of(plot)), plot.em)
    papers = {plot: paper_of(plot.frame, pixels) for plot in plots}
    legends = _legends(sheet, plots, plain, rules)
    covers = [legend.box.padded(0.2 * em) for legend in legends]
    for plot, paper in papers.items():
        for box in _in_the_way(plot, plots, list(legends), ticks) if paper else ():
            within(plain, box)[:] = paper
        for box in (each for each in covers if paper and each.gap(plot.frame) < 0):
            within(pixels, box)[:], within(plain, box)[:], within(hidden, box)[:] = paper, paper, True
    data = [
        mark
        for plot, paper in papers.items()
        if paper
        and not (
            _runs_downwards(plot) or is_cut_short(plot, plain) or _has_unread_axis(plot, plots, legends, sheet.words)
        )
        for mark in unless_contradicted(
            data_of(plot, pixels, plain, hidden, _keys_for(plot, plots, legends), paper, covers), plot, sheet.words
        )
        if holds(plot.frame, mark.box) or not any(holds(other.frame, mark.box) for other in plots)
    ]
    samples = [mark for legend in legends for mark in legend.marks]
    words = (part for word in sheet.words for part in parted_at_ticks(word, plots, ticks, data))
    return replace(sheet, words=tuple(words), marks=(*furniture, *slices, *data, *samples))


def _runs_downwards(plot: Plot) -> bool:
    return bool(plot.y and plot.y.is_numeric and plot.y.slope > 0)


def _is_chart(plot: Plot, pixels: Pixels) -> bool:
    """Numbers that run down from 0 count the rows of a photograph, and names on both sides of paper are a table's."""
    has_paper = paper_of(plot.frame, pixels) is not None
    if plot.y and _runs_downwards(plot):
        counts_rows = all(map(str.isdigit, plot.y.names)) and (not has_paper or plot.y.names[0] == "0")
        return plot.y.scale == "linear" and not counts_rows
    return not has_paper or any(ruler and ruler.is_numeric for ruler in (plot.x, plot.y))


def _may_be_colour_bar(box: Box, plots: Sequence[Plot], em: float) -> bool:
    return min(box.width, box.height) < 4 * em and all(box.share_in(plot.frame) < 0.1 for plot in plots)


def _is_shaded(pixels: Pixels) -> bool:
    """Whether its colour changes along its middle, little by little."""
    middle = pixels[:, pixels.shape[1] // 2] if len(pixels) > pixels.shape[1] else pixels[len(pixels) // 2]
    return commonest(middle)[1] < 0.3


def _has_unread_axis(plot: Plot, plots: Sequence[Plot], legends: Iterable[Legend], words: Sequence[Word]) -> bool:
    """With numbers on its right that fit no scale, a series may belong to either side."""
    known = {word for each in plots for word in each.words} | {word for each in legends for word in each.words}
    beside = plot.side("right").beside(Words([word for word in words if word not in known]), reach=1.0)
    return not plot.y2 and sum(any(map(str.isdigit, word.text)) for word in beside) > 2


def _furniture(blocks: Sequence[Mark], rules: Sequence[Mark], plots: Sequence[Plot], em: float) -> Iterator[Mark]:
    """The frames, the grids, and what may be a colour bar. Other lines are the edges of bars, or data."""
    yield from (block for block in blocks if _may_be_colour_bar(block.box, plots, em))
    for plot in plots:
        frame = plot.frame
        yield rectangle(frame, None, (0, 0, 0))
        for rule in rules:
            box, is_level = rule.box, rule.box.width > rule.box.height
            ruler, place = (plot.y, box.y0) if is_level else (plot.x, box.x0)
            spans = (
                box.x_overlap(frame) > 0.85 * frame.width if is_level else box.y_overlap(frame) > 0.85 * frame.height
            )
            if spans and ruler and min(abs(place - each) for each in ruler.places) < 0.3 * plot.em:
                yield rule


def _has_hue(rule: Mark, pixels: Pixels) -> bool:
    """Then it is a series that stays level, and no grid line."""
    own = within(pixels, rule.box.padded(0.6)).reshape(-1, 3)
    return bool(len(own) and np.median(np.ptp(own, axis=1)) > 2 * NEUTRAL)


def _in_the_way(plot: Plot, plots: Sequence[Plot], legends: Sequence[Legend], ticks: Sequence[Mark]) -> Iterator[Box]:
    yield from (tick.box.padded(0.1 * plot.em + 1) for tick in ticks if tick.box.share_in(plot.frame.padded(1)) > 0.99)
    yield from (other.box for other in plots if other is not plot and other.frame.share_in(plot.frame) > 0.9)


def _legends(sheet: Sheet, plots: Sequence[Plot], plain: Pixels, rules: Sequence[Mark]) -> dict[Legend, list[Key]]:
    labels = {word for plot in plots for word in plot.words}
    # Markers that lie on an axis are read as letters now and then.
    axes = [plot.frame._replace(y0=plot.frame.y1) for plot in plots]
    words = [word for word in sheet.words if not word.angle and word not in labels]
    words = [word for word in words if len(word.text) > 3 or all(word.box.gap(axis) > 1 for axis in axes)]
    keys = _keys(words[:MOST_KEYS], plain)
    borders = [rectangle(box, None, (0, 0, 0)) for box in _boxed(rules, plots, text_size(sheet))]
    legends = find_legends(
        replace(sheet, marks=(*borders, *(mark for key in keys for mark in key.marks))),
        labels,
        [plot.frame for plot in plots],
    )
    return {legend: [key for key in keys if key.marks[0] in legend.marks] for legend in legends}


def _keys(words: Sequence[Word], plain: Pixels) -> list[Key]:
    keyed: dict[Word, Key] = {}

    def is_new(key: Key) -> bool:
        return not any(key.box.gap(other.box) < 0 or coincide(key.box, other.box, 2) for other in keyed.values())

    for on_left in (True, False):
        for word in (each for each in words if each not in keyed):
            if (key := key_beside(word.box, word.size, plain, on_left=on_left)) and is_new(key):
                keyed[word] = key
    for word in (each for each in (*words, *reversed(words)) if each not in keyed):
        box, em = word.box, word.size
        other = next(
            (
                key
                for each, key in keyed.items()
                if abs(each.box.x0 - box.x0) < 0.3 * em
                and 0.8 * em < abs(key.box.centre_y - box.centre_y) < 2 * em
                and 0 < key.box.x0 < box.x0
            ),
            None,
        )
        if other and (key := key_like(other, box, em, plain)):
            keyed[word] = key
    return list(keyed.values())


def _boxed(rules: Sequence[Mark], plots: Sequence[Plot], em: float) -> Iterator[Box]:
    """Between two level rules of one length, as a legend's border has."""
    level = [rule.box for rule in rules if rule.box.width > rule.box.height][:200]
    for top in level:
        under = [
            box for box in level if box.y0 > top.y0 + em and abs(box.x0 - top.x0) < 0.3 * em > abs(box.x1 - top.x1)
        ]
        if under and not any(abs(top.width - plot.frame.width) < em for plot in plots):
            yield top.joined(min(under, key=lambda box: box.y0))


def _keys_for(plot: Plot, plots: Sequence[Plot], legends: dict[Legend, list[Key]]) -> list[Key]:
    """Those of its own legend, or else of the one that it is likeliest to share."""
    own = [legend for legend in legends if home_of(legend, plots) is plot]
    own = [legend for legend in own if len(legend.entries) > 1 or legend.box.gap(plot.frame) < 0]
    return [key for legend in own or likeliest_first(legends, plot)[:1] for key in legends[legend]]
