"""capcli score"""

from typing import Annotated

from capcli.cli import flags
from capcli.cli.running import name_sources, run_and_report
from capcli.errors import UsageError
from capcli.pipeline.options import Command, Options
from capcli.pipeline.resolving import resolve
from capcli.pipeline.store.ledger import Record
from capcli.pipeline.store.run import RunPlan
from capcli.report.formats import Format

MinRating = Annotated[
    float | None, flags.option(flags.OUTPUT, "Exit with 1 if a caption is rated under this, from 1 to 6.", metavar="N")
]


@flags.shared("suggest", *flags.READ, "evaluator", "model", *flags.PLACE, *flags.LIMITS)
def score(
    asked: Options,
    paths: flags.Paths = None,
    min_rating: MinRating = None,
    output: flags.OutputFormat = Format.TABLE,
    out: flags.Out = None,
    overwrite: flags.Overwrite = False,
) -> None:
    """Rate the authors' captions from 1 to 6, and say what each lacks."""
    if min_rating is not None and not 1 <= min_rating <= 6:
        raise UsageError(f"--min-rating must be from 1 to 6, not {min_rating:g}")
    sources, settings = name_sources(paths), resolve(Command.SCORE, asked)

    def gate(record: Record) -> str | None:
        if min_rating is None or record["original_rating"] >= min_rating:
            return None
        place = f"{record['source']}, page {record['page']}, figure {record['label'] or 'without a number'}"
        return f"{place}: rated {record['original_rating']:g}, under {min_rating:g}"

    run_and_report(RunPlan(sources, settings.compared(), out, overwrite), settings, output, gate)
