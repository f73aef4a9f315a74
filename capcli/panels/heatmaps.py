"""Plots that are filled with colour, and the bars that say what the colours mean."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from capcli.documents.sheet import Mark, Sheet
from capcli.geometry import Box, clusters
from capcli.panels.axes.numeric import numeric_ruler
from capcli.panels.axes.rules import Rules
from capcli.panels.axes.sides import Side, Words
from capcli.panels.ink import Ink
from capcli.panels.plots import Plot
from capcli.panels.shapes import is_rectangle, table, visible_box

SLENDER = 3.2  # a colour bar is at least this many times as long as it is wide
WIDEST = 4.0  # ems
FILLED = 0.6  # of a heat map, at least, is not the colour of paper
FEWEST_CELLS = 4
FEWEST_TONES, TONED = 5, 0.92  # so many fill this share of a colour bar; the rest may be seams between flat colours
NEXT_TO = 4.0  # ems from a plot to a colour bar that is surely its own
ON_SCALE, ALIKE = 0.4, 20  # the share of a plot's colour that lies within so many levels of a bar's, if that serves it
SMALLEST_PICTURE = 3.0  # ems
FLAT, SAME_TONE = 0.55, 10  # the share of a cell that its printed value leaves within so many levels of one colour


def find_colour_bars(sheet: Sheet, rules: Rules, ink: Ink, em: float) -> list[Plot]:
    """Each as a plot with one axis."""
    pieces = [mark.box for mark in sheet.marks if mark.fill and len(mark.points) == 4 and _is_sliver(mark.box, em)]
    stacks = [box for box, members in clusters(pieces[:4000], lambda box: box, 0.05 * em) if len(members) > 5]
    outlines = (visible_box(mark) for mark in sheet.marks if mark.closed and _is_slender(mark.box, em))
    words = Words(sheet.words)
    bars: list[Plot] = []
    traced = _between_rules(rules, em) if any(mark.traced for mark in sheet.marks) else []
    for box in [*outlines, *(picture.box for picture in sheet.pictures), *stacks, *traced][:400]:
        if not _is_slender(box, em) or any(box.share_in(bar.frame.padded(0.3 * em)) > 0.5 for bar in bars):
            continue
        is_upright = box.height > box.width
        for edge in ("right", "left") if is_upright else ("bottom", "top"):
            ruler = numeric_ruler(Side(box, edge, rules), words)
            if ruler and _is_gradient(ink.within(box.padded(-0.2 * min(box.width, box.height))), is_upright=is_upright):
                x, y = (None, ruler) if is_upright else (ruler, None)
                bars.append(Plot(box, x, y, None, ruler.em, rules, ruler.words))
                break
    return bars


def _is_sliver(box: Box, em: float) -> bool:
    return 0.3 * em < max(box.width, box.height) < WIDEST * em


def _is_slender(box: Box, em: float) -> bool:
    short, long = sorted((box.width, box.height))
    return 0.2 * em < short < WIDEST * em and long > max(SLENDER * short, 2.5 * em)


def _between_rules(rules: Rules, em: float) -> list[Box]:
    long = np.unique(rules.upright[rules.upright[:, 2] - rules.upright[:, 1] > 3 * em], axis=0).tolist()
    pairs = pairwise(long)
    return [Box(a[0], a[1], b[0], a[2]) for a, b in pairs if abs(a[1] - b[1]) + abs(a[2] - b[2]) < 0.5 * em]


def _is_gradient(pixels: np.ndarray, *, is_upright: bool) -> bool:
    rows = (pixels if is_upright else pixels.swapaxes(0, 1)).astype(np.int16)
    middle = rows[:, rows.shape[1] // 2]
    is_even = np.median(np.ptp(rows, axis=1).max(axis=1)) < 25  # ticks may reach into it
    _, counts = np.unique(middle // 12, axis=0, return_counts=True)
    commonest = np.sort(counts)[1 - FEWEST_TONES :]
    return bool(is_even and commonest.sum() < TONED * len(middle) and counts.max() < 0.36 * len(middle))


def bar_of(plot: Plot, bars: Sequence[Plot], ink: Ink) -> Plot | None:
    """A colour bar stands after its plot. Plots that share it from further away must show its colours."""
    frame = plot.frame
    for bar in sorted(bars, key=lambda each: each.frame.gap(frame)):
        is_beside = bar.frame.y_overlap(frame) > 0 and bar.frame.x0 > frame.centre_x
        is_in_column = not bar.y and bar.frame.x_overlap(frame) > 0
        is_after = is_beside if bar.y else is_in_column and bar.frame.y0 > frame.centre_y
        if is_after and bar.frame.gap(frame) < NEXT_TO * bar.em:
            return bar
        if (len(bars) == 1 or is_beside or is_in_column) and _shows_colours_of(bar, plot, ink):
            return bar
    return None


def _shows_colours_of(bar: Plot, plot: Plot, ink: Ink) -> bool:
    """Also thinned with white, as translucent marks and the edges of lines are."""
    strip = ink.within(bar.frame.padded(-0.2 * min(bar.frame.width, bar.frame.height)))
    scale = 255.0 - (strip[:, strip.shape[1] // 2] if bar.y else strip[len(strip) // 2])
    pixels = ink.within(plot.frame.padded(-0.2 * plot.em)).reshape(-1, 3)
    coloured = pixels[np.ptp(pixels, axis=1) > 2 * ALIKE]
    if np.ptp(scale, axis=1).max() <= 2 * ALIKE or not len(coloured):
        return not len(coloured) and is_filled(plot, ink)
    depths = 255.0 - coloured[:: len(coloured) // 500 + 1]
    strengths = (depths @ scale.T / ((scale**2).sum(axis=1) + 1)).clip(0, 1)
    misses = abs(depths[:, None] - strengths[:, :, None] * scale).max(axis=2).min(axis=1)
    return bool((misses < ALIKE).mean() > ON_SCALE)


def is_tiled(plot: Plot, marks: Sequence[Mark]) -> bool:
    """Whether equal cells cover the frame, in several rows and columns."""
    cells = table(mark.box for mark in marks if mark.fill and len(mark.points) == 4 and is_rectangle(mark))
    sizes = cells[:, 2:] - cells[:, :2]
    if (
        len({mark.fill for mark in marks if len(mark.points) == 4} - {None}) < 3
        or len(cells) < FEWEST_CELLS
        or sizes.prod(axis=1).sum() < 0.75 * plot.frame.area
    ):
        return False
    usual = np.median(sizes, axis=0)
    is_grid = (usual < (0.6 * plot.frame.width, 0.6 * plot.frame.height)).all()
    return bool(is_grid and (abs(sizes - usual).sum(axis=1) < 0.2 * plot.em).mean() > 0.8)


def is_filled(plot: Plot, ink: Ink) -> bool:
    """Whether colour covers most of the frame."""
    pixels = ink.within(plot.frame.padded(-0.2 * plot.em))[::3, ::3].reshape(-1, 3)
    is_paper = (pixels.min(axis=1) > 205) & (np.ptp(pixels, axis=1) < 14)
    return bool(1 - is_paper.mean() > FILLED)


def is_grid_of_pictures(plot: Plot, ink: Ink) -> bool:
    """Named rows and columns of large cells that are not each of one colour, as a heat map's are."""
    if any(ruler and ruler.is_numeric for ruler in (plot.x, plot.y)):
        return False
    columns, rows = (max(len(ruler.names), 1) if ruler else 1 for ruler in (plot.x, plot.y))
    width, height = plot.frame.width / columns, plot.frame.height / rows
    if min(width, height) < SMALLEST_PICTURE * plot.em:
        return False
    first = Box(0, 0, width, height).padded(-0.2 * min(width, height)).moved(plot.frame.x0, plot.frame.y0)
    cells = (ink.within(first.moved(column * width, row * height)) for column, row in np.ndindex(columns, rows))
    flat = [(abs(cell - np.median(cell, axis=(0, 1))).max(axis=2) < SAME_TONE).mean() for cell in cells]
    return bool(np.mean(np.less(flat, FLAT)) > 1 / 3)


def without_strips(sheet: Sheet, plots: Sequence[Plot]) -> Sheet:
    """A band of colours between a plot and its labels marks stretches of the axis, and is no data."""
    bands = [Box(p.frame.x0, p.frame.y1, p.frame.x1, p.frame.y1 + p.em).padded(0.15 * p.em) for p in plots]

    def is_strip(box: Box) -> bool:
        is_under = any(box.share_in(band) > 0.99 for band in bands)
        return is_under and all(box.share_in(plot.frame) < 0.3 for plot in plots)

    flat = (mark for mark in sheet.marks if mark.fill and mark.box.width > 3 * mark.box.height > 0)
    strips = {mark for mark in flat if is_rectangle(mark) and is_strip(mark.box)}
    return replace(sheet, marks=tuple(mark for mark in sheet.marks if mark not in strips))


def without_colour_bars(sheet: Sheet, bars: Sequence[Plot]) -> Sheet:
    if not bars:
        return sheet
    areas, labels = [bar.frame.padded(0.6 * bar.em) for bar in bars], {word for bar in bars for word in bar.words}
    return replace(
        sheet,
        words=tuple(word for word in sheet.words if word not in labels),
        marks=tuple(mark for mark in sheet.marks if not any(mark.box.share_in(area) > 0.99 for area in areas)),
    )
