"""The decoding loop: fill free rows, step them all together, hand back the finished ones."""

from collections import deque
from collections.abc import Sequence
from itertools import islice

import numpy as np

from capcli.models.layout import Layout
from capcli.models.pixels import Floats
from capcli.runtime.backend import Backend
from capcli.runtime.batch import Batch, Request, Row
from capcli.runtime.choice import Rules
from capcli.runtime.host_batch import HostBatch


class Engine:
    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self._waiting: deque[Request] = deque()

    @property
    def busy(self) -> bool:
        return bool(len(self.batch) or self._waiting)

    @property
    def full(self) -> bool:
        """Whether more requests would only wait."""
        return len(self.batch) + len(self._waiting) >= self.batch.size + self.batch.lookahead

    def add(self, requests: Sequence[Request]) -> None:
        """Queue requests, longest first."""
        if any(len(each.tokens) + each.max_new_tokens > self.batch.capacity for each in requests):
            raise ValueError(f"a request needs more than the cache's {self.batch.capacity} tokens")
        self._waiting += sorted(requests, key=lambda each: -len(each.tokens))

    def step(self) -> list[Row]:
        """Start requests if there is room, or else write on in every row. Returns finished rows."""
        batch, waiting = self.batch, self._waiting
        if starting := [waiting.popleft() for _ in range(min(len(waiting), batch.size - len(batch)))]:
            return batch.start(starting, list(islice(waiting, batch.lookahead)))
        return batch.advance()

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
