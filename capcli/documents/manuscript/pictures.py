"""A figure's picture, from a lone raster graphic, a collage or the compiled PDF."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from typing import Protocol

from PIL import Image

from capcli.documents.manuscript.collage import write_collage
from capcli.documents.manuscript.tiles import Tile
from capcli.documents.options import ReadOptions
from capcli.documents.pdf.analysis import Found
from capcli.documents.pdf.contents import crops, inner_text
from capcli.documents.pdf.contents.legends import key_entries
from capcli.documents.pdf.context.mentions import Context
from capcli.documents.pdf.document import PdfDocument
from capcli.documents.pdf.layout.lines import with_lines
from capcli.documents.pdf.page.reader import PdfReader
from capcli.documents.pdf.sheet.source import sheet_of
from capcli.documents.sheet import Sheet, image_sheet
from capcli.records import Figure
from capcli.text.labels import is_placeholder
from capcli.text.words import words

SAME_CAPTION = 0.7  # share of their words; formulas and references read differently in a PDF


class Picture(Protocol):
    def complete(self, figure: Figure, *, crop: bool, ocr: bool) -> Figure: ...

    def sheet(self) -> Sheet: ...

    def legend(self) -> Sequence[str]: ...


def picture_of(tile: Tile, figure: Figure, options: ReadOptions, scratch: Path, stack: ExitStack) -> Picture:
    if len(tile.pieces) == 1 and isinstance(image := tile.pieces[0].content, Image.Image):
        return RasterPicture(image, options)
    path = scratch / f"{figure.id}.pdf"
    write_collage(tile, path)
    reader = stack.enter_context(closing(PdfReader(str(path), None)))
    (page,) = reader.pages()
    page = with_lines(replace(page.turned(-page.turn % 4), scanned=False))
    found = Found(page, page.box, 0, figure.label, figure.original_caption, (), Context(), page.lines)
    return CollagePicture(found, reader, options)


@dataclass(frozen=True)
class RasterPicture:
    image: Image.Image
    options: ReadOptions

    def complete(self, figure: Figure, *, crop: bool, ocr: bool) -> Figure:
        figure = inner_text.with_ocr(figure, self.sheet(), self.options) if ocr else figure
        small = self.image.copy()
        small.thumbnail((crops.CROP_SIDE, crops.CROP_SIDE))
        return replace(figure, png=crops.png_bytes(small)) if crop else figure

    def sheet(self) -> Sheet:
        return self._sheet

    @cached_property
    def _sheet(self) -> Sheet:
        return image_sheet(self.image)

    def legend(self) -> Sequence[str]:
        return ()


@dataclass(frozen=True)
class CollagePicture:
    found: Found
    reader: PdfReader
    options: ReadOptions

    def complete(self, figure: Figure, *, crop: bool, ocr: bool) -> Figure:
        figure = replace(figure, ocr=inner_text.typeset_text(self.found))
        if ocr and inner_text.needs_ocr(self.found):
            figure = inner_text.with_ocr(figure, self.sheet(), self.options)
        if not crop:
            return figure
        image = crops.render(self.found, self.reader, crops.crop_scale(self.found.box), 0)
        return replace(figure, png=crops.png_bytes(image))

    def sheet(self) -> Sheet:
        return self._sheet

    @cached_property
    def _sheet(self) -> Sheet:
        return sheet_of(self.found, self.reader)

    def legend(self) -> Sequence[str]:
        return key_entries(self.found)


@dataclass(frozen=True)
class CompiledPicture:
    pdf: PdfDocument
    printed: Figure

    def complete(self, figure: Figure, *, crop: bool, ocr: bool) -> Figure:
        whole = self.pdf.complete(self.printed, crop=crop, ocr=ocr)
        return replace(figure, ocr=whole.ocr, png=whole.png)

    def sheet(self) -> Sheet:
        return self.pdf.sheet(self.printed)

    def legend(self) -> Sequence[str]:
        return self.pdf.clues(self.printed).legend


def as_printed(figure: Figure, figures: Sequence[Figure], printed: Sequence[Figure]) -> Figure | None:
    """The same figure in the compiled PDF. That may be older than the source, so a number alone is not trusted."""
    if not is_placeholder(figure.original_caption):
        best = max(printed, key=lambda each: (_likeness(figure, each), each.name == figure.name), default=None)
        if best and _likeness(figure, best) >= SAME_CAPTION and _is_best_for(best, figure, figures):
            return best
    numbered = [each for each in printed if figure.label and each.name == figure.name]
    return numbered[0] if len(numbered) == 1 and _numbers_hold(figures, printed) else None


def _is_best_for(printed: Figure, figure: Figure, figures: Sequence[Figure]) -> bool:
    return printed.name == figure.name or all(
        _likeness(other, printed) < _likeness(figure, printed) for other in figures if other is not figure
    )


def _numbers_hold(figures: Sequence[Figure], printed: Sequence[Figure]) -> bool:
    """Whether the two end on the same number, and no caption has moved to another."""
    own, theirs = ([each for each in some if each.label] for some in (figures, printed))
    if own[-1].name not in {each.name for each in theirs} or {each.name for each in theirs} - {
        each.name for each in own
    }:
        return False
    written = [each for each in own if not is_placeholder(each.original_caption)]
    alike = ((one, [each.name for each in theirs if _likeness(one, each) >= SAME_CAPTION]) for one in written)
    return all(one.name in names for one, names in alike if names)


def _likeness(one: Figure, other: Figure) -> float:
    return SequenceMatcher(None, words(one.original_caption or ""), words(other.original_caption or ""), False).ratio()
