"""A batch whose pixels are prepared, and whose tokens are chosen, on the CPU."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

import numpy as np

from capcli.models.layout import Layout
from capcli.models.pixels import Floats
from capcli.runtime.backend import Array, Backend
from capcli.runtime.batch import REMEMBERED_IMAGES, Batch, Request, Row
from capcli.runtime.choice import Chooser, Rules
from capcli.runtime.prefill import encode_png


class HostBatch(Batch):
    """Row i lives in slot i. Only live rows are computed."""

    def __init__(self, backend: Backend, layout: Layout, size: int, capacity: int) -> None:
        super().__init__(backend, layout, size, capacity)
        self.choose: Callable[[Floats, Sequence[int], Rules], int] = Chooser(layout)
        self._slots = backend.allocate(size, capacity)
        self._rows: list[Row] = []
        # A cross-attention model takes one image, and its features are large.
        self._features = lru_cache(0 if layout.shape.memory_tokens else REMEMBERED_IMAGES)(
            lambda png: encode_png(backend, layout, png)
        )

    def __len__(self) -> int:
        return len(self._rows)

    def start(self, requests: Sequence[Request], upcoming: Sequence[Request]) -> list[Row]:
        for request in requests:
            with self._timing("vision"):
                features = [self._features(png) for png in request.images]
            with self._timing("prefill"):
                slot = self._slots[len(self) : len(self) + 1]
                row, embeddings = self.prepare(request, features, slot)
                self._write([row], self.backend.decode(embeddings, row.positions[None], slot, len(row.positions)))
                self._rows.append(row)
        return self._drop_finished()

    def advance(self) -> list[Row]:
        with self._timing("decode"):
            rows = self._rows
            embeddings = self.backend.embed(np.array([row.written[-1:] for row in rows], np.int64))
            positions = np.array([[row.positions[-1] + len(row.written)] for row in rows], np.int64)
            length = max(map(_length, rows))
            self._write(rows, self.backend.decode(embeddings, positions, self._slots[: len(rows)], length))
            return self._drop_finished()

    def _write(self, rows: Sequence[Row], logits: Array) -> None:
        for row, row_logits in zip(rows, self.backend.to_numpy(logits), strict=True):
            row.written.append(self.choose(row_logits, row.written, row.request.rules))

    def _drop_finished(self) -> list[Row]:
        """The last row moves into each gap, so the live slots stay in one piece."""
        finished = []
        for slot, row in reversed(list(enumerate(self._rows))):
            if row.written[-1] == self.layout.end_token or len(row.written) >= row.request.max_new_tokens:
                finished.append(row)
                last = self._rows.pop()
                if last is not row:
                    self._slots.move(len(self._rows), slot, _length(last))
                    self._rows[slot] = last
        return finished

    @contextmanager
    def _timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - start


def _length(row: Row) -> int:
    return len(row.positions) + len(row.written)
