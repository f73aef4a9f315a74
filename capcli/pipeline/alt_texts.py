"""The step that decides which alt text each figure has in an annotated copy."""

import logging
from dataclasses import fields, replace

from capcli.errors import InputError
from capcli.pipeline.jobs import Paper
from capcli.pipeline.placing import Placed, place_texts
from capcli.pipeline.settings import Settings
from capcli.records import Caption, Described, Figure
from capcli.report.authorship import Author
from capcli.report.edits import Text
from capcli.text.labels import is_placeholder

logger = logging.getLogger("capcli")
NO_PLACE = "has no place for alt text that capcli can write to, so add it by hand"


def choose_alt_texts(paper: Paper, settings: Settings) -> Paper:
    """From the review, or else from what the model wrote."""
    review = settings.review
    placed = place_texts(paper, review) if review else _by_the_model(paper)
    for notice in (*placed.notices, *placed.unused):
        logger.warning("%s: %s", paper.source.name, notice)
    if review and paper.records and not placed.texts:
        why = "for certain" if placed.documents else "by their ids, nor by the file's path, pictures or captions"
        cause = f"{review.path} names none of its figures {why}"
        return Paper(paper.source, error=InputError(paper.source.name, cause))
    records = tuple(_described(paper, each, placed.texts.get(each.id, Text())) for each in paper.records)
    if settings.captions:
        records = tuple(_captioned(paper, each, placed.texts.get(each.id, Text()), settings) for each in records)
    reasons = ((each, _why_kept(paper, each, placed.texts[each.id])) for each in records if each.id in placed.texts)
    kept = [f"{_place(each)} keeps its alt text; {why}." for each, why in reasons if why]
    for notice in kept:
        logger.warning("%s, %s", paper.source.name, notice)
    for record in (each for each in records if not each.alt_text):
        fate = "is left without alt text" if paper.existing_alt_text(record).needs_text else NO_PLACE
        logger.warning("%s, %s %s.", paper.source.name, _place(record), fate)
    return replace(paper, records=records, profiles=(), reviewed_as=placed.documents, unused=(*placed.unused, *kept))


def _by_the_model(paper: Paper) -> Placed:
    texts = {
        each.id: Text(
            (each.alt_text or each.caption) if each.png else None,
            each.model,
            Author.MODEL,
            each.long_description,
            caption=each.caption,
        )
        for each in paper.records
        if isinstance(each, Caption)
    }
    return Placed(texts=texts)


def _described(paper: Paper, figure: Figure, new: Text) -> Described:
    existing = paper.existing_alt_text(figure)
    if not (new.text and (existing.needs_text or new.text == existing.text)):
        new = Text(existing.text, author=Author.DOCUMENT if existing.text else None)
    figure = replace(figure, original_alt_text=existing.text)
    return Described(
        **{each.name: getattr(figure, each.name) for each in fields(Figure)},
        alt_text=new.text,
        model=new.model,
        written_by=new.author and new.author.value,
        approved=new.is_approved,
        long_description=new.long_description if existing.needs_text else None,
    )


def _captioned(paper: Paper, record: Described, new: Text, settings: Settings) -> Described:
    is_new = not is_placeholder(new.caption) and new.caption != record.original_caption
    if is_new and settings.wants_caption(paper, record, is_reviewed=new.is_caption_reviewed):
        return replace(record, caption=new.caption, model=record.model or new.model)
    if (is_new and new.is_caption_reviewed) or (record.label and is_placeholder(record.original_caption)):
        takes_caption = paper.existing_alt_text(record).takes_caption
        why = "there is no new one" if takes_caption else "capcli cannot write to its place"
        logger.warning("%s, %s keeps its caption: %s.", paper.source.name, _place(record), why)
    return record


def _why_kept(paper: Paper, record: Described, new: Text) -> str | None:
    """If the figure has other alt text than the review asks for."""
    if not record.alt_text or record.alt_text == new.text:
        return None
    if new.text:
        return "--replace writes over it"
    return "a blank takes none out of a file" if new.is_blank and paper.existing_alt_text(record).needs_text else None


def _place(figure: Figure) -> str:
    place = f"{figure.file}:{figure.line}, " if figure.file else f"page {figure.page}, " * bool(figure.bbox)
    return f"{place}{figure.name[0].lower()}{figure.name[1:]}"
