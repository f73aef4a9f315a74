"""Write captions for groups of figures, in batches that run across the groups."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from capcli.captioning.alt_text import alt_text
from capcli.captioning.described import long_description
from capcli.captioning.kinds import KindReader, Look
from capcli.captioning.options import PREDICTED, PromptSettings
from capcli.captioning.prompt.alt_text import build_alt_prompt
from capcli.captioning.prompt.caption import build_prompt, caption_from_answer, prompt_budget, quality_tokens
from capcli.captioning.revising.candidates import (
    Candidate,
    best_candidate,
    cleaned,
    faults,
    tidy_caption,
    variants,
)
from capcli.captioning.revising.evidence import Evidence
from capcli.captioning.revising.revise import revise, salvage
from capcli.checking.rating_prompt import LEVELS
from capcli.checking.support import unsupported
from capcli.documents.front_matter import FrontMatter
from capcli.errors import UsageError
from capcli.models.layout import Layout, Prompt
from capcli.records import Caption, Figure
from capcli.runtime.backend import Array, Backend
from capcli.runtime.batch import Batch, Request
from capcli.runtime.choice import Rules
from capcli.runtime.engine import Engine
from capcli.runtime.host_batch import HostBatch
from capcli.runtime.lanes import Lanes
from capcli.runtime.prefill import encode_png
from capcli.text.words import one_line

if TYPE_CHECKING:
    from capcli.captioning.chat.writer import ChatWriter

Key = TypeVar("Key")

# How many more candidates a figure gets while its best has a fault.
RETRIES = 2
# A model that is asked for a length still likes to stop after one sentence.
LEAST_TOKENS_PER_WORD = 0.8


@dataclass(frozen=True)
class Target:
    """A figure to caption, and the profile figures to take the style from, the most useful first."""

    figure: Figure
    profiles: tuple[Figure, ...] = ()
    front_matter: FrontMatter = field(default_factory=FrontMatter)


Groups = Iterable[tuple[Key, Sequence[Target]] | None]
"""A `None` says that the next group will be a while, so that those before it are finished first."""


class Written(NamedTuple):
    caption: Caption
    features: Array | None = None
    """Of the figure's crop."""


@dataclass
class _Draft:
    prompt: Prompt
    min_tokens: int = 0
    written: Sequence[int] = ()


@dataclass
class _Job:
    target: Target
    untried: Iterator[_Draft]
    evidence: Evidence | None
    captions: list[_Draft] = field(default_factory=list)
    alt_text: _Draft | None = None
    features: Array | None = None
    """Of the figure's own crop."""
    is_counted: bool = False

    @property
    def is_written(self) -> bool:
        return all(each.written for each in (*self.captions, self.alt_text) if each)


@dataclass
class _Group(Generic[Key]):
    key: Key
    jobs: list[_Job]
    rank: int
    """Its place among the groups, so that its retries go before the first drafts of later ones."""


_Owners = dict[Request, tuple[_Group[Key], _Job, _Draft]]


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
    kinds: KindReader | None = None
    """If there is one for its vision tower."""
    max_tokens: int | None = None
    """How many tokens its engines were built for, if the runtime fixes that."""

    def new_engine(self, capacity: int) -> Engine:
        return Engine(self.batch_type(self.backend, self.layout, self.batch_size, capacity))

    def new_lanes(self, capacity: int) -> Engine | Lanes:
        engines = [self.new_engine(capacity) for _ in range(self.lanes)]
        return Lanes(engines, self.batch_size) if len(engines) > 1 else engines[0]

    def writer(self, options: PromptSettings) -> "Writer | ChatWriter":
        if not options.instructed:
            return Writer(self, options)
        from capcli.captioning.chat.local import LocalChat
        from capcli.captioning.chat.writer import ChatWriter

        return ChatWriter(LocalChat(self, options), options)


class Writer:
    """A model serves one writer at a time."""

    def __init__(self, model: LoadedModel, options: PromptSettings) -> None:
        self.model, self._options = model, options
        self._kinds = model.kinds if options.grounding else None
        """With it, alt text is composed, and the model writes none."""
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

    def write(
        self, groups: Groups[Key], count: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[Key, list[Written]]]:
        """Each group's captions, in its own order, as soon as they are all written.

        The next group is asked for only when the batch has room, so `groups` may be endless and lazy.
        `count` is called once for each figure, when it has its texts.
        """
        engine = self.model.new_lanes(self._capacity)
        owners: _Owners[Key] = {}
        for rank, following in enumerate(chain(groups, [None])):
            if following is None:
                while engine.busy:
                    yield from self._step(engine, owners, count)
                continue
            key, targets = following
            group = _Group(key, list(map(self._job, targets)), rank)
            drafts = [(job, each) for job in group.jobs for each in (*job.captions, job.alt_text) if each]
            if not drafts:
                written = []
                for job in group.jobs:
                    written.append(Written(self._caption(job)))
                    count()
                yield key, written
            self._start(group, drafts, engine, owners)
            while engine.full:
                yield from self._step(engine, owners, count)

    def _job(self, target: Target) -> _Job:
        options = self._options
        target = replace(target, profiles=target.profiles[: options.profiles])
        is_revised = options.hints and not options.only_alt_text
        evidence = Evidence(target.figure, target.profiles, options) if is_revised else None
        job = _Job(target, self._drafts(target), evidence)
        job.captions += islice(job.untried, 0 if options.only_alt_text else options.candidates)
        if options.alt_text and not self._kinds:
            job.alt_text = _Draft(build_alt_prompt(target.figure, self.model.layout, options))
        return job

    def _drafts(self, target: Target) -> Iterator[_Draft]:
        if not self._options.hints:
            yield _Draft(self.prompt(target))
            return
        seen = set()
        for profiles, words in variants(target.figure, target.profiles, self._options):
            prompt = build_prompt(target.figure, profiles, self.model.layout, self._options, words)
            if prompt.tokens not in seen:
                seen.add(prompt.tokens)
                yield _Draft(prompt, len(self._opening) + round(LEAST_TOKENS_PER_WORD * words))

    def _start(
        self, group: _Group[Key], drafts: list[tuple[_Job, _Draft]], engine: Engine | Lanes, owners: _Owners[Key]
    ) -> None:
        """A draft that was written before goes on past its former end."""
        requests = []
        for job, draft in drafts:
            if draft is job.alt_text:
                request = Request(draft.prompt.tokens, draft.prompt.images, self._options.max_tokens, Rules((), True))
            else:
                request = self.request(draft.prompt, max(draft.min_tokens, len(draft.written)))
            request = replace(request, rank=group.rank)
            requests.append(request)
            owners[request], draft.written = (group, job, draft), ()
        engine.add(requests)

    def _step(
        self, engine: Engine | Lanes, owners: _Owners[Key], count: Callable[[], None]
    ) -> Iterator[tuple[Key, list[Written]]]:
        for row in engine.step():
            group, job, draft = owners.pop(row.request)
            draft.written = row.written
            if row.features and row.request.images[-1] == job.target.figure.png:
                job.features = row.features[-1]
            if job.is_written and (retry := self._retry(job)):
                job.captions.append(retry)
                self._start(group, [(job, retry)], engine, owners)
            if job.is_written and not job.is_counted:
                job.is_counted = True
                count()
            if not all(each.is_written for each in group.jobs):
                continue
            if repeats := self._repeats(group.jobs):
                self._start(group, repeats, engine, owners)
            else:
                yield group.key, [Written(self._caption(each), each.features) for each in group.jobs]

    def _retry(self, job: _Job) -> _Draft | None:
        if not 0 < len(job.captions) < self._options.candidates + RETRIES:
            return None
        _, best = self._best(job)
        return next(job.untried, None) if any(faults(best, job.target.figure, job.target.profiles)) else None

    def _repeats(self, jobs: list[_Job]) -> list[tuple[_Job, _Draft]]:
        """The drafts that have an earlier figure's caption, and room to say more.

        An untrained model gives one sentence to all the figures that a paper cites together. A trained one has
        learned where to stop, and is left alone.
        """
        if self._options.trained:
            return []
        firsts: dict[str, _Job] = {}
        repeats = [job for job in jobs if firsts.setdefault(self._best(job)[1].text, job) is not job]
        return [(job, job.captions[0]) for job in repeats if len(job.captions[0].written) < self._max_tokens]

    def _caption(self, job: _Job) -> Caption:
        figure = job.target.figure
        caption = Caption(**vars(figure), caption="", model=self.model.name, runtime=self.model.runtime)
        if self._options.alt_text:
            in_full = long_description(figure.panels or ()) if "O" in self._options.inputs else None
            caption = replace(caption, alt_text=self._alt_text(job), long_description=in_full)
        if not job.captions:
            return caption
        draft, best = self._best(job)
        if job.evidence and not best.is_whole:
            best = salvage(best, job.evidence)
        return replace(
            caption,
            caption=best.text,
            unsupported=unsupported(best.text, figure),
            profile=draft.prompt.profile,
            quality=self._levels.get(tuple(draft.written[: len(self._opening)])),
        )

    def _alt_text(self, job: _Job) -> str:
        figure = job.target.figure
        if job.alt_text is None:
            return alt_text(figure, self._options.inputs, lambda: self._look(job))
        # Its prompt had the author's caption, so a number from there is not invented.
        seen = replace(figure, mentions=(*figure.mentions, figure.original_caption or ""))
        return cleaned(self._candidate(job.alt_text.written), seen).text

    def _look(self, job: _Job) -> Look:
        assert self._kinds and job.target.figure.png
        backend = self.model.backend
        features = (
            encode_png(backend, self.model.layout, job.target.figure.png) if job.features is None else job.features
        )
        return self._kinds.look(backend.to_numpy(features))

    def _best(self, job: _Job) -> tuple[_Draft, Candidate]:
        figure = job.target.figure
        candidates = [self._candidate(each.written[len(self._opening) :]) for each in job.captions]
        if job.evidence:
            candidates = [revise(each, job.evidence) for each in candidates]
        place = best_candidate(candidates, figure, job.target.profiles)
        return job.captions[place], candidates[place]

    def _candidate(self, answer: Sequence[int]) -> Candidate:
        text = one_line(self.model.layout.decode(answer))
        if not self._options.trained and self.model.layout.follows_instructions:
            text = caption_from_answer(text)
        has_ended = answer[-1] == self.model.layout.end_token
        return Candidate(tidy_caption(text, is_whole=has_ended), has_ended)
