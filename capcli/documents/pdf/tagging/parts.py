"""What passes between the reading of a PDF and the writing of its copy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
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


class Replacing(Enum):
    """Which alt text gives way, besides placeholders."""

    NOTHING = auto()
    OWN = auto()
    """What capcli wrote, and nobody has changed since."""
    ALL = auto()


@dataclass(frozen=True)
class Existing:
    """The alt text that a figure has."""

    text: str | None = None
    needs_text: bool = True
    earlier_id: str | None = None
    """The figure's id in the PDF that this one is an annotated copy of."""


@dataclass(frozen=True)
class Survey:
    outline: Outline
    figures: Mapping[str, Existing]


@dataclass(frozen=True)
class AltText:
    text: str
    origin: str
    """Who wrote it, as the PDF will say."""
    label: str | None
    figure: str
    """The id to record."""
