"""Open a lone image as upright RGB."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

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


class ImageDocument:
    """An image, which is one figure."""

    notices: tuple[str, ...] = ()

    def __init__(self, source: str, options: ReadOptions) -> None:
        self._image, self._options = open_image(source), options
        self._sheet = image_sheet(self._image)
        name, context = document_id(Path(source)), " ".join((options.context or "").split())
        figure = Figure(
            id=figure_id(name, 1, 1), document=name, source=source, paragraphs=(context,) if context else ()
        )
        self.figures: tuple[Figure, ...] = (figure,)

    def complete(self, figure: Figure, *, crop: bool, ocr: bool) -> Figure:
        figure = inner_text.with_ocr(figure, self._sheet, self._options) if ocr else figure
        return replace(figure, png=crops.png_bytes(self._image) if crop else None)

    def sheet(self, figure: Figure) -> Sheet:
        return self._sheet

    def clues(self, figure: Figure) -> Clues:
        return Clues()

    def front_matter(self) -> FrontMatter:
        return FrontMatter()

    def survey(self, replacing: Replacing) -> Survey:
        raise InputError(self.figures[0].source, "this is an image, and only a PDF can hold alt text")

    def debug_pages(self) -> Iterator[tuple[int, bytes]]:
        yield 1, crops.png_bytes(self._image)


def open_image(source: str, formats: tuple[str, ...] = FORMATS) -> Image.Image:
    """The first frame, turned as its EXIF says, with transparency on white."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(source, formats=formats) as stored:
            limits.check_limit(stored.width * stored.height, limits.MAX_LONE_IMAGE_PIXELS, "pixels")
            stored.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
            image = _on_white(_eight_bit(ImageOps.exif_transpose(stored)))
    except Image.DecompressionBombError:
        raise limits.PastLimitError(
            f"too large: more than the limit of {limits.MAX_LONE_IMAGE_PIXELS:,} pixels"
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise InputError(source, "the image is damaged or incomplete") from None
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return image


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


def _on_white(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB")
    image.info.clear()
    return image
