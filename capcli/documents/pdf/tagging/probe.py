"""Ask PDFium where each piece of a page shows, and whether a copy looks the same."""

import io
from collections.abc import Iterable, Sequence, Set
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pikepdf import Dictionary, Name

from capcli.documents.pdf.page import native
from capcli.documents.pdf.page.graphics import FLIP, Matrix, Walk
from capcli.documents.pdf.page.letters import clean
from capcli.documents.pdf.page.parts import SOFT_HYPHEN
from capcli.documents.pdf.tagging.content import END_MARK, MARKS, Content, Piece, copy_form, draw, drawn_names, mark
from capcli.geometry import Box, hull

EVERYWHERE = Box(-1e9, -1e9, 1e9, 1e9)
COMPARED_SIDE = 1000  # pixels


def locate(pdf: pikepdf.Pdf, content: Content, aside: Set[Box]) -> None:
    """Fill in the missing boxes, from a throwaway page on which every piece has a number."""
    pieces: list[Piece] = []
    stream = pdf.make_stream(b"")
    resources = _number(pdf, content, stream, pieces)
    page = Dictionary(
        Type=Name.Page, MediaBox=pikepdf.Page(content.owner).mediabox, Contents=stream, Resources=resources
    )
    file = io.BytesIO()
    with pikepdf.new() as scratch:
        scratch.pages.append(pikepdf.Page(pdf.make_indirect(page)))
        scratch.save(file, compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.none)
    stream.write(b"")
    with closing(pdfium.PdfDocument(file.getvalue())) as numbered, closing(numbered[0]) as loaded:
        _Locator(pieces, aside).visit(native.page_objects(native.address(loaded.raw)), FLIP, EVERYWHERE, 0)


def boxes_aside(page: pdfium.PdfPage) -> frozenset[Box]:
    """Of the objects that the reader has switched off. Their boxes tell them again among the page's instructions."""
    every, shown = _Boxes(), _ShownBoxes()
    for walk in (every, shown):
        walk.visit(native.page_objects(native.address(page.raw)), FLIP, EVERYWHERE, 0)
    return frozenset(map(_rounded, every.boxes)).difference(map(_rounded, shown.boxes))


def differing_pages(original: pdfium.PdfDocument, copy: Path, pages: Iterable[int], password: str | None) -> list[int]:
    """Those of the pages whose pixels or text differ."""
    with closing(pdfium.PdfDocument(copy, password)) as other:
        return [number for number in pages if _appearance(original, number) != _appearance(other, number)]


def texts_within(pdf: pdfium.PdfDocument, number: int, boxes: Sequence[Box]) -> list[str]:
    """For each box, the characters whose middles lie in it."""
    with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as text:
        places, address = range(text.count_chars()), native.address(text.raw)
        left, right, bottom, top = native.per_character(native.char_box, address, places, 4).T
        xs, ys, reference = (left + right) / 2, -(bottom + top) / 2, native.reference(address)
        within = (np.flatnonzero((box.x0 <= xs) & (xs <= box.x1) & (box.y0 <= ys) & (ys <= box.y1)) for box in boxes)
        # A gap in the numbering is a line's end, or a space that PDFium has put elsewhere.
        runs = (np.split(each, np.flatnonzero(np.diff(each) > 1) + 1) for each in within)
        codes = (
            [[min(native.char_code(reference, at), 0x10FFFF) for at in run.tolist()] for run in each] for each in runs
        )
        return [clean(" ".join("".join(map(chr, run)) for run in each)).replace(SOFT_HYPHEN, "-") for each in codes]


def _appearance(pdf: pdfium.PdfDocument, number: int) -> tuple[bytes, str]:
    with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as text:
        pixels = page.render(COMPARED_SIDE / max(*page.get_size(), 1)).to_pil().tobytes()
        return pixels, text.get_text_range()


def _number(pdf: pikepdf.Pdf, content: Content, target: pikepdf.Object, pieces: list[Piece]) -> Dictionary:
    """Write the numbered instructions to `target`, and return the resources that they need."""
    written: list[Any] = []
    forms, done = {}, 0
    for piece in content.pieces:
        written += (content.instructions[at] for at in range(done, piece.first) if content.operators[at] not in MARKS)
        done = piece.last + 1
        if piece.opened:
            forms[name := f"/capcli{piece.last}"] = form = copy_form(pdf, piece.opened.owner)
            form.Resources = _number(pdf, piece.opened, form, pieces)
            written.append(draw(name))
        elif piece.box:
            # Text moves the pen, and a path may clip.
            written += content.instructions[piece.first : done] if content.operators[piece.last] != "Do" else ()
        else:
            written += [mark("/P", {"/MCID": len(pieces)}), *content.instructions[piece.first : done], END_MARK]
            pieces.append(piece)
    target.write(pikepdf.unparse_content_stream(written))
    return content.with_forms(forms, drawn_names(written))


def _rounded(box: Box) -> Box:
    return Box(*(round(side, 1) for side in box))


class _Boxes(Walk):
    def __init__(self) -> None:
        super().__init__(EVERYWHERE)
        self._texts: list[Box] = []

    @property
    def boxes(self) -> list[Box]:
        return [each.box for each in self.found.marks] + self._texts

    def _text(self, item: int, matrix: Matrix, clip: Box | None) -> None:
        if clip and (box := self._bounds(item, matrix, clip)):
            self._texts.append(box)


class _ShownBoxes(_Boxes):
    def visit(self, objects: list[int], matrix: Matrix, window: Box, depth: int) -> None:
        super().visit(list(filter(native.is_active, objects)), matrix, window, depth)


class _Locator(_Boxes):
    def __init__(self, pieces: list[Piece], aside: Set[Box]) -> None:
        super().__init__()
        self._pieces, self._aside, self._is_within = pieces, aside, False

    def visit(self, objects: list[int], matrix: Matrix, window: Box, depth: int) -> None:
        if self._is_within:
            super().visit(objects, matrix, window, depth)
            return
        for item in objects:
            number = native.marked_content_id(item)
            self._is_within = number >= 0
            super().visit([item], matrix, window, depth)
            self._is_within = False
            if number >= 0:
                piece, boxes = self._pieces[number], self.boxes
                piece.box, piece.has_text = hull(boxes) if boxes else None, bool(self._texts)
                piece.is_aside |= bool(self._aside and boxes) and all(_rounded(box) in self._aside for box in boxes)
            self.found.marks.clear()
            self._texts.clear()
