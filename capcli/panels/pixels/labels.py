"""Hold the words that OCR read against what is drawn beside them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from capcli.documents.ocr.ink import within
from capcli.documents.ocr.strips import Pixels
from capcli.documents.sheet import Mark, Word
from capcli.geometry import Box
from capcli.panels.axes.numbers import number_in
from capcli.panels.plots import Plot
from capcli.panels.shapes import holds

OFF_CENTRE = 0.9  # ems from a name's middle to its tick, since letters differ in width
ROWS = 3.0  # ems under a plot, where its names are
MISREAD = 0.025, 0.2  # of the axis; nearer, a bar's number is its value, and farther, it tells something else


def is_error_bar(word: Word, pixels: Pixels) -> bool:
    """A "T" that stands on the end of a bar."""
    box = word.box
    if not word.recognised or word.text != "T":
        return False
    under = within(pixels, Box(box.x0 - 2, box.y1 - 2, box.x1 + 2, box.y1 + 0.4 * word.size))
    return bool(under.size and (under.min(axis=2) < 200).all(axis=1).any())


def unless_contradicted(marks: list[Mark], plot: Plot, words: Sequence[Word]) -> list[Mark]:
    """Nothing, if the numbers at the ends of the bars are a little more: their labels then hide their ends."""
    ruler, em = plot.y, plot.em
    if not ruler or ruler.scale != "linear":
        return marks
    numbers = [(word.box, value) for word in words if (value := number_in(word.text)) is not None]
    bars = [mark.box for mark in marks if mark.closed and mark.box.height > 2 * em]
    hidden = [
        (bar.y0 - ruler.place(value)) / plot.frame.height
        for bar in bars
        for box, value in numbers
        if bar.x0 < box.centre_x < bar.x1 and -0.5 * em < bar.y0 - box.y1 < em
    ]
    return [] if sum(MISREAD[0] < off < MISREAD[1] for off in hidden) > max(len(bars) / 2, 1) else marks


def parted_at_ticks(word: Word, plots: Sequence[Plot], ticks: Sequence[Mark], data: Sequence[Mark]) -> list[Word]:
    """The word itself, unless each of its parts is centred under a tick, a bar or a box of its own."""
    box = word.box
    over = (plot for plot in plots if 0 < box.y0 - plot.frame.y1 < ROWS * word.size and box.x_overlap(plot.frame) > 0)
    plot = next(over, None)
    if not plot or word.angle or not word.recognised:
        return [word]
    on_axis = [tick.box for tick in ticks if not tick.box.width and plot.frame.y1 in (tick.box.y0, tick.box.y1)]
    bodies = (mark.box for mark in data if mark.closed and mark.box.width > word.size and holds(plot.frame, mark.box))
    places = sorted({round(each.centre_x) for each in on_axis or bodies if box.x0 < each.centre_x < box.x1})
    is_first_row = box.y0 - plot.frame.y1 < 1.3 * word.size
    if len(places) < 2 or not (is_first_row or word.text.count("(") == len(places)):
        return [word]
    letter = box.width / len(word.text)
    spaces = [found.start() for found in re.finditer(" ", word.text)]
    # Without ticks, a long title could be cut anywhere to fit the bars.
    if len(spaces) < len(places) - 1 or (not on_axis and len(spaces) >= len(places) + 2):
        return [word]
    cuts = [-1]
    for place in places[:-1]:
        end = 2 * (place - box.x0) / letter - cuts[-1] - 1
        cuts.append(min(spaces, key=lambda space: abs(space - end)))
    parts = [
        replace(word, text=word.text[a + 1 : b], box=box._replace(x0=box.x0 + (a + 1) * letter, x1=box.x0 + b * letter))
        for a, b in pairwise([*cuts, len(word.text)])
    ]
    offsets = [place - part.box.centre_x for part, place in zip(parts, places, strict=True)]
    if not all(part.text for part in parts) or max(map(abs, offsets)) > OFF_CENTRE * word.size * (
        1 if on_axis else 0.5
    ):
        return [word]
    return [replace(part, box=part.box.moved(offset, 0)) for part, offset in zip(parts, offsets, strict=True)]
