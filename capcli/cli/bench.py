"""capcli bench"""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from capcli.cli import flags
from capcli.cli.running import name_sources
from capcli.documents.options import OcrEngine
from capcli.errors import UsageError
from capcli.models.source import find_model
from capcli.pipeline import writing
from capcli.pipeline.jobs import WorkerLimits
from capcli.pipeline.loading import EndpointPlan, ModelPlan, plan_model
from capcli.pipeline.options import Command, Options
from capcli.pipeline.resolving import resolve
from capcli.pipeline.workers.pool import read_papers
from capcli.report.formats import SummaryFormat
from capcli.report.terminal import printable
from capcli.runtime.manifest import Manifest
from capcli.runtime.options import RunOptions

if TYPE_CHECKING:
    from capcli.timing.compare import Comparison

STAGES = ("vision", "prefill", "decode")
# A system of capcli's, and the one that it is measured against.
RATIOS = (
    ("capcli", "one_at_a_time"),
    ("capcli", "batched"),
    ("process", "one_at_a_time"),
    ("unrated", "process"),
    ("capcli", "server"),
)


@flags.shared("max_tokens", "model", *flags.RATE, *flags.PLACE, "batch_size", ocr=OcrEngine.NONE)
def bench(
    asked: Options,
    paths: flags.Paths = None,
    papers: Annotated[int, typer.Option(min=1, help="Time the figures of this many files, the first ones.")] = 10,
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="Also time a llama.cpp or vLLM server that has the same model.")
    ] = None,
    output: flags.Summary = SummaryFormat.TABLE,
) -> None:
    """Measure speed and memory on the figures of some papers, beside transformers in the same run."""
    from capcli.timing.compare import compare
    from capcli.timing.process import run_capcli
    from capcli.timing.systems import Timing

    sources, settings = name_sources(paths)[:papers], resolve(Command.CAPTION, asked)
    plan, rater = settings.captioner, settings.evaluator
    peer = plan_model(server, RunOptions(batch_size=plan.batch_size)) if plan and server else None
    if not isinstance(plan, ModelPlan) or isinstance(peer, ModelPlan):
        raise UsageError("bench takes a local model as --model, and a URL as --server")
    if isinstance(peer, EndpointPlan):
        peer.load()
    targets = []
    # One worker keeps the order, so that every run makes the same batches.
    for paper in read_papers(sources, settings.reading, WorkerLimits(workers=1)):
        if paper.error:
            raise paper.error
        targets += writing.targets(paper, (), settings)
    if not targets:
        raise UsageError("there are no figures to time")
    folder = plan.folder()
    checkpoint = find_model(Manifest.read(folder).model) if plan.is_export else plan.source
    comparison = compare(plan, checkpoint.folder(), settings.prompt, targets, peer)

    same = {name: getattr(plan, name.replace("-", "_")) for name in ("runtime", "device", "precision", "batch-size")}
    same |= {
        "model": plan.source.name,
        "ocr": asked.read.ocr,
        "threads": comparison.threads,
        "max-tokens": settings.prompt.max_tokens,
    }
    command = ["caption", *(each.path for each in sources), *(f"--{name}={value}" for name, value in same.items())]
    timings, runs = comparison.timings, {"process": ("the whole process", ["--no-rating"])}
    if rater:
        rater.model.folder()
        runs = {"process": ("the whole process", [f"--evaluator={rater.model.source.name}"])}
        runs["unrated"] = ("with --no-rating", ["--no-rating"])
    for key, (title, extra) in runs.items():
        cost = run_capcli(*command, *extra)
        timings[key] = Timing(f"capcli caption, {title}", len(targets), cost.seconds, {}, cost.peak_bytes)
    ratios = {
        (ours, theirs): timings[ours].rate / timings[theirs].rate
        for ours, theirs in RATIOS
        if {ours, theirs} <= set(timings)
    }
    if output is SummaryFormat.TABLE:
        _print_table(comparison, ratios)
    else:
        summary = {"version": 1, "ratios": {"/".join(pair): ratio for pair, ratio in ratios.items()}}
        print(json.dumps(summary | asdict(comparison), indent=2 if output is SummaryFormat.JSON else None))


def _print_table(comparison: "Comparison", ratios: dict[tuple[str, str], float]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    timings = comparison.timings
    table = Table("", "Figures/s", *(f"{stage.title()}, s" for stage in STAGES), "Peak GB", box=box.ROUNDED)
    for each in timings.values():
        stages = (
            f"{each.stage_seconds[name] / each.figures:.3f}" if name in each.stage_seconds else "" for name in STAGES
        )
        memory = f"{each.peak_bytes / 1e9:.2f}" if each.peak_bytes else ""
        table.add_row(printable(each.system), f"{each.rate:.3f}", *stages, memory)
    Console(markup=False).print(table)
    for (ours, theirs), ratio in ratios.items():
        print(printable(f"{ratio:.2f}x: {timings[ours].system} against {timings[theirs].system}"))
    tried = "; ".join(f"{name.removeprefix('transformers, ')}: {rate:.3f}" for name, rate in comparison.probes.items())
    print(
        f"{timings['capcli'].figures} figures on {comparison.threads} threads, with a mean of "
        f"{comparison.prompt_tokens:.0f} prompt tokens and {comparison.new_tokens:.0f} new ones.\n"
        f"Figures per second in the trials that chose transformers' settings: {tried}."
    )
