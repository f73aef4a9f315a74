"""Record a function's kernels as a CUDA graph, and launch them with one call from then on."""

import gc
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

# The calls before it compile kernels and let the libraries allocate, which a recording may not do.
RECORDED_CALL = 3
MAX_GRAPHS = 256


@dataclass(frozen=True)
class _Recording:
    graph: torch.cuda.CUDAGraph
    inputs: list[Any]
    output: Tensor | None


class Replayed:
    """One graph for each set of shapes and plain arguments that keeps coming up.

    Any other tensor that the function uses must stay at its address.
    """

    def __init__(self, function: Callable[..., Tensor | None], may_record: Callable[[], bool]) -> None:
        self._function, self._may_record = function, may_record
        self._calls: Counter[Hashable] = Counter()
        self._recordings: dict[Hashable, _Recording] = {}
        self._pool = torch.cuda.graph_pool_handle()

    def __call__(self, *arguments: Tensor | int) -> Any:
        key = tuple(each.shape if isinstance(each, Tensor) else each for each in arguments)
        self._calls[key] += 1
        if self._calls[key] == RECORDED_CALL and len(self._recordings) < MAX_GRAPHS and self._may_record():
            self._recordings[key] = self._record(arguments)
        if (recording := self._recordings.get(key)) is None:
            return self._function(*arguments)
        for kept, given in zip(recording.inputs, arguments, strict=True):
            if isinstance(given, Tensor):
                kept.copy_(given)
        recording.graph.replay()
        # The graphs share their memory, so the next one may write over this output.
        return None if recording.output is None else recording.output.clone()

    def _record(self, arguments: tuple[Tensor | int, ...]) -> _Recording:
        inputs = [each.clone() if isinstance(each, Tensor) else each for each in arguments]
        graph = torch.cuda.CUDAGraph()
        # Not torch.cuda.graph, which waits for the GPU and empties the allocator's cache each time.
        with _without_collection():
            graph.capture_begin(self._pool, capture_error_mode="thread_local")
            try:
                output = self._function(*inputs)
            finally:
                graph.capture_end()
        return _Recording(graph, inputs, output)


@contextmanager
def _without_collection() -> Iterator[None]:
    """Freeing another graph in the middle of a recording would break it."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
