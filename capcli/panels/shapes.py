"""What a mark looks like: its shape, its colour and its dashes."""

from collections.abc import Iterable
from dataclasses import replace
from statistics import median
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from capcli.documents.sheet import Colour, Mark, Sheet
from capcli.geometry import Box

Dashes = Literal["solid", "dashed", "dotted", "dash-dotted"]
Shape = Literal["circle", "square", "triangle", "diamond", "cross", "plus", "star"]
Floats = NDArray[np.float64]

WHITE = 248  # channels from here up cannot be told from the paper
GREY = 24  # the most by which the channels of a grey differ
SAME_COLOUR, SAME_TRACED_COLOUR = 8, 48  # in the channel that differs most


def text_size(sheet: Sheet) -> float:
    """The figure's em, by which every distance is judged."""
    return median(word.size for word in sheet.words) if sheet.words else max(sheet.box.width, sheet.box.height) / 40


def table(boxes: Iterable[Box]) -> Floats:
    return np.array(list(map(tuple, boxes)), np.float64).reshape(-1, 4)


def box_of(points: Floats) -> Box:
    return Box(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())


def as_line(mark: Mark, thickest: float) -> Mark:
    """A thin rectangle as the stroke along its middle."""
    box = mark.box
    short, long = sorted((box.width, box.height))
    if mark.stroke or short > min(thickest, long / 3) or not is_rectangle(mark):
        return mark
    x, y = box.centre_x, box.centre_y
    line = box._replace(y0=y, y1=y) if box.width > box.height else box._replace(x0=x, x1=x)
    return replace(
        mark, points=np.reshape(line, (2, 2)), box=line, closed=False, stroke=mark.fill, fill=None, width=short
    )


def transposed(box: Box) -> Box:
    return Box(box.y0, box.x0, box.y1, box.x1)


def holds(box: Box, other: Box) -> bool:
    """Whether the centre of `other` is in `box`."""
    return box.x0 <= other.centre_x <= box.x1 and box.y0 <= other.centre_y <= box.y1


def coincide(a: Box, b: Box, slack: float) -> bool:
    return abs(a.x0 - b.x0) <= slack >= abs(a.x1 - b.x1) and abs(a.y0 - b.y0) <= slack >= abs(a.y1 - b.y1)


def visible_box(mark: Mark) -> Box:
    return (mark.clip and mark.box.clipped(mark.clip)) or mark.box


def is_rectangle(mark: Mark) -> bool:
    if mark.curved or not mark.closed or not 4 <= len(mark.points) <= 8:
        return False
    (x0, y0, x1, y1), corners = mark.box, set()
    slack = 0.02 * min(x1 - x0, y1 - y0) + 1e-3
    for x, y in mark.points.tolist():
        across, down = (x - x0 > slack) - (x1 - x > slack), (y - y0 > slack) - (y1 - y > slack)
        if not (across or down) and mark.box.area:
            return False
        corners.add((across, down))
    return not mark.box.area or corners >= {(-1, -1), (-1, 1), (1, -1), (1, 1)}


def is_rectilinear(mark: Mark, slack: float) -> bool:
    return bool((abs(np.diff(mark.points, axis=0)).min(axis=1) <= slack).all())


def shape_of(mark: Mark) -> Shape | None:
    """The name of a closed marker's shape."""
    box, count = mark.box, len(mark.points)
    if not box.area:
        return None
    unit = (mark.points - (box.centre_x, box.centre_y)) / (box.width / 2, box.height / 2)
    x, y = unit.T
    filled = abs(float(x @ np.roll(y, 1) - y @ np.roll(x, 1))) / 8  # the share of its box
    if filled > 0.92:
        return "square"
    if filled > 0.69 and count >= 8:
        return "circle"
    if 0.45 < filled < 0.56 and count <= 5:
        return "triangle" if (abs(unit).min(axis=1) > 0.9).any() else "diamond"
    return "star" if count == 10 and filled < 0.45 and not mark.curved else None


def dashes_of(mark: Mark) -> Dashes:
    if not mark.dashes:
        return "solid"
    drawn, gaps = mark.dashes[::2], mark.dashes[1::2] or mark.dashes
    if max(drawn) > 1.8 * min(drawn) + 0.2 * mark.width:
        return "dash-dotted"
    return "dotted" if max(drawn) <= 1.6 * mark.width or max(drawn) < 0.6 * min(gaps) else "dashed"


def is_white(colour: Colour | None) -> bool:
    return colour is None or min(colour) >= WHITE


def is_grey(colour: Colour) -> bool:
    return max(colour) - min(colour) <= GREY


def difference(a: Colour, b: Colour) -> int:
    return max(abs(a[0] - b[0]), abs(a[1] - b[1]), abs(a[2] - b[2]))


def is_tint(a: Colour, b: Colour) -> bool:
    """Whether one is the other mixed with white, as a translucent mark is of its sample in the legend."""
    one, other = 255.0 - np.array(a), 255.0 - np.array(b)
    lengths = float(np.linalg.norm(one) * np.linalg.norm(other))
    return not (is_grey(a) or is_grey(b)) and float(one @ other) > 0.997 * lengths


def in_hex(colour: Colour | None) -> str | None:
    return colour and "#{:02x}{:02x}{:02x}".format(*colour)
