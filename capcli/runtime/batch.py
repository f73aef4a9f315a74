"""Rows that are written together, each in a slot of the KV cache."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from capcli.models.layout import Layout, SpatialLayout
from capcli.models.pixels import Integers
from capcli.runtime.backend import Array, Backend, Slots
from capcli.runtime.choice import Rules

# A profile figure's image comes again with each of its neighbours.
REMEMBERED_IMAGES = 64


@dataclass(frozen=True, eq=False)
class Request:
    tokens: Sequence[int]
    images: Sequence[bytes]
    max_new_tokens: int
    rules: Rules = field(default_factory=Rules)


@dataclass
class Row:
    request: Request
    positions: Integers
    """Of the prompt's tokens that the decoder takes as input."""
    written: list[int] = field(default_factory=list)


class Batch(ABC):
    """A prompt is prefilled alone, so nothing is padded and no row sees another."""

    lookahead = 0
    """How many requests it likes to hear of before there is room for them."""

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

    def new_row(self, request: Request) -> Row:
        if isinstance(self.layout, SpatialLayout):
            return Row(request, self.layout.positions(request.tokens, request.images))
        return Row(request, np.arange(len(request.tokens) - self.layout.shape.memory_tokens, dtype=np.int64))

    def embed_prompt(self, request: Request, features: Sequence[Array], slot: Slots) -> Array:
        """The decoder's input, with the images in it, or else in the slot's memory."""
        shape, tokens = self.layout.shape, np.array(request.tokens, np.int64)
        if shape.memory_tokens:
            heads = features[0].reshape(shape.memory_tokens, -1, shape.kv_heads, shape.head_size)
            slot.memory[:, 0] = heads.swapaxes(0, 1).swapaxes(1, 2)
            return self.backend.embed(tokens[shape.memory_tokens :])[None]
        embeddings, places = self.backend.embed(tokens), np.flatnonzero(tokens == self.layout.image_token)
        for image in features:
            embeddings[places[0] : places[0] + len(image)] = image
            places = places[len(image) :]
        return embeddings[None]
