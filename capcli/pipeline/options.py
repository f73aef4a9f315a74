"""What a user asks for, by flags or by the API's arguments of the same names."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Self, cast

from capcli.captioning.options import PromptOptions
from capcli.documents.options import ReadOptions
from capcli.pipeline.jobs import WorkerLimits
from capcli.pipeline.selection import Selection
from capcli.runtime.options import RunOptions


class Command(StrEnum):
    EXTRACT = "extract"
    CAPTION = "caption"
    SCORE = "score"
    ANNOTATE = "annotate"


@dataclass(frozen=True)
class Options:
    read: ReadOptions = field(default_factory=ReadOptions)
    selection: Selection = field(default_factory=Selection)
    limits: WorkerLimits = field(default_factory=WorkerLimits)
    prompt: PromptOptions = field(default_factory=PromptOptions)
    running: RunOptions = field(default_factory=RunOptions)
    model: str | None = None
    style_from: Sequence[str] | None = None
    rating: bool = True
    evaluator: str | None = None
    ray: str | None = None
    debug: bool = False
    panels: bool = False
    suggest: bool = False
    sources: bool = False
    captions: bool = False
    replace: bool = False
    language: str | None = None
    reviewed: Path | None = None
    approved: bool = False

    @classmethod
    def of(cls, **values: Any) -> Self:
        """From the flags' names, whichever group each belongs to."""
        groups = {
            name: group(**{each.name: values.pop(each.name) for each in fields(group) if each.name in values})
            for name, group in _GROUPS.items()
        }
        return cls(**groups, **values)


_GROUPS = {each.name: cast(Any, each.type) for each in fields(Options) if is_dataclass(each.type)}
DEFAULTS = {each.name: each.default for group in (Options, *_GROUPS.values()) for each in fields(group)}
