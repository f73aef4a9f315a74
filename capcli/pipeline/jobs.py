"""What a worker is asked to read, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from capcli.documents.annotation import Changes, Existing, Replacing, Survey, Task, Writer
from capcli.documents.front_matter import FrontMatter
from capcli.documents.options import ReadOptions
from capcli.errors import InputError, require_positive
from capcli.pipeline.inputs import Source
from capcli.pipeline.selection import Selection
from capcli.records import Clues, Figure

DEFAULT_TIMEOUT_SECONDS = 600.0
DEFAULT_MEMORY_MEGABYTES = 4096


@dataclass(frozen=True)
class Reading:
    options: ReadOptions = field(default_factory=ReadOptions)
    selection: Selection = field(default_factory=Selection)
    crop: bool = True
    debug: bool = False
    profiles: int = 0
    """How many profile figures to bring along for each selected figure."""
    inner_ocr: bool = True
    clues: bool = False
    panels: bool = False
    replacing: Replacing | None = None
    """Set to learn which figures need alt text."""


@dataclass(frozen=True)
class Copying:
    """Write an annotated copy of a file that has been read."""

    writer: Writer
    changes: Changes
    options: ReadOptions
    copy: Path


@dataclass(frozen=True)
class WorkerLimits:
    workers: int | None = None
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    max_memory: int = DEFAULT_MEMORY_MEGABYTES

    def __post_init__(self) -> None:
        require_positive(workers=self.workers, timeout=self.timeout, memory=self.max_memory)


@dataclass(frozen=True)
class Paper:
    """One file's records: figures after reading, captions after the model. Or else why there are none."""

    source: Source
    document: str | None = None
    records: tuple[Figure, ...] = ()
    profiles: tuple[tuple[Figure, ...], ...] = ()
    """For each record."""
    debug_pages: tuple[tuple[int, bytes], ...] = ()
    error: InputError | None = None
    clues: Mapping[str, Clues] = field(default_factory=dict)
    """By a record's id."""
    survey: Survey | None = None
    notices: tuple[str, ...] = ()
    tasks: tuple[Task, ...] = ()
    """What is left to do in the copy that has been written."""
    front_matter: FrontMatter = field(default_factory=FrontMatter)
    unselected: tuple[Figure, ...] = ()
    """What --pages and --figures leave out. A review may still speak of them."""
    reviewed_as: tuple[str, ...] = ()
    """The documents of a review that this paper is, or is a version of."""
    unused: tuple[str, ...] = ()
    """Each reviewed text that the annotated copy does not get, and why."""
    features: Mapping[str, Any] = field(default_factory=dict)
    """What the captioner's vision tower made of each crop, by a record's id. The evaluator may share them."""
    debug_figures: Mapping[str, bytes] = field(default_factory=dict)
    """A PNG of each figure with its reading, by a record's id."""

    def existing_alt_text(self, figure: Figure) -> Existing:
        return self.survey.figures[figure.id] if self.survey else Existing()
