"""Arrange a figure's graphics and words much as its page would. Lengths are in points."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import wrap
from typing import NamedTuple

import pypdfium2 as pdfium
from PIL import Image

from capcli.documents.sheet import Colour
from capcli.geometry import Box

GAP = 8.0
FONT_SIZE, LINE_HEIGHT, LETTER_WIDTH = 7.0, 1.25, 0.56  # the last two in ems, of the font that collage.py sets
ROW_SLACK = 1.06  # authors let a row run a little into the margin


class NoPictureError(Exception):
    """Says why a figure's picture cannot be made from its source."""


class VectorPage(NamedTuple):
    """A page that is cropped and turned as the figure shows it."""

    pdf: pdfium.PdfDocument
    index_in_file: int


class Text(NamedTuple):
    """One line, in the middle of its box."""

    text: str
    size: float


class Outline(NamedTuple):
    points: tuple[tuple[float, float], ...]
    """As shares of the box."""
    closed: bool
    stroke: Colour | None
    fill: Colour | None


Content = Image.Image | VectorPage | Text | Outline


class Piece(NamedTuple):
    box: Box
    content: Content


@dataclass(frozen=True)
class Tile:
    width: float
    height: float
    pieces: tuple[Piece, ...] = ()

    @classmethod
    def of(cls, content: Content, width: float, height: float) -> "Tile":
        return cls(width, height, (Piece(Box(0, 0, width, height), content),))

    def at(self, x: float, y: float) -> list[Piece]:
        return [Piece(piece.box.moved(x, y), piece.content) for piece in self.pieces]

    def scaled(self, factor: float) -> "Tile":
        pieces = (
            Piece(box.scaled(factor), each._replace(size=each.size * factor) if isinstance(each, Text) else each)
            for box, each in self.pieces
        )
        return Tile(self.width * factor, self.height * factor, tuple(pieces))


def flow(tiles: Sequence[Tile | None], width: float) -> Tile:
    """In centred rows. A row ends at None, or where it is full."""
    rows: list[list[Tile]] = [[]]
    for tile in tiles:
        if tile is None or sum(each.width for each in (*rows[-1], tile)) > ROW_SLACK * width:
            rows.append([])
        rows[-1] += [tile] if tile and tile.pieces else []
    return stacked([_side_by_side(row) for row in rows if row], GAP)


def stacked(tiles: Sequence[Tile], gap: float) -> Tile:
    width, top, pieces = max((tile.width for tile in tiles), default=0), 0.0, []
    for tile in tiles:
        pieces += tile.at((width - tile.width) / 2, top)
        top += tile.height + gap
    return Tile(width, max(0, top - gap), tuple(pieces))


def paragraph(text: str, width: float, size: float = FONT_SIZE) -> Tile:
    lines = wrap(text, max(1, int(width / (LETTER_WIDTH * size))), break_long_words=False)
    return stacked([Tile.of(Text(line, size), width, LINE_HEIGHT * size) for line in lines], 0)


def _side_by_side(tiles: Sequence[Tile]) -> Tile:
    left, pieces = 0.0, []
    for tile in tiles:
        pieces += tile.at(left, 0)
        left += tile.width + GAP
    return Tile(left - GAP, max(tile.height for tile in tiles), tuple(pieces))
