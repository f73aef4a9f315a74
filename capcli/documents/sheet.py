"""A figure as the words and marks that it is drawn with. The figure is upright, and y grows downwards."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from capcli.geometry import Box

Colour = tuple[int, int, int]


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
