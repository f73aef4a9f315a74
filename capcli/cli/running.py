"""What the commands that read papers share: naming the inputs, and reporting a run as it goes."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import typer

from capcli.captioning.options import PromptOptions
from capcli.cli.console import show, show_error
from capcli.cli.progress import RunProgress
from capcli.errors import InputError, UsageError
from capcli.pipeline.inputs import Source, find_sources, parse_list
from capcli.pipeline.jobs import Reading
from capcli.pipeline.loading import Plan
from capcli.pipeline.store.identity import identify
from capcli.pipeline.store.ledger import Record
from capcli.pipeline.store.out_folder import REPORT, RESULTS
from capcli.pipeline.store.run import RunPlan, Status, Steps, run
from capcli.report.formats import Format, open_printer

STANDARD_INPUT = "-"
GATE_FAILED, INTERRUPTED = 1, 130

Gate = Callable[[Record], str | None]
"""Says why a record fails a check."""


def name_sources(paths: list[str] | None) -> list[Source]:
    return find_sources(name_paths(paths))


def name_paths(paths: list[str] | None) -> list[str]:
    if not paths and sys.stdin and not sys.stdin.isatty():
        paths = [STANDARD_INPUT]
    names: list[str] = []
    for path in paths or []:
        names += parse_list(sys.stdin.buffer.read()) if path == STANDARD_INPUT else [path]
    if not names:
        raise UsageError("no input: give PDFs, images or folders, or a list of paths on standard input")
    return names


def reading_settings(command: str, reading: Reading) -> dict[str, Any]:
    return {
        "command": command,
        "--pages": reading.selection.pages,
        "--figures": reading.selection.figures,
        "--context": reading.options.context,
        "--ocr": reading.options.ocr.value,
    }


def caption_settings(plan: Plan, options: PromptOptions, style: Sequence[Source]) -> dict[str, Any]:
    return {
        "--model": plan.source.identity,
        "--runtime": plan.runtime_name,
        "--precision": plan.precision.value,
        "--inputs": options.inputs,
        "--profiles": options.profiles,
        "--style-from": [entry.document for entry in identify(style, [])],
        "--quality": options.quality,
        "--length": options.length,
        "--candidates": options.candidates if options.candidates > 1 else None,
        "--no-grounding": not options.grounding or None,
        "--alt-text": options.alt_text or None,
        "--prompt-tokens": options.prompt_tokens,
        "--max-tokens": options.max_tokens,
    }


@contextmanager
def interruptible(kept: str | None) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        show("Interrupted." + (f" {kept}: run the command again to go on." if kept else ""))
        raise typer.Exit(INTERRUPTED) from None


def run_and_report(plan: RunPlan, steps: Steps, output: Format, gate: Gate | None = None) -> None:
    report = _Report(plan, output, gate)
    with interruptible("Finished work is kept" if plan.out else None), closing(report):
        run(plan, steps, report)
    if len(plan.sources) > 1 or plan.out:
        counts = ", ".join(f"{report.counts[status]} {status}" for status in Status)
        kept = f" Results: {plan.out / RESULTS}. To review them, open {plan.out / REPORT}" if plan.out else ""
        show(f"{counts}; {report.figures} new figures." + f" The copies are in {plan.out}." * bool(plan.copies) + kept)
    for failure in report.gate_failures:
        show(f"Gate failed: {failure}")
    if report.gate_failures:
        raise typer.Exit(GATE_FAILED)
    if report.counts[Status.FAILED]:
        raise typer.Exit(InputError.exit_code)


class _Report:
    def __init__(self, plan: RunPlan, output: Format, gate: Gate | None) -> None:
        self.gate_failures: list[str] = []
        self._gate = gate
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
        if self._gate and status is not Status.FAILED:
            self.gate_failures += filter(None, map(self._gate, records()))
        # A program gets every record. A person who resumes 10,000 papers does not want their tables again.
        if status is Status.DONE or (status is Status.SKIPPED and self._output is not Format.TABLE):
            with self._progress.paused():
                self._printer.add(records())

    def close(self) -> None:
        progress, self._progress = self._progress, None
        if progress:
            progress.close()
            self._printer.close()
