"""The decoding loop: fill free rows, step them all together, hand back the finished ones."""

import logging
from collections import deque
from collections.abc import Sequence
from itertools import islice

import numpy as np

from capcli.errors import UnavailableError
from capcli.models.layout import Layout
from capcli.models.pixels import Floats
from capcli.runtime.backend import Backend
from capcli.runtime.batch import Batch, Request, Row
from capcli.runtime.choice import Rules
from capcli.runtime.host_batch import HostBatch

logger = logging.getLogger("capcli")


class Engine:
    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self._waiting: deque[Request] = deque()
        self._running: list[Request] = []

    @property
    def busy(self) -> bool:
        return bool(len(self.batch) or self._waiting)

    @property
    def full(self) -> bool:
        """Whether more requests would only wait."""
        return len(self.batch) + len(self._waiting) >= self.batch.size + self.batch.lookahead

    def add(self, requests: Sequence[Request]) -> None:
        """Queue requests by rank, and within one after those that wait already, longest first."""
        if any(len(each.tokens) + each.max_new_tokens > self.batch.capacity for each in requests):
            raise ValueError(f"a request needs more than the cache's {self.batch.capacity} tokens")
        self._waiting += sorted(requests, key=lambda each: -len(each.tokens))
        self._waiting = deque(sorted(self._waiting, key=lambda each: each.rank))

    def step(self) -> list[Row]:
        """Start requests if there is room, or else write on in every row. Returns finished rows."""
        try:
            finished = self._step()
        except self.batch.memory_errors:
            if self.batch.size == 1:
                raise UnavailableError("the GPU has too little memory for one figure: try --precision int4") from None
        else:
            self._running = [each for each in self._running if all(row.request is not each for row in finished)]
            return finished
        # Outside the handler, whose traceback holds on to the old batch.
        self._start_over_with_half()
        return []

    def _step(self) -> list[Row]:
        batch, waiting = self.batch, self._waiting
        if starting := [waiting.popleft() for _ in range(min(len(waiting), batch.size - len(batch)))]:
            self._running += starting
            return batch.start(starting, list(islice(waiting, batch.lookahead)))
        return batch.advance()

    def _start_over_with_half(self) -> None:
        kind, size = type(self.batch), self.batch.size // 2
        backend, layout, capacity = self.batch.backend, self.batch.layout, self.batch.capacity
        logger.warning("The GPU ran out of memory, so %d captions are written at once from here on.", size)
        del self.batch
        self.batch = kind(backend, layout, size, capacity)
        self._waiting.extendleft(reversed(self._running))
        self._running = []

    def generate(self, requests: Sequence[Request]) -> list[list[int]]:
        """The tokens written for each request, with the stop token if one came."""
        self.add(requests)
        written: dict[Request, list[int]] = {}
        while self.busy:
            written |= {row.request: row.written for row in self.step()}
        return [written[request] for request in requests]


Exchange = tuple[Sequence[int], Sequence[bytes], Sequence[int]]
"""A prompt, its images and an answer."""


def forced_logits(backend: Backend, layout: Layout, exchanges: Sequence[Exchange], rows: int = 1) -> Floats:
    """The logits before each token of the given answers."""
    requests = [
        Request(prompt, images, len(answer), Rules([(token,) for token in answer]))
        for prompt, images, answer in exchanges
    ]
    seen: dict[int, list[Floats]] = {id(request.rules): [] for request in requests}

    def follow(logits: Floats, written: Sequence[int], rules: Rules) -> int:
        seen[id(rules)].append(logits.copy())
        return rules.opening[len(written)][0]

    batch = HostBatch(backend, layout, rows, max(len(each.tokens) + each.max_new_tokens for each in requests))
    batch.choose = follow
    Engine(batch).generate(requests)
    return np.concatenate(list(seen.values()))
