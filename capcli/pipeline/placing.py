"""Find the rows of a review that are about one paper, and the figure of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath
from textwrap import shorten

from capcli.pipeline.jobs import Paper
from capcli.records import Figure
from capcli.report import matching
from capcli.report.edits import Review, Reviewed, Text
from capcli.report.fingerprint import fingerprint
from capcli.report.traits import Traits

QUOTED_CHARACTERS, NAMED_FIGURES = 60, 3


@dataclass(frozen=True)
class Placed:
    documents: tuple[str, ...] = ()
    """Those of the review that the paper is, or is a version of."""
    texts: dict[str, Text] = field(default_factory=dict)
    """By the id that each figure has now."""
    unused: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()


def place_texts(paper: Paper, review: Review) -> Placed:
    figures = [*paper.records, *paper.unselected]
    originals = (Traits(paper.existing_alt_text(each).earlier_id or "").document for each in figures)
    for document in (paper.document, *originals):
        if document and document in review.documents:
            return _in_same_file(paper, figures, review.documents[document], document)
    return _in_other_version(paper, figures, review)


def _in_same_file(paper: Paper, figures: Sequence[Figure], rows: Sequence[Reviewed], document: str) -> Placed:
    """An annotated copy has its original's pages, and still answers to its ids."""
    known = {}
    for figure in figures:
        earlier = paper.existing_alt_text(figure).earlier_id or ""
        name = earlier if earlier.startswith(document) else document + figure.id.removeprefix(figure.document)
        known[replace(Traits.of_figure(figure), id=name)] = figure
    pairs = matching.in_same_file([row.traits for row in rows], list(known))
    texts = {known[pairs[row.traits]].id: row.text for row in rows if row.traits in pairs}
    return Placed((document,), texts, _unused(rows, pairs, known))


def _in_other_version(paper: Paper, figures: Sequence[Figure], review: Review) -> Placed:
    pictured = (replace(each, fingerprint=fingerprint(each.png) if each.png else None) for each in figures)
    known = {Traits.of_figure(each): each for each in pictured}
    if not (documents := _versions(paper, list(known), review)):
        return Placed()
    rows = [row for document in documents for row in review.documents[document]]
    reviewed = [row.traits for row in rows]
    pairs = matching.in_other_version(reviewed, list(known))
    by_label = matching.by_label_alone(reviewed, list(known), pairs)
    pairs |= by_label
    notices = [f"it is not the very file that was reviewed; {len(pairs)} of its {len(known)} figures were found again."]
    if by_label:
        names = ", ".join(known[each].name for each in by_label.values())
        notices.append(f"the review knows these only by their numbers, so check that none has moved: {names}.")
    texts = {}
    for row in (row for row in rows if row.traits in pairs):
        figure = pairs[row.traits]
        texts[figure.id] = row.text
        if row.text.text and matching.picture_differs(row.traits, figure):
            notices.append(f"{known[figure].name} looks different than when it was reviewed: read its text again.")
            # What was approved is a text beside another picture.
            texts[figure.id] = Text() if review.only_approved else replace(row.text, is_approved=False)
    return Placed(documents, texts, _unused(rows, pairs, known), tuple(notices))


def _versions(paper: Paper, figures: Sequence[Traits], review: Review) -> tuple[str, ...]:
    """The reviewed documents that lay where the paper lies, or else those that have its figures."""
    if at_path := review.documents_with([paper.source.path]):
        return at_path
    name, found = _file_name(paper.source.name), list[str]()
    for document in review.documents_with(each for figure in figures for each in figure.contents):
        rows = [row.traits for row in review.documents[document]]
        has_same_name = any(_file_name(row.source or "") == name for row in rows)
        if matching.is_other_version(rows, figures, has_same_name=has_same_name):
            found.append(document)
    return tuple(found)


def _unused(rows: Sequence[Reviewed], pairs: matching.Pairs, figures: Mapping[Traits, Figure]) -> tuple[str, ...]:
    taken = set(pairs.values())
    free = {traits: figure for traits, figure in figures.items() if traits not in taken}
    return tuple(_why_unused(row, free) for row in rows if row.text.text and row.traits not in pairs)


def _why_unused(row: Reviewed, free: Mapping[Traits, Figure]) -> str:
    is_same_file = any(each.document == row.traits.document for each in free)
    near = [figure for traits, figure in free.items() if traits.page == row.traits.page or not is_same_file]
    names = " or ".join(f"{each.name} on page {each.page} (id {each.id})" for each in near[:NAMED_FIGURES])
    why = f"it may be about {names}, but nothing shows that" if near else "its figure is no longer found"
    return f'{row.where} ("{shorten(row.text.text or "", QUOTED_CHARACTERS, placeholder="...")}") is not used: {why}.'


def _file_name(source: str) -> str:
    return PureWindowsPath(source).name.casefold()
