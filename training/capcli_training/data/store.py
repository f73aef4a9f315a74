"""Change a data set: one command at a time, and each file whole."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from capcli.errors import OutputError
from capcli.files import prepare_folder
from capcli_training.data.card import write_card
from capcli_training.data.dataset import PARTS, SPLITS, Dataset
from capcli_training.data.entries import Entry, write_entries

LOCK = ".lock"

logger = logging.getLogger("capcli")


@dataclass(frozen=True)
class SplitSize:
    split: str
    papers: int
    figures: int
    rated: int


class Store:
    """`parts` holds the lines of each split and of the profile figures. Only `save` changes the files."""

    def __init__(self, folder: Path) -> None:
        self.dataset = Dataset(folder)
        self.parts = {part: self.dataset.entries(part) for part in PARTS}

    def add(self, new: Mapping[str, Sequence[Entry]]) -> None:
        self.save({part: [*self.parts[part], *entries] for part, entries in new.items() if entries})

    def save(self, changed: Mapping[str, list[Entry]]) -> None:
        self.parts |= changed
        # Profile figures come first, so that no saved line ever names one that is not there yet.
        for part in (part for part in PARTS if part in changed):
            if changed[part]:
                write_entries(self.dataset.path(part), changed[part])
            else:
                self.dataset.path(part).unlink(missing_ok=True)
        if splits := [split for split in SPLITS if self.parts[split]]:
            typed = not any(entry.other for split in splits for entry in self.parts[split])
            write_card(self.dataset.folder, splits, typed=typed)

    def sizes(self) -> list[SplitSize]:
        return [
            SplitSize(
                split,
                papers=len({entry.figure.document for entry in entries}),
                figures=len(entries),
                rated=sum(entry.figure.original_rating is not None for entry in entries),
            )
            for split in SPLITS
            if (entries := self.parts[split])
        ]


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    prepare_folder(folder)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        logger.info("Waiting for another command that is changing %s.", folder)
        lock.acquire()
    except OSError as error:
        raise OutputError(f"cannot write to {folder}: {error.strerror}") from error
    try:
        yield Store(folder)
    finally:
        lock.release()
