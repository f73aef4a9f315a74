"""The steps from files to records, on this machine. The commands, the API and Ray all run these."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Self

from capcli.captioning.options import PromptOptions
from capcli.captioning.prompt.profiles import similar_profiles
from capcli.errors import InputError, UsageError
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Paper, Reading, WorkerLimits
from capcli.pipeline.selection import Selection
from capcli.pipeline.workers.pool import read_papers
from capcli.records import Figure
from capcli.text.labels import is_placeholder

if TYPE_CHECKING:
    from capcli.captioning.endpoint import Endpoint, EndpointWriter
    from capcli.captioning.writer import LoadedModel, Target, Writer
    from capcli.checking.rater import Rater


@dataclass(frozen=True)
class Captioning:
    load_model: Callable[[], "LoadedModel | Endpoint"]
    """Called only once there is a figure to caption."""
    options: PromptOptions
    on_gpu: bool = False
    style: tuple[Figure, ...] = ()
    """Profile figures from other papers, to use instead of each paper's own."""
    load_rater: Callable[[], "Rater | None"] | None = None

    def writer(self) -> "Writer | EndpointWriter":
        return self.load_model().writer(self.options, self.load_rater() if self.load_rater else None)

    def keeping_models(self) -> Self:
        """For use call after call: each model is loaded once."""
        return replace(self, load_model=cache(self.load_model), load_rater=self.load_rater and cache(self.load_rater))

    def prepare(self, reading: Reading) -> Reading:
        return replace(reading, crop=True, profiles=0 if self.style else self.options.profiles or 0)


def run_steps(
    sources: Sequence[Source], reading: Reading, limits: WorkerLimits, captioning: Captioning | None = None
) -> Generator[Paper]:
    """Each source's paper, in the order they are finished."""
    if captioning is None:
        yield from read_papers(sources, reading, limits)
        return
    with closing(read_papers(sources, captioning.prepare(reading), limits, in_turns=not captioning.on_gpu)) as papers:
        yield from caption_papers(papers, captioning)


def caption_papers(papers: Iterable[Paper], captioning: Captioning) -> Iterator[Paper]:
    papers = iter(papers)
    for paper in papers:
        if not paper.records:
            yield paper
            continue
        writer = captioning.writer()
        groups = ((each, paper_targets(each, captioning)) for each in chain([paper], papers))
        for each, captions in writer.write(groups):
            if isinstance(captions, InputError):
                yield replace(each, records=(), profiles=(), error=InputError(each.source.name, captions.cause))
            else:
                yield replace(each, records=tuple(captions), profiles=())


def paper_targets(paper: Paper, captioning: Captioning) -> list["Target"]:
    from capcli.captioning.writer import Target

    if not captioning.style:
        return list(map(Target, paper.records, paper.profiles))
    count = captioning.options.profiles or 0
    return [Target(figure, tuple(similar_profiles(figure, captioning.style, count))) for figure in paper.records]


def read_style(sources: Sequence[Source], reading: Reading, limits: WorkerLimits) -> tuple[Figure, ...]:
    """The captioned figures of an author's earlier papers. Without all of them, the run's captions would differ."""
    if not sources:
        return ()
    whole = replace(reading, selection=Selection(), crop=True, debug=False)
    papers = {paper.source: paper for paper in read_papers(sources, whole, limits)}
    for paper in papers.values():
        if paper.error:
            raise paper.error
    figures = (figure for source in sources for figure in papers[source].records)
    if style := tuple(figure for figure in figures if not is_placeholder(figure.original_caption)):
        return style
    raise UsageError(f"there is no captioned figure to take a style from in {sources[0].name}")
