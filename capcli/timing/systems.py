"""The systems that are timed. Each has a process of its own, so that its peak memory is its own."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import psutil

from capcli.captioning.options import PromptSettings
from capcli.captioning.writer import Target, Writer
from capcli.models.layout import Prompt
from capcli.pipeline.loading import EndpointPlan, ModelPlan
from capcli.runtime.batch import Request
from capcli.runtime.options import Device
from capcli_export.samples import sample_figures


@dataclass(frozen=True)
class Job:
    prompt: Prompt
    new_tokens: int

    def request(self) -> Request:
        return Request(self.prompt.tokens, self.prompt.images, self.new_tokens)


@dataclass(frozen=True)
class Timing:
    system: str = ""
    figures: int = 0
    seconds: float = 0
    stage_seconds: dict[str, float] = field(default_factory=dict)
    peak_bytes: int = 0

    @property
    def rate(self) -> float:
        return self.figures / self.seconds

    def __add__(self, other: "Timing") -> "Timing":
        stages = {name: self.stage_seconds.get(name, 0) + seconds for name, seconds in other.stage_seconds.items()}
        peak = max(self.peak_bytes, other.peak_bytes)
        return Timing(other.system, self.figures + other.figures, self.seconds + other.seconds, stages, peak)


class Capcli:
    def __init__(self, plan: ModelPlan, options: PromptSettings, first: Target) -> None:
        self._name = f"capcli, {plan.runtime} {plan.precision}, batch {plan.batch_size}"
        self._writer = Writer(plan.load(), options)
        self._engine = self._writer.new_engine()
        # Not with a figure that is timed, whose features would be remembered.
        warm_up = self._writer.prompt(Target(replace(first.figure, png=sample_figures()[0])))
        self._engine.generate([replace(self._writer.request(warm_up), max_new_tokens=2)])

    def time(self, targets: Sequence[Target]) -> tuple[Timing, list[Job]]:
        """The jobs give the other systems their prompts and output lengths."""
        prompts = [self._writer.prompt(target) for target in targets]
        self._engine.batch.seconds.clear()
        start = time.perf_counter()
        written = self._engine.generate([self._writer.request(prompt) for prompt in prompts])
        timing = _timing(self._name, len(targets), start, self._engine.batch.seconds)
        return timing, [Job(prompt, len(tokens)) for prompt, tokens in zip(prompts, written, strict=True)]


class Transformers:
    def __init__(self, folder: Path, dtype: str, device: Device, threads: int, first: Job) -> None:
        from capcli.timing.reference import load_reference

        self._dtype, self._reference = dtype, load_reference(folder, dtype, device, threads)
        self._reference.generate([replace(first, new_tokens=2).request()], exactly=True)

    def time(self, jobs: Sequence[Job], batch_size: int) -> Timing:
        """A batch runs as long as its longest row. Prompts of like length go together, to save padding."""
        requests = sorted((job.request() for job in jobs), key=lambda each: len(each.tokens))
        self._reference.seconds.clear()
        start = time.perf_counter()
        for first in range(0, len(requests), batch_size):
            self._reference.generate(requests[first : first + batch_size], exactly=True)
        return _timing(f"transformers, {self._dtype}, batch {batch_size}", len(jobs), start, self._reference.seconds)


def time_server(plan: EndpointPlan, jobs: Sequence[Job]) -> Timing:
    """llama.cpp and vLLM both take `ignore_eos`."""
    from capcli.captioning.endpoint import message_parts

    client, start = plan.load().client, time.perf_counter()
    with ThreadPoolExecutor(plan.batch_size) as threads:
        list(
            threads.map(lambda job: client.send(message_parts(job.prompt.parts), job.new_tokens, ignore_eos=True), jobs)
        )
    return Timing(f"{plan.source.location}, {plan.batch_size} at once", len(jobs), time.perf_counter() - start)


class Isolated:
    """Makes a system in another process, and calls its `time` there."""

    def __init__(self, system: Callable[..., object], *arguments: object) -> None:
        self._process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._process.submit(_make, system, *arguments).result()

    def time(self, *arguments: object) -> Any:
        return self._process.submit(_time, *arguments).result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.shutdown(cancel_futures=True)


_made: list[Any] = []


def _make(system: Callable[..., object], *arguments: object) -> None:
    _made.append(system(*arguments))


def _time(*arguments: object) -> Any:
    return _made[0].time(*arguments)


def _timing(system: str, figures: int, start: float, stages: dict[str, float]) -> Timing:
    return Timing(system, figures, time.perf_counter() - start, dict(stages), _peak_bytes())


def _peak_bytes() -> int:
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
