"""Progress on standard error: a live bar on a terminal, and a plain line now and then in a log."""

import math
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from capcli.cli.console import show
from capcli.errors import UsageError
from capcli.pipeline.tally import Tally

if TYPE_CHECKING:
    from rich.progress import Progress

PAUSE_VARIABLE = "CAPCLI_PROGRESS_SECONDS"
LOG_LINE_SECONDS = 10
# The first line comes after this share of a pause: soon, yet too late for a run that nobody waits for.
FIRST_PAUSE_SHARE = 0.3
LOOK_SECONDS = 0.2


class RunProgress:
    """Looks at its tally from a thread of its own, since the run's may be in one step for many seconds."""

    def __init__(self, documents: int) -> None:
        self.tally = Tally()
        self._total = documents
        self._documents = self._figures = 0
        self._start, self._pause = time.monotonic(), _pause_seconds()
        self._next_line, self._logged = self._start + FIRST_PAUSE_SHARE * self._pause, ""
        self._bar = _start_bar(documents, self._counts()) if documents and sys.stderr.isatty() else None
        self._printing, self._closed = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def advance(self, figures: int) -> None:
        with self._printing:
            self._documents += 1
            self._figures += figures
            # The first document gives the first estimate, which is worth a line at once.
            if self._documents == 1 and self._total > 1 and not self._bar:
                self._log()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Keep out of the way while results are printed, perhaps to the same terminal or file."""
        bar = self._bar if sys.stdout.isatty() else None
        with self._printing:
            if bar:
                bar.stop()
            yield
            if bar:
                bar.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        if self._bar:
            self._bar.stop()

    def _watch(self) -> None:
        # A log that cannot be written is for the run's own thread to report.
        with suppress(OSError):
            while not self._closed.wait(LOOK_SECONDS):
                with self._printing:
                    self._look()

    def _look(self) -> None:
        if self._bar:
            text = self._counts() + ("; loading a model" if self.tally.is_loading else self._pace())
            self._bar.update(self._bar.task_ids[0], completed=self._documents, description=text)
            return
        # A model says itself when it must be fetched or exported, and one that cannot load leaves only its error.
        has_news = self._counts() != self._logged and self._documents < self._total and not self.tally.is_loading
        if has_news and time.monotonic() >= self._next_line:
            self._log()

    def _log(self) -> None:
        self._next_line, self._logged = time.monotonic() + self._pause, self._counts()
        show(self._logged + self._pace())

    def _counts(self) -> str:
        stages = [*self.tally.figures.items(), ("done", self._figures)]
        figures = ", ".join(f"{count} {stage}" for stage, count in stages if count)
        return f"{self._documents}/{self._total} documents" + (f"; figures: {figures}" if figures else "")

    def _pace(self) -> str:
        if not self._documents:
            return ""
        elapsed = time.monotonic() - self._start
        left = timedelta(seconds=round(elapsed / self._documents * (self._total - self._documents)))
        return f"; {self._figures / elapsed:.2f} figures/s, {left} left"


def _pause_seconds() -> float:
    asked = os.environ.get(PAUSE_VARIABLE) or LOG_LINE_SECONDS
    with suppress(ValueError):
        if 0 <= float(asked) < math.inf:
            return float(asked)
    raise UsageError(f"{PAUSE_VARIABLE} must be a number of seconds, not {asked!r}")


def _start_bar(documents: int, description: str) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
    from rich.table import Column

    # With a column of its own, the text wraps on a narrow terminal and is not cut.
    text = TextColumn("{task.description}", table_column=Column())
    columns = (SpinnerColumn(), BarColumn(bar_width=14), text, TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    # A bar for one document would stay empty, so it pulses.
    bar.add_task(description, total=documents if documents > 1 else None)
    bar.start()
    return bar
