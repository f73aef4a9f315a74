"""Progress on standard error: a live bar on a terminal, and a plain line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from capcli.cli.console import show

if TYPE_CHECKING:
    from rich.progress import Progress

LOG_LINE_SECONDS = 10


class RunProgress:
    def __init__(self, documents: int) -> None:
        self._total = documents
        self._documents = self._figures = 0
        self._start = time.monotonic()
        self._next_line = self._start
        self._bar = _start_bar(documents, self._describe()) if documents and sys.stderr.isatty() else None

    def advance(self, figures: int) -> None:
        self._documents += 1
        self._figures += figures
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._documents, description=self._describe())
        elif self._documents < self._total and time.monotonic() >= self._next_line:
            show(self._describe())
            self._next_line = time.monotonic() + LOG_LINE_SECONDS

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Take the bar away while results are printed to the same terminal."""
        if not (self._bar and sys.stdout.isatty()):
            yield
            return
        self._bar.stop()
        yield
        self._bar.start()

    def close(self) -> None:
        if self._bar:
            self._bar.stop()

    def _describe(self) -> str:
        text = f"{self._documents}/{self._total} documents, {self._figures} figures"
        if not self._documents:
            return text
        elapsed = time.monotonic() - self._start
        left = timedelta(seconds=round(elapsed / self._documents * (self._total - self._documents)))
        return f"{text}, {self._figures / elapsed:.2f} figures/s, {left} left"


def _start_bar(documents: int, description: str) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), BarColumn(bar_width=14), "{task.description}", TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(description, total=documents)
    bar.start()
    return bar
