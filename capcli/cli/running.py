"""What the commands that read papers share: naming the inputs, and reporting a run as it goes."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

import typer

from capcli.cli.console import show, show_error
from capcli.cli.progress import RunProgress
from capcli.errors import InputError, UsageError
from capcli.pipeline.inputs import Source, find_sources, parse_list
from capcli.pipeline.options import Command
from capcli.pipeline.selection import Selection
from capcli.pipeline.settings import Settings
from capcli.pipeline.steps import run_steps
from capcli.pipeline.store.ledger import Entry, Record
from capcli.pipeline.store.out_folder import RESULTS
from capcli.pipeline.store.own_files import REPORT
from capcli.pipeline.store.run import Run, RunPlan, Status, open_run
from capcli.report.formats import Format, open_printer

STANDARD_INPUT = "-"
GATE_FAILED, INTERRUPTED = 1, 130

Gate = Callable[[Record], str | None]
"""Says why a record fails a check."""


def name_sources(paths: list[str] | None, manuscripts: bool = False) -> list[Source]:
    return find_sources(name_paths(paths), manuscripts=manuscripts)


def name_paths(paths: list[str] | None) -> list[str]:
    if not paths and sys.stdin and not sys.stdin.isatty():
        paths = [STANDARD_INPUT]
    names: list[str] = []
    for path in paths or []:
        names += parse_list(sys.stdin.buffer.read()) if path == STANDARD_INPUT else [path]
    if not names:
        raise UsageError("no input: give PDFs, images or folders, or a list of paths on standard input")
    return names


@contextmanager
def interruptible(kept: str | None) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        show("Interrupted." + (f" {kept}: run the command again to go on." if kept else ""))
        raise typer.Exit(INTERRUPTED) from None


class Follower:
    """Runs the steps, and shows their progress and errors."""

    def __init__(self, run: Run, inputs: int, no_figures: str | None = None) -> None:
        self.counts, self.figures = Counter({Status.SKIPPED: run.skipped}), 0
        self.progress = RunProgress(inputs - run.skipped)
        self._run, self._no_figures = run, no_figures
        self._stack = ExitStack()

    def follow(self, settings: Settings) -> Iterator[tuple[Status, Entry]]:
        """Every input, in input order, as soon as those before it are finished."""
        yield from self._run.in_order()
        for finished in self._stack.enter_context(closing(run_steps(settings, self._run, tally=self.progress.tally))):
            for source, figures, error in finished:
                if error:
                    show_error(f"{source.name}: {error}")
                elif not figures and self._no_figures:
                    show(f"{source.name}: {self._no_figures}")
                self.counts[Status.FAILED if error else Status.DONE] += 1
                self.figures += figures
                self.progress.advance(figures)
            yield from self._run.in_order()

    def close(self) -> None:
        self._stack.close()
        self.progress.close()


def _check_format(output: Format, command: Command) -> None:
    if output in (Format.LINES, Format.GITHUB) and command is not Command.SCORE:
        raise UsageError(f"--format {output} prints remarks, which only `capcli score` makes")


def run_and_report(plan: RunPlan, settings: Settings, output: Format, gate: Gate | None = None) -> None:
    _check_format(output, settings.command)
    failures: list[str] = []
    unanswered = 0
    nothing = "no figures found" + " within --pages and --figures" * (settings.reading.selection != Selection())
    with (
        interruptible("Finished work is kept" if plan.out else None),
        open_run(plan) as run,
        closing(open_printer(output, sys.stdout)) as printer,
        closing(Follower(run, len(plan.sources), nothing)) as follower,
    ):
        for status, entry in follower.follow(settings):
            if gate and status is not Status.FAILED:
                failures += filter(None, map(gate, run.records(entry)))
            if settings.prompt.instructed and status is not Status.FAILED:
                unanswered += sum("error" in record for record in run.records(entry))
            # A program gets every record. A person who resumes 10,000 papers does not want their tables again.
            if status is Status.DONE or (status is Status.SKIPPED and output is not Format.TABLE):
                with follower.progress.paused():
                    printer.add(run.records(entry))
    if len(plan.sources) > 1 or plan.out:
        counts = ", ".join(f"{follower.counts[status]} {status}" for status in Status)
        kept = f" Results: {plan.out / RESULTS}. To review them, open {plan.out / REPORT}" if plan.out else ""
        copies = f" The copies are in {plan.out}." if plan.copies else ""
        show(f"{counts}; {follower.figures} new figures.{copies}{kept}")
    if unanswered:
        show(f"Figures that the model left without a text: {unanswered}. Each record's `error` says why.")
    for failure in failures:
        show(f"Gate failed: {failure}")
    if failures:
        raise typer.Exit(GATE_FAILED)
    if follower.counts[Status.FAILED] or unanswered:
        raise typer.Exit(InputError.exit_code)
