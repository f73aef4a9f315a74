"""One run in which the systems take turns, so that a machine that slows down for a while slows them all."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from capcli.captioning.options import PromptSettings
from capcli.captioning.writer import Target
from capcli.pipeline.loading import EndpointPlan, ModelPlan
from capcli.runtime.options import Device
from capcli.timing.systems import Capcli, Isolated, Job, Timing, Transformers, time_server

DTYPES = ("float32", "bfloat16")
BATCH_SIZES = {Device.CPU: (4, 8, 24), Device.CUDA: (16, 32, 96)}
BATCHES_PER_TURN = 3

logger = logging.getLogger("capcli")


@dataclass(frozen=True)
class Comparison:
    timings: dict[str, Timing]
    """Of `capcli`, and of transformers `one_at_a_time` and `batched`. There may be a `server` and a `process` too."""
    probes: dict[str, float]
    """Figures per second in each way of running transformers that was tried."""
    threads: int
    prompt_tokens: float
    new_tokens: float


def compare(
    plan: ModelPlan, checkpoint: Path, options: PromptSettings, targets: Sequence[Target], server: EndpointPlan | None
) -> Comparison:
    """Loading is not timed."""
    threads, turn = plan.thread_count(), BATCHES_PER_TURN * plan.batch_size
    timings: dict[str, Timing] = defaultdict(Timing)
    probes: dict[str, float] = {}
    all_jobs: list[Job] = []

    def baseline(dtype: str, first: Job) -> Isolated:
        return Isolated(Transformers, checkpoint, dtype, plan.device, threads, first)

    def probe(system: Isolated, jobs: Sequence[Job], batch_size: int) -> Timing:
        timing: Timing = system.time(jobs, batch_size)
        probes[timing.system] = timing.rate
        return timing

    with ExitStack() as stack:
        capcli = stack.enter_context(Isolated(Capcli, replace(plan, threads=threads), options, targets[0]))
        for start in range(0, len(targets), turn):
            logger.info("Timing figures %d to %d of %d.", start + 1, min(start + turn, len(targets)), len(targets))
            timing, jobs = capcli.time(targets[start : start + turn])
            timings["capcli"] += timing
            all_jobs += jobs
            if not start:
                typical, rates = sorted(jobs, key=lambda job: job.new_tokens)[len(jobs) // 2], {}
                for dtype in DTYPES:
                    with baseline(dtype, typical) as system:
                        rates[dtype] = probe(system, [typical], 1).rate
                # A GPU's batches are always faster in bf16, whatever one figure says.
                dtype = "bfloat16" if plan.device is Device.CUDA else max(rates, key=rates.__getitem__)
                system = stack.enter_context(baseline(dtype, typical))
            timings["one_at_a_time"] += system.time(jobs, 1)
            if not start:
                sizes = dict.fromkeys(min(size, len(jobs)) for size in BATCH_SIZES[plan.device])
                tried = {size: probe(system, jobs, size) for size in sizes}
                best = max(tried, key=lambda size: tried[size].rate)
            timings["batched"] += system.time(jobs, best) if start else tried[best]
            if server:
                timings["server"] += time_server(server, jobs)
    prompt_tokens = sum(len(job.prompt.tokens) for job in all_jobs) / len(all_jobs)
    new_tokens = sum(job.new_tokens for job in all_jobs) / len(all_jobs)
    return Comparison(dict(timings), probes, threads, prompt_tokens, new_tokens)
