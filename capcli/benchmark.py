"""Time capcli beside transformers' `generate`: the same crops, prompt tokens, output lengths and threads."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

import psutil

from capcli.captioning.options import PromptOptions
from capcli.captioning.prompt import Prompt
from capcli.captioning.writer import Target, Writer
from capcli.loading import ModelPlan

DTYPES = ("float32", "bfloat16")
# The two sides take turns, so that a machine that slows down for a while slows both.
FIGURES_PER_TURN = 24


@dataclass(frozen=True)
class Job:
    prompt: Prompt
    new_tokens: int


@dataclass(frozen=True)
class Timing:
    system: str
    figures: int = 0
    seconds: float = 0
    stage_seconds: dict[str, float] = field(default_factory=dict)
    peak_bytes: int = 0

    def __add__(self, other: "Timing") -> "Timing":
        stages = {name: self.stage_seconds.get(name, 0) + seconds for name, seconds in other.stage_seconds.items()}
        peak = max(self.peak_bytes, other.peak_bytes)
        return Timing(other.system, self.figures + other.figures, self.seconds + other.seconds, stages, peak)


@dataclass(frozen=True)
class Comparison:
    capcli: Timing
    baseline: Timing
    probe_seconds: dict[str, float]
    """What one figure took in each of the baseline's number formats."""
    threads: int
    prompt_tokens: float
    new_tokens: float

    @property
    def speedup(self) -> float:
        return self.baseline.seconds / self.capcli.seconds


def compare(
    plan: ModelPlan, options: PromptOptions, targets: Sequence[Target], tell: Callable[[str], None]
) -> Comparison:
    """Each system has a process of its own, so that its peak memory is its own. Loading is not timed."""
    threads = plan.thread_count()
    plan = replace(plan, threads=threads)
    ours, theirs = Timing(""), Timing("")
    jobs: list[Job] = []
    probes: dict[str, float] = {}
    with ExitStack() as stack:
        capcli = stack.enter_context(_process())
        capcli.submit(_load_capcli, plan, options, targets[0]).result()
        for start in range(0, len(targets), FIGURES_PER_TURN):
            tell(f"Timing figures {start + 1} to {min(start + FIGURES_PER_TURN, len(targets))} of {len(targets)}.")
            timing, new_jobs = capcli.submit(_time_capcli, targets[start : start + FIGURES_PER_TURN]).result()
            ours, jobs = ours + timing, jobs + new_jobs
            if not probes:
                probes = {dtype: _probe(plan, dtype, jobs) for dtype in DTYPES}
                baseline = stack.enter_context(_process())
                baseline.submit(_load_baseline, plan, min(probes, key=probes.__getitem__), jobs[0]).result()
            theirs += baseline.submit(_time_baseline, new_jobs).result()
    prompt_tokens = sum(len(job.prompt.tokens) for job in jobs) / len(jobs)
    return Comparison(ours, theirs, probes, threads, prompt_tokens, sum(job.new_tokens for job in jobs) / len(jobs))


def _process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _probe(plan: ModelPlan, dtype: str, jobs: Sequence[Job]) -> float:
    typical = sorted(jobs, key=lambda job: job.new_tokens)[len(jobs) // 2]
    with _process() as process:
        process.submit(_load_baseline, plan, dtype, typical).result()
        return process.submit(_time_baseline, [typical]).result().seconds


# The rest runs in the systems' own processes, which keep their model here between turns.
_loaded: dict[str, Any] = {}


def _load_capcli(plan: ModelPlan, options: PromptOptions, first: Target) -> None:
    writer = Writer(plan.load(), options)
    writer.new_engine().generate([replace(writer.request(writer.prompt(first)), max_new_tokens=2)])
    _loaded.update(writer=writer, name=f"capcli, {plan.runtime} {plan.precision}, batch {plan.batch_size}")


def _time_capcli(targets: Sequence[Target]) -> tuple[Timing, list[Job]]:
    writer: Writer = _loaded["writer"]
    prompts = [writer.prompt(target) for target in targets]
    start = time.perf_counter()
    engine = writer.new_engine()
    written = engine.generate([writer.request(prompt) for prompt in prompts])
    timing = Timing(_loaded["name"], len(targets), time.perf_counter() - start, dict(engine.seconds), _peak_bytes())
    return timing, [Job(prompt, len(tokens)) for prompt, tokens in zip(prompts, written, strict=True)]


def _load_baseline(plan: ModelPlan, dtype: str, first: Job) -> None:
    from capcli.runtime.reference import Reference

    reference = Reference(plan.source.folder(), dtype, plan.device, plan.threads or 1)
    reference.generate(first.prompt.tokens, first.prompt.images, 2, exactly=True)
    _loaded.update(reference=reference, name=f"transformers generate, {dtype}, batch 1")


def _time_baseline(jobs: Sequence[Job]) -> Timing:
    reference = _loaded["reference"]
    reference.seconds.clear()
    start = time.perf_counter()
    for job in jobs:
        reference.generate(job.prompt.tokens, job.prompt.images, job.new_tokens, exactly=True)
    return Timing(_loaded["name"], len(jobs), time.perf_counter() - start, dict(reference.seconds), _peak_bytes())


def _peak_bytes() -> int:
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
