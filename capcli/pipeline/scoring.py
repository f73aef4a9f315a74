"""The steps from files to rated captions with remarks."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache

from capcli.checking.rater import Rater
from capcli.checking.remarks import remarks_on
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Paper, Reading, WorkerLimits
from capcli.pipeline.steps import Captioning, run_steps
from capcli.pipeline.workers.pool import read_papers
from capcli.records import Caption, Clues, Figure, Scored, Suggested


def score_papers(
    sources: Sequence[Source],
    reading: Reading,
    limits: WorkerLimits,
    load_rater: Callable[[], Rater],
    captioning: Captioning | None,
) -> Generator[Paper]:
    """With `captioning`, each figure gets a new caption too."""
    reading, load_rater = replace(reading, clues=True), cache(load_rater)
    if captioning:
        papers = run_steps(sources, reading, limits, replace(captioning, load_rater=load_rater))
    else:
        papers = read_papers(sources, reading, limits, in_turns=True)
    with closing(papers):
        for paper in papers:
            scored = (_scored(each, paper.clues[each.id], load_rater) for each in paper.records)
            yield replace(paper, records=tuple(scored))


def _scored(figure: Figure, clues: Clues, load_rater: Callable[[], Rater]) -> Scored:
    caption = figure.original_caption or ""
    rating = figure.original_rating or load_rater().rate(figure, [caption])[0]
    kind = Suggested if isinstance(figure, Caption) else Scored
    return kind(**vars(replace(figure, original_rating=rating)), remarks=remarks_on(figure, clues))
