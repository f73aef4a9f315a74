"""capcli dataset"""

from contextlib import closing
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from capcli.cli import flags
from capcli.cli.console import show
from capcli.cli.running import Follower, interruptible, name_sources
from capcli.errors import InputError, UsageError
from capcli.files import refuse_to_replace
from capcli.pipeline.options import Command, Options
from capcli.pipeline.resolving import resolve
from capcli.pipeline.store.run import Status, open_run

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


class Kind(StrEnum):
    SCICAP = "scicap"
    CHALLENGE = "scicap-challenge"
    LAMP_CAP = "lamp-cap"
    TABLE = "table"


app = typer.Typer(help="Prepare data to train and evaluate on.", no_args_is_help=True)


@app.command()
@flags.shared("sources", "panels", "password", "ocr", *flags.LIMITS, "ray")
def build(
    asked: Options,
    out: Out,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH...", help="Papers and folders. - reads a list of paths from standard input."),
    ] = None,
    split: Split = None,
    val: Val = DEFAULT_SHARE,
    test: Test = DEFAULT_SHARE,
    seed: Seed = 0,
) -> None:
    """Make a data set from the captioned figures of PDF, LaTeX and Word files, split by paper."""
    from capcli_training.data.build import add_papers, waiting_run
    from capcli_training.data.store import open_store

    plan, sources = _plan_splits(split, val, test, seed), name_sources(paths, asked.sources)
    settings = resolve(Command.EXTRACT, asked)
    with open_store(out) as store, interruptible("The papers that were read are kept"):
        waiting, records = waiting_run(store, sources, asked.read.ocr, plan), []
        with open_run(waiting) as run:
            if run.skipped:
                show(f"Going on after the {run.skipped} papers that were read before.")
            with closing(Follower(run, len(waiting.sources))) as follower:
                for status, entry in follower.follow(settings):
                    records += run.records(entry) if status is not Status.FAILED else []
        add_papers(store, records, asked.read.ocr, plan)
    _finish(store, follower.counts[Status.FAILED])


@app.command("import")
def import_(
    kind: Annotated[Kind, typer.Argument(help="The format.", case_sensitive=False)],
    path: Annotated[Path, typer.Argument(help="The download's folder, or a CSV or JSONL of images and captions.")],
    out: Out,
    images: Annotated[Path | None, typer.Option(metavar="DIR", help="Where the images are, if not with PATH.")] = None,
    challenge: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For lamp-cap: the SciCap Challenge's folder, if not PATH.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=NAME", help="For table: your name for a column. Repeatable.")
    ] = None,
    keep_splits: Annotated[
        bool,
        typer.Option(
            "--keep-splits",
            help="For scicap-challenge: keep the official splits, though they share papers.",
            rich_help_panel=SPLITTING,
        ),
    ] = False,
    split: Split = None,
    val: Val = DEFAULT_SHARE,
    test: Test = DEFAULT_SHARE,
    seed: Seed = 0,
) -> None:
    """Make a data set from a public one, with its splits, or from your own table."""
    from capcli_training.data.dataset import Dataset
    from capcli_training.data.importers.challenge import read_challenge
    from capcli_training.data.importers.found import import_figures
    from capcli_training.data.importers.lamp_cap import read_lamp_cap
    from capcli_training.data.importers.scicap import read_scicap
    from capcli_training.data.importers.table import read_figure_table, table_columns
    from capcli_training.data.store import open_store

    if (column and kind is not Kind.TABLE) or (challenge and kind is not Kind.LAMP_CAP):
        raise UsageError("--column is only for a table, and --challenge only for lamp-cap")
    if keep_splits and (kind is not Kind.CHALLENGE or split):
        raise UsageError("--keep-splits is only for scicap-challenge, and does not go with --split")
    if not path.exists():
        raise InputError(str(path), "no such file or folder")
    plan = _plan_splits(split, val, test, seed)
    refuse_to_replace(Dataset(out).paths(), [path])
    readers = {
        Kind.SCICAP: lambda: read_scicap(path, images, plan.only),
        Kind.CHALLENGE: lambda: read_challenge(path, images, plan.only),
        Kind.LAMP_CAP: lambda: read_lamp_cap(path, challenge, images, plan.only),
        Kind.TABLE: lambda: read_figure_table(path, table_columns(column or []), images, own_splits=not plan.only),
    }
    found = list(readers[kind]())
    with open_store(out) as store:
        failed = import_figures(store, found, plan, papers_apart=kind is Kind.CHALLENGE and not keep_splits)
    _finish(store, failed)


@app.command()
@flags.shared(*flags.PLACE)
def label(
    asked: Options,
    folder: Folder,
    teacher: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL",
            help="An evaluator, or an API's URL, which is given the rubric.",
            show_default="the bundled evaluator",
        ),
    ] = None,
    ratings: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="Instead, a CSV, JSON or JSONL table with an id and a rating."),
    ] = None,
    alt_texts: Annotated[
        Path | None,
        typer.Option("--alt-text-from", metavar="FILE", help="Rate nothing, and store this table's alt_text column."),
    ] = None,
    pairs: Annotated[
        Path | None,
        typer.Option("--pairs-from", metavar="FILE", help="Rate nothing, and store this table's rated pairs."),
    ] = None,
    split: Annotated[
        list[str] | None, typer.Option(metavar="train|val|test", help="Rate only this split. Repeatable.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Also redo other teachers' ratings.")] = False,
    batch_size: Annotated[
        int | None, flags.option(flags.MODEL, "Requests to an API at once.", show_default="8")
    ] = None,
) -> None:
    """Rate the authors' captions from 1 to 6, in original_rating. Running again goes on where it stopped."""
    from capcli_training.data.dataset import SPLITS, Dataset, name_split
    from capcli_training.data.labels import label_with, read_ratings, store_alt_texts, store_pairs, store_ratings
    from capcli_training.data.store import open_store
    from capcli_training.data.teachers import plan_teacher

    if ratings and (teacher or split):
        raise UsageError("--from stores all of a file's ratings: --teacher and --split do not go with it")
    if alt_texts and (ratings or teacher or split):
        raise UsageError("--alt-text-from rates nothing: --from, --teacher and --split do not go with it")
    if pairs and (alt_texts or ratings or teacher or split):
        raise UsageError("--pairs-from rates nothing, and goes with no other flag that labels")
    Dataset(folder).splits()
    splits = list(dict.fromkeys(map(name_split, split or SPLITS)))
    with open_store(folder) as store:
        if alt_texts:
            stored, failed = store_alt_texts(alt_texts, store), 0
        elif pairs:
            stored, failed = store_pairs(pairs, store), 0
        elif ratings:
            read = read_ratings(ratings, store)
            store_ratings(store, read, ratings.name)
            stored, failed = len(read), 0
        else:
            plan = plan_teacher(teacher, replace(asked.running, batch_size=batch_size))
            with interruptible("The ratings so far are kept"):
                stored, failed = label_with(plan, store, splits, overwrite=overwrite)
    show(f"Stored {stored} {'alt texts' if alt_texts else 'pairs' if pairs else 'ratings'}.")
    _finish(store)
    if failed:
        show(f"{failed} captions were not rated: run the command again to try them once more.")
        raise typer.Exit(InputError.exit_code)


@app.command("filter")
def filter_(
    folder: Folder,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the smaller data set.")],
    min_rating: Annotated[float | None, flags.option(CHOOSING, "Captions rated this or more.")] = None,
    max_rating: Annotated[float | None, flags.option(CHOOSING, "Captions rated this or less.")] = None,
    min_words: Annotated[int | None, flags.option(CHOOSING, "Captions of this many words or more.", min=0)] = None,
    max_words: Annotated[int | None, flags.option(CHOOSING, "Captions of this many words or fewer.", min=0)] = None,
    sample: Annotated[
        list[str] | None,
        flags.option(CHOOSING, "Then draw N figures from each split, or from one. Repeatable.", metavar="N|SPLIT=N"),
    ] = None,
    seed: Annotated[int, flags.option(CHOOSING, "Decides which figures are drawn.")] = 0,
    split: Annotated[
        list[str] | None,
        flags.option(CHOOSING, "Filter only this split, and copy the rest. Repeatable.", metavar="train|val|test"),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the data set that --out holds.")] = False,
) -> None:
    """Copy the figures that have a certain rating or length, or a sample of them."""
    from capcli_training.data.dataset import SPLITS, Dataset, name_split
    from capcli_training.data.filtering import Filter, copy_filtered, parse_samples
    from capcli_training.data.store import open_store

    chosen = Filter(
        min_rating=min_rating,
        max_rating=max_rating,
        min_words=min_words,
        max_words=max_words,
        samples=parse_samples(sample or []),
        seed=seed,
        splits=[name_split(each) for each in split or SPLITS],
    )
    Dataset(folder).splits()
    refuse_to_replace([out], [folder])
    with open_store(out) as store:
        if store.sizes() and not overwrite:
            raise UsageError(f"{out} already holds a data set. Use another --out, or --overwrite")
        copy_filtered(Dataset(folder), store, chosen)
    _finish(store)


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
        show(f"Could not read {failed} of the inputs; the rest is in {store.dataset.folder}.")
        raise typer.Exit(InputError.exit_code)
