"""capcli caption"""

from collections.abc import Generator, Sequence
from typing import Annotated

from capcli.captioning.options import DEFAULT_CAPTION_TOKENS, PromptOptions
from capcli.cli import flags
from capcli.cli.running import caption_settings, name_sources, reading_settings, run_and_report
from capcli.documents.options import OcrEngine, ReadOptions, check_ocr_available
from capcli.models.source import DEFAULT_MODEL
from capcli.pipeline.inputs import Source, find_sources
from capcli.pipeline.jobs import DEFAULT_MEMORY_MEGABYTES, DEFAULT_TIMEOUT_SECONDS, Paper, Reading, WorkerLimits
from capcli.pipeline.loading import plan_model, plan_rating
from capcli.pipeline.selection import Selection
from capcli.pipeline.steps import Captioning, read_style, run_steps
from capcli.pipeline.store.run import RunPlan
from capcli.report.formats import Format
from capcli.runtime.options import Device, Precision, RunOptions, Runtime

StyleFrom = Annotated[
    list[str] | None,
    flags.option(flags.PROMPT, "Take the style from this paper or folder instead. Repeatable.", metavar="PATH"),
]
AltText = Annotated[bool, flags.option(flags.PROMPT, "Also describe each figure for a screen reader.", "--alt-text")]


def caption(
    paths: flags.Paths = None,
    output: flags.OutputFormat = Format.TABLE,
    out: flags.Out = None,
    overwrite: flags.Overwrite = False,
    pages: flags.Pages = None,
    figures: flags.Figures = None,
    password: flags.Password = None,
    context: flags.Context = None,
    ocr: flags.Ocr = OcrEngine.AUTO,
    inputs: flags.Inputs = None,
    profiles: flags.Profiles = None,
    style_from: StyleFrom = None,
    quality: flags.Quality = None,
    length: flags.LengthChoice = None,
    candidates: flags.Candidates = 1,
    grounding: flags.Grounding = True,
    alt_text: AltText = False,
    prompt_tokens: flags.PromptTokens = None,
    max_tokens: flags.MaxTokens = DEFAULT_CAPTION_TOKENS,
    model: flags.Model = DEFAULT_MODEL,
    rating: flags.Rating = True,
    evaluator: flags.Evaluator = None,
    runtime: flags.RuntimeChoice = Runtime.AUTO,
    device: flags.DeviceChoice = Device.AUTO,
    precision: flags.PrecisionChoice = Precision.AUTO,
    threads: flags.Threads = None,
    batch_size: flags.BatchSize = None,
    workers: flags.Workers = None,
    timeout: flags.Timeout = DEFAULT_TIMEOUT_SECONDS,
    max_memory: flags.MaxMemory = DEFAULT_MEMORY_MEGABYTES,
    ray: flags.Ray = None,
) -> None:
    """Write a caption for each figure in PDFs, images and folders."""
    check_ocr_available(ocr)
    reading = Reading(ReadOptions(password=password, ocr=ocr, context=context), Selection(pages, figures))
    limits = WorkerLimits(workers, timeout, max_memory)
    level = quality and quality.lower()
    asked = PromptOptions(
        inputs, profiles, prompt_tokens, max_tokens, level, length, candidates, alt_text, grounding=grounding
    )
    sources, style_sources = name_sources(paths), find_sources(style_from or [])
    run, running = run_steps, RunOptions(runtime, device, precision, threads, batch_size)
    if ray:
        from capcli.pipeline.workers.cluster import Cluster

        cluster = Cluster(ray)
        run, running = cluster.run_steps, cluster.fit(running)
    plan = plan_model(model, running, remote=bool(ray))
    options = plan.prompt_options(asked)
    rater = plan_rating(evaluator, plan, threads, remote=bool(ray)) if rating else None

    def steps(pending: Sequence[Source]) -> Generator[Paper]:
        style = read_style(style_sources, reading, limits)
        load = plan.load if ray else plan.for_papers(len(pending)).load
        captioning = Captioning(load, options, plan.device is Device.CUDA, style, rater.try_to_load if rater else None)
        return run(pending, reading, limits, captioning)

    settings = reading_settings("caption", reading) | caption_settings(plan, options, style_sources)
    settings["--evaluator"] = rater and rater.model.source.identity
    run_and_report(RunPlan(sources, settings, out, overwrite), steps, output)
