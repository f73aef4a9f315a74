"""A resumable run: skip what is finished, store each paper as it comes, and report in input order."""

import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from capcli.compared import Compared, differences
from capcli.errors import OutputError, UsageError
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Paper
from capcli.pipeline.store.copies import Copies
from capcli.pipeline.store.identity import identify, still_wanted
from capcli.pipeline.store.ledger import Entry, Ledger, Record
from capcli.pipeline.store.out_folder import OutFolder
from capcli.pipeline.store.own_files import ERRORS, REPORT, RESULTS, RUN_FILE, run_of_picture
from capcli.pipeline.store.tasks import TASKS

PUBLISH_SECONDS = 5
# A long results.jsonl is rewritten less often, so that this never takes over a run.
PUBLISH_PAUSE_FACTOR = 50


class Status(StrEnum):
    DONE = "done"
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass(frozen=True)
class RunPlan:
    sources: Sequence[Source]
    settings: Mapping[str, Compared]
    out: Path | None = None
    overwrite: bool = False
    debug: bool = False
    copies: Copies | None = None


class Finished(NamedTuple):
    """One input that is stored, or has failed."""

    source: Source
    figures: int
    error: str | None


@contextmanager
def open_run(plan: RunPlan) -> Iterator["Run"]:
    """Its files are written when the block ends, for whatever reason."""
    with _writing(plan.out):
        if plan.out:
            _claim(plan, plan.out)
        ledger = Ledger(plan.out and plan.out / RUN_FILE)
    with closing(ledger):
        run = Run(plan, ledger)
        try:
            yield run
        except BaseException:
            # The first error is the one to report. The ledger has everything, should this fail too.
            with suppress(OutputError):
                run.publish(is_last=True)
            raise
        run.publish(is_last=True)


class Run:
    def __init__(self, plan: RunPlan, ledger: Ledger) -> None:
        self._plan, self._ledger = plan, ledger
        self._folder = OutFolder(plan.out) if plan.out else None
        self._entries: list[Entry] = []
        self._statuses: dict[int, Status] = {}
        self._delivered = 0
        self._next_publish = time.monotonic() + PUBLISH_SECONDS
        with _writing(plan.out):
            if self._folder:
                self._folder.keep_hand_edits(ledger)
            self._settle_settings()
            self._positions = self._list_pending()
        self.pending, self.skipped = list(self._positions), len(self._statuses)

    def keep(self, paper: Paper) -> list[Finished]:
        """One for each input that has the paper's content."""
        positions = self._positions[paper.source]
        sources = [self._entries[position].source for position in positions]
        with _writing(self._plan.out):
            if cause := self._store(paper, sources, self._entries[positions[0]].document):
                for source in sources:
                    self._ledger.fail(source, cause)
        self._statuses |= dict.fromkeys(positions, Status.FAILED if cause else Status.DONE)
        if time.monotonic() > self._next_publish:
            self.publish()
        return [Finished(source, 0 if cause else len(paper.records), cause) for source in sources]

    def in_order(self) -> Iterator[tuple[Status, Entry]]:
        """The inputs that have not been given yet, up to the first that is unfinished."""
        while status := self._statuses.pop(self._delivered, None):
            self._delivered += 1
            yield status, self._entries[self._delivered - 1]

    def records(self, entry: Entry) -> list[Record]:
        return self._ledger.records(entry)

    def _settle_settings(self) -> None:
        earlier, wanted = self._ledger.settings(), self._plan.settings
        values = {name: each.value for name, each in wanted.items()}
        if earlier is not None and not self._plan.overwrite:
            if not (changed := differences(earlier, wanted)):
                # A review may take over from a model. The model must not then write over the reviewed copies.
                if self._plan.copies:
                    self._ledger.set_settings(values)
                return
            # A run that finished nothing has nothing to mix with.
            if any(self._ledger.files(entry.document) is not None for entry in self._ledger.entries()):
                raise UsageError(
                    f"{self._plan.out} holds a run with other settings ({'; '.join(changed)}). "
                    "Use another --out, or --overwrite to start again"
                )
        if self._folder:
            self._folder.remove([*self._ledger.all_files(), *[TASKS] * (earlier is not None)])
        self._ledger.restart(values)

    def _list_pending(self) -> dict[Source, list[int]]:
        """The files to read, each with the positions of all inputs that have its content."""
        earlier = list(self._ledger.entries())
        self._entries = identify(self._plan.sources, earlier)
        kept = [
            entry for entry in still_wanted(earlier, self._entries) if self._ledger.files(entry.document) is not None
        ]
        self._ledger.set_entries(kept + self._entries)
        positions, copies = defaultdict(list), self._plan.copies
        for position, entry in enumerate(self._entries):
            files = self._ledger.files(entry.document)
            is_copied = not copies or copies.is_current(entry, self._ledger)
            if self._folder and files is not None and is_copied and self._folder.holds(files, debug=self._plan.debug):
                self._statuses[position] = Status.SKIPPED
            elif copies and not self._plan.overwrite and (obstacle := copies.obstacle(entry, self._ledger)):
                self._entries[position] = replace(entry, source=replace(entry.source, problem=obstacle))
                positions[entry.source.path].append(position)
            else:
                positions[entry.document or entry.source.path].append(position)
        return {self._entries[each[0]].source: each for each in positions.values()}

    def _store(self, paper: Paper, sources: Sequence[Source], document: str | None) -> str | None:
        """Says why, if the paper cannot be stored."""
        if paper.error:
            return paper.error.cause
        if document is None or paper.document != document:
            return "the file changed during the run"
        copies = self._plan.copies
        for source in sources:
            if copies and (error := copies.write(source, paper, self._ledger)):
                return error.cause
        records, files = self._folder.save_images(paper) if self._folder else (paper.records, [])
        self._ledger.finish(document, [record.to_dict() for record in records], files)
        if copies:
            for source in sources:
                copies.finish(source, paper, self._ledger)
        return None

    def publish(self, *, is_last: bool = False) -> None:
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
        copies = [out / TASKS, *map(plan.copies.path, plan.sources)] if plan.copies else []
        for path in (out / RESULTS, out / REPORT, out / ERRORS, *copies):
            if os.path.isfile(path):  # noqa: PTH113
                name = path.relative_to(out)
                raise UsageError(
                    f"{out} has a {name} but no {RUN_FILE} to resume from. Use another --out, or --overwrite"
                )
    if plan.overwrite and (out / RUN_FILE).exists():
        for source in plan.sources:
            if run_of_picture(Path(source.path)) == out.resolve():
                raise UsageError(f"--overwrite could delete the input {source.name}. Use another --out")
    out.mkdir(parents=True, exist_ok=True)


@contextmanager
def _writing(out: Path | None) -> Iterator[None]:
    try:
        yield
    except (OSError, OutputError, sqlite3.Error) as error:
        reason = getattr(error.__cause__ or error, "strerror", None) or error
        raise OutputError(
            f"cannot write to {out or 'the temporary folder'}: {reason}. "
            + ("Finished work is kept: free some space or fix the cause, and run the command again" if out else "")
        ) from error
