"""Trace what one plot shows."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from capcli.documents.ocr.ink import within
from capcli.documents.ocr.strips import Pixels
from capcli.documents.sheet import Colour, Mark
from capcli.geometry import Box
from capcli.panels.axes.rulers import Ruler
from capcli.panels.pixels.bars import as_mark, bars_on, boxes_among, unblended
from capcli.panels.pixels.canvas import NEUTRAL, commonest, extremes
from capcli.panels.pixels.keys import Key
from capcli.panels.pixels.patches import Patch, fills_in, hollow_patches, patches_in
from capcli.panels.pixels.series import lines_and_markers
from capcli.panels.plots import Plot
from capcli.panels.shapes import transposed

MARGIN = 0.5  # ems around the frame, where a marker on an axis still has ink
LIGHT = 190  # the darkest channel of a plot's paper, at least


def area_of(plot: Plot) -> Box:
    return Box(*(max(round(side), 0) for side in plot.frame.padded(MARGIN * plot.em)))


def paper_of(frame: Box, pixels: Pixels) -> Colour | None:
    """None where the plot is filled with colour. Bars may cover most of it, but not its top."""
    inside = within(pixels, frame.padded(-3))
    sample = np.vstack([inside[::6, ::6].reshape(-1, 3), inside[: len(inside) // 8 : 2, ::2].reshape(-1, 3)])
    light = sample[sample.min(axis=1) > LIGHT]
    if len(light) <= 0.2 * len(sample):
        return None
    colour, share = commonest(light[:: len(light) // 3_000 + 1])
    return colour if share > 0.35 else None


def data_of(plot: Plot, whole: Pixels, plain: Pixels, hidden: Pixels, keys: Sequence[Key], paper: Colour) -> list[Mark]:
    """`whole` is the figure without words and legends, and `plain` is also without grids and ticks."""
    area, em = area_of(plot), plot.em
    frame = plot.frame.moved(-area.x0, -area.y0)
    marks, bars = _rectangles(plot, area, within(whole, area), within(plain, area), keys, paper)
    thin = _without_frame(within(plain, area), frame, paper, em)
    if not marks:
        marks = lines_and_markers(thin, paper, keys, within(hidden, area), em)
    elif bars and any(key.has_line for key in keys):
        over = lines_and_markers(thin, paper, keys, within(hidden, area), em)
        marks += [mark for mark in over if any(key.has_line and key.colour == mark.stroke for key in keys)]
    return [replace(mark, points=mark.points + area[:2], box=mark.box.moved(area.x0, area.y0)) for mark in marks]


def _rectangles(
    plot: Plot, area: Box, pixels: Pixels, plain: Pixels, keys: Sequence[Key], paper: Colour
) -> tuple[list[Mark], bool]:
    """Its boxes or bars, and whether they are bars."""
    em, frame = plot.em, plot.frame.moved(-area.x0, -area.y0)
    if keys and not any(key.is_swatch for key in keys) and plot.x and plot.x.is_numeric:
        return [], False
    fills = [fill for fill in fills_in(pixels, paper, em) if min(fill) < 250]
    patches = [*patches_in(pixels, fills, paper, em), *hollow_patches(pixels, paper, em)]
    patches = [patch for patch in patches if patch.box.share_in(frame.padded(0.3 * em)) > 0.9]
    best: list[Mark] = []
    for ruler, horizontal in ((plot.y, False), (plot.x, True)):
        if not (ruler and ruler.is_numeric and patches):
            continue
        upright = [Patch(transposed(box), colour) for box, colour in patches] if horizontal else patches
        turned = transposed(frame) if horizontal else frame
        upright = [patch for patch in upright if patch.box.width < 0.6 * turned.width]
        if boxes := boxes_among(
            upright, cv2.transpose(plain) if horizontal else plain, paper, em, horizontal=horizontal
        ):
            return boxes, False
        for base in _bases(ruler, turned, area.x0 if horizontal else area.y0, horizontal=horizontal):
            bars = unblended(bars_on(base, upright, em), base, [key.colour for key in keys if key.is_swatch])
            if len(bars) > len(best):
                best = [as_mark(bar, horizontal=horizontal) for bar in bars]
    return best, True


def _bases(ruler: Ruler, frame: Box, offset: float, *, horizontal: bool) -> list[float]:
    zero = [ruler.place(0) - offset] if ruler.scale == "linear" else []
    return [*zero, frame.y0 if horizontal else frame.y1, ruler.places[0 if horizontal else -1] - offset]


def _without_frame(pixels: Pixels, frame: Box, paper: Colour, em: float) -> Pixels:
    """Whatever is grey around the edge of a plot is its frame, or a tick."""
    low, high = extremes(pixels)
    is_frame = cv2.subtract(high, low) < NEUTRAL
    within(is_frame, frame.padded(-0.2 * em))[:] = False
    result = pixels.copy()
    result[is_frame] = paper
    return result
