"""The steps from PDFs to figures with alt text, and from those to annotated copies."""

import logging
import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import fields, replace
from pathlib import Path

from capcli import __version__
from capcli.documents.pdf.tagging.parts import AltText, Existing
from capcli.errors import InputError, UsageError
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Copying, Paper, Reading, WorkerLimits
from capcli.pipeline.steps import Captioning, caption_papers
from capcli.pipeline.workers.isolation import IsolatedReader
from capcli.pipeline.workers.pool import read_papers
from capcli.records import Caption, Described, Figure
from capcli.report.edits import Text

logger = logging.getLogger("capcli")


def describe_papers(
    sources: Sequence[Source], reading: Reading, limits: WorkerLimits, captioning: Captioning
) -> Generator[Paper]:
    """The model is asked only about figures that need text."""
    whole: dict[Source, Paper] = {}

    def lacking(papers: Iterable[Paper]) -> Iterator[Paper]:
        for paper in papers:
            whole[paper.source] = paper
            places = [place for place, each in enumerate(paper.records) if _existing(paper, each).needs_text]
            records, profiles = (tuple(some[place] for place in places) for some in (paper.records, paper.profiles))
            yield replace(paper, records=records, profiles=profiles)  # type: ignore[arg-type]

    with closing(read_papers(sources, captioning.prepare(reading), limits, in_turns=not captioning.on_gpu)) as papers:
        for done in caption_papers(lacking(papers), captioning):
            paper, captions = whole.pop(done.source), (each for each in done.records if isinstance(each, Caption))
            texts = {each.id: Text(each.alt_text or each.caption, each.model) for each in captions}
            yield done if done.error else _described(paper, texts)


def take_texts(
    sources: Sequence[Source], reading: Reading, limits: WorkerLimits, given: Mapping[str, Text], file: Path
) -> Generator[Paper]:
    """`given` is by ids in lower case. An annotated copy still answers to its original's ids."""
    with closing(read_papers(sources, replace(reading, inner_ocr=False), limits)) as papers:
        for paper in papers:
            names = {each.id: (each.id, _existing(paper, each).earlier_id or "") for each in paper.records}
            texts = {own: given[name] for own, both in names.items() for name in both[::-1] if name in given}
            if paper.records and not texts:
                cause = f"{file} names none of its figures; an id holds only for the very file that it was made from"
                yield Paper(paper.source, error=InputError(paper.source.name, cause))
            else:
                yield _described(paper, texts)


def _existing(paper: Paper, figure: Figure) -> Existing:
    return paper.survey.figures[figure.id] if paper.survey else Existing()


def _described(paper: Paper, texts: Mapping[str, Text]) -> Paper:
    records = []
    for figure in paper.records:
        existing, new = _existing(paper, figure), texts.get(figure.id, Text(None, None))
        place = f"{paper.source.name}, page {figure.page}, figure {figure.label or 'without a number'}"
        if new.text and not existing.needs_text and new.text != existing.text:
            logger.warning("%s keeps the alt text that it has; --replace writes over it.", place)
        elif not (new.text or existing.text):
            logger.warning("%s is left without alt text.", place)
        chosen = new if new.text and existing.needs_text else Text(existing.text, None)
        values = {each.name: getattr(figure, each.name) for each in fields(Figure)}
        records.append(Described(**values, alt_text=chosen.text, model=chosen.model))
    return replace(paper, records=tuple(records), profiles=())


class Copies:
    """The annotated copies in `out`, which lie as their originals do under the folder that holds them all."""

    def __init__(self, named: Sequence[str], out: Path, reading: Reading, limits: WorkerLimits, reviewed: bool) -> None:
        folders = [_absolute(each) if os.path.isdir(each) else _absolute(each).parent for each in named]
        try:
            self._root = Path(os.path.commonpath(folders))
        except ValueError:
            raise UsageError("annotate takes files from one drive at a time") from None
        self._out, self._reading, self._reviewed = out, reading, reviewed
        self._writer = IsolatedReader(limits)

    def path(self, source: Source) -> Path:
        return self._out / _absolute(source.name).relative_to(self._root)

    def write(self, source: Source, paper: Paper) -> InputError | None:
        assert paper.survey
        texts = {}
        for record in paper.records:
            existing = _existing(paper, record)
            if isinstance(record, Described) and record.alt_text and existing.needs_text:
                origin = f"{self._origin(record)}; added by capcli {__version__}"
                texts[record.id] = AltText(record.alt_text, origin, record.label, existing.earlier_id or record.id)
        copy = self.path(source).absolute()
        partial = copy.with_name(f".{copy.name}.partial")
        copy.parent.mkdir(parents=True, exist_ok=True)
        try:
            error = self._writer.read(source, Copying(self._reading, paper.survey.outline, texts, partial)).error
            if error is None:
                partial.replace(copy)
            return error
        finally:
            partial.unlink(missing_ok=True)

    def close(self) -> None:
        self._writer.stop()

    def _origin(self, record: Described) -> str:
        if record.model is None:
            return "Taken from a file, and possibly machine-written"
        # A copy is passed on, and must not tell of its maker's folders or servers.
        model = record.model.rpartition("#")[2] if "://" in record.model else Path(record.model).name
        name = "behind an API" if "://" in model else model
        return f"Machine-written (model {name}), and " + (
            "taken from a review file" if self._reviewed else "not reviewed"
        )


def _absolute(name: str) -> Path:
    """Links are not followed, so that a copy has the name that the user knows."""
    return Path(os.path.normpath(Path(name).absolute()))
