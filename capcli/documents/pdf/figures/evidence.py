"""Weigh whether a region that no caption claims is a figure, or only a table, a formula, a panel or a logo."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from PIL import Image

from capcli.documents.pdf.figures.texture import SIDE, Texture, texture_of
from capcli.documents.pdf.page.parts import Ink, Line, Page
from capcli.geometry import Box, clusters

Render = Callable[[Page, Box, float], Image.Image]
"""The pixels in a box of a page, at so many to a point."""

# A logistic regression on the square roots of the measures. docs/extraction.md says what it was fitted on.
WEIGHTS = Texture(drawn=10.8, dotted=2.9, written=-6.0, loose=1.9, ruled=-0.9, colours=1.0, vivid=5.4)
CEILINGS = Texture(drawn=1, dotted=1, written=1, loose=4, ruled=12, colours=30, vivid=1)
BIAS = -0.6
AXIS = 2.5  # added for a scale of numbers, since a sparse plot has little else to show
ENOUGH, STRONG = -0.5, 1.0
"""The log-odds that a figure needs. Where the other figures have labels, one without is suspect."""
TABLE_TEXT, TABLE_COLOURS = 0.7, 7  # the written share of a table, at least, and more colours than shade its cells
PAGE_PIXELS = 1_400  # along the page, at most, so that the letters of a small region stay small
_TICK = re.compile(r"[-−]?\d+(?:\.\d+)?")


def evidence(page: Page, box: Box, render: Render) -> float:
    """The log-odds that `box` holds a figure."""
    scale = min(SIDE / max(box.width, box.height), PAGE_PIXELS / max(page.box.width, page.box.height))
    lines = [line for line in page.lines if line.box.gap(box) < 0]
    typeset = [line.box.moved(-box.x0, -box.y0).scaled(scale) for line in lines]
    texture = texture_of(render(page, box, scale), typeset)
    has_axis = _has_axis(lines)
    if not has_axis and (texture.is_plain or _is_typeset_table(page, box, texture)):
        return -math.inf
    terms = zip(WEIGHTS, texture, CEILINGS, strict=True)
    return BIAS + AXIS * has_axis + sum(weight * math.sqrt(min(value, most)) for weight, value, most in terms)


def _is_typeset_table(page: Page, box: Box, texture: Texture) -> bool:
    """Text all over, among rules and shaded cells alone. A heat map has more colours."""
    inks = {mark.ink for mark in page.marks if mark.box.share_in(box) > 0.5}
    return inks <= {Ink.RULE, Ink.RECTANGLE} and texture.written > TABLE_TEXT and texture.colours < TABLE_COLOURS


def _has_axis(lines: Sequence[Line]) -> bool:
    """Whether numbers rise up the page in even steps. Those of a table's rows rise down it."""
    ticks = [(line.box, float(tick[0].replace("−", "-"))) for line in lines if (tick := _TICK.match(line.text))]
    for _, column in clusters(ticks, lambda tick: tick[0]._replace(y0=0, y1=0), 0):
        pairs = pairwise(sorted(column, key=lambda tick: -tick[0].y0))
        steps = [(high[1] - low[1], low[0].centre_y - high[0].centre_y, low[0].height) for low, high in pairs]
        for (rise, gap, height), (next_rise, next_gap, _) in pairwise(steps):
            if rise > 0 and gap > 2 * height and math.isclose(rise, next_rise) and abs(gap - next_gap) < height / 2:
                return True
    return False
