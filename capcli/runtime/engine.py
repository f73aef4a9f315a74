"""The decoding loop: fill free rows, step them all together, hand back the finished ones."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from capcli.models.layout import Floats, Integers, Layout, SpatialLayout
from capcli.runtime.backend import Backend

# A profile figure's image comes again with each of its neighbours.
REMEMBERED_IMAGES = 64

TokenChooser = Callable[[Floats, Sequence[int]], int]
"""Picks the next token from its logits and the tokens written so far."""


def greedy(logits: Floats, written: Sequence[int]) -> int:
    return int(logits.argmax())


@dataclass(frozen=True, eq=False)
class Request:
    tokens: Sequence[int]
    images: Sequence[bytes]
    max_new_tokens: int
    choose: TokenChooser = greedy


@dataclass
class Row:
    request: Request
    prompt_end: Integers
    """The position of the prompt's last token."""
    written: list[int] = field(default_factory=list)

    @property
    def cached(self) -> int:
        """The last token written has not been through the decoder yet."""
        return len(self.request.tokens) + len(self.written) - 1


class Engine:
    """Row i of the batch lives in slot i of the KV cache.

    A prompt is prefilled alone, straight into its slot, so nothing is padded and no row sees another.
    """

    def __init__(self, backend: Backend, layout: Layout, batch_size: int, capacity: int) -> None:
        backend.allocate(batch_size, capacity)
        self._backend, self._layout = backend, layout
        self._batch_size, self._capacity = batch_size, capacity
        self._waiting: deque[Request] = deque()
        self._rows: list[Row] = []
        self._features = lru_cache(REMEMBERED_IMAGES)(lambda png: backend.encode_image(layout.patches(png)))
        self.seconds: dict[str, float] = defaultdict(float)

    @property
    def busy(self) -> bool:
        return bool(self._rows or self._waiting)

    @property
    def full(self) -> bool:
        """Whether the next step would run a whole batch."""
        return len(self._rows) + len(self._waiting) >= self._batch_size

    def add(self, requests: Sequence[Request]) -> None:
        """Queue requests, longest first."""
        if any(len(each.tokens) + each.max_new_tokens > self._capacity for each in requests):
            raise ValueError(f"a request needs more than the cache's {self._capacity} tokens")
        self._waiting += sorted(requests, key=lambda each: -len(each.tokens))

    def step(self) -> list[Row]:
        """Start one request if there is room, or else write one token in every row. Returns finished rows."""
        if self._waiting and len(self._rows) < self._batch_size:
            self._prefill(self._waiting.popleft())
        else:
            self._decode()
        return self._drop_finished()

    def generate(self, requests: Sequence[Request]) -> list[list[int]]:
        """The tokens written for each request, with the stop token if one came."""
        self.add(requests)
        written: dict[Request, list[int]] = {}
        while self.busy:
            written |= {row.request: row.written for row in self.step()}
        return [written[request] for request in requests]

    def _prefill(self, request: Request) -> None:
        tokens = np.array(request.tokens, np.int64)
        with self._timing("vision"):
            features = [self._features(png) for png in request.images]
        with self._timing("prefill"):
            embeddings = self._backend.embed(tokens)
            if features:
                embeddings[tokens == self._layout.image_token] = np.concatenate(features)
            positions = np.arange(len(tokens), dtype=np.int64)
            if isinstance(self._layout, SpatialLayout):
                positions = self._layout.positions(request.tokens, request.images)
            logits = self._backend.decode(embeddings[None], positions[None], first_slot=len(self._rows))
            self._rows.append(Row(request, positions[-1], [request.choose(logits[0], [])]))

    def _decode(self) -> None:
        with self._timing("decode"):
            embeddings = self._backend.embed(np.array([row.written[-1] for row in self._rows], np.int64))
            positions = np.array([[row.prompt_end + len(row.written)] for row in self._rows], np.int64)
            logits = self._backend.decode(embeddings[:, None], positions, first_slot=0)
            for row, row_logits in zip(self._rows, logits, strict=True):
                row.written.append(row.request.choose(row_logits, row.written))

    def _drop_finished(self) -> list[Row]:
        """The last row moves into each gap, so the live slots stay in one piece."""
        finished = []
        for slot, row in reversed(list(enumerate(self._rows))):
            if row.written[-1] == self._layout.end_token or len(row.written) >= row.request.max_new_tokens:
                finished.append(row)
                last = self._rows.pop()
                if last is not row:
                    self._backend.move(len(self._rows), slot, last.cached)
                    self._rows[slot] = last
        return finished

    @contextmanager
    def _timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - start


def forced_logits(
    backend: Backend, layout: Layout, prompt: Sequence[int], images: Sequence[bytes], answer: Sequence[int]
) -> Floats:
    """The logits before each token of a given answer. This replaces the backend's cache."""
    seen: list[Floats] = []

    def follow(logits: Floats, written: Sequence[int]) -> int:
        seen.append(logits)
        return answer[len(written)]

    Engine(backend, layout, 1, len(prompt) + len(answer)).generate([Request(prompt, images, len(answer), follow)])
    return np.stack(seen)
