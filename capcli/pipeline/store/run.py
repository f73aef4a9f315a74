"""A resumable run: skip what is finished, store each paper as it comes, and report in input order."""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from capcli.errors import InputError, OutputError, UsageError
from capcli.pipeline.inputs import RUN_FILE, Source
from capcli.pipeline.jobs import Paper
from capcli.pipeline.store.identity import identify, still_wanted
from capcli.pipeline.store.ledger import Entry, Ledger, Record
from capcli.pipeline.store.out_folder import DEBUG, FIGURES, REPORT, RESULTS, OutFolder

PUBLISH_SECONDS = 5
# A long results.jsonl is rewritten less often, so that this never takes over a run.
PUBLISH_PAUSE_FACTOR = 50

Steps = Callable[[Sequence[Source]], Generator[Paper]]


class Status(StrEnum):
    DONE = "done"
    SKIPPED = "skipped"
    FAILED = "failed"


class Listener(Protocol):
    def start(self, pending: int, skipped: int) -> None:
        """How many inputs there are to do, and how many an earlier run has finished."""

    def finish(self, source: Source, figures: int, error: str | None) -> None:
        """One input is stored, or has failed."""

    def deliver(self, status: Status, records: Callable[[], list[Record]]) -> None:
        """Called for every input, in input order."""


class Copies(Protocol):
    """A file that a run writes for each input."""

    def path(self, source: Source) -> Path: ...

    def write(self, source: Source, paper: Paper) -> InputError | None: ...


@dataclass(frozen=True)
class RunPlan:
    sources: Sequence[Source]
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Whatever changes the records, by the name that the user knows it by."""
    out: Path | None = None
    overwrite: bool = False
    debug: bool = False
    copies: Copies | None = None


def run(plan: RunPlan, steps: Steps, listener: Listener) -> None:
    with _writing(plan.out):
        if plan.out:
            _claim(plan, plan.out)
        ledger = Ledger(plan.out and plan.out / RUN_FILE)
    with closing(ledger):
        _Run(plan, ledger, listener).go(steps)


class _Run:
    def __init__(self, plan: RunPlan, ledger: Ledger, listener: Listener) -> None:
        self._plan, self._ledger, self._listener = plan, ledger, listener
        self._folder = OutFolder(plan.out) if plan.out else None
        self._entries: list[Entry] = []
        self._statuses: dict[int, Status] = {}
        self._delivered = 0
        self._next_publish = time.monotonic() + PUBLISH_SECONDS

    def go(self, steps: Steps) -> None:
        with _writing(self._plan.out):
            self._settle_settings()
            pending = self._list_pending()
        self._listener.start(sum(map(len, pending.values())), len(self._statuses))
        try:
            self._deliver()
            if pending:
                with closing(steps(list(pending))) as papers:
                    for paper in papers:
                        with _writing(self._plan.out):
                            self._store(paper, pending[paper.source])
                        self._deliver()
        except BaseException:
            # The first error is the one to report. The ledger has everything, should this fail too.
            with suppress(OutputError):
                self._publish(is_last=True)
            raise
        self._publish(is_last=True)

    def _settle_settings(self) -> None:
        earlier, wanted = self._ledger.settings(), self._plan.settings
        if earlier is not None and not self._plan.overwrite:
            changed = [name for name in wanted if earlier.get(name) != wanted[name]]
            if not changed:
                return
            # A run that finished nothing has nothing to mix with.
            if any(self._ledger.files(entry.document) is not None for entry in self._ledger.entries()):
                changed = ["command"] if "command" in changed else changed
                details = "; ".join(
                    f"{name} was {_show(earlier.get(name))}, now {_show(wanted[name])}" for name in changed
                )
                raise UsageError(
                    f"{self._plan.out} holds a run with other settings ({details}). "
                    "Use another --out, or --overwrite to start again"
                )
        if self._folder:
            self._folder.remove(self._ledger.all_files())
        self._ledger.restart(wanted)

    def _list_pending(self) -> dict[Source, list[int]]:
        """The files to read, each with the positions of all inputs that have its content."""
        earlier = list(self._ledger.entries())
        self._entries = identify(self._plan.sources, earlier)
        kept = [
            entry for entry in still_wanted(earlier, self._entries) if self._ledger.files(entry.document) is not None
        ]
        self._ledger.set_entries(kept + self._entries)
        positions, before = defaultdict(list), {each.source.path: each.document for each in earlier if not each.error}
        for position, entry in enumerate(self._entries):
            files = self._ledger.files(entry.document)
            copy = self._plan.copies and self._plan.copies.path(entry.source)
            is_copied = not copy or (copy.exists() and before.get(entry.source.path) == entry.document)
            if self._folder and files is not None and is_copied and self._folder.holds(files, debug=self._plan.debug):
                self._statuses[position] = Status.SKIPPED
            else:
                positions[entry.document or entry.source.path].append(position)
        return {self._entries[each[0]].source: each for each in positions.values()}

    def _store(self, paper: Paper, positions: Sequence[int]) -> None:
        cause = paper.error.cause if paper.error else None
        if not cause and paper.document != self._entries[positions[0]].document:
            cause = "the file changed during the run"
        if not cause and self._plan.copies:
            errors = (self._plan.copies.write(self._entries[position].source, paper) for position in positions)
            cause = next((error.cause for error in errors if error), None)
        if not cause and paper.document:
            records, files = self._folder.save_images(paper) if self._folder else (paper.records, [])
            self._ledger.finish(paper.document, [record.to_dict() for record in records], files)
        for position in positions:
            source = self._entries[position].source
            if cause:
                self._ledger.fail(source, cause)
            self._statuses[position] = Status.FAILED if cause else Status.DONE
            self._listener.finish(source, 0 if cause else len(paper.records), cause)
        if time.monotonic() > self._next_publish:
            self._publish()

    def _deliver(self) -> None:
        while status := self._statuses.pop(self._delivered, None):
            entry = self._entries[self._delivered]
            self._listener.deliver(status, partial(self._ledger.records, entry))
            self._delivered += 1

    def _publish(self, *, is_last: bool = False) -> None:
        start = time.monotonic()
        if self._folder:
            with _writing(self._plan.out):
                self._folder.publish(self._ledger)
                if is_last:
                    self._folder.write_report(self._ledger)
        now = time.monotonic()
        self._next_publish = now + max(PUBLISH_SECONDS, PUBLISH_PAUSE_FACTOR * (now - start))


def _claim(plan: RunPlan, out: Path) -> None:
    """Make sure that writing to the folder harms nothing of the user's."""
    if out.exists() and not out.is_dir():
        raise UsageError(f"--out {out} is a file, not a folder")
    if not (plan.overwrite or (out / RUN_FILE).exists()):
        for path in (out / RESULTS, out / REPORT, *(map(plan.copies.path, plan.sources) if plan.copies else ())):
            if path.is_file():
                name = path.relative_to(out)
                raise UsageError(
                    f"{out} has a {name} but no {RUN_FILE} to resume from. Use another --out, or --overwrite"
                )
    if plan.overwrite and (out / RUN_FILE).exists():
        own = [(out / name).resolve() for name in (FIGURES, DEBUG)]
        for source in plan.sources:
            if Path(source.path).suffix == ".png" and any(map(Path(source.path).is_relative_to, own)):
                raise UsageError(f"--overwrite could delete the input {source.name}. Use another --out")
    out.mkdir(parents=True, exist_ok=True)


def _show(value: object) -> str:
    return "not set" if value in (None, []) else " ".join(map(str, value)) if isinstance(value, list) else str(value)


@contextmanager
def _writing(out: Path | None) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        reason = getattr(error, "strerror", None) or error
        raise OutputError(
            f"cannot write to {out or 'the temporary folder'}: {reason}. "
            + ("Finished work is kept: free some space or fix the cause, and run the command again" if out else "")
        ) from error
