"""Open a graphic file as a tile of its own size, trimmed and turned."""

from pathlib import Path

import pypdfium2 as pdfium
from PIL import Image

from capcli.documents.images import FORMATS, open_image
from capcli.documents.limits import MAX_FILE_BYTES, PastLimitError, check_limit
from capcli.documents.manuscript.tiles import NoPictureError, Tile, VectorPage
from capcli.errors import InputError
from capcli.geometry import Box

POINTS_PER_INCH = 72
WHOLE = Box(0, 0, 1, 1)
"""Parts of a graphic are given as shares of it, from its top left."""


def open_graphic(path: Path, name: str, page: int = 1) -> Tile:
    try:
        check_limit(path.stat().st_size, MAX_FILE_BYTES, "bytes")
        return _vector(path, page) if path.suffix.lower() in (".pdf", ".ai") else _raster(path)
    except PastLimitError as error:
        raise NoPictureError(f"{name} is {error}") from None
    except (InputError, OSError, pdfium.PdfiumError):
        raise NoPictureError(f"{name} is damaged, or is not the graphic that its name says") from None


def cut(tile: Tile, part: Box, quarters: int = 0) -> Tile:
    """A part of an opened graphic, turned clockwise."""
    kept = part.clipped(WHOLE)
    part = kept if kept and min(kept.width * tile.width, kept.height * tile.height) >= 1 else WHOLE
    content, size = tile.pieces[0].content, (tile.width * part.width, tile.height * part.height)
    if isinstance(content, Image.Image):
        width, height = content.size
        left, top = int(part.x0 * width), int(part.y0 * height)
        right, bottom = max(left + 1, round(part.x1 * width)), max(top + 1, round(part.y1 * height))
        content = content.crop((left, top, right, bottom)).rotate(-90 * quarters, expand=True)
    elif isinstance(content, VectorPage):
        _cut_page(content.pdf[content.index_in_file], part, quarters)
    return Tile.of(content, *(size[::-1] if quarters % 2 else size))


def _cut_page(page: pdfium.PdfPage, part: Box, quarters: int) -> None:
    shown = page.get_rotation() // 90
    part = part.moved(-0.5, -0.5).turned(-shown % 4).moved(0.5, 0.5)
    left, bottom, right, top = page.get_bbox()
    width, height = right - left, top - bottom
    page.set_cropbox(left + part.x0 * width, top - part.y1 * height, left + part.x1 * width, top - part.y0 * height)
    page.set_rotation((shown + quarters) % 4 * 90)
    page.close()


def _vector(path: Path, number: int) -> Tile:
    pdf = pdfium.PdfDocument(path.read_bytes())
    width, height = pdf.get_page_size(number - 1)
    if not min(width, height) > 0:
        raise pdfium.PdfiumError
    return Tile.of(VectorPage(pdf, number - 1), width, height)


def _raster(path: Path) -> Tile:
    image = open_image(str(path), (*FORMATS, "GIF", "BMP"))  # Word holds these too
    with Image.open(path) as stored:
        resolution = float(stored.info.get("dpi", (0,))[0])
        longest = max(stored.size) * POINTS_PER_INCH / (resolution if resolution > 1 else POINTS_PER_INCH)
    return Tile.of(image, image.width, image.height).scaled(longest / max(image.size))
