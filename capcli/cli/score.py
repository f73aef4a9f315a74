"""capcli score"""

from typing import Annotated

from capcli.cli import flags
from capcli.cli.running import name_sources, run_and_report
from capcli.errors import UsageError
from capcli.pipeline.options import Command, Options
from capcli.pipeline.resolving import resolve
from capcli.pipeline.store.ledger import Record
from capcli.pipeline.store.run import RunPlan
from capcli.records import figure_name
from capcli.report.formats import Format

MinRating = Annotated[
    float | None, flags.option(flags.OUTPUT, "Exit with 1 if a caption is rated under this, from 1 to 6.", metavar="N")
]
FailOn = Annotated[
    list[str] | None,
    flags.option(
        flags.OUTPUT,
        "Exit with 1 on these findings: contradiction, placeholder, mismatch, padding, panel, legend, takeaway, "
        "uncited, alt-text or all.",
        metavar="KIND,...",
    ),
]


@flags.shared("suggest", "instructions", *flags.READ, *flags.RATE, "model", *flags.PLACE, *flags.LIMITS)
def score(
    asked: Options,
    paths: flags.Paths = None,
    min_rating: MinRating = None,
    fail_on: FailOn = None,
    output: flags.OutputFormat = Format.TABLE,
    out: flags.Out = None,
    overwrite: flags.Overwrite = False,
) -> None:
    """Check the authors' captions against their figures, rate them from 1 to 6, and say what each lacks."""
    from capcli.checking.gate import Gate
    from capcli.report.remark_lines import place_of

    if not asked.rating and (asked.suggest or min_rating is not None):
        raise UsageError("--min-rating and --suggest need ratings, so --no-rating does not go with them")
    limits = Gate.parse(min_rating, fail_on or [])
    sources, settings = name_sources(paths, asked.sources), resolve(Command.SCORE, asked)

    def gate(record: Record) -> str | None:
        name = figure_name(record["label"], (record.get("label_word") or "figure").lower())
        reasons = limits.reasons(record)
        return f"{place_of(record)}, {name}: {'; '.join(reasons)}" if reasons else None

    run_and_report(RunPlan(sources, settings.compared(), out, overwrite), settings, output, gate)
