"""Spread files over isolated readers."""

from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import islice
from queue import LifoQueue

from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Paper, Reading, WorkerLimits
from capcli.pipeline.workers.isolation import IsolatedReader
from capcli.runtime.cores import available_cores

# Each reader that has run OCR holds about half a gigabyte.
MAX_DEFAULT_WORKERS = 8
FILES_AHEAD_PER_WORKER = 2
# Longer turns waste less on the last, slow file of each; shorter ones hold fewer crops and report sooner.
FILES_PER_WORKER_TURN = 8


def read_papers(
    sources: Sequence[Source], reading: Reading, limits: WorkerLimits, *, in_turns: bool = False
) -> Generator[Paper]:
    """Papers in the order they are finished. Only a few files are read ahead of the caller.

    With `in_turns`, readers work only while the caller waits for them, so that both can use every core.
    """
    cores = available_cores()
    workers = max(1, min(limits.workers or min(cores, MAX_DEFAULT_WORKERS), len(sources)))
    if len(sources) == 1 and limits.workers is None:
        reading = replace(reading, options=replace(reading.options, ocr_threads=cores))
    pool = _Pool(workers, reading, limits)
    last_turn: list[Paper] = []
    try:
        if in_turns:
            size = workers * FILES_PER_WORKER_TURN
            for start in range(0, len(sources), size):
                yield from last_turn
                turn = sources[start : start + size]
                last_turn = sorted(pool.read(turn), key=lambda paper: turn.index(paper.source))
        else:
            yield from pool.read(sources)
    finally:
        pool.close()
    yield from last_turn


class _Pool:
    def __init__(self, workers: int, reading: Reading, limits: WorkerLimits) -> None:
        self._reading = reading
        self._readers = [IsolatedReader(limits) for _ in range(workers)]
        self._idle: LifoQueue[IsolatedReader] = LifoQueue()
        for reader in self._readers:
            self._idle.put(reader)
        self._threads = ThreadPoolExecutor(workers)

    def read(self, sources: Sequence[Source]) -> Generator[Paper]:
        waiting = iter(sources)
        running: list[Future[Paper]] = []
        while True:
            room = len(self._readers) * FILES_AHEAD_PER_WORKER - len(running)
            running += [self._threads.submit(self._read, source) for source in islice(waiting, room)]
            if not running:
                return
            finished = min(wait(running, return_when=FIRST_COMPLETED).done, key=running.index)
            running.remove(finished)
            yield finished.result()

    def close(self) -> None:
        for reader in self._readers:
            reader.interrupt()
        self._threads.shutdown(cancel_futures=True)
        for reader in self._readers:
            reader.stop()

    def _read(self, source: Source) -> Paper:
        reader = self._idle.get()
        try:
            return reader.read(source, self._reading)
        finally:
            self._idle.put(reader)
