"""capcli annotate"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from capcli.cli import flags
from capcli.cli.console import show
from capcli.cli.running import name_paths, run_and_report
from capcli.files import refuse_to_replace
from capcli.models.source import DEFAULT_MODEL
from capcli.pipeline.inputs import find_sources
from capcli.pipeline.options import Command, Options
from capcli.pipeline.resolving import resolve
from capcli.pipeline.store.copies import Copies
from capcli.pipeline.store.out_folder import RESULTS
from capcli.pipeline.store.run import RunPlan
from capcli.report.formats import Format

Out = Annotated[
    Path, flags.option(flags.OUTPUT, "Where the copies go. Running again goes on where it stopped.", metavar="DIR")
]


@flags.shared(
    "reviewed",
    "replace",
    "password",
    "ocr",
    "instructions",
    "grounding",
    "prompt_tokens",
    "model",
    *flags.PLACE,
    "batch_size",
    *flags.LIMITS,
)
def annotate(
    asked: Options,
    out: Out,
    paths: flags.Paths = None,
    output: flags.OutputFormat = Format.TABLE,
    overwrite: flags.Overwrite = False,
) -> None:
    """Copy PDFs, with alt text for their figures that a screen reader can read."""
    names = name_paths(paths)
    sources, settings = find_sources(names, only_pdfs=True), resolve(Command.ANNOTATE, asked)
    if settings.captioner and settings.captioner.source.name == DEFAULT_MODEL:
        show("The default model's alt text names no trends, and can be wrong. --from takes reviewed text.")
    with closing(Copies(names, out, settings.reading, settings.limits, bool(settings.review))) as copies:
        inputs = [settings.review.path if settings.review else None, *(Path(source.path) for source in sources)]
        refuse_to_replace([out / RESULTS, *map(copies.path, sources)], inputs)
        run_and_report(RunPlan(sources, settings.compared(), out, overwrite, copies=copies), settings, output)
