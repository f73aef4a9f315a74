"""Spread files over isolated readers.

For a caller that gathers papers into batches, a `None` among them says that the next one has yet to be read.
That is the time to finish those in hand.
"""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from itertools import islice
from queue import LifoQueue

from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Paper, Reading, WorkerLimits
from capcli.pipeline.tally import Tally
from capcli.pipeline.workers.isolation import IsolatedReader
from capcli.runtime.cores import available_cores

# Each reader that has run OCR holds about half a gigabyte.
MAX_DEFAULT_WORKERS = 8
FILES_AHEAD_PER_WORKER = 2
# A batch runs half empty at the end of each turn, and a stopped run loses the turn that it is in.
# So turns start short, and grow as this share of what is finished.
TURN_SHARE = 0.5
MAX_FILES_PER_WORKER_TURN = 8


def read_papers(sources: Sequence[Source], reading: Reading, limits: WorkerLimits) -> Iterator[Paper]:
    """Papers in the order they are finished."""
    with closing(read_ahead(sources, reading, limits, Tally())) as papers:
        yield from filter(None, papers)


def read_ahead(
    sources: Sequence[Source], reading: Reading, limits: WorkerLimits, tally: Tally
) -> Generator[Paper | None]:
    """Papers in the order they are finished. The readers keep a few files ahead of the caller."""
    with closing(_Pool(sources, reading, limits, tally)) as pool:
        for _ in sources:
            pool.start(pool.room)
            if not any(each.done() for each in pool.started):
                yield None
            yield pool.take(min(wait(pool.started, return_when=FIRST_COMPLETED).done, key=pool.started.index))


def read_in_turns(
    sources: Sequence[Source], reading: Reading, limits: WorkerLimits, tally: Tally, batch: int
) -> Generator[Paper | None]:
    """Papers in input order, a few at a time, with figures enough for a `batch`.

    Readers start a file only while the caller waits for them, so that both can use every core.
    """
    turn: list[Paper] = []
    with closing(_Pool(sources, reading, limits, tally)) as pool:
        for earlier in range(len(sources)):
            is_long = len(turn) >= max(pool.workers, TURN_SHARE * (earlier - len(turn)))
            fills_batch = sum(len(paper.records) for paper in turn) >= batch
            if (is_long and fills_batch) or len(turn) >= pool.workers * MAX_FILES_PER_WORKER_TURN:
                yield from (*turn, None)
                turn = []
            turn.append(pool.oldest())
    # The readers have given their memory back by now.
    yield from turn


class _Pool:
    def __init__(self, sources: Sequence[Source], reading: Reading, limits: WorkerLimits, tally: Tally) -> None:
        cores = available_cores()
        self.workers = max(1, min(limits.workers or min(cores, MAX_DEFAULT_WORKERS), len(sources)))
        if len(sources) == 1 and limits.workers is None:
            reading = replace(reading, options=replace(reading.options, ocr_threads=cores))
        self.started: list[Future[Paper]] = []
        """And not yet taken, in input order."""
        self._unstarted, self._reading = iter(sources), reading
        self._readers = [IsolatedReader(limits, tally) for _ in range(self.workers)]
        self._idle: LifoQueue[IsolatedReader] = LifoQueue()
        for reader in self._readers:
            self._idle.put(reader)
        self._threads = ThreadPoolExecutor(self.workers)

    @property
    def room(self) -> int:
        return self.workers * FILES_AHEAD_PER_WORKER - len(self.started)

    def start(self, files: int) -> list[Future[Paper]]:
        new = [self._threads.submit(self._read, source) for source in islice(self._unstarted, files)]
        self.started += new
        return new

    def take(self, paper: Future[Paper]) -> Paper:
        self.started.remove(paper)
        return paper.result()

    def oldest(self) -> Paper:
        """While it is being read, the other readers go on to later files, so that a slow one leaves no core idle."""
        while True:
            busy = [each for each in self.started if not each.done()]
            if self.started and self.started[0] not in busy:
                return self.take(self.started[0])
            wait(busy + self.start(min(self.workers - len(busy), self.room)), return_when=FIRST_COMPLETED)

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
