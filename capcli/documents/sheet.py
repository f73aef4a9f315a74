"""A figure as the words and marks that it is drawn with. The figure is upright, and y grows downwards."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from capcli.geometry import Box

Colour = tuple[int, int, int]
PATTERN: Colour = (191, 191, 191)  # stands in for hatching, as it does in PDFium


@dataclass(frozen=True)
class Word:
    """A run of text that belongs together, such as a tick's label or an axis's title."""

    text: str
    """With `^` before a superscript and `_` before a subscript, as in `10^-3`."""
    box: Box
    size: float
    """The font's size, in the sheet's units."""
    angle: float = 0.0
    """Degrees counterclockwise: 90 for the usual title of a vertical axis."""
    bold: bool = False
    colour: Colour | None = None
    recognised: bool = False
    """Read by OCR, and so less sure."""
    parts: tuple["Word", ...] = field(default=(), compare=False)
    """If it was set in several pieces, those. Crowded labels run together into one word."""
    guessed: bool = False
    """Its font does not say what some of its characters are. Plain words are mostly right then, and formulas not."""


@dataclass(frozen=True, eq=False)
class Mark:
    """One unbroken path. Curves are flattened."""

    points: NDArray[np.float64]
    """One row of x and y for each corner."""
    box: Box
    closed: bool = False
    stroke: Colour | None = None
    fill: Colour | None = None
    """As it shows on white."""
    width: float = 0.0
    dashes: tuple[float, ...] = ()
    clip: Box | None = None
    path: int = -1
    """The pieces of one drawn object share this number, as the outlines of a letter do. Negative if unknown."""
    curved: bool = False
    opacity: float = 1.0
    """Of the fill, or of the stroke if there is no fill."""
    patterned: bool = False
    """Filled with hatching or a gradient, so that `fill` is only a stand-in."""
    texture: int = 0
    """Marks that are hatched alike share this number. 0 for a plain fill."""
    traced: bool = False
    """Found in pixels, and so less exact."""


@dataclass(frozen=True)
class Picture:
    box: Box
    resolution: float
    """Its own pixels to one of the sheet's units."""


@dataclass(frozen=True)
class Sheet:
    box: Box
    render: Callable[[Box, float], Image.Image]
    """A part of the sheet in RGB, at so many pixels to a unit."""
    words: tuple[Word, ...] = ()
    marks: tuple[Mark, ...] = ()
    """In the order of painting."""
    pictures: tuple[Picture, ...] = ()
    thinned: bool = False
    """Whether marks were left out, because there were too many."""
    in_record: Callable[[Box], Box] = lambda box: box
    """A box of the sheet in the coordinates of the figure's record."""


def image_sheet(image: Image.Image) -> Sheet:
    """An RGB image as one picture. The units are its pixels."""
    whole = Box(0, 0, image.width, image.height)

    def render(part: Box, scale: float) -> Image.Image:
        width, height = (max(1, math.ceil(side * scale - 1e-3)) for side in (part.width, part.height))
        left, top = math.floor(part.x0), math.floor(part.y0)
        right, bottom = part.x0 + width / scale - left, part.y0 + height / scale - top
        paper = Image.new("RGB", (math.ceil(right), math.ceil(bottom)), "white")
        paper.paste(image, (-left, -top))
        return paper.resize((width, height), Image.Resampling.BICUBIC, (part.x0 - left, part.y0 - top, right, bottom))

    return Sheet(whole, render, pictures=(Picture(whole, 1.0),))
