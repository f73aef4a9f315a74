"""capcli annotate"""

import os
import shlex
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from capcli.cli import flags
from capcli.cli.console import show
from capcli.cli.running import INTERRUPTED, name_paths, run_and_report
from capcli.errors import UsageError
from capcli.files import refuse_to_replace
from capcli.models.source import DEFAULT_MODEL
from capcli.pipeline.inputs import find_sources
from capcli.pipeline.options import Command, Options
from capcli.pipeline.resolving import resolve
from capcli.pipeline.store.copies import PATCH, Copies
from capcli.pipeline.store.own_files import RESULTS
from capcli.pipeline.store.run import RunPlan
from capcli.pipeline.store.tasks import sum_up_tasks
from capcli.report.edits import Review
from capcli.report.formats import Format

NAMED_FILES = 3
Out = Annotated[
    Path,
    flags.option(flags.OUTPUT, "Where the copies go. Running again updates those whose text changed.", metavar="DIR"),
]
WRITING = ("reviewed", "approved", "captions", "replace", "language")
WORDING = ("instructions", "grounding", "prompt_tokens")


@flags.shared(*WRITING, *flags.READ, *WORDING, "model", *flags.PLACE, "batch_size", *flags.LIMITS)
def annotate(
    asked: Options,
    out: Out,
    paths: flags.Paths = None,
    output: flags.OutputFormat = Format.TABLE,
    overwrite: flags.Overwrite = False,
) -> None:
    """Add alt text that a screen reader can read: to copies of PDFs and Word files, or as a patch for LaTeX."""
    if asked.approved and not asked.reviewed:
        raise UsageError("--approved chooses among the texts of a review: name that with --from")
    names = name_paths(paths)
    sources, settings = find_sources(names, only_pdfs=True, manuscripts=asked.sources), resolve(Command.ANNOTATE, asked)
    review, code = settings.review, 0
    if settings.captioner and settings.captioner.source.name == DEFAULT_MODEL:
        show("The default alt text is measured from the figures, and can be wrong. --from takes reviewed text.")
    if review and not review.has_alt_texts:
        show(f"{review.path} has no alt text, so its captions stand in.")
    with closing(Copies(names, sources, out, settings)) as copies:
        inputs = [review.path if review else None, *(Path(source.path) for source in sources)]
        refuse_to_replace([out / RESULTS, *map(copies.path, sources)], inputs)
        try:
            run_and_report(RunPlan(sources, settings.compared(), out, overwrite, copies=copies), settings, output)
        except typer.Exit as stop:
            if (code := stop.exit_code) == INTERRUPTED:
                raise
    if review:
        _name_other_files(review, copies.reviewed)
    for source in sources:
        _say_how_to_apply(copies.path(source), Path(source.name))
    for line in sum_up_tasks(out, map(copies.path, sources)):
        show(line)
    raise typer.Exit(code)


def _say_how_to_apply(patch: Path, main: Path) -> None:
    if patch.name.endswith(PATCH) and os.path.isfile(patch):  # noqa: PTH113
        advice = f"to take the changes, run `git apply {shlex.quote(str(patch.absolute()))}` in its folder"
        show(f"{main}: {advice if patch.stat().st_size else 'there is nothing to change'}.")


def _name_other_files(review: Review, used: set[str]) -> None:
    if rows := [row for row in review.rows if row.text.text and row.traits.document not in used]:
        files = list(dict.fromkeys(row.traits.source or row.traits.id for row in rows))
        named = ", ".join(files[:NAMED_FILES]) + ", ..." * (len(files) > NAMED_FILES)
        show(f"Texts in {review.path} that no copy of this run has used: {len(rows)}, for {named} ({rows[0].where}).")
