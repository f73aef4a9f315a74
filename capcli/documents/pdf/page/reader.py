"""Open a PDF, and read or render its pages."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image

from capcli.documents import limits
from capcli.documents.pdf.page import native
from capcli.documents.pdf.page.graphics import Graphics, covers, read_graphics
from capcli.documents.pdf.page.parts import Ink, Line, Page
from capcli.documents.pdf.page.spans import read_spans
from capcli.errors import InputError, PasswordError
from capcli.geometry import Box

STAMP_BAND = 0.1  # of the page, at each edge: where a library stamps its name on a scan


class PdfReader:
    """One open PDF. The page last used stays loaded, since figures are cropped in page order."""

    def __init__(self, source: str, password: str | None) -> None:
        self.source = source
        try:
            self._pdf = pdfium.PdfDocument(Path(source).absolute(), password=password)
        except pdfium.PdfiumError as error:
            raise _refusal(source, error.err_code, password) from None
        self._loaded: tuple[int, pdfium.PdfPage] | None = None

    def close(self) -> None:
        self._pdf.close()

    @property
    def is_tagged(self) -> bool:
        return bool(raw.FPDFCatalog_IsTagged(self._pdf))

    def pages(self) -> Iterator[Page]:
        """Every page, with its text as spans."""
        limits.check_limit(len(self._pdf), limits.MAX_PAGES, "pages")
        for number in range(1, len(self._pdf) + 1):
            yield self._read(number)

    def render(self, page: Page, box: Box, scale: float, turn: int = 0) -> Image.Image:
        """The pixels in `box`, at `scale` per point, after `turn` more clockwise quarter turns."""
        sheet, box = page.box.turned(turn), box.turned(turn)
        width, height = (max(1, math.ceil(side * scale - 1e-3)) for side in (box.width, box.height))
        matrix = raw.FS_MATRIX(scale, 0, 0, scale, (sheet.x0 - box.x0) * scale, (sheet.y0 - box.y0) * scale)
        bitmap = pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGRx, rev_byteorder=True)
        with closing(bitmap), _turned(self._load(page.number), page.turn + turn) as loaded:
            bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
            flags = raw.FPDF_REVERSE_BYTE_ORDER | raw.FPDF_RENDER_LIMITEDIMAGECACHE
            raw.FPDF_RenderPageBitmapWithMatrix(bitmap, loaded, matrix, raw.FS_RECTF(0, 0, width, height), flags)
            image: Image.Image = bitmap.to_pil().convert("RGB")
        return image

    def _load(self, number: int) -> pdfium.PdfPage:
        if self._loaded and self._loaded[0] != number:
            self._loaded[1].close()
            self._loaded = None
        if not self._loaded:
            self._loaded = number, self._pdf[number - 1]
        return self._loaded[1]

    def _read(self, number: int) -> Page:
        try:
            loaded = self._load(number)
            left, bottom, right, top = loaded.get_bbox()
            sheet, rotation = Box(left, -top, right, -bottom), raw.FPDFPage_GetRotation(loaded) % 4
            graphics = read_graphics(native.address(loaded.raw), sheet)
            spans, hidden = _text(loaded, rotation, graphics)
            turn = main_turn(spans, rotation)
            if turn != rotation:  # PDFium orders the words of a line as displayed, so show them upright
                spans, hidden = _text(loaded, turn, graphics)
        except pdfium.PdfiumError:
            raise InputError(self.source, f"the PDF is damaged: page {number} cannot be read") from None
        if not (math.isfinite(sheet.area) and min(sheet.width, sheet.height) >= 1):
            return Page(number, Box(0, 0, 1, 1), (), ())
        layered = hidden > sum(len(span.text) for span in spans) / 2
        scanned = _is_scan(sheet, graphics, spans, layered=layered)
        page = Page(number, sheet, tuple(spans), tuple(graphics.marks), 0, rotation, scanned, layered)
        return page.turned(turn)


def main_turn(lines: Iterable[Line], default: int) -> int:
    """The turn that makes most of the text upright."""
    letters = Counter({default: 0})
    for line in lines:
        letters[line.turn] += len(line.text)
    return max(letters, key=letters.__getitem__)


@contextmanager
def _turned(page: pdfium.PdfPage, turn: int) -> Iterator[pdfium.PdfPage]:
    rotation = raw.FPDFPage_GetRotation(page)
    raw.FPDFPage_SetRotation(page, turn % 4)
    try:
        yield page
    finally:
        raw.FPDFPage_SetRotation(page, rotation)


def _text(page: pdfium.PdfPage, turn: int, graphics: Graphics) -> tuple[list[Line], int]:
    with _turned(page, turn), closing(page.get_textpage()) as text_page:
        return read_spans(text_page.raw, graphics)


def _is_scan(sheet: Box, graphics: Graphics, spans: list[Line], *, layered: bool) -> bool:
    """Whether images fill the page, and any text on it is a hidden layer or a stamp."""
    images = [mark.box for mark in graphics.marks if mark.ink is Ink.IMAGE]
    if not images:
        return False
    if layered:
        return sum(box.area for box in images) > sheet.area / 2
    inside = sheet.padded(-STAMP_BAND * min(sheet.width, sheet.height))
    filled = covers(Box(0, 0, sum(box.area for box in images), 1), sheet)
    return filled and not any(span.box.share_in(inside) > 0.5 for span in spans)


def _refusal(source: str, code: int | None, password: str | None) -> InputError:
    if code == raw.FPDF_ERR_PASSWORD:
        cause = "the password is wrong" if password else "the PDF is locked: give its password with --password"
        return PasswordError(source, cause)
    if code == raw.FPDF_ERR_SECURITY:
        return PasswordError(source, "the PDF is locked by a scheme that no password opens, such as DRM")
    return InputError(source, "the PDF is damaged or incomplete")
