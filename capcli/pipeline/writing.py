"""The step that gives a paper's figures their new captions and alt text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from capcli.captioning.prompt.profiles import similar_profiles
from capcli.errors import InputError, UsageError
from capcli.pipeline.jobs import Paper
from capcli.pipeline.models import Models
from capcli.pipeline.options import Command
from capcli.pipeline.selection import Selection
from capcli.pipeline.settings import Settings
from capcli.pipeline.tally import Stage, Tally
from capcli.pipeline.workers.pool import read_papers
from capcli.records import Caption, Figure
from capcli.text.labels import is_placeholder

if TYPE_CHECKING:
    from capcli.captioning.writer import Target


def write(
    papers: Iterable[Paper | None], settings: Settings, style: Sequence[Figure], models: Models, tally: Tally
) -> Iterator[Paper]:
    """Batches run across papers, so the next one may be taken before this one is given back, but not past a `None`."""
    if settings.captioner is None:
        yield from filter(None, papers)
        return
    groups = ((paper, targets(paper, style, settings)) if paper else None for paper in papers)
    for first, wanted in filter(None, groups):
        if not wanted:
            yield first
            continue
        with tally.loading():
            writer = models.captioner(settings.captioner).writer(settings.prompt)
        for paper, written in writer.write(chain([(first, wanted)], groups), partial(tally.add, Stage.WRITTEN)):
            if isinstance(written, InputError):
                yield Paper(paper.source, error=InputError(paper.source.name, written.cause))
                continue
            captions = {each.caption.id: _only_what_was_seen(each.caption) for each in written}
            records = tuple(captions.get(each.id, each) for each in paper.records)
            features = {each.caption.id: each.features for each in written}
            yield replace(paper, records=records, profiles=(), features=features)


def _only_what_was_seen(caption: Caption) -> Caption:
    """Without a picture, a description would be made up."""
    return caption if caption.png else replace(caption, alt_text=None, long_description=None)


def targets(paper: Paper, style: Sequence[Figure], settings: Settings) -> list["Target"]:
    """Without the figures that `annotate` leaves as they are."""
    from capcli.captioning.writer import Target

    count, needs_picture = settings.prompt.profiles, settings.command is Command.ANNOTATE
    return [
        Target(figure, tuple(similar_profiles(figure, style, count)) if style else profiles, paper.front_matter)
        for figure, profiles in zip(paper.records, paper.profiles, strict=True)
        if (paper.existing_alt_text(figure).needs_text and (figure.png or not needs_picture))
        or settings.wants_caption(paper, figure)
    ]


def read_style(settings: Settings) -> tuple[Figure, ...]:
    """The captioned figures of an author's earlier papers. Without all of them, the run's captions would differ."""
    if not settings.style:
        return ()
    whole = replace(settings.reading, selection=Selection())
    papers = {paper.source: paper for paper in read_papers(settings.style, whole, settings.limits)}
    for paper in papers.values():
        if paper.error:
            raise paper.error
    figures = (figure for source in settings.style for figure in papers[source].records)
    if style := tuple(figure for figure in figures if not is_placeholder(figure.original_caption)):
        return style
    raise UsageError(f"there is no captioned figure to take a style from in {settings.style[0].name}")
