"""The Python API: the commands' own pipeline, returning records."""

import os
import threading
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from enum import StrEnum
from typing import Literal, TypeVar

from capcli.captioning.options import DEFAULT_CAPTION_TOKENS, Length, PromptOptions
from capcli.documents.options import OcrEngine, ReadOptions, check_ocr_available
from capcli.errors import InputError, UsageError
from capcli.models.source import DEFAULT_MODEL
from capcli.pipeline.inputs import Source, find_sources
from capcli.pipeline.jobs import DEFAULT_TIMEOUT_SECONDS, Reading, WorkerLimits
from capcli.pipeline.loading import plan_model, plan_rating
from capcli.pipeline.selection import Selection
from capcli.pipeline.steps import Captioning, read_style, run_steps
from capcli.records import Caption, Figure
from capcli.runtime.options import Device, Precision, RunOptions, Runtime

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Iterable[AnyPath]
Ocr = Literal["auto", "none", "rapidocr", "easyocr"]
OnError = Callable[[InputError], object]
Choice = TypeVar("Choice", bound=StrEnum)


def extract(
    path: Paths,
    *,
    pages: str | None = None,
    figures: str | None = None,
    password: str | None = None,
    context: str | None = None,
    ocr: Ocr = "auto",
    workers: int | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    on_error: OnError | None = None,
) -> list[Figure]:
    """The figures of PDFs, images or folders, in input order, each with its crop in `png`.

    An input that cannot be read raises `InputError`, unless `on_error` is there to take it.
    """
    reading = _reading(pages, figures, password, context, ocr)
    return _collect(path, reading, WorkerLimits(workers, timeout), None, on_error)


class Captioner:
    """Writes captions. The model is loaded with the first figure, and stays loaded."""

    def __init__(
        self,
        model: AnyPath = DEFAULT_MODEL,
        *,
        runtime: Literal["auto", "onnx", "tensorrt", "torch"] = "auto",
        device: Literal["auto", "cpu", "cuda"] = "auto",
        precision: Literal["auto", "fp32", "fp16", "bf16", "int8", "int4"] = "auto",
        threads: int | None = None,
        batch_size: int | None = None,
        inputs: str | None = None,
        profiles: int | None = None,
        quality: Literal["predicted"] | int | None = None,
        length: Literal["short", "long"] | None = None,
        candidates: int = 1,
        grounding: bool = True,
        alt_text: bool = False,
        prompt_tokens: int | None = None,
        max_tokens: int = DEFAULT_CAPTION_TOKENS,
        rating: bool = True,
        evaluator: AnyPath | None = None,
    ) -> None:
        level, size = None if quality is None else str(quality), None if length is None else _choose(Length, length)
        asked = PromptOptions(
            inputs, profiles, prompt_tokens, max_tokens, level, size, candidates, alt_text, grounding=grounding
        )
        choices = _choose(Runtime, runtime), _choose(Device, device), _choose(Precision, precision)
        plan = plan_model(os.fspath(model), RunOptions(*choices, threads, batch_size))
        rater = plan_rating(os.fspath(evaluator or "") or None, plan, threads) if rating else None
        self._captioning = Captioning(
            plan.load,
            plan.prompt_options(asked),
            plan.device is Device.CUDA,
            load_rater=rater.try_to_load if rater else None,
        ).keeping_models()
        self._one_at_a_time = threading.Lock()

    def caption(
        self,
        path: Paths,
        *,
        style_from: Paths = (),
        pages: str | None = None,
        figures: str | None = None,
        password: str | None = None,
        context: str | None = None,
        ocr: Ocr = "auto",
        workers: int | None = None,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        on_error: OnError | None = None,
    ) -> list[Caption]:
        """A caption for each figure that `extract` finds with the same arguments."""
        reading, limits = _reading(pages, figures, password, context, ocr), WorkerLimits(workers, timeout)
        captioning = replace(self._captioning, style=read_style(_sources(style_from), reading, limits))
        # Calls from several threads would share one KV cache.
        with self._one_at_a_time:
            records = _collect(path, reading, limits, captioning, on_error)
        return [record for record in records if isinstance(record, Caption)]


def _collect(
    path: Paths, reading: Reading, limits: WorkerLimits, captioning: Captioning | None, on_error: OnError | None
) -> list[Figure]:
    sources = _sources(path)
    records = {}
    with closing(run_steps(sources, reading, limits, captioning)) as papers:
        for paper in papers:
            if paper.error:
                if on_error is None:
                    raise paper.error
                on_error(paper.error)
            records[paper.source] = paper.records
    return [record for source in sources for record in records[source]]


def _sources(path: Paths) -> list[Source]:
    paths = [path] if isinstance(path, str | os.PathLike) else path
    return find_sources([os.fspath(each) for each in paths])


def _reading(pages: str | None, figures: str | None, password: str | None, context: str | None, ocr: Ocr) -> Reading:
    engine = _choose(OcrEngine, ocr)
    check_ocr_available(engine)
    return Reading(ReadOptions(password=password, ocr=engine, context=context), Selection(pages, figures))


def _choose(choices: type[Choice], value: str) -> Choice:
    try:
        return choices(value)
    except ValueError:
        raise UsageError(f"{value!r} is not one of {', '.join(choices)}") from None
