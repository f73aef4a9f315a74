"""Run a model on a data set's figures with the writer that `caption` uses, keeping each caption as it comes."""

import hashlib
import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path, PurePath

from capcli import __version__
from capcli.captioning.options import PromptOptions, PromptSettings
from capcli.errors import InputError
from capcli.files import write_text
from capcli.pipeline.loading import Plan
from capcli.records import Caption
from capcli_training.data.dataset import Dataset, Example
from capcli_training.evaluation.systems import Kind, System
from capcli_training.progress import counted

CAPTIONS = "captions"

logger = logging.getLogger("capcli")


class ModelRunner:
    """Loads its model at most once, and writes the captions for one set of options at most once."""

    def __init__(self, plan: Plan, dataset: Dataset, examples: Sequence[Example], out: Path | None) -> None:
        self._plan, self._dataset, self._examples, self._out = plan, dataset, examples, out
        self._load = cache(lambda: plan.load())
        self._systems: dict[PromptSettings, System] = {}

    def system(self, asked: PromptOptions) -> System:
        options = self._plan.prompt_options(asked)
        if options not in self._systems:
            self._systems[options] = self._run(options)
        return self._systems[options]

    def with_shuffled_images(self) -> "ModelRunner | None":
        """Each figure keeps its text and gets another's crop, from half the split away."""
        examples, half = self._examples, len(self._examples) // 2
        if not half:
            return None
        pairs = zip(examples, [*examples[half:], *examples[:half]], strict=True)
        shuffled = [replace(own, figure=replace(own.figure, image=other.figure.image)) for own, other in pairs]
        runner = ModelRunner(self._plan, self._dataset, shuffled, self._out)
        runner._load = self._load
        return runner

    def _run(self, options: PromptSettings) -> System:
        plan, name = self._plan, self._plan.source.name
        settings = {"revision": plan.source.revision, "runtime": plan.runtime_name, "precision": plan.precision.value}
        settings |= asdict(options)
        if self._out is None:
            captions = {each.id: each.caption for each in self._write(self._examples, options)}
            return System(name, Kind.MODEL, captions, settings)
        parts = [PurePath(plan.source.name).name, options.inputs, options.quality, self._key(settings)]
        relative = f"{CAPTIONS}/" + re.sub(r"[^\w.]+", "-", "-".join(filter(None, parts))) + ".jsonl"
        path = self._out / relative
        captions = _take_up(path)
        if captions:
            logger.info("%s: %d captions are taken from %s.", name, len(captions), path)
        with path.open("a", encoding="utf-8", newline="\n") as file:
            for caption in self._write([each for each in self._examples if each.figure.id not in captions], options):
                # The crop stays in the data set, and a record's `image` is a path from its own folder.
                print(replace(caption, image=None).to_json(), file=file, flush=True)
                captions[caption.id] = caption.caption
        return System(name, Kind.MODEL, captions, settings | {"captions": relative})

    def _key(self, settings: object) -> str:
        """Of all that decides the captions, so that a file is never taken up by another run, nor written over."""
        digest = hashlib.sha256(ascii((__version__, self._plan.source.location, settings)).encode())
        for example in self._examples:
            shown = [replace(each, original_rating=None).to_json() for each in (example.figure, *example.profiles)]
            digest.update(ascii(shown).encode())
        return digest.hexdigest()[:8]

    def _write(self, examples: Sequence[Example], options: PromptSettings) -> Iterator[Caption]:
        if not examples:
            return
        examples = [replace(each, profiles=each.profiles[: options.profiles]) for each in examples]
        self._dataset.check_crops(figure for each in examples for figure in (each.figure, *each.profiles))
        writer = self._load().writer(options)
        level = f", quality {options.quality}" if options.quality else ""
        title = f"{self._plan.source.name} ({options.inputs}{level})"
        logger.info("%s: captioning %d figures.", title, len(examples))
        loaded = map(self._dataset.load, counted(examples, f"figures by {title}"))
        for name, captions in writer.write((each.figure.id, [each]) for each in loaded):
            if isinstance(captions, InputError):
                logger.warning("%s is left with %s", name, captions.cause)
            else:
                yield from (each.caption for each in captions)


def _take_up(path: Path) -> dict[str, str]:
    """The captions of an earlier run. A line that a kill has cut short is dropped, and written again."""
    captions, whole = {}, []
    for line in path.read_bytes().splitlines() if path.exists() else []:
        with suppress(ValueError, KeyError, TypeError):
            record = json.loads(line)
            captions[record["id"]] = record["caption"]
            whole.append(f"{line.decode()}\n")
    write_text(path, "".join(whole))
    return captions
