"""What passes between the reading of a PDF and the writing of its copy."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from capcli.geometry import Box


class Role(StrEnum):
    FIGURE = "/Figure"
    CAPTION = "/Caption"
    PARAGRAPH = "/P"


class Slot(NamedTuple):
    """A part of a page that is read in one go."""

    role: Role
    box: Box
    """In the page's stored coordinates, with y flipped."""
    figure: str = ""


Outline = Mapping[int, Sequence[Slot]]
"""By page number, in reading order."""
