"""capcli dataset"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from capcli.batch.inputs import Source
from capcli.batch.jobs import DEFAULT_MEMORY_MEGABYTES, DEFAULT_TIMEOUT_SECONDS, Reading, WorkerLimits
from capcli.batch.ledger import Record
from capcli.batch.run import Status, Steps
from capcli.batch.steps import run_steps
from capcli.cli import flags
from capcli.cli.console import show, show_error
from capcli.cli.progress import RunProgress
from capcli.cli.running import INTERRUPTED, name_sources
from capcli.errors import InputError
from capcli.pdf.options import OcrEngine, ReadOptions, check_ocr_available

if TYPE_CHECKING:
    from capcli_training.data.splitting import SplitPlan
    from capcli_training.data.store import Store

SPLITTING, CHOOSING = "Splits", "What to keep"
DEFAULT_SHARE = 0.1

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A data set's folder.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The data set's folder. If it holds one, that is added to.")]
Split = Annotated[str | None, flags.option(SPLITTING, "Put everything into this split.", metavar="train|val|test")]
Val = Annotated[float, flags.option(SPLITTING, "The share of papers to validate on.", metavar="SHARE")]
Test = Annotated[float, flags.option(SPLITTING, "The share of papers to test on.", metavar="SHARE")]
Seed = Annotated[int, flags.option(SPLITTING, "Decides which papers those are.")]

app = typer.Typer(help="Prepare data to train and evaluate on.", no_args_is_help=True)


@app.command()
def build(
    out: Out,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH...", help="PDFs and folders. - reads a list of paths from standard input."),
    ] = None,
    split: Split = None,
    val: Val = DEFAULT_SHARE,
    test: Test = DEFAULT_SHARE,
    seed: Seed = 0,
    password: flags.Password = None,
    ocr: flags.Ocr = OcrEngine.AUTO,
    workers: flags.Workers = None,
    timeout: flags.Timeout = DEFAULT_TIMEOUT_SECONDS,
    max_memory: flags.MaxMemory = DEFAULT_MEMORY_MEGABYTES,
    ray: flags.Ray = None,
) -> None:
    """Make a data set from the captioned figures of PDFs, split by paper."""
    from capcli_training.data.build import add_papers
    from capcli_training.data.store import open_store

    check_ocr_available(ocr)
    plan, sources = _plan_splits(split, val, test, seed), name_sources(paths)
    reading, limits = Reading(ReadOptions(password=password, ocr=ocr)), WorkerLimits(workers, timeout, max_memory)
    run = run_steps
    if ray:
        from capcli.batch.cluster import Cluster

        run = Cluster(ray).run_steps
    steps: Steps = partial(run, reading=reading, limits=limits)
    report = _BuildReport()
    with open_store(out) as store:
        try:
            add_papers(store, sources, steps, ocr, plan, report)
        except KeyboardInterrupt:
            show("Interrupted. The papers that were read are kept: run the command again to go on.")
            raise typer.Exit(INTERRUPTED) from None
        finally:
            report.close()
    _finish(store, report.failed)


def _plan_splits(split: str | None, val: float, test: float, seed: int) -> "SplitPlan":
    from capcli_training.data.dataset import name_split
    from capcli_training.data.splitting import SplitPlan

    return SplitPlan(None if split is None else name_split(split), val, test, seed)


def _finish(store: "Store", failed: int = 0) -> None:
    if not store.sizes():
        raise InputError(str(store.dataset.folder), "no data set was made: there is no figure with a caption")
    for size in store.sizes():
        rated = f", {size.rated} rated" if size.rated else ""
        print(f"{size.split}: {size.figures} figures of {size.papers} papers{rated}")
    if failed:
        show(f"{failed} could not be read; the rest is in {store.dataset.folder}.")
        raise typer.Exit(InputError.exit_code)


class _BuildReport:
    def __init__(self) -> None:
        self.failed = 0
        self._progress = RunProgress(0)

    def start(self, pending: int, skipped: int) -> None:
        if skipped:
            show(f"Going on after the {skipped} papers that were read before.")
        self._progress = RunProgress(pending)

    def finish(self, source: Source, figures: int, error: str | None) -> None:
        if error:
            show_error(f"{source.name}: {error}")
            self.failed += 1
        self._progress.advance(figures)

    def deliver(self, status: Status, records: Callable[[], list[Record]]) -> None:
        """The records go into the data set, and are not printed."""

    def close(self) -> None:
        self._progress.close()
