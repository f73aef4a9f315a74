"""Part the names of categories that stand so close that they were read as one phrase."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from capcli.documents.sheet import Mark, Word
from capcli.panels.plots import Plot
from capcli.panels.shapes import holds

OFF_CENTRE = 0.9  # ems from a name's middle to its tick, since letters differ in width
ROWS = 3.0  # ems under a plot, where its names are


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
