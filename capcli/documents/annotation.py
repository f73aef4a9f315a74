"""What passes between the reading of a document and the writing of its annotated copy, whatever its format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Protocol

from capcli.documents.options import ReadOptions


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
    takes_caption: bool = False
    """Whether the figure has a place that a new caption can be written to, as none in a PDF has."""


@dataclass(frozen=True)
class AltText:
    text: str
    origin: str
    """Who wrote it, as the PDF will say."""
    label: str | None
    figure: str
    """The id to record."""
    long_description: str | None = None


@dataclass(frozen=True)
class Changes:
    """The new texts, by their figures' ids."""

    alt_texts: Mapping[str, AltText]
    captions: Mapping[str, str] = field(default_factory=dict)
    language: str | None = None
    """The document's, if the user has named it."""


@dataclass(frozen=True)
class Task:
    """What a person must still do to make a copy accessible."""

    text: str
    pages: tuple[int, ...] = ()


class Writer(Protocol):
    """Holds what the reading has found out. It is pickled, since another process writes."""

    def write(self, changes: Changes, options: ReadOptions, target: Path) -> tuple[Task, ...]:
        """Write the copy, or the patch, to `target`."""


@dataclass(frozen=True)
class Survey:
    figures: Mapping[str, Existing]
    writer: Writer
