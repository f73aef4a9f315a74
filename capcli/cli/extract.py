"""capcli extract"""

from functools import partial
from typing import Annotated

from capcli.cli import flags
from capcli.cli.running import name_sources, reading_settings, run_and_report
from capcli.documents.options import OcrEngine, ReadOptions, check_ocr_available
from capcli.errors import UsageError
from capcli.pipeline.jobs import DEFAULT_MEMORY_MEGABYTES, DEFAULT_TIMEOUT_SECONDS, Reading, WorkerLimits
from capcli.pipeline.selection import Selection
from capcli.pipeline.steps import run_steps
from capcli.pipeline.store.run import RunPlan, Steps
from capcli.report.formats import Format


def extract(
    paths: flags.Paths = None,
    output: flags.OutputFormat = Format.TABLE,
    out: flags.Out = None,
    overwrite: flags.Overwrite = False,
    debug: Annotated[bool, flags.option(flags.OUTPUT, "Draw the boxes on each page, under --out.", "--debug")] = False,
    pages: flags.Pages = None,
    figures: flags.Figures = None,
    password: flags.Password = None,
    context: flags.Context = None,
    ocr: flags.Ocr = OcrEngine.AUTO,
    workers: flags.Workers = None,
    timeout: flags.Timeout = DEFAULT_TIMEOUT_SECONDS,
    max_memory: flags.MaxMemory = DEFAULT_MEMORY_MEGABYTES,
    ray: flags.Ray = None,
) -> None:
    """List each figure with its caption and what the paper says about it. Needs no model."""
    if debug and out is None:
        raise UsageError("--debug needs --out, to have a place for the pages")
    check_ocr_available(ocr)
    options = ReadOptions(password=password, ocr=ocr, context=context)
    reading = Reading(options, Selection(pages, figures), crop=out is not None, debug=debug)
    limits = WorkerLimits(workers, timeout, max_memory)
    plan = RunPlan(name_sources(paths), reading_settings("extract", reading), out, overwrite, debug)
    steps: Steps = partial(run_steps, reading=reading, limits=limits)
    if ray:
        from capcli.pipeline.workers.cluster import Cluster

        steps = partial(Cluster(ray).run_steps, reading=reading, limits=limits)
    run_and_report(plan, steps, output)
