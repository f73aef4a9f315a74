"""capcli score"""

from collections.abc import Generator, Sequence
from typing import Annotated

from capcli.captioning.options import PromptOptions
from capcli.cli import flags
from capcli.cli.running import caption_settings, name_sources, reading_settings, run_and_report
from capcli.documents.options import OcrEngine, ReadOptions, check_ocr_available
from capcli.errors import UsageError
from capcli.models.source import DEFAULT_MODEL
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import DEFAULT_MEMORY_MEGABYTES, DEFAULT_TIMEOUT_SECONDS, Paper, Reading, WorkerLimits
from capcli.pipeline.loading import name_evaluator, plan_evaluator, plan_model, plan_rating
from capcli.pipeline.selection import Selection
from capcli.pipeline.steps import Captioning
from capcli.pipeline.store.ledger import Record
from capcli.pipeline.store.run import RunPlan
from capcli.report.formats import Format
from capcli.runtime.options import Device, Precision, RunOptions, Runtime

MinRating = Annotated[
    float | None, flags.option(flags.OUTPUT, "Exit with 1 if a caption is rated under this, from 1 to 6.", metavar="N")
]
Suggest = Annotated[bool, flags.option(flags.OUTPUT, "Also write a new caption, with --model.", "--suggest")]


def score(
    paths: flags.Paths = None,
    min_rating: MinRating = None,
    suggest: Suggest = False,
    output: flags.OutputFormat = Format.TABLE,
    out: flags.Out = None,
    overwrite: flags.Overwrite = False,
    pages: flags.Pages = None,
    figures: flags.Figures = None,
    password: flags.Password = None,
    ocr: flags.Ocr = OcrEngine.AUTO,
    evaluator: flags.Evaluator = None,
    model: flags.Model = DEFAULT_MODEL,
    runtime: flags.RuntimeChoice = Runtime.AUTO,
    device: flags.DeviceChoice = Device.AUTO,
    precision: flags.PrecisionChoice = Precision.AUTO,
    threads: flags.Threads = None,
    workers: flags.Workers = None,
    timeout: flags.Timeout = DEFAULT_TIMEOUT_SECONDS,
    max_memory: flags.MaxMemory = DEFAULT_MEMORY_MEGABYTES,
) -> None:
    """Rate the authors' captions from 1 to 6, and say what each lacks."""
    from capcli.pipeline.scoring import score_papers

    if min_rating is not None and not 1 <= min_rating <= 6:
        raise UsageError(f"--min-rating must be from 1 to 6, not {min_rating:g}")
    if model != DEFAULT_MODEL and not suggest:
        raise UsageError("--model writes the captions of --suggest; the model that rates is --evaluator")
    check_ocr_available(ocr)
    reading = Reading(ReadOptions(password=password, ocr=ocr), Selection(pages, figures))
    limits, running = WorkerLimits(workers, timeout, max_memory), RunOptions(runtime, device, precision, threads)
    sources, name, captioning = name_sources(paths), name_evaluator(evaluator), None
    settings = reading_settings("score", reading) | {"--suggest": suggest}
    if suggest:
        plan = plan_model(model, running)
        rater = plan_rating(name, plan, threads) or plan_evaluator(name, running)
        captioning = Captioning(plan.load, plan.prompt_options(PromptOptions()), plan.device is Device.CUDA)
        settings |= caption_settings(plan, captioning.options, [])
    else:
        rater = plan_evaluator(name, running)
        settings |= {"--runtime": rater.model.runtime_name, "--precision": rater.model.precision.value}
    settings["--evaluator"] = rater.model.source.identity

    def steps(pending: Sequence[Source]) -> Generator[Paper]:
        return score_papers(pending, reading, limits, rater.load, captioning)

    def gate(record: Record) -> str | None:
        if min_rating is None or record["original_rating"] >= min_rating:
            return None
        place = f"{record['source']}, page {record['page']}, figure {record['label'] or 'without a number'}"
        return f"{place}: rated {record['original_rating']:g}, under {min_rating:g}"

    run_and_report(RunPlan(sources, settings, out, overwrite), steps, output, gate)
