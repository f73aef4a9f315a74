"""Progress, as a line now and then."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TypeVar

LINE_SECONDS = 10

Item = TypeVar("Item")
logger = logging.getLogger("capcli")


class Pace:
    """Says how long the rest will take, when a line is due."""

    def __init__(self, done: int, total: int, deadline: float = math.inf) -> None:
        self._first, self._total, self._deadline = done, total, deadline
        self._start = self._last_line = time.monotonic()

    def is_due(self) -> bool:
        return time.monotonic() - self._last_line >= LINE_SECONDS

    def left(self, done: int) -> timedelta:
        now = self._last_line = time.monotonic()
        needed = (now - self._start) / (done - self._first) * (self._total - done)
        return timedelta(seconds=round(min(needed, max(self._deadline - now, 0))))


def counted(items: Sequence[Item], what: str) -> Iterator[Item]:
    pace = Pace(0, len(items))
    for done, item in enumerate(items, 1):
        yield item
        if pace.is_due():
            logger.info("%d/%d %s, %s left", done, len(items), what, pace.left(done))
