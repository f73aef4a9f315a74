"""The step that decides which alt text each figure has in an annotated copy."""

import logging
from dataclasses import fields, replace

from capcli.errors import InputError
from capcli.pipeline.jobs import Paper
from capcli.records import Caption, Described, Figure
from capcli.report.edits import Review, Text

logger = logging.getLogger("capcli")


def choose_alt_texts(paper: Paper, review: Review | None) -> Paper:
    """From the review, or else from what the model wrote. An annotated copy still answers to its original's ids."""
    if review is None:
        captions = (each for each in paper.records if isinstance(each, Caption))
        texts = {each.id: Text(each.alt_text or each.caption, each.model) for each in captions}
    else:
        names = {each.id: (paper.existing_alt_text(each).earlier_id or "", each.id) for each in paper.records}
        texts = {own: review.texts[name] for own, both in names.items() for name in both if name in review.texts}
        if paper.records and not texts:
            cause = f"{review.path} names none of its figures; an id holds only for the very file that it was made from"
            return Paper(paper.source, error=InputError(paper.source.name, cause))
    records = (_described(paper, each, texts.get(each.id, Text(None, None))) for each in paper.records)
    return replace(paper, records=tuple(records), profiles=())


def _described(paper: Paper, figure: Figure, new: Text) -> Described:
    existing = paper.existing_alt_text(figure)
    place = f"{paper.source.name}, page {figure.page}, {figure.name[0].lower()}{figure.name[1:]}"
    if new.text and not existing.needs_text and new.text != existing.text:
        logger.warning("%s keeps the alt text that it has; --replace writes over it.", place)
    elif not (new.text or existing.text):
        logger.warning("%s is left without alt text.", place)
    chosen = new if new.text and existing.needs_text else Text(existing.text, None)
    values = {each.name: getattr(figure, each.name) for each in fields(Figure)}
    return Described(**values, alt_text=chosen.text, model=chosen.model)
