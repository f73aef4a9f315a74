"""capcli caption"""

from capcli.cli import flags
from capcli.cli.running import name_sources, run_and_report
from capcli.pipeline.options import Command, Options
from capcli.pipeline.resolving import resolve
from capcli.pipeline.store.run import RunPlan
from capcli.report.formats import Format

PROMPTING = (*flags.WORDING, "style_from", "alt_text")
RUNNING = ("model", *flags.RATE, *flags.PLACE, "batch_size")


@flags.shared(*flags.READ, "context", *PROMPTING, *RUNNING, *flags.LIMITS, "ray")
def caption(
    asked: Options,
    paths: flags.Paths = None,
    output: flags.OutputFormat = Format.TABLE,
    out: flags.Out = None,
    overwrite: flags.Overwrite = False,
) -> None:
    """Write a caption for each figure in PDFs, images and folders."""
    sources, settings = name_sources(paths, asked.sources), resolve(Command.CAPTION, asked)
    run_and_report(RunPlan(sources, settings.compared(), out, overwrite), settings, output)
