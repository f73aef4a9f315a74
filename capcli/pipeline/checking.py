"""The step that rates a paper's captions, and for `score` says what each lacks."""

from dataclasses import replace

from capcli.checking.remarks import remarks_on
from capcli.pipeline.jobs import Paper
from capcli.pipeline.models import Models
from capcli.pipeline.options import Command
from capcli.pipeline.settings import Settings
from capcli.records import Caption, Scored, Suggested


def check(paper: Paper, settings: Settings, models: Models) -> Paper:
    rater = models.rater(settings.evaluator) if settings.evaluator and paper.records else None
    records = []
    for figure in paper.records:
        if rater and isinstance(figure, Caption):
            figure = rater.rated(figure, paper.features[figure.id])
        if rater and settings.command is Command.SCORE:
            rating = figure.original_rating or rater.rate(figure, [figure.original_caption or ""])[0]
            kind, remarks = (
                Suggested if isinstance(figure, Caption) else Scored,
                remarks_on(figure, paper.clues[figure.id]),
            )
            figure = kind(**vars(replace(figure, original_rating=rating)), remarks=remarks)
        records.append(figure)
    return replace(paper, records=tuple(records), features={})
