"""The step that checks a paper's texts against its figures and rates them. For `score`, it says what each lacks."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from capcli.checking.contradictions import capped, contradicted
from capcli.checking.remarks import remarks_on
from capcli.pipeline.jobs import Paper
from capcli.pipeline.models import Models
from capcli.pipeline.options import Command
from capcli.pipeline.settings import Settings
from capcli.pipeline.tally import Stage, Tally
from capcli.records import Caption, Figure, Scored, Suggested

if TYPE_CHECKING:
    from capcli.checking.rater import Rater


def check(paper: Paper, settings: Settings, models: Models, tally: Tally) -> Paper:
    with tally.loading():
        rater = models.rater(settings.evaluator) if settings.evaluator and paper.records else None
    records = list(paper.records)
    if rater:
        for place, each in enumerate(paper.records):
            records[place] = _rated(each, rater, paper.features.get(each.id))
            tally.add(Stage.RATED)
    if settings.command is Command.SCORE:
        records = [_scored(each, paper, 1.0 if rater else None) for each in records]
    else:
        records = [_marked(each, *_written(each, settings)) if isinstance(each, Caption) else each for each in records]
    return replace(paper, records=tuple(records), features={})


def _written(record: Caption, settings: Settings) -> tuple[str | None, ...]:
    """Only a model that follows instructions writes the long description. Otherwise it is the panels in words."""
    return record.caption, record.alt_text, record.long_description if settings.prompt.instructed else None


def _rated(figure: Figure, rater: "Rater", features: Any) -> Figure:
    """A new caption has the author's rated beside it only if there is one."""
    texts = {"original_rating": figure.original_caption or ""}
    if isinstance(figure, Caption):
        texts = {name: text for name, text in ({"rating": figure.caption} | texts).items() if text}
    ratings = rater.rate(figure, texts.values(), features if rater.shares_vision else None)
    faults = (contradicted(text, figure.panels or ()) for text in texts.values())
    values: dict[str, Any] = dict(zip(texts, map(capped, ratings, faults), strict=True))
    return replace(figure, **values)


def _marked(figure: Figure, *texts: str | None) -> Figure:
    found = (each for text in texts for each in contradicted(text or "", figure.panels or ()))
    return replace(figure, contradictions=tuple(dict.fromkeys(map(str, found))))


def _scored(figure: Figure, paper: Paper, lowest: float | None) -> Scored:
    remarks = remarks_on(figure, paper.clues[figure.id], [each for each in paper.records if each.id != figure.id])
    checked = replace(_marked(figure, figure.original_caption), original_rating=figure.original_rating or lowest)
    return (Suggested if isinstance(figure, Caption) else Scored)(
        **vars(checked),
        remarks=tuple(each.text for each in remarks),
        remark_kinds=tuple(each.kind.value for each in remarks),
    )
