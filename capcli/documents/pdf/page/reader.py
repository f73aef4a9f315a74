"""Open a PDF, and read or render its pages."""

import ctypes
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
from capcli.documents.pdf.page.layers import displayed_copy, hidden_objects
from capcli.documents.pdf.page.overlays import Overlay, Place, alone, object_at, overlays_of
from capcli.documents.pdf.page.parts import Ink, Line, Page
from capcli.documents.pdf.page.spans import Text, read_spans
from capcli.documents.pdf.page.watermarks import find_watermarks
from capcli.errors import InputError, PasswordError
from capcli.geometry import Box

STAMP_BAND = 0.1  # of the page, at each edge: where a library stamps its name on a scan


class PdfReader:
    """One open PDF, without its watermarks and the layers that are switched off."""

    def __init__(self, source: str, password: str | None) -> None:
        self.source, self._password = source, password
        try:
            self._pdf = pdfium.PdfDocument(Path(source).absolute(), password=password)
        except pdfium.PdfiumError as error:
            raise _refusal(source, error.err_code, password) from None
        self._loaded: tuple[int, pdfium.PdfPage] | None = None
        self._off: set[int] = set()
        self._watermarks: dict[int, list[Place]] = {}
        self._has_hidden_layers = False

    def close(self) -> None:
        self._pdf.close()

    @property
    def is_tagged(self) -> bool:
        return bool(raw.FPDFCatalog_IsTagged(self._pdf))

    def pages(self) -> list[Page]:
        """Every page, with its text as spans."""
        limits.check_limit(len(self._pdf), limits.MAX_PAGES, "pages")
        if copy := displayed_copy(self.source, self._password):
            self._pdf.close()
            self._pdf, self._loaded, self._has_hidden_layers = pdfium.PdfDocument(copy), None, True
        read = [self._read(number) for number in range(1, len(self._pdf) + 1)]
        self._watermarks = find_watermarks([overlays for _, overlays in read], self._render_alone)
        if self._watermarks:
            self._unload()
        return [self._read(page.number)[0] if page.number in self._watermarks else page for page, _ in read]

    def has_hidden(self, number: int) -> bool:
        """Whether `load` may switch off any of a page's objects."""
        return self._has_hidden_layers or number in self._watermarks

    def load(self, number: int) -> pdfium.PdfPage:
        """A page, with what does not count switched off. It stays loaded until another is."""
        if self._loaded and self._loaded[0] == number:
            return self._loaded[1]
        self._unload()
        self._loaded = number, self._pdf[number - 1]
        page = native.address(self._loaded[1].raw)
        self._off = {object_at(page, place) for place in self._watermarks.get(number, ())}
        if self._has_hidden_layers:
            self._off.update(hidden_objects(native.page_objects(page)))
        for item in self._off:
            native.set_active(item, False)
        return self._loaded[1]

    def _unload(self) -> None:
        if self._loaded:
            self._loaded[1].close()
            self._loaded = None

    def render(self, page: Page, box: Box, scale: float, turn: int = 0) -> Image.Image:
        """The pixels in `box`, at `scale` per point, after `turn` more clockwise quarter turns."""
        with _turned(self.load(page.number), page.turn + turn) as loaded:
            return _pixels(loaded, page.box.turned(turn), box.turned(turn), scale, opaque=True)

    def _render_alone(self, overlay: Overlay, scale: float) -> Image.Image:
        """The whole page as stored, clear but for one overlay."""
        with _turned(self.load(overlay.page), 0) as loaded:
            alone(native.address(loaded.raw), overlay.places)
            image = _pixels(loaded, overlay.sheet, overlay.sheet, scale, opaque=False)
        self._unload()
        return image

    def _read(self, number: int) -> tuple[Page, list[Overlay]]:
        try:
            loaded = self.load(number)
            left, bottom, right, top = loaded.get_bbox()
            sheet, rotation = Box(left, -top, right, -bottom), raw.FPDFPage_GetRotation(loaded) % 4
            graphics = read_graphics(native.address(loaded.raw), sheet, self._off)
            text = _text(loaded, rotation, graphics)
            turn = main_turn(text.spans, rotation)
            if turn != rotation:  # PDFium orders the words of a line as displayed, so show them upright
                text = _text(loaded, turn, graphics)
        except pdfium.PdfiumError:
            raise InputError(self.source, f"the PDF is damaged: page {number} cannot be read") from None
        if not (math.isfinite(sheet.area) and min(sheet.width, sheet.height) >= 1):
            return Page(number, Box(0, 0, 1, 1), (), ()), []
        page = Page(
            number,
            sheet,
            tuple(text.spans),
            tuple(graphics.marks),
            rotation=rotation,
            scanned=_is_scan(sheet, graphics, text.spans, layered=text.is_hidden),
            garbled=text.is_garbled,
            hidden_text=text.is_hidden,
            links=tuple(_links(loaded)) if any(mark.ink is Ink.IMAGE for mark in graphics.marks) else (),
        )
        return page.turned(turn), overlays_of(number, sheet, graphics, text)


def _links(page: pdfium.PdfPage) -> Iterator[Box]:
    place, link, rect = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, place, link):
        if raw.FPDFLink_GetAnnotRect(link, rect):
            (x0, x1), (y0, y1) = sorted((rect.left, rect.right)), sorted((-rect.top, -rect.bottom))
            yield Box(x0, y0, x1, y1)


def _pixels(page: pdfium.PdfPage, sheet: Box, box: Box, scale: float, *, opaque: bool) -> Image.Image:
    width, height = (max(1, math.ceil(side * scale - 1e-3)) for side in (box.width, box.height))
    matrix = raw.FS_MATRIX(scale, 0, 0, scale, (sheet.x0 - box.x0) * scale, (sheet.y0 - box.y0) * scale)
    kind = raw.FPDFBitmap_BGRx if opaque else raw.FPDFBitmap_BGRA
    with closing(pdfium.PdfBitmap.new_native(width, height, kind, rev_byteorder=True)) as bitmap:
        bitmap.fill_rect((255, 255, 255, 255 * opaque), 0, 0, width, height)
        flags = raw.FPDF_REVERSE_BYTE_ORDER | raw.FPDF_RENDER_LIMITEDIMAGECACHE
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, raw.FS_RECTF(0, 0, width, height), flags)
        image: Image.Image = bitmap.to_pil().convert("RGB" if opaque else "RGBA")
    return image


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


def _text(page: pdfium.PdfPage, turn: int, graphics: Graphics) -> Text:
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
