"""The Python API: the commands' own pipeline, returning records."""

import os
import threading
from collections.abc import Callable, Iterable
from contextlib import closing
from enum import StrEnum
from typing import Literal, TypeVar

from capcli.captioning.options import Length, PromptOptions
from capcli.documents.options import OcrEngine, ReadOptions
from capcli.errors import InputError, UsageError
from capcli.pipeline.inputs import find_sources
from capcli.pipeline.jobs import DEFAULT_TIMEOUT_SECONDS, WorkerLimits
from capcli.pipeline.models import Models
from capcli.pipeline.options import Command, Options
from capcli.pipeline.resolving import resolve, with_reading
from capcli.pipeline.selection import Selection
from capcli.pipeline.settings import Settings
from capcli.pipeline.steps import run_steps
from capcli.pipeline.store.unstored import Unstored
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
    panels: bool = False,
) -> list[Figure]:
    """The figures of PDFs, images or folders, in input order, each with its crop in `png`.

    An input that cannot be read raises `InputError`, unless `on_error` is there to take it.
    """
    read = ReadOptions(password, _choose(OcrEngine, ocr), context)
    asked = Options(read, Selection(pages, figures), WorkerLimits(workers, timeout), panels=panels)
    return _collect(path, resolve(Command.EXTRACT, asked), Models(), on_error)


class Captioner:
    """Writes captions. The model is loaded with the first figure, and stays loaded."""

    def __init__(
        self,
        model: AnyPath | None = None,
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
        grounding: bool | None = None,
        instructions: str | None = None,
        alt_text: bool = False,
        prompt_tokens: int | None = None,
        max_tokens: int | None = None,
        rating: bool = True,
        evaluator: AnyPath | None = None,
    ) -> None:
        level, size = None if quality is None else str(quality), None if length is None else _choose(Length, length)
        choices = _choose(Runtime, runtime), _choose(Device, device), _choose(Precision, precision)
        asked = Options(
            read=ReadOptions(ocr=OcrEngine.NONE),
            prompt=PromptOptions(
                inputs, profiles, prompt_tokens, max_tokens, level, size, candidates, alt_text, grounding, instructions
            ),
            running=RunOptions(*choices, threads, batch_size),
            model=os.fspath(model or "") or None,
            rating=rating,
            evaluator=os.fspath(evaluator or "") or None,
        )
        self._settings, self._models = resolve(Command.CAPTION, asked), Models()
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
        read = ReadOptions(password, _choose(OcrEngine, ocr), context)
        asked = Options(read, Selection(pages, figures), WorkerLimits(workers, timeout), style_from=_names(style_from))
        settings = with_reading(self._settings, asked)
        # Calls from several threads would share one KV cache.
        with self._one_at_a_time:
            records = _collect(path, settings, self._models, on_error)
        return [record for record in records if isinstance(record, Caption)]


def _collect(path: Paths, settings: Settings, models: Models, on_error: OnError | None) -> list[Figure]:
    sources, records = find_sources(_names(path)), {}
    with closing(run_steps(settings, Unstored(sources), models)) as papers:
        for paper in papers:
            if paper.error:
                if on_error is None:
                    raise paper.error
                on_error(paper.error)
            records[paper.source] = paper.records
    return [record for source in sources for record in records[source]]


def _names(path: Paths) -> list[str]:
    return [os.fspath(each) for each in ([path] if isinstance(path, str | os.PathLike) else path)]


def _choose(choices: type[Choice], value: str) -> Choice:
    try:
        return choices(value)
    except ValueError:
        raise UsageError(f"{value!r} is not one of {', '.join(choices)}") from None
