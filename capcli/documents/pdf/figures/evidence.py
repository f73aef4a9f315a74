"""Weigh whether a region that no caption claims is a figure, or only a table, a formula, a panel or a logo."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import combinations, pairwise

from PIL import Image

from capcli.documents.pdf.figures.texture import PLAIN_EDGES, PLAIN_SHARE, SIDE, Texture, texture_of
from capcli.documents.pdf.page.parts import Ink, Line, Mark, Page
from capcli.geometry import Box, clusters

Render = Callable[[Page, Box, float], Image.Image]
"""The pixels in a box of a page, at so many to a point."""

# WEIGHTS and BIAS are what `python -m capcli_training.trainer.regions labels/regions.csv` prints.
WEIGHTS = Texture(drawn=0.9, dotted=5.4, longest=8.7, written=-6.2, loose=4.1, ruled=-0.2, colours=0.8, vivid=5.0)
CEILINGS = Texture(drawn=1, dotted=1, longest=1, written=1, loose=4, ruled=12, colours=30, vivid=1)
BIAS = -2.3
BUILT = 4.0  # added for an axis or for linked nodes, since a sparse plot or diagram has little else to show
MOST_MARKS = 200  # a diagram with more has enough to show
ENOUGH, STRONG = -0.5, 1.0
"""The log-odds that a figure needs. Where the other figures have labels, one without is suspect."""
TABLE_TEXT, TABLE_COLOURS = 0.7, 7  # the written share of a table, at least, and more colours than shade its cells
PAGE_PIXELS = 1_400  # along the page, at most, so that the letters of a small region stay small
FULL_TEXT, GRID_RULES = 0.8, 10  # the written share of a full table, and the lines across one with empty cells
CODE_LETTERS, CODE_LINES = 15, 2  # a listing has so many lines of this length; ticks and names are shorter
CODE_SHARE = 0.04  # of the region, that they cover
MUCH_TEXT, TEXT_OVER_DRAWING = 0.35, 2.5  # a written share, and how far a slide's text outweighs what is drawn
BOXES = 2.0  # region sizes of loose edges; a flowchart has more, a call-out less
EMBLEM_PAINT, EMBLEM_TEXT = 0.3, 0.02  # the vivid share of clip art, at least, and its written share, at most
_FIXED_WIDTH = re.compile(r"(?i)mono(?!type)|courier|consol|code(?<!unicode)|menlo|monaco|typewriter|tt\d|^t1?xtt")
_TICK = re.compile(r"[-−]?\d+(?:\.\d+)?")


def evidence(page: Page, box: Box, render: Render, *, on_slide: bool) -> float:
    """The log-odds that `box` holds a figure."""
    scale = min(SIDE / max(box.width, box.height), PAGE_PIXELS / max(page.box.width, page.box.height))
    lines = [line for line in page.lines if line.box.gap(box) < 0]
    typeset = [line.box.moved(-box.x0, -box.y0).scaled(scale) for line in lines]
    texture = texture_of(render(page, box, scale), typeset)
    marks = [mark for mark in page.marks if mark.box.share_in(box) > 0.5]
    is_grid = _is_grid(texture)
    is_built = _has_axis(lines) or (not is_grid and _has_linked_nodes(marks, lines))
    is_other = is_grid or texture.is_plain or _is_typeset_table(marks, texture) or _is_listing(lines, box, texture)
    if not is_built and (is_other or (on_slide and (_is_slide_text(texture) or _is_emblem(texture)))):
        return -math.inf
    return BIAS + BUILT * is_built + sum(weight * term for weight, term in zip(WEIGHTS, terms(texture), strict=True))


def terms(texture: Texture) -> list[float]:
    """What the regression weighs. Roots, since the first trace of a curve says more than the rest of it."""
    return [math.sqrt(min(value, most)) for value, most in zip(texture, CEILINGS, strict=True)]


def _is_typeset_table(marks: Sequence[Mark], texture: Texture) -> bool:
    """Text all over, among rules and shaded cells alone. A heat map has more colours."""
    inks = {mark.ink for mark in marks}
    return inks <= {Ink.RULE, Ink.RECTANGLE} and texture.written > TABLE_TEXT and texture.colours < TABLE_COLOURS


def _is_grid(texture: Texture) -> bool:
    """A long table, whose cells and borders would pass for nodes and links."""
    is_full = texture.written > FULL_TEXT or (texture.written > MUCH_TEXT and texture.ruled > GRID_RULES)
    return is_full and texture.drawn + texture.dotted < PLAIN_SHARE and texture.colours < TABLE_COLOURS


def _is_listing(lines: Sequence[Line], box: Box, texture: Texture) -> bool:
    """Lines in a fixed-width font, with a frame, arrows and call-outs at most. A plot in one is mostly blank."""
    code = [line.box for line in lines if len(line.text) >= CODE_LETTERS and _FIXED_WIDTH.search(line.font)]
    code = [line for line in code if line.share_in(box) > 0.5]
    is_written = texture.written > texture.drawn + texture.dotted and texture.loose < BOXES
    return is_written and len(code) >= CODE_LINES and sum(line.area for line in code) > CODE_SHARE * box.area


def _is_slide_text(texture: Texture) -> bool:
    """Code or a list, often pasted in, with a few arrows or thumbnails. In a paper, dense plots measure the same."""
    least = max(MUCH_TEXT, TEXT_OVER_DRAWING * (texture.drawn + texture.dotted))
    return texture.written > least and texture.colours < TABLE_COLOURS and texture.loose < BOXES


def _is_emblem(texture: Texture) -> bool:
    """Clip art: a few flat patches of strong colour, without a word or a bar."""
    is_flat = texture.colours < TABLE_COLOURS and texture.loose < PLAIN_EDGES
    return is_flat and texture.vivid > EMBLEM_PAINT and texture.written < EMBLEM_TEXT


def _has_linked_nodes(marks: Sequence[Mark], lines: Sequence[Line]) -> bool:
    """Whether a short line spans the gap between two shapes that hold text."""
    if not lines or len(marks) > MOST_MARKS:
        return False
    em = lines[0].size
    areas = (mark.box for mark in marks if mark.ink in (Ink.RECTANGLE, Ink.SHAPE))
    nodes = {box for box in areas if any(line.box.share_in(box) > 0.9 for line in lines)}
    for link in (mark.box for mark in marks if mark.box not in nodes):
        for a, b in combinations((node for node in nodes if -em / 2 < node.gap(link) < em), 2):
            in_gap = em / 2 < a.gap(b) > max(link.width, link.height) / 2
            if in_gap and not any(link.share_in(node) > 0.5 for node in nodes if node.area < 4 * a.area):
                return True
    return False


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
