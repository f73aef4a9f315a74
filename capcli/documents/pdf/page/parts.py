"""What a page holds, in the form that the layout steps share. Nothing here knows PDFium."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from capcli.geometry import Box, hull

SOFT_HYPHEN = "\u00ad"
"""Ends a line whose last word goes on in the next."""

SIZE_TOLERANCE = 0.06
"""Font sizes this close are one size: 9 and 10 points are not, a scaled copy of 10 is."""


class Line(NamedTuple):
    """Text on one baseline, without a wide gap."""

    text: str
    box: Box
    size: float
    baseline: float
    """The y of the baseline once the line is turned upright."""
    font: str = ""
    first_font: str = ""
    """The font of the first word, which tells a bold label from its caption."""
    turn: int = 0
    """The clockwise quarter turns that make it upright."""

    def turned(self, quarters: int) -> "Line":
        if not quarters:
            return self
        return self._replace(box=self.box.turned(quarters), turn=(self.turn - quarters) % 4)

    def mirrored(self) -> "Line":
        """With left and right changed over, so that the rules for Latin text hold for Arabic."""
        return self._replace(box=self.box._replace(x0=-self.box.x1, x1=-self.box.x0))


class Ink(Enum):
    """The kinds of graphic. Tables and frames are made of rules and rectangles alone."""

    RULE = auto()
    RECTANGLE = auto()
    SHAPE = auto()
    IMAGE = auto()


class Mark(NamedTuple):
    """The visible part of one path or image."""

    box: Box
    ink: Ink
    look: tuple[int, ...] = ()
    """A path's paint, or an image's width, height and bytes. Copies agree in it."""


@dataclass(frozen=True)
class Page:
    """A page, turned so that most of its text is upright."""

    number: int
    box: Box
    lines: tuple[Line, ...]
    marks: tuple[Mark, ...]
    turn: int = 0
    """Clockwise quarter turns from the page as stored to these coordinates."""
    rotation: int = 0
    """Clockwise quarter turns from the page as stored to the page as displayed."""
    scanned: bool = False
    """Whether its text has to be read from its pixels."""
    garbled: bool = False
    """Whether its fonts give other letters than they show."""
    hidden_text: bool = False
    """Whether its text is an invisible layer, as OCR programs add to scans."""
    links: tuple[Box, ...] = ()
    """Where a click leads elsewhere. They are read only on pages with images."""

    @property
    def is_landscape(self) -> bool:
        return self.box.width > self.box.height

    def turned(self, quarters: int) -> "Page":
        if quarters % 4 == 0:
            return self
        return replace(
            self,
            box=self.box.turned(quarters),
            lines=tuple(line.turned(quarters) for line in self.lines),
            marks=tuple(Mark(mark.box.turned(quarters), *mark[1:]) for mark in self.marks),
            links=tuple(link.turned(quarters) for link in self.links),
            turn=(self.turn + quarters) % 4,
        )

    def displayed(self, box: Box) -> Box:
        """A box of this page, measured from the top left of the page as a viewer shows it."""
        sheet = self.box.turned(self.rotation - self.turn)
        return box.turned(self.rotation - self.turn).moved(-sheet.x0, -sheet.y0)


@dataclass(frozen=True, eq=False)
class Block:
    """Lines that follow each other down a column."""

    lines: tuple[Line, ...]

    @cached_property
    def box(self) -> Box:
        return hull(line.box for line in self.lines)

    @cached_property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @cached_property
    def main_line(self) -> Line:
        """The longest line, whose size and font stand for the block's."""
        return max(self.lines, key=lambda line: len(line.text))

    @property
    def size(self) -> float:
        return self.main_line.size

    @property
    def turn(self) -> int:
        return self.lines[0].turn


def same_size(a: float, b: float) -> bool:
    return abs(a - b) <= SIZE_TOLERANCE * max(a, b)
