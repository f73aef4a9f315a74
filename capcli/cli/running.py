"""What `caption` and `extract` share: naming the inputs, and reporting a run as it goes."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import typer

from capcli.batch.inputs import Source, find_sources, parse_list
from capcli.batch.jobs import Reading
from capcli.batch.ledger import Record
from capcli.batch.out_folder import RESULTS
from capcli.batch.run import RunPlan, Status, Steps, run
from capcli.cli.console import show, show_error
from capcli.cli.progress import RunProgress
from capcli.errors import InputError, UsageError
from capcli.report.formats import Format, open_printer

STANDARD_INPUT = "-"
GATE_FAILED, INTERRUPTED = 1, 130


def name_sources(paths: list[str] | None) -> list[Source]:
    if not paths and sys.stdin and not sys.stdin.isatty():
        paths = [STANDARD_INPUT]
    names: list[str] = []
    for path in paths or []:
        names += parse_list(sys.stdin.buffer.read()) if path == STANDARD_INPUT else [path]
    if not names:
        raise UsageError("no input: give PDFs, images or folders, or a list of paths on standard input")
    return find_sources(names)


def reading_settings(command: str, reading: Reading) -> dict[str, Any]:
    return {
        "command": command,
        "--pages": reading.selection.pages,
        "--figures": reading.selection.figures,
        "--context": reading.options.context,
        "--ocr": reading.options.ocr.value,
    }


@contextmanager
def interruptible(kept: str | None) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        show("Interrupted." + (f" {kept}: run the command again to go on." if kept else ""))
        raise typer.Exit(INTERRUPTED) from None


def run_and_report(plan: RunPlan, steps: Steps, output: Format) -> None:
    report = _Report(plan, output)
    with interruptible("Finished work is kept" if plan.out else None), closing(report):
        run(plan, steps, report)
    if len(plan.sources) > 1 or plan.out:
        counts = ", ".join(f"{report.counts[status]} {status}" for status in Status)
        show(f"{counts}; {report.figures} new figures." + (f" Results: {plan.out / RESULTS}" if plan.out else ""))
    if report.counts[Status.FAILED]:
        raise typer.Exit(InputError.exit_code)


class _Report:
    def __init__(self, plan: RunPlan, output: Format) -> None:
        self.counts: Counter[Status] = Counter()
        self.figures = 0
        self._output, self._printer = output, open_printer(output, sys.stdout)
        self._progress: RunProgress | None = None
        self._is_selective = bool(plan.settings["--pages"] or plan.settings["--figures"])

    def start(self, pending: int, skipped: int) -> None:
        self._progress = RunProgress(pending)
        self.counts[Status.SKIPPED] = skipped

    def finish(self, source: Source, figures: int, error: str | None) -> None:
        assert self._progress
        if error:
            show_error(f"{source.name}: {error}")
        elif not figures:
            show(f"{source.name}: no figures found" + (" within --pages and --figures" if self._is_selective else ""))
        self.counts[Status.FAILED if error else Status.DONE] += 1
        self.figures += figures
        self._progress.advance(figures)

    def deliver(self, status: Status, records: Callable[[], list[Record]]) -> None:
        assert self._progress
        # A program gets every record. A person who resumes 10,000 papers does not want their tables again.
        if status is Status.DONE or (status is Status.SKIPPED and self._output is not Format.TABLE):
            with self._progress.paused():
                self._printer.add(records())

    def close(self) -> None:
        progress, self._progress = self._progress, None
        if progress:
            progress.close()
            self._printer.close()
