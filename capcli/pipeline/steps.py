"""The steps from files to stored records. Every command and the API run this one function."""

import logging
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Protocol, TypeVar

from capcli.pipeline.alt_texts import choose_alt_texts
from capcli.pipeline.checking import check
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Paper
from capcli.pipeline.models import Models
from capcli.pipeline.options import Command
from capcli.pipeline.settings import Settings
from capcli.pipeline.tally import Tally
from capcli.pipeline.workers.cluster import run_on_cluster
from capcli.pipeline.workers.pool import read_ahead, read_in_turns
from capcli.pipeline.writing import read_style, write

logger = logging.getLogger("capcli")

Kept_co = TypeVar("Kept_co", covariant=True)


class Store(Protocol[Kept_co]):
    @property
    def pending(self) -> Sequence[Source]:
        """The inputs that it has no records of."""

    def keep(self, paper: Paper) -> Kept_co: ...


def run_steps(
    settings: Settings, store: Store[Kept_co], models: Models | None = None, tally: Tally | None = None
) -> Generator[Kept_co]:
    """Read, write, check and store each pending paper. They come in the order that they are finished."""
    if not store.pending:
        return
    style, models, tally = read_style(settings), models or Models(), tally or Tally()
    source: Generator[Paper | None]
    if settings.ray:
        source = papers = run_on_cluster(settings.ray, store.pending, settings, style)
    else:
        settings = replace(settings, captioner=settings.captioner and settings.captioner.for_papers(len(store.pending)))
        source = _read(store.pending, settings, tally)
        written = write(source, settings, style, models, tally)
        papers = (check(paper, settings, models, tally) for paper in written)
    with closing(source):
        for paper in papers:
            for notice in paper.notices:
                logger.warning("%s: %s", paper.source.name, notice)
            is_annotated = settings.command is Command.ANNOTATE and not paper.error
            yield store.keep(choose_alt_texts(paper, settings) if is_annotated else paper)


def _read(sources: Sequence[Source], settings: Settings, tally: Tally) -> Generator[Paper | None]:
    if not settings.shares_cores:
        return read_ahead(sources, settings.reading, settings.limits, tally)
    batch = settings.captioner.figures_at_once if settings.captioner else 1
    return read_in_turns(sources, settings.reading, settings.limits, tally, batch)
