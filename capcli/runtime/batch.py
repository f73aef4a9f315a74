"""Rows that are written together, each in a slot of the KV cache."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from capcli.models.layout import Layout
from capcli.models.pixels import Integers
from capcli.runtime.backend import Array, Backend, Slots
from capcli.runtime.choice import Rules
from capcli.runtime.prefill import embed_prompt, prompt_positions

# A profile figure's image comes again with each of its neighbours.
REMEMBERED_IMAGES = 64


@dataclass(frozen=True, eq=False)
class Request:
    tokens: Sequence[int]
    images: Sequence[bytes]
    max_new_tokens: int
    rules: Rules = field(default_factory=Rules)
    rank: int = 0
    """Of the requests that wait, those of the lowest rank start first."""


@dataclass
class Row:
    request: Request
    positions: Integers
    """Of the prompt's tokens that the decoder takes as input."""
    features: Sequence[Array]
    """Of the request's images."""
    written: list[int] = field(default_factory=list)


class Batch(ABC):
    """A prompt is prefilled alone, so nothing is padded and no row sees another."""

    lookahead = 0
    """How many requests it likes to hear of before there is room for them."""
    memory_errors: tuple[type[Exception], ...] = ()
    """What it raises when a smaller batch might do."""

    def __init__(self, backend: Backend, layout: Layout, size: int, capacity: int) -> None:
        self.backend, self.layout, self.size, self.capacity = backend, layout, size, capacity
        self.seconds: dict[str, float] = defaultdict(float)

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def start(self, requests: Sequence[Request], upcoming: Sequence[Request]) -> list[Row]:
        """Prefill free rows. Returns the rows that have finished."""

    @abstractmethod
    def advance(self) -> list[Row]:
        """Write on in every row. Returns the rows that have finished."""

    def prepare(self, request: Request, features: Sequence[Array], slot: Slots) -> tuple[Row, Array]:
        """A new row, and the decoder's input for its prompt."""
        # Features for cross-attention are large, and the slot has them.
        kept = () if self.layout.shape.memory_tokens else features
        row = Row(request, prompt_positions(self.layout, request.tokens, request.images), kept)
        return row, embed_prompt(self.backend, self.layout, request.tokens, features, slot)
