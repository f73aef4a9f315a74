"""Run several batches side by side, which uses a CPU's cores better than splitting each step of one."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from capcli.runtime.batch import Request, Row
from capcli.runtime.engine import Engine


class Lanes:
    """Steps like one engine. Each lane has a thread, and starts a step only while the caller is in `step`."""

    def __init__(self, engines: Sequence[Engine], batch_size: int) -> None:
        self._engines, self._room = engines, len(engines) * batch_size
        self._threads = ThreadPoolExecutor(len(engines))
        self._waiting: deque[Request] = deque()
        self._stepping: dict[Future[list[Row]], Engine] = {}
        self._unfinished = 0

    @property
    def busy(self) -> bool:
        return self._unfinished > 0

    @property
    def full(self) -> bool:
        return self._unfinished >= self._room

    def add(self, requests: Sequence[Request]) -> None:
        self._waiting = deque(sorted((*self._waiting, *requests), key=lambda each: each.rank))
        self._unfinished += len(requests)

    def step(self) -> list[Row]:
        """Keep every lane going until one ends a step. Returns finished rows."""
        for engine in self._engines:
            if engine not in self._stepping.values():
                if self._waiting and not engine.full:
                    engine.add([self._waiting.popleft()])
                if engine.busy:
                    self._stepping[self._threads.submit(engine.step)] = engine
        finished = []
        for step in wait(self._stepping, return_when=FIRST_COMPLETED).done:
            del self._stepping[step]
            finished += step.result()
        self._unfinished -= len(finished)
        return finished
