"""Trace what one plot shows."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from capcli.documents.ocr.ink import blots_of, contrast, within
from capcli.documents.ocr.strips import Pixels
from capcli.documents.sheet import Colour, Mark
from capcli.geometry import Box
from capcli.panels.axes.rulers import Ruler
from capcli.panels.pixels.bars import NO_FILL, OUTLINE, PAPER, Field, bars_in, fill_labels, standing_colour, unblended
from capcli.panels.pixels.boxes import as_mark, boxes_among
from capcli.panels.pixels.canvas import NEUTRAL, commonest, extremes, morphed, odd
from capcli.panels.pixels.keys import Key
from capcli.panels.pixels.patches import SAME_FILL, Patch, fills_in, hollow_patches, patches_in
from capcli.panels.pixels.scatter import thicker_than_lines
from capcli.panels.pixels.series import lines_and_markers
from capcli.panels.plots import Plot
from capcli.panels.shapes import difference, is_grey, is_white, transposed

MARGIN = 0.5  # ems around the frame, where a marker on an axis still has ink
LIKE_KEY = 36  # levels within which a fill is that of a legend's swatch
EXPLAINED = 0.75  # of a bar chart's flat colour, at least, is in its bars
MOST_KEYS = 12  # more colours than this cannot be told apart in small markers
DEEP = 60  # levels from the paper to ink that is no band or grid
DENSE, TRACED = (
    0.08,
    0.55,
)  # if other ink covers this share of a plot, bars or markers must be this share of all its ink
UNREAD = 0.5  # of the colour that stands on a base line, at most, is in no bar
LIGHT = 190  # the darkest channel of a plot's paper, at least


def area_of(plot: Plot) -> Box:
    return Box(*(max(round(side), 0) for side in plot.frame.padded(MARGIN * plot.em)))


def paper_of(frame: Box, pixels: Pixels) -> Colour | None:
    """None where the plot is filled with colour. Bars may cover most of it, but not most of its rim."""
    inside = within(pixels, frame.padded(-3))
    if min(inside.shape[:2]) < 8:
        return None
    rim = (inside[:4], inside[-4:], inside[:, :4], inside[:, -4:])
    sample = np.vstack([part.reshape(-1, 3) for part in (inside[::6, ::6], *rim)])
    light = sample[sample.min(axis=1) > LIGHT]
    if len(light) <= 0.2 * len(sample):
        return None
    colour, share = commonest(light[:: len(light) // 3_000 + 1])
    return colour if share > 0.35 else None


def is_cut_short(plot: Plot, pixels: Pixels) -> bool:
    """Whether coloured ink runs on past its right side or its top, which is then only a grid line."""
    frame, em = plot.frame, plot.em
    right = within(pixels, frame._replace(x0=frame.x1 - 0.5 * em, x1=frame.x1 + 1.5 * em))
    top = within(pixels, frame._replace(y0=frame.y0 - 1.5 * em, y1=frame.y0 + 0.5 * em))
    return _is_crossed(right, em) or _is_crossed(np.ascontiguousarray(top.swapaxes(0, 1)), em)


def _is_crossed(strip: Pixels, em: float) -> bool:
    if not strip.size:
        return False
    low, high = extremes(strip)
    return any(blot.box.width == strip.shape[1] > 1.8 * em for blot in blots_of(cv2.subtract(high, low) > NEUTRAL)[1])


def data_of(
    plot: Plot, whole: Pixels, plain: Pixels, hidden: Pixels, keys: Sequence[Key], paper: Colour, legends: Sequence[Box]
) -> list[Mark]:
    """`whole` is the figure without words and legends, and `plain` is also without grids and ticks."""
    marks = _data_of(plot, whole, plain, hidden, keys, paper, legends)
    lines = [mark for mark in marks if not mark.closed and mark.box.width > 2 * plot.em]
    spots = [mark for mark in marks if mark not in lines]
    if not spots or (lines and keys):
        return marks
    has_many_colours = sum(not key.is_swatch for key in keys) > MOST_KEYS
    return lines if has_many_colours or _are_specks(spots, plot, plain, paper) else marks


def _are_specks(marks: Sequence[Mark], plot: Plot, plain: Pixels, paper: Colour) -> bool:
    """A noisy line or a dense cloud has spots that pass for markers, and gaps that pass for bars."""
    inner = Box(*(max(round(side), 0) for side in plot.frame.padded(-0.3 * plot.em)))
    is_ink = contrast(within(plain, inner), paper) > DEEP
    total = is_ink.sum()
    for mark in marks:
        within(is_ink, mark.box.padded(0.15 * plot.em).moved(-inner.x0, -inner.y0))[:] = False
    return bool(is_ink.sum() > max(DENSE * is_ink.size, (1 - TRACED) * total))


def _data_of(
    plot: Plot, whole: Pixels, plain: Pixels, hidden: Pixels, keys: Sequence[Key], paper: Colour, legends: Sequence[Box]
) -> list[Mark]:
    area, em = area_of(plot), plot.em
    bars: list[Mark] | None = []
    if len(keys) < 2 or any(key.is_swatch for key in keys) or not (plot.x and plot.x.is_numeric):
        fills = fills_in(within(whole, plot.frame), paper, em)
        if boxes := _boxes(plot, fills, within(whole, area), within(plain, area), paper):
            return _moved(boxes, area)
        bars = _bars(plot, fills, whole, plain, [key.colour for key in keys if key.is_swatch], paper)
    if bars is None:
        return []
    if bars and not any(key.has_line for key in keys):
        return _with_ends_seen(bars, legends)
    thin = _without_frame(within(plain, area), plot.frame.moved(-area.x0, -area.y0), paper, em)
    marks = _moved(lines_and_markers(thin, paper, keys, within(hidden, area), em), area)
    if bars:
        marks = [mark for mark in marks if any(key.has_line and key.colour == mark.stroke for key in keys)]
    return [*_with_ends_seen(bars, legends), *marks]


def _moved(marks: Sequence[Mark], area: Box) -> list[Mark]:
    return [replace(mark, points=mark.points + area[:2], box=mark.box.moved(area.x0, area.y0)) for mark in marks]


def _with_ends_seen(bars: Sequence[Mark], legends: Sequence[Box]) -> list[Mark]:
    return [bar for bar in bars if all(bar.box.gap(legend) > 2 for legend in legends)]


def _value_axes(plot: Plot) -> list[tuple[Ruler, bool]]:
    """Each with whether it is the horizontal one."""
    return [(ruler, ruler is plot.x) for ruler in (plot.y, plot.x) if ruler and ruler.is_numeric]


def _boxes(plot: Plot, fills: list[Colour], pixels: Pixels, plain: Pixels, paper: Colour) -> list[Mark]:
    area, em = area_of(plot), plot.em
    frame = plot.frame.moved(-area.x0, -area.y0)
    patches = patches_in(pixels, fills, paper, em)
    patches = [patch for patch in patches if patch.box.share_in(frame.padded(0.3 * em)) > 0.9]
    # Grid lines and the outlines of other boxes are flat too.
    patches = [each for each in patches if min(each.box.width, each.box.height) > 0.3 * em or not is_grey(each.colour)]
    if sum(min(box.width, box.height) > 0.4 * em for box, _ in patches) < 3:
        patches += hollow_patches(pixels, paper, em)
    for _, horizontal in _value_axes(plot) if patches else ():
        upright = [Patch(transposed(box), colour) for box, colour in patches] if horizontal else patches
        upright = [patch for patch in upright if patch.box.width < 0.6 * (frame.height if horizontal else frame.width)]
        turned, gridless = (cv2.transpose(each) if horizontal else each for each in (pixels, plain))
        if boxes := boxes_among(upright, turned, gridless, paper, em, horizontal=horizontal):
            return boxes
    return []


def _bars(
    plot: Plot, fills: list[Colour], whole: Pixels, plain: Pixels, named: list[Colour], paper: Colour
) -> list[Mark] | None:
    """On the base line that has most of them, if they account for the plot's flat colour.

    None where most are too thin to trace, so that the rest pass neither for all of them nor for markers.
    """
    area, em = Box(*(max(round(side), 0) for side in plot.frame.padded(3))), plot.em
    known = [colour for colour in named if difference(colour, paper) > SAME_FILL // 2]
    fills = [*known, *(fill for fill in fills if all(difference(fill, each) > LIKE_KEY for each in known))]
    labels = np.full(within(whole, area).shape[:2], PAPER, np.uint8)
    inside = Box(*(max(round(side), 0) for side in plot.frame))
    within(labels, inside.moved(-area.x0, -area.y0))[:] = fill_labels(within(whole, inside), fills, paper)
    is_dark, is_edge = (
        cv2.cvtColor(within(each, area), cv2.COLOR_RGB2GRAY) < min(paper) - OUTLINE for each in (whole, plain)
    )
    found: list[tuple[list[Patch], bool]] = [([], True)]
    for ruler, horizontal in _value_axes(plot):
        images = (cv2.transpose(labels), is_dark.T, is_edge.T) if horizontal else (labels, is_dark, is_edge)
        offset = area.x0 if horizontal else area.y0
        for base in _bases(ruler, plot.frame, horizontal=horizontal):
            row, standing, counts = round(base - offset), [], []
            for direction, rows in ((-1, slice(row - 1, None, -1)), (1, slice(row, None))):
                if 0 < row < len(images[0]):
                    field = Field(images[0][rows], images[1][rows], images[2][rows], fills, em)
                    bars = unblended(bars_in(field, has_white_key=any(map(is_white, named))), named)
                    standing += [_placed(bar, base, offset + row, direction) for bar in bars]
                    counts.append(standing_colour(field, bars))
            across = area.height if horizontal else area.width
            if _are_bars(standing, base, across, named, em):
                moved = [Patch(box.moved(area.y0 if horizontal else area.x0, 0), colour) for box, colour in standing]
                placed = [Patch(transposed(box), colour) for box, colour in moved] if horizontal else moved
                all_colour, unread = np.sum(counts, axis=0)
                found.append((placed, unread <= UNREAD * all_colour))
                break
    best, are_most = max(
        found, key=lambda each: (round(sum(box.area for box, _ in each[0]) / (0.1 * area.area)), len(each[0]))
    )
    flat = morphed((labels != PAPER) & (labels != NO_FILL), cv2.MORPH_OPEN, odd(0.3 * em), odd(0.3 * em))
    total = flat.sum()
    for box, _ in best:
        within(flat, box.moved(-area.x0, -area.y0).padded(2))[:] = False
    if flat.sum() > (1 - EXPLAINED) * total:
        return []
    return [as_mark(bar) for bar in best] if are_most else None


def _placed(bar: Patch, base: float, row: float, direction: int) -> Patch:
    box = bar.box
    top, bottom = sorted((row + direction * box.y0 if box.y0 else base, row + direction * box.y1))
    return Patch(box._replace(y0=top, y1=bottom), bar.colour)


def _are_bars(bars: Sequence[Patch], base: float, across: float, named: Sequence[Colour], em: float) -> bool:
    """A stack that no legend explains is more likely one bar with shading, or bars that overlap."""
    is_stacked = any(base not in (box.y0, box.y1) for box, _ in bars)
    is_explained = len(named) > 1 and all(
        any(difference(colour, each) <= LIKE_KEY for each in named) for _, colour in bars
    )
    if len(bars) < 2 or (is_stacked and not is_explained) or any(box.width > 0.6 * across for box, _ in bars):
        return False
    return any(box.height > 1.3 * em for box, _ in bars)


def _bases(ruler: Ruler, frame: Box, *, horizontal: bool) -> list[float]:
    low, high = (frame.x0, frame.x1) if horizontal else (frame.y0, frame.y1)
    zero = [ruler.place(0)] if ruler.scale == "linear" and low - 2 < ruler.place(0) < high + 2 else []
    return [*zero, low if horizontal else high, ruler.places[0 if horizontal else -1]]


def _without_frame(pixels: Pixels, frame: Box, paper: Colour, em: float) -> Pixels:
    """Whatever is grey around the edge of a plot is its frame, or a tick."""
    low, high = extremes(pixels)
    is_frame = cv2.subtract(high, low) < NEUTRAL
    within(is_frame, frame.padded(-0.2 * em))[:] = False
    result = pixels.copy()
    result[is_frame & ~_markers_on_edge(high < min(paper) - OUTLINE, em)] = paper
    return result


def _markers_on_edge(is_dark: Pixels, em: float) -> Pixels:
    """They are thicker than an axis, and smaller than an arrow that points at it."""
    labels, blots = blots_of(thicker_than_lines(is_dark, em))
    inner = Box(0, 0, is_dark.shape[1], len(is_dark)).padded(-1)
    kept = [label for label, box, _ in blots if box.share_in(inner) == 1 and max(box.width, box.height) < 0.7 * em]
    return np.isin(labels, kept)
