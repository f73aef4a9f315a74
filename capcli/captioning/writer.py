"""Write captions for groups of figures, in batches that run across the groups."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from capcli.captioning.grounding import unsupported
from capcli.captioning.options import LEVELS, PREDICTED, PromptOptions
from capcli.captioning.prompt import Prompt, build_prompt, caption_from_answer, prompt_budget, quality_tokens
from capcli.captioning.rater import Rater
from capcli.captioning.text import one_line, sentences
from capcli.errors import UsageError
from capcli.models.layout import Layout
from capcli.pdf.labels import strip_label
from capcli.records import Caption, Figure
from capcli.runtime.backend import Array, Backend
from capcli.runtime.batch import Batch, Request
from capcli.runtime.choice import Rules
from capcli.runtime.engine import Engine
from capcli.runtime.host_batch import HostBatch
from capcli.runtime.lanes import Lanes

Key = TypeVar("Key")


@dataclass(frozen=True)
class Target:
    """A figure to caption, and the profile figures to take the style from, the most useful first."""

    figure: Figure
    profiles: tuple[Figure, ...] = ()


@dataclass
class _Job:
    figure: Figure
    prompt: Prompt
    written: Sequence[int] = ()
    features: Array | None = None
    """Of the figure's own crop."""


@dataclass
class _Group(Generic[Key]):
    key: Key
    jobs: list[_Job]


_Owners = dict[Request, tuple[_Group[Key], _Job]]


@dataclass(frozen=True)
class LoadedModel:
    name: str
    runtime: str
    layout: Layout
    backend: Backend
    batch_size: int
    lanes: int = 1
    """How many batches run side by side."""
    batch_type: type[Batch] = HostBatch

    def new_engine(self, capacity: int) -> Engine:
        return Engine(self.batch_type(self.backend, self.layout, self.batch_size, capacity))

    def writer(self, options: PromptOptions, rater: Rater | None = None) -> "Writer":
        return Writer(self, options, rater)


class Writer:
    """`options` must have been through `for_model`. A model serves one writer at a time."""

    def __init__(self, model: LoadedModel, options: PromptOptions, rater: Rater | None = None) -> None:
        self.model, self._options, self._rater = model, options, rater
        # A quality-aware model's level comes first: the one given, or the likeliest of the six.
        levels = LEVELS if options.quality == PREDICTED else [options.quality] if options.quality else []
        self._levels = {tuple(quality_tokens(int(level), model.layout)): int(level) for level in levels}
        self._opening = [tuple(dict.fromkeys(place)) for place in zip(*self._levels, strict=True)]
        budget = prompt_budget(model.layout, options)
        self._max_tokens = options.max_tokens + len(self._opening)
        self._capacity = budget + self._max_tokens
        if self._capacity > model.layout.shape.max_tokens:
            raise UsageError(
                f"{model.name} holds {model.layout.shape.max_tokens} tokens, "
                f"fewer than a prompt of {budget} and a caption of {self._max_tokens}"
            )

    def new_engine(self) -> Engine:
        return self.model.new_engine(self._capacity)

    def prompt(self, target: Target) -> Prompt:
        profiles = target.profiles[: self._options.profiles]
        return build_prompt(target.figure, profiles, self.model.layout, self._options)

    def request(self, prompt: Prompt, min_tokens: int = 0) -> Request:
        return Request(prompt.tokens, prompt.images, self._max_tokens, Rules(self._opening, True, min_tokens))

    def write(self, groups: Iterable[tuple[Key, Sequence[Target]]]) -> Iterator[tuple[Key, list[Caption]]]:
        """Each group's captions, in its own order, as soon as they are all written.

        The next group is asked for only when the batch has room, so `groups` may be endless and lazy.
        """
        engines = [self.new_engine() for _ in range(self.model.lanes)]
        engine = Lanes(engines, self.model.batch_size) if len(engines) > 1 else engines[0]
        owners: _Owners[Key] = {}
        for key, targets in groups:
            group = _Group(key, [_Job(target.figure, self.prompt(target)) for target in targets])
            if not group.jobs:
                yield key, []
            self._start(group, group.jobs, engine, owners)
            while engine.full:
                yield from self._step(engine, owners)
        while engine.busy:
            yield from self._step(engine, owners)

    def _start(self, group: _Group[Key], jobs: list[_Job], engine: Engine | Lanes, owners: _Owners[Key]) -> None:
        """A job that was written before goes on past its former end."""
        requests = []
        for job in jobs:
            requests.append(self.request(job.prompt, min_tokens=len(job.written)))
            owners[requests[-1]], job.written = (group, job), ()
        engine.add(requests)

    def _step(self, engine: Engine | Lanes, owners: _Owners[Key]) -> Iterator[tuple[Key, list[Caption]]]:
        for row in engine.step():
            group, job = owners.pop(row.request)
            job.written = row.written
            if self._rater and row.features and row.request.images[-1] == job.figure.png:
                job.features = row.features[-1]
            if not all(each.written for each in group.jobs):
                continue
            if repeats := self._repeats(group.jobs):
                self._start(group, repeats, engine, owners)
            else:
                yield group.key, [self._caption(each) for each in group.jobs]

    def _repeats(self, jobs: list[_Job]) -> list[_Job]:
        """The jobs that have an earlier figure's caption, and room to say more.

        An untrained model gives one sentence to all the figures that a paper cites together. A trained one has
        learned where to stop, and is left alone.
        """
        if self._options.trained:
            return []
        firsts: dict[str, _Job] = {}
        repeats = [job for job in jobs if firsts.setdefault(self._text(job.written), job) is not job]
        return [job for job in repeats if len(job.written) < self._max_tokens]

    def _caption(self, job: _Job) -> Caption:
        text = self._text(job.written)
        caption = Caption(
            **vars(job.figure),
            caption=text,
            unsupported=unsupported(text, job.figure),
            profile=job.prompt.profile,
            quality=self._levels.get(tuple(job.written[: len(self._opening)])),
            model=self.model.name,
            runtime=self.model.runtime,
        )
        return self._rater.rated(caption, job.features) if self._rater else caption

    def _text(self, written: Sequence[int]) -> str:
        text = one_line(self.model.layout.decode(written[len(self._opening) :]))
        if not self._options.trained and self.model.layout.follows_instructions:
            text = caption_from_answer(text)
        return tidy_caption(text, is_whole=written[-1] == self.model.layout.end_token)


def tidy_caption(text: str, *, is_whole: bool) -> str:
    """Without a label, and without the sentence that the token limit has cut."""
    found = sentences(strip_label(text) or text)
    was_cut_short = not is_whole and not text.endswith(".")
    return " ".join(found[:-1] if was_cut_short and len(found) > 1 else found)
