"""The step that reads one file: its figures, their crops and panels, and what the later steps need to know of it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from capcli.captioning.prompt.profiles import nearest_profiles
from capcli.documents.document import Document
from capcli.documents.identity import identify_document
from capcli.documents.opening import open_document
from capcli.documents.pdf.contents.crops import png_bytes
from capcli.errors import CapcliError
from capcli.panel import Panel
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Paper, Reading
from capcli.pipeline.tally import Stage
from capcli.records import Figure


class _Read(NamedTuple):
    panels: tuple[Panel, ...] | None
    debug_picture: bytes | None = None
    problem: str | None = None


def read_paper(source: Source, reading: Reading, count: Callable[[Stage, int], None] = lambda *_: None) -> Paper:
    with open_document(source.path, reading.options) as document:
        figures = document.figures
        survey = document.survey(reading.replacing) if reading.replacing else None

        @cache
        def complete(figure: Figure) -> Figure:
            return replace(document.complete(figure, crop=reading.crop, ocr=reading.inner_ocr), source=source.name)

        selected = reading.selection.among(figures)
        count(Stage.FOUND, len(selected))
        read = {}
        for figure in selected:
            read[figure] = _read_panels(document, figure, complete(figure), reading)
            count(Stage.READ, 1)
        profiles = [nearest_profiles(figure, figures, reading.profiles) for figure in selected]
        return Paper(
            source,
            figures[0].document if figures else identify_document(Path(source.path)),
            tuple(replace(complete(figure), panels=each.panels) for figure, each in read.items()),
            tuple(tuple(map(complete, each)) for each in profiles),
            tuple(document.debug_pages()) if reading.debug else (),
            clues={figure.id: document.clues(figure) for figure in selected if reading.clues},
            survey=survey,
            debug_figures={figure.id: each.debug_picture for figure, each in read.items() if each.debug_picture},
            notices=(*document.notices, *(each.problem for each in read.values() if each.problem)),
            front_matter=document.front_matter(),
            unselected=tuple(figure for figure in figures if survey and figure not in selected),
        )


def _read_panels(document: Document, figure: Figure, whole: Figure, reading: Reading) -> _Read:
    """A Word chart has its panels already, from the data in its file."""
    if not reading.panels or whole.panels is not None:
        return _Read(whole.panels)
    from capcli.panels.debug import draw_reading
    from capcli.panels.reader import for_record, read_sheet

    try:
        sheet = document.sheet(figure)
        panels = read_sheet(sheet, reading.options)
        return _Read(for_record(panels, sheet), png_bytes(draw_reading(sheet, panels)) if reading.debug else None)
    except (CapcliError, MemoryError):
        raise
    except Exception as error:  # One odd drawing must not cost its paper's captions.
        return _Read((), problem=f"{figure.name} could not be measured ({type(error).__name__}: {error}).")
