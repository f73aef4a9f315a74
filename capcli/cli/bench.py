"""capcli bench"""

import json
import time
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from capcli.batch.jobs import Reading, WorkerLimits
from capcli.batch.steps import Captioning, paper_targets, run_steps
from capcli.captioning.options import DEFAULT_CAPTION_TOKENS, PromptOptions
from capcli.cli import flags
from capcli.cli.console import show, show_error
from capcli.cli.running import name_sources
from capcli.errors import InputError, UnavailableError, UsageError
from capcli.loading import plan_model
from capcli.models.families import SMOLVLM
from capcli.models.source import DEFAULT_MODEL
from capcli.pdf.options import OcrEngine, ReadOptions, check_ocr_available
from capcli.report.formats import Format
from capcli.runtime.options import Device, Precision, RunOptions, Runtime

if TYPE_CHECKING:
    from capcli.benchmark import Comparison

STAGES = ("vision", "prefill", "decode")


def bench(
    paths: flags.Paths = None,
    limit: Annotated[int, typer.Option(min=1, help="Time this many figures, from the first papers.")] = 24,
    output: flags.OutputFormat = Format.TABLE,
    ocr: flags.Ocr = OcrEngine.AUTO,
    max_tokens: flags.MaxTokens = DEFAULT_CAPTION_TOKENS,
    model: flags.Model = DEFAULT_MODEL,
    runtime: flags.RuntimeChoice = Runtime.AUTO,
    device: flags.DeviceChoice = Device.AUTO,
    precision: flags.PrecisionChoice = Precision.AUTO,
    threads: flags.Threads = None,
    batch_size: flags.BatchSize = None,
) -> None:
    """Measure speed and memory on the figures of some papers, beside transformers in the same run."""
    from capcli.benchmark import compare

    check_ocr_available(ocr)
    sources = name_sources(paths)
    plan = plan_model(model, RunOptions(runtime, device, precision, threads, batch_size))
    if plan.card.base or plan.family != SMOLVLM:
        raise UnavailableError(f"bench has a transformers baseline only for whole SmolVLM models, which {model} is not")
    captioning = Captioning(plan.load, plan.prompt_options(PromptOptions(max_tokens=max_tokens)))
    reading = captioning.prepare(Reading(ReadOptions(ocr=ocr)))
    targets, failed, start = [], False, time.perf_counter()
    # One worker keeps the order, so that every run times the same figures.
    for paper in run_steps(sources, reading, WorkerLimits(workers=1), None):
        if paper.error:
            show_error(paper.error)
            failed = True
        targets += paper_targets(paper, captioning)
        if len(targets) >= limit:
            break
    if not targets:
        raise typer.Exit(InputError.exit_code) if failed else UsageError("there are no figures to time")
    reading_seconds = (time.perf_counter() - start) / len(targets)
    if plan.runtime is Runtime.ONNX:
        from capcli_export.cache import ensure_export

        ensure_export(plan.source, plan.precision)
    comparison = compare(plan, captioning.options, targets[:limit], show)
    if output is Format.TABLE:
        _print_table(comparison, reading_seconds)
    else:
        summary = {"version": 1, "speedup": comparison.speedup, "reading_seconds_per_figure": reading_seconds}
        print(json.dumps(summary | asdict(comparison), indent=2 if output is Format.JSON else None))
    if failed:
        raise typer.Exit(InputError.exit_code)


def _print_table(comparison: "Comparison", reading_seconds: float) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    both = (comparison.capcli, comparison.baseline)
    table = Table("", *(timing.system for timing in both), box=box.ROUNDED)
    table.add_row("Figures per second", *(f"{each.figures / each.seconds:.3f}" for each in both))
    for stage in STAGES:
        table.add_row(
            f"{stage.title()}, s per figure",
            *(f"{each.stage_seconds.get(stage, 0) / each.figures:.3f}" for each in both),
        )
    table.add_row("Peak memory (host), GB", *(f"{each.peak_bytes / 1e9:.2f}" for each in both))
    Console().print(table)
    probes = " and ".join(f"{seconds:.1f} s in {dtype}" for dtype, seconds in comparison.probe_seconds.items())
    print(
        f"Speed-up: {comparison.speedup:.2f}x on {comparison.capcli.figures} figures, {comparison.threads} threads.\n"
        f"The mean figure has {comparison.prompt_tokens:.0f} prompt tokens and {comparison.new_tokens:.0f} new ones.\n"
        f"transformers runs in its faster format: one figure took {probes}.\n"
        f"Reading the papers is not counted: {reading_seconds:.2f} s per figure on one core."
    )
