"""The outline and the words of a shape in a group or on a canvas."""

import math

from capcli.documents.manuscript.tiles import FONT_SIZE, Outline, Piece, paragraph
from capcli.documents.word.colours import Theme
from capcli.documents.word.package import Element, attribute, find, number
from capcli.documents.word.paragraphs import read_paragraphs, text_boxes
from capcli.geometry import Box
from capcli.text.labels import parse_label

ARROW_HEAD = 6.0  # points
_ROUND = tuple(
    (0.5 + math.cos(step * math.tau / 32) / 2, 0.5 + math.sin(step * math.tau / 32) / 2) for step in range(32)
)
_SQUARE, _DIAMOND = ((0, 0), (1, 0), (1, 1), (0, 1)), ((0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5))
_CLOSED = {
    **dict.fromkeys(
        ("rect", "roundRect", "flowChartProcess", "flowChartAlternateProcess", "flowChartTerminator"), _SQUARE
    ),
    **dict.fromkeys(("ellipse", "flowChartConnector"), _ROUND),
    **dict.fromkeys(("diamond", "flowChartDecision"), _DIAMOND),
    "triangle": ((0.5, 0), (1, 1), (0, 1)),
    "rightArrow": ((0, 0.25), (0.6, 0.25), (0.6, 0), (1, 0.5), (0.6, 1), (0.6, 0.75), (0, 0.75)),
    "downArrow": ((0.25, 0), (0.25, 0.6), (0, 0.6), (0.5, 1), (1, 0.6), (0.75, 0.6), (0.75, 0)),
}
_OPEN = {
    **dict.fromkeys(("line", "straightConnector1"), ((0, 0), (1, 1))),
    "bentConnector2": ((0, 0), (1, 0), (1, 1)),
    "bentConnector3": ((0, 0), (0.5, 0), (0.5, 1), (1, 1)),
}
DEGREE = 60_000  # DrawingML's unit of angle


def shape_pieces(shape: Element, box: Box, theme: Theme) -> list[Piece]:
    """An outline that is not known is left out, and its words are kept."""
    texts = (each.text for holder in text_boxes(shape) for each in read_paragraphs(holder, {}))
    text = " ".join(" ".join(texts).split())
    if parse_label(text):
        return []
    words = paragraph(text, box.width, 1.2 * FONT_SIZE)
    return [*_outlines(shape, box, theme), *words.at(box.x0, box.centre_y - words.height / 2)]


def _outlines(shape: Element, box: Box, theme: Theme) -> list[Piece]:
    own, name = find(shape, "spPr"), attribute(find(shape, "spPr/prstGeom"), "prst") or ""
    corners = _CLOSED.get(name) or _OPEN.get(name)
    if corners is None:
        return []
    place, line = find(own, "xfrm"), find(own, "ln")
    flip_x, flip_y = (-1 if attribute(place, flip) in ("1", "true") else 1 for flip in ("flipH", "flipV"))
    turn = complex(math.cos(angle := math.radians(number(place, "rot") / DEGREE)), math.sin(angle))
    centre = complex(box.centre_x, box.centre_y)
    points = [
        centre + turn * complex(flip_x * (x - 0.5) * box.width, flip_y * (y - 0.5) * box.height) for x, y in corners
    ]
    stroke, fill = (
        None
        if find(holder, "noFill") is not None
        else theme.colour(find(holder, "solidFill")) or theme.colour(find(shape, style))
        for holder, style in ((line, "style/lnRef"), (own, "style/fillRef"))
    )
    paths = [(points, name in _CLOSED, fill if name in _CLOSED else None)]
    for end, (before, tip) in (("headEnd", points[1::-1]), ("tailEnd", points[-2:])):
        if name in _OPEN and attribute(find(line, end), "type") not in (None, "none") and tip != before:
            back = (before - tip) / abs(before - tip) * ARROW_HEAD
            paths.append(([tip, tip + back * (1 + 0.4j), tip + back * (1 - 0.4j)], True, stroke))
    return [_piece(each, Outline((), closed, stroke, filled)) for each, closed, filled in paths]


def _piece(points: list[complex], outline: Outline) -> Piece:
    xs, ys = [point.real for point in points], [point.imag for point in points]
    box = Box(min(xs), min(ys), max(xs), max(ys))
    shares = (((x - box.x0) / (box.width or 1), (y - box.y0) / (box.height or 1)) for x, y in zip(xs, ys, strict=True))
    return Piece(box, outline._replace(points=tuple(shares)))
