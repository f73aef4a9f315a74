"""capcli extract"""

from capcli.cli import flags
from capcli.cli.running import name_sources, run_and_report
from capcli.errors import UsageError
from capcli.pipeline.options import Command, Options
from capcli.pipeline.resolving import resolve
from capcli.pipeline.store.run import RunPlan
from capcli.report.formats import Format


@flags.shared("panels", "debug", *flags.READ, "context", *flags.LIMITS, "ray")
def extract(
    asked: Options,
    paths: flags.Paths = None,
    output: flags.OutputFormat = Format.TABLE,
    out: flags.Out = None,
    overwrite: flags.Overwrite = False,
) -> None:
    """List each figure with its caption and what the paper says about it. Needs no model."""
    if asked.debug and out is None:
        raise UsageError("--debug needs --out, to have a place for the pages")
    settings = resolve(Command.EXTRACT, asked, keeps_crops=out is not None)
    sources = name_sources(paths, asked.sources)
    run_and_report(RunPlan(sources, settings.compared(), out, overwrite, asked.debug), settings, output)
