"""Set a tile as a PDF of one page, in which vector graphics stay vectors."""

import ctypes
import io
from functools import cached_property
from importlib.metadata import distribution
from pathlib import Path

import pikepdf
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image

from capcli.documents.manuscript.tiles import Outline, Text, Tile, VectorPage
from capcli.geometry import Box, hull

LONGEST_SIDE = 500.0  # points, as of a figure across a page
FONT = "matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf"
MARGIN = 2.0
PIXELS_PER_POINT = 4  # kept of a raster graphic: about 300 to the inch
BASELINE = 0.3  # ems under the middle of a line


def write_collage(tile: Tile, path: Path) -> None:
    whole = hull(piece.box for piece in tile.pieces)
    tile = Tile(whole.width, whole.height, tuple(tile.at(-whole.x0, -whole.y0)))
    tile = tile.scaled(LONGEST_SIDE / max(tile.width, tile.height, 1))
    collage = _Collage(tile.width + 2 * MARGIN, tile.height + 2 * MARGIN)
    for box, content in tile.at(MARGIN, MARGIN):
        upwards = Box(box.x0, collage.height - box.y1, box.x1, collage.height - box.y0)
        if isinstance(content, Text):
            collage.add_text(content, upwards)
        elif isinstance(content, Outline):
            collage.add_outline(content, upwards)
        elif box.area and isinstance(content, VectorPage):
            collage.add_page(content, upwards)
        elif box.area and isinstance(content, Image.Image):
            collage.add_image(content, upwards)
    collage.save(path)


class _Collage:
    """Here y grows upwards."""

    def __init__(self, width: float, height: float) -> None:
        self.height, self._pdf = height, pdfium.PdfDocument.new()
        self._page = self._pdf.new_page(width, height)

    def add_page(self, source: VectorPage, box: Box) -> None:
        width, height = source.pdf.get_page_size(source.index_in_file)
        form = source.pdf.page_as_xobject(source.index_in_file, self._pdf).as_pageobject()
        form.transform(pdfium.PdfMatrix(box.width / width, 0, 0, box.height / height, box.x0, box.y0))
        self._page.insert_obj(form)

    def add_image(self, image: Image.Image, box: Box) -> None:
        small = image.copy()
        small.thumbnail((max(1, box.width * PIXELS_PER_POINT), max(1, box.height * PIXELS_PER_POINT)))
        placed = pdfium.PdfImage.new(self._pdf)
        placed.set_bitmap(pdfium.PdfBitmap.from_pil(small))
        placed.set_matrix(pdfium.PdfMatrix(box.width, 0, 0, box.height, box.x0, box.y0))
        self._page.insert_obj(placed)

    def add_text(self, line: Text, box: Box) -> None:
        text = raw.FPDFPageObj_CreateTextObj(self._pdf, self._font, line.size)
        letters = ctypes.create_string_buffer(f"{line.text}\0".encode("utf-16-le", "replace"))
        raw.FPDFText_SetText(text, ctypes.cast(letters, raw.FPDF_WIDESTRING))
        left, _, right, _ = sides = [ctypes.c_float() for _ in range(4)]
        raw.FPDFPageObj_GetBounds(text, *sides)
        x, y = box.centre_x - (left.value + right.value) / 2, box.centre_y - BASELINE * line.size
        raw.FPDFPageObj_Transform(text, 1, 0, 0, 1, x, y)
        raw.FPDFPage_InsertObject(self._page, text)

    def add_outline(self, outline: Outline, box: Box) -> None:
        first, *rest = ((box.x0 + x * box.width, box.y1 - y * box.height) for x, y in outline.points)
        path = raw.FPDFPageObj_CreateNewPath(*first)
        for point in rest:
            raw.FPDFPath_LineTo(path, *point)
        if outline.closed:
            raw.FPDFPath_Close(path)
        raw.FPDFPageObj_SetStrokeColor(path, *(outline.stroke or (0, 0, 0)), 255)
        raw.FPDFPageObj_SetFillColor(path, *(outline.fill or (0, 0, 0)), 255)
        filling = raw.FPDF_FILLMODE_WINDING if outline.fill else raw.FPDF_FILLMODE_NONE
        raw.FPDFPath_SetDrawMode(path, filling, outline.stroke is not None)
        raw.FPDFPage_InsertObject(self._page, path)

    def save(self, path: Path) -> None:
        self._page.gen_content()
        self._pdf.save(stored := io.BytesIO())
        self._pdf.close()
        with pikepdf.open(stored) as pdf:
            # A page starts in grey, and Macs rely on that. PDFium leaves its forms in RGB, which turns white black.
            for form in pdf.pages[0].form_xobjects.values():
                form.write(b"0 g 0 G\n" + form.read_bytes())
            pdf.save(path, compress_streams=False)

    @cached_property
    def _font(self) -> object:
        """matplotlib's, since the fonts that PDFium brings have no Greek."""
        data = Path(str(distribution("matplotlib").locate_file(FONT))).read_bytes()
        letters = (ctypes.c_uint8 * len(data)).from_buffer_copy(data)
        return raw.FPDFText_LoadFont(self._pdf, letters, len(data), raw.FPDF_FONT_TRUETYPE, True)
