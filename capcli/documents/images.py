"""Open an image file as upright RGB."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter, ImageOps, ImageSequence
from PIL.TiffImagePlugin import TiffImageFile

from capcli.documents import limits
from capcli.documents.annotation import Replacing, Survey
from capcli.documents.front_matter import FrontMatter
from capcli.documents.options import ReadOptions
from capcli.documents.pdf.contents import crops, inner_text
from capcli.documents.sheet import Sheet, image_sheet
from capcli.errors import InputError
from capcli.records import Clues, Figure, document_id, figure_id

FORMATS = ("PNG", "JPEG", "WEBP", "TIFF")
LONGEST_SIDE = 4_096  # pixels kept; more than any model or reader uses
SUBFILE_TYPE, NO_PAGE = 254, 0b101  # a TIFF's tag, and its bits for a thumbnail and for a mask
GROUND_SIDE = 600  # pixels that are looked at to choose a ground
STROKE = 5  # of those pixels; letters and lines are thinner, and a white card is not
LEAST_INK = 40  # pixels; the corners of a card come to fewer
LIGHT, DARK = 200, 70  # grey levels of ink that is lost on white, and on the dark ground
DARK_GROUND = "#202020"


class _Opened(NamedTuple):
    page: int
    image: Image.Image
    sheet: Sheet


class ImageDocument:
    """An image, which is one figure. A TIFF has one on each page."""

    notices: tuple[str, ...] = ()

    def __init__(self, source: str, options: ReadOptions) -> None:
        self._source, self._options, self._frames = source, options, _pages(source)
        self._opened = self._open(1)
        name, context = document_id(Path(source)), " ".join((options.context or "").split())
        paragraphs = (context,) if context else ()
        self.figures: tuple[Figure, ...] = tuple(
            Figure(id=figure_id(name, page, 1), document=name, source=source, page=page, paragraphs=paragraphs)
            for page in range(1, len(self._frames) + 1)
        )

    def _open(self, page: int) -> _Opened:
        image = open_image(self._source, frame=self._frames[page - 1])
        return _Opened(page, image, image_sheet(image))

    def _page_of(self, figure: Figure) -> _Opened:
        """One page at a time is in memory."""
        if self._opened.page != figure.page:
            self._opened = self._open(figure.page)
        return self._opened

    def complete(self, figure: Figure, *, crop: bool, ocr: bool) -> Figure:
        figure = inner_text.with_ocr(figure, self.sheet(figure), self._options) if ocr else figure
        return replace(figure, png=crops.png_bytes(self._page_of(figure).image) if crop else None)

    def sheet(self, figure: Figure) -> Sheet:
        return self._page_of(figure).sheet

    def clues(self, figure: Figure) -> Clues:
        return Clues()

    def front_matter(self) -> FrontMatter:
        return FrontMatter()

    def survey(self, replacing: Replacing) -> Survey:
        raise InputError(self.figures[0].source, "this is an image, and only a PDF can hold alt text")

    def debug_pages(self) -> Iterator[tuple[int, bytes]]:
        for figure in self.figures:
            yield figure.page, crops.png_bytes(self._page_of(figure).image)


def open_image(source: str, formats: tuple[str, ...] = FORMATS, frame: int = 0) -> Image.Image:
    """One frame, turned as its EXIF says, on a ground where it is transparent."""
    with _stored(source, formats) as stored:
        stored.seek(frame)
        limits.check_limit(stored.width * stored.height, limits.MAX_LONE_IMAGE_PIXELS, "pixels")
        stored.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
        image = _opaque(_eight_bit(ImageOps.exif_transpose(stored)))
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return image


def _pages(source: str) -> list[int]:
    """The frames that are pages. Those of an animation are not, nor a TIFF's thumbnails and masks."""
    with _stored(source, FORMATS) as stored:
        if not isinstance(stored, TiffImageFile):
            return [0]
        pages = []
        for frame, _ in enumerate(ImageSequence.Iterator(stored)):
            limits.check_limit(frame + 1, limits.MAX_PAGES, "pages")
            if not int(stored.tag_v2.get(SUBFILE_TYPE, 0)) & NO_PAGE:
                pages.append(frame)
        return pages or [0]


@contextmanager
def _stored(source: str, formats: tuple[str, ...]) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(source, formats=formats) as stored:
            yield stored
    except Image.DecompressionBombError:
        raise limits.PastLimitError(
            f"too large: more than the limit of {limits.MAX_LONE_IMAGE_PIXELS:,} pixels"
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, KeyError):
        raise InputError(source, "the image is damaged or incomplete") from None


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep images at 255, which leaves them white."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    low, high = min(float(values.min()), 0.0), float(values.max())
    # A 12-bit camera stores 16 bits and uses few of them, so scale by the depth in use.
    top = 2.0 ** np.ceil(np.log2(high + 1)) - 1 if image.mode != "F" and high > 0 else max(high, 1.0)
    grey = Image.fromarray(((values - low) * (255 / (top - low))).round().astype(np.uint8))
    if (clear := image.info.get("transparency")) is not None:
        grey.putalpha(Image.fromarray(values != clear))
    return grey


def _ground(image: Image.Image) -> str:
    """White, unless the thin strokes on the clear parts are white themselves, as in a chart for a dark slide."""
    small = image.convert("LA")
    small.thumbnail((GROUND_SIDE, GROUND_SIDE), Image.Resampling.NEAREST)
    grey, alpha = small.split()
    levels, is_inked = np.asarray(grey), np.asarray(alpha) > 127
    if is_inked.all() or not is_inked.any():
        return "white"
    areas = alpha.filter(ImageFilter.MinFilter(STROKE)).filter(ImageFilter.MaxFilter(STROKE))
    strokes = levels[is_inked & (np.asarray(areas) <= 127)]
    is_lost = (strokes > LIGHT).sum() > max(4 * (strokes < DARK).sum(), strokes.size / 6, LEAST_INK)
    return DARK_GROUND if is_lost or levels[is_inked].min() > LIGHT else "white"


def _opaque(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        image = image.convert("RGBA")
        image = Image.alpha_composite(Image.new("RGBA", image.size, _ground(image)), image)
    image = image.convert("RGB")
    image.info.clear()
    return image
