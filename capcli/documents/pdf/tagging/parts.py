"""What passes between the reading of a PDF and the writing of its copy."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from capcli.geometry import Box


class Role(Enum):
    FIGURE = auto()
    PICTURE = auto()
    """One that is no figure, such as the picture of a table or of a formula."""
    LOGO = auto()
    """A picture that is taken for decoration."""
    CAPTION = auto()
    HEADING = auto()
    PARAGRAPH = auto()
    TABLE = auto()
    FORMULA = auto()


class Slot(NamedTuple):
    """A part of a page that is read in one go."""

    role: Role
    box: Box
    """In the page's stored coordinates, with y flipped."""
    figure: str = ""
    """The id of the figure that it is, or is the caption of."""
    level: int = 0
    """Of a heading, from 1."""

    @property
    def is_text(self) -> bool:
        return not self.is_drawn and self.role is not Role.LOGO

    @property
    def is_drawn(self) -> bool:
        return self.role in (Role.FIGURE, Role.PICTURE)


@dataclass(frozen=True)
class Outline:
    pages: Mapping[int, Sequence[Slot]]
    """By page number, in reading order."""
    title: str | None
    """As it is printed."""
    text: str
    """The running text, to tell the language by."""
    without_text: Sequence[int]
    """The pages that are scans, with no text that a screen reader could read."""
    aside: Mapping[int, Set[Box]]
    """By page number, the boxes of the objects in watermarks and hidden layers."""

    def pages_with(self, role: Role) -> list[int]:
        return [number for number, slots in self.pages.items() if any(slot.role is role for slot in slots)]
