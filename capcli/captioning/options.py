"""What goes into a prompt, and how much may come out."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from capcli.checking.rating_prompt import LEVELS
from capcli.compared import NOT_COMPARED
from capcli.errors import UsageError
from capcli.models.card import Card, Task

ALL_INPUTS = "FPMO"
MAX_PROFILES = 3
MIN_PROMPT_TOKENS = 160
DEFAULT_CAPTION_TOKENS = 96
PREDICTED = "predicted"
MAX_CANDIDATES = 8
MAX_INSTRUCTION_CHARACTERS = 4000


class Length(StrEnum):
    SHORT = "short"
    LONG = "long"


@dataclass(frozen=True)
class PromptSettings:
    """The options as they hold for one model."""

    inputs: str = ALL_INPUTS
    profiles: int = MAX_PROFILES
    prompt_tokens: int | None = None
    """None for the budget of the model's family."""
    max_tokens: int = DEFAULT_CAPTION_TOKENS
    quality: str | None = None
    length: Length | None = None
    candidates: int = 1
    alt_text: bool = False
    only_alt_text: bool = field(default=False, metadata=NOT_COMPARED)
    """Leaves the captions empty."""
    trained: bool = field(default=True, metadata=NOT_COMPARED)
    """Whether the model has been taught to write captions."""
    hints: bool = field(default=False, metadata=NOT_COMPARED)
    """As on the model's card."""
    grounding: bool = True
    """Whether the text is held to what the paper and the figure bear out. It takes hints, or `instructed`."""
    instructed: bool = field(default=False, metadata=NOT_COMPARED)
    """Whether the model follows instructions, and so gets prompts that say what to write."""
    instructions: str | None = None
    is_limited: bool = field(default=False, metadata=NOT_COMPARED)
    """Whether `max_tokens` was asked for. Its default is too few for a model that follows instructions."""


@dataclass(frozen=True)
class PromptOptions:
    """As the user asks for them. None stands for what the model was trained with."""

    inputs: str | None = None
    profiles: int | None = None
    prompt_tokens: int | None = None
    max_tokens: int | None = None
    quality: str | None = None
    length: Length | None = None
    candidates: int = 1
    alt_text: bool = False
    grounding: bool | None = None
    instructions: str | None = None

    def __post_init__(self) -> None:
        if self.inputs is not None:
            object.__setattr__(self, "inputs", parse_inputs(self.inputs))
        if self.quality is not None:
            object.__setattr__(self, "quality", self.quality.lower())
        if self.profiles is not None and not 0 <= self.profiles <= MAX_PROFILES:
            raise UsageError(f"profiles must be from 0 to {MAX_PROFILES}, not {self.profiles}")
        if self.prompt_tokens is not None and self.prompt_tokens < MIN_PROMPT_TOKENS:
            raise UsageError(f"a prompt needs at least {MIN_PROMPT_TOKENS} tokens, not {self.prompt_tokens}")
        if self.max_tokens is not None and self.max_tokens < 1:
            raise UsageError(f"a caption needs at least 1 token, not {self.max_tokens}")
        if self.quality not in (None, PREDICTED, *LEVELS):
            raise UsageError(f"quality must be {PREDICTED} or a level from 1 to 6, not {self.quality!r}")
        if not 1 <= self.candidates <= MAX_CANDIDATES:
            raise UsageError(f"candidates must be from 1 to {MAX_CANDIDATES}, not {self.candidates}")
        object.__setattr__(self, "instructions", " ".join((self.instructions or "").split()) or None)
        if len(self.instructions or "") > MAX_INSTRUCTION_CHARACTERS:
            raise UsageError(f"instructions may have {MAX_INSTRUCTION_CHARACTERS:,} characters at most")

    def for_model(self, card: Card, name: str, *, instructed: bool = False) -> PromptSettings:
        """With what was left open taken from the model's card."""
        if not instructed:
            self._refuse_untaught(card, name)
        settled: dict[str, Any] = {
            "inputs": self.inputs or card.inputs,
            "profiles": card.profiles if self.profiles is None else self.profiles,
            "prompt_tokens": self.prompt_tokens or card.prompt_tokens,
            "max_tokens": self.max_tokens or DEFAULT_CAPTION_TOKENS,
            "quality": self.quality or (PREDICTED if card.task is Task.QUALITY_AWARE else None),
            "grounding": self.grounding is not False,
            "is_limited": self.max_tokens is not None,
        }
        return PromptSettings(**vars(self) | settled, trained=card != Card(), hints=card.hints, instructed=instructed)

    def _refuse_untaught(self, card: Card, name: str) -> None:
        if card.task is Task.EVALUATOR:
            raise UsageError(f"{name} was trained to rate captions, not to write them")
        if self.quality and card.task is not Task.QUALITY_AWARE:
            raise UsageError(f"{name} was not trained with quality levels; the quality-aware recipe teaches them")
        if (self.length or self.candidates > 1) and not card.hints:
            raise UsageError(f"{name} takes no length and writes one candidate: it was not trained with hints = true")
        if self.alt_text and not card.alt_text:
            raise UsageError(f"{name} was not trained to write alt text, as the default model was")
        if self.grounding and not card.hints:
            raise UsageError(f"{name} takes no --grounding: it was not trained with hints = true")
        if self.instructions:
            raise UsageError(f"{name} does not follow --instructions; a model behind an API does, and so does qwen")


def parse_inputs(text: str) -> str:
    """One spelling per choice, so that a resumed run knows `m,f` for `FM`."""
    letters = set(re.sub(r"[\s,;+]", "", text.upper()))
    if not letters or not letters <= set(ALL_INPUTS):
        raise UsageError(
            f"inputs must be some of F (figure), P (paragraphs), M (mentions) and O (inner text), not {text!r}"
        )
    return "".join(letter for letter in ALL_INPUTS if letter in letters)
