"""What the decoding loop asks of a runtime."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from capcli.models.layout import DecoderShape
from capcli.models.pixels import Floats

Array = Any
"""NumPy's or torch's, as the backend likes. Arguments other than caches may always be NumPy's."""


class Capture(Enum):
    """Which of a backend's calls can be recorded as a CUDA graph."""

    NONE = auto()
    DECODE_STEP = auto()
    ALL = auto()


@dataclass(frozen=True)
class Slots:
    """The KV cache of some neighbouring rows, with the shape of `DecoderShape.cache`."""

    cache: Array
    memory: Array
    """For cross-attention. Most families have no tokens here."""

    def __getitem__(self, rows: slice) -> "Slots":
        return Slots(self.cache[:, rows], self.memory[:, rows])

    def move(self, source: int, target: int, length: int) -> None:
        self.cache[:, target, :, :length] = self.cache[:, source, :, :length]
        self.memory[:, target] = self.memory[:, source]


class Backend(ABC):
    """Runs a model's graphs. It keeps nothing of a batch, so several can share it."""

    shape: DecoderShape
    capture = Capture.NONE

    def may_record(self) -> bool:
        """Asked just before a recording, once the calls before it have set their shapes."""
        return True

    def allocate(self, rows: int, capacity: int) -> Slots:
        """Room for prompts and answers of `capacity` tokens together."""
        remembered = self.shape.memory_tokens
        return Slots(*(self.zeros(self.shape.cache(rows, tokens)) for tokens in (capacity - remembered, remembered)))

    @abstractmethod
    def zeros(self, size: Sequence[int]) -> Array: ...

    @abstractmethod
    def embed(self, tokens: Array) -> Array: ...

    @abstractmethod
    def encode_image(self, pixels: Array, positions: Array) -> Array:
        """A row of features per image token."""

    @abstractmethod
    def decode(self, embeddings: Array, positions: Array, slots: Slots, length: int) -> Array:
        """Append (rows, tokens) to the slots, and return each row's next logits. No row gets past `length`."""

    @abstractmethod
    def to_numpy(self, array: Array) -> Floats: ...
