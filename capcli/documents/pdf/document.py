"""Give the figures of a PDF as records."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from capcli.documents.annotation import Replacing, Survey
from capcli.documents.front_matter import FrontMatter
from capcli.documents.options import OcrEngine, ReadOptions
from capcli.documents.pdf.analysis import Found, analyse
from capcli.documents.pdf.contents import crops, inner_text
from capcli.documents.pdf.contents.legends import key_entries
from capcli.documents.pdf.context.front_matter import front_matter
from capcli.documents.pdf.debug import draw_page
from capcli.documents.pdf.page.reader import PdfReader
from capcli.documents.pdf.page.unread import readable_pages
from capcli.documents.pdf.sheet.source import sheet_of
from capcli.documents.pdf.tagging.outline import outline_of
from capcli.documents.sheet import Sheet
from capcli.errors import InputError
from capcli.records import Clues, Figure, document_id, figure_id


class PdfDocument:
    """A PDF, laid out as a whole, since captions and citations may lie far from their figures."""

    notices: tuple[str, ...] = ()

    def __init__(self, reader: PdfReader, options: ReadOptions) -> None:
        self._reader, self._options = reader, options
        self.analysis = analyse(readable_pages(reader, options), reader.render)
        self._found: dict[str, Found] = {}
        self._last_sheet: dict[str, Sheet] = {}
        name, places = document_id(Path(reader.source)), Counter[int]()
        for found in self.analysis.figures:
            places[found.page.number] += 1
            key = figure_id(name, found.page.number, places[found.page.number])
            self._found[key] = replace(found, box=crops.tight_box(found, reader))
        self.figures = tuple(_record(found, key, name, reader.source) for key, found in self._found.items())

    def complete(self, figure: Figure, *, crop: bool, ocr: bool) -> Figure:
        found = self._found[figure.id]
        figure = replace(figure, original_alt_text=self._alt_texts.get(figure.id))
        if ocr and self._options.ocr != OcrEngine.NONE and inner_text.needs_ocr(found):
            figure = inner_text.with_ocr(figure, self.sheet(figure), self._options)
        if not crop:
            return figure
        image = crops.render(found, self._reader, crops.crop_scale(found.box), found.turn)
        return replace(figure, png=crops.png_bytes(image))

    @cached_property
    def _alt_texts(self) -> dict[str, str | None]:
        # A file that `annotate` refuses, such as a signed one, still has figures.
        with suppress(InputError):
            if self._reader.is_tagged:
                return {name: each.text for name, each in self.survey(Replacing.NOTHING).figures.items()}
        return {}

    def sheet(self, figure: Figure) -> Sheet:
        if figure.id not in self._last_sheet:
            self._last_sheet = {figure.id: sheet_of(self._found[figure.id], self._reader)}
        return self._last_sheet[figure.id]

    def clues(self, figure: Figure) -> Clues:
        found = self._found[figure.id]
        return Clues(tuple(key_entries(found)), found.context.is_cited, figure.id in self._without_alt_text)

    @cached_property
    def _without_alt_text(self) -> set[str]:
        """Only a tagged PDF has a place for it. A signed one could not be given any."""
        with suppress(InputError):
            if self._reader.is_tagged:
                return {name for name, each in self.survey(Replacing.NOTHING).figures.items() if each.needs_text}
        return set()

    def front_matter(self) -> FrontMatter:
        return front_matter(self.analysis)

    def survey(self, replacing: Replacing) -> Survey:
        from capcli.documents.pdf.tagging.copy import survey

        outline = outline_of(self.analysis, self._found, self._reader)
        return survey(self._reader.source, self._options.password, outline, replacing)

    def debug_pages(self) -> Iterator[tuple[int, bytes]]:
        for scene in self.analysis.scenes:
            figures = [found for found in self._found.values() if found.page.number == scene.page.number]
            yield scene.page.number, crops.png_bytes(draw_page(scene, figures, self._reader))


def _record(found: Found, key: str, document: str, source: str) -> Figure:
    x0, y0, x1, y1 = (round(side, 1) + 0.0 for side in found.page.displayed(found.box))
    return Figure(
        id=key,
        document=document,
        source=source,
        page=found.page.number,
        bbox=(x0, y0, x1, y1),
        label=found.label,
        label_word=found.captions[0].label.label_word if found.captions else None,
        original_caption=found.caption,
        mentions=found.context.mentions,
        paragraphs=found.context.paragraphs,
        ocr=inner_text.typeset_text(found),
    )
