"""capcli.json: what a trained checkpoint was taught, so that it is prompted the same way."""

import json
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Self

from capcli.errors import UnavailableError

CARD_FILE = "capcli.json"
CARD_VERSION = 1


class Task(StrEnum):
    CAPTION = "caption"
    QUALITY_AWARE = "quality-aware"
    """Writes a level from 1 to 6, and then a caption of that level."""
    EVALUATOR = "evaluator"


@dataclass(frozen=True, kw_only=True)
class Card:
    """The defaults describe a model that capcli did not train."""

    task: Task = Task.CAPTION
    recipe: str | None = None
    inputs: str = "FPMO"
    """Which of figure, paragraphs, mentions and inner text the model reads, unless the user picks others."""
    profiles: int = 3
    prompt_tokens: int | None = None
    hints: bool = False
    """Whether its prompts give the figure's number and the wanted length, and mark profile figures that look alike."""
    alt_text: bool = False
    """Whether it writes alt text too."""
    layers: int | None = None
    """How many of its base's decoder layers the model keeps, if not all."""
    base: str | None = None
    """For a LoRA adapter, the model that it changes: a folder, or a hub id with its commit."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / CARD_FILE
        if not path.exists():
            return cls()
        try:
            values = json.loads(path.read_bytes())
            if (version := values.pop("version")) != CARD_VERSION:
                raise UnavailableError(f"{path} has version {version}, which is not known to this capcli: upgrade it")
            return cls(**values | {"task": Task(values["task"])})
        except (ValueError, KeyError, TypeError) as error:
            raise UnavailableError(f"{path} is damaged ({error})") from error

    def write(self, folder: Path) -> None:
        values = {"version": CARD_VERSION} | asdict(self)
        (folder / CARD_FILE).write_text(json.dumps(values, indent=2) + "\n", encoding="utf-8")
