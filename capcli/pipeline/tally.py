"""How far a run's figures have come. The steps add to it and never read it, so a caller may show it at its own pace."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum


class Stage(StrEnum):
    FOUND = "found"
    READ = "read"
    WRITTEN = "written"
    RATED = "rated"


class Tally:
    def __init__(self) -> None:
        self.figures = dict.fromkeys(Stage, 0)
        self.is_loading = False
        """Whether the run waits for a model."""
        self._lock = threading.Lock()

    def add(self, stage: Stage, figures: int = 1) -> None:
        # Each reader has a thread.
        with self._lock:
            self.figures[stage] += figures

    @contextmanager
    def loading(self) -> Iterator[None]:
        self.is_loading = True
        yield
        self.is_loading = False
