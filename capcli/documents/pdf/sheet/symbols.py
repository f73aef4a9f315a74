"""Greek letters and signs that a writer drew as shapes among its text, because its font's encoding lacks them."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ImageFont

from capcli.documents.pdf.sheet.glyphs import Glyph
from capcli.documents.sheet import Mark
from capcli.geometry import Box, hull

_SYMBOLS = "αβγδεϵζηθκλμνξπρστφϕχψωΓΔΘΛΣΦΨΩℓ∞≤≥≈±∇∂‖"
_LOOKALIKES = "aouvxpnyBOATE0689"  # A shape that is nearest to one of these is left to OCR.
_FONTS = ("DejaVuSans", "DejaVuSans-Oblique", "DejaVuSerif-Italic", "STIXGeneral", "STIXGeneralItalic")
SIDE, TEMPLATE_SIZE = 16, 48  # pixels
ALIKE = 0.86  # the correlation between a shape and a template, at least
FEWEST_CORNERS = 14  # of a symbol that stands alone; markers have fewer, or are round
MOST_COPIES, MOST_SHAPES = 40, 300  # more are markers, or text that is all outlines
REACH, SPACE = 1.0, 0.28  # ems to the next character of its line, at most, and across a space, at least


class _Template(NamedTuple):
    text: str
    aspect: float
    height: float
    descent: float
    """With `height`, in ems."""


class _Shape(NamedTuple):
    marks: list[Mark]
    box: Box


def with_drawn_symbols(glyphs: Sequence[Glyph], marks: Sequence[Mark]) -> tuple[list[Glyph], list[Mark]]:
    result, used = list(glyphs), set[Mark]()
    em = median(glyph.size for glyph in glyphs) if glyphs else 0.0
    shapes = _letter_shapes(marks, em)
    read = [_glyph(shape, glyphs, em) for shape in shapes]
    unread = [shape.box for shape, glyph in zip(shapes, read, strict=True) if not glyph]
    for shape, glyph in zip(shapes, read, strict=True):
        # Among other outlines it is part of a word, which OCR reads whole.
        if glyph and all(shape.box.gap(box) > 0.5 * glyph.size for box in unread):
            _insert(glyph, result)
            used.update(shape.marks)
    return result, [mark for mark in marks if mark not in used]


def _letter_shapes(marks: Sequence[Mark], em: float) -> list[_Shape]:
    dark = (mark for mark in marks if mark.fill and max(mark.fill) < 100 and not mark.stroke)
    paths = (list(pieces) for _, pieces in groupby(dark, lambda mark: mark.path))
    shapes = [_Shape(pieces, hull(mark.box for mark in pieces)) for pieces in paths if len(pieces) < 5]
    shapes = [
        each
        for each in shapes
        if 0.25 * em < max(each.box.width, each.box.height) < 2 * em and min(each.box.width, each.box.height) > 0
        if _corners(each) > 5
    ]
    copies = Counter(map(_corners, shapes))
    shapes = [each for each in shapes if copies[_corners(each)] <= MOST_COPIES]
    return shapes if len(shapes) <= MOST_SHAPES else []


def _corners(shape: _Shape) -> int:
    return sum(len(mark.points) for mark in shape.marks)


def _glyph(shape: _Shape, glyphs: Sequence[Glyph], em: float) -> Glyph | None:
    box = shape.box
    nearest = min(glyphs, key=lambda glyph: glyph.box.gap(box))
    is_beside = nearest.box.gap(box) < SPACE * nearest.size
    if not is_beside and _corners(shape) < FEWEST_CORNERS:
        return None
    likeness, template, angle = max(_matches(shape), default=(0.0, None, 0.0), key=lambda match: match[0])
    if not template or likeness < ALIKE or template.text in _LOOKALIKES:
        return None
    if template.text in "θΘ" and len(shape.marks) == 2:
        return None  # a narrow zero: it has one hole and no bar
    size = (box.width if angle else box.height) / template.height
    size = nearest.size if abs(size / nearest.size - 1) < 0.15 else size
    x, y = (box.x1 - template.descent * size, box.y1) if angle else (box.x0, box.y1 - template.descent * size)
    is_plausible = 0.5 * em < size < 2.5 * em
    return Glyph(template.text, box, x, y, size, angle, "", nearest.owner, False) if is_plausible else None


def _matches(shape: _Shape) -> Iterator[tuple[float, _Template, float]]:
    """The likeliest template for the shape as it stands, and for the shape read upwards."""
    box, (templates, pictures) = shape.box, _templates()
    canvas = np.zeros((TEMPLATE_SIZE, TEMPLATE_SIZE), np.uint8)
    outlines = [(mark.points - box[:2]) / (box.width, box.height) * (TEMPLATE_SIZE - 1) for mark in shape.marks]
    cv2.fillPoly(canvas, [each.round().astype(np.int32) for each in outlines], (255,))
    aspects = np.array([each.aspect for each in templates])
    for angle, picture, aspect in (
        (0.0, canvas, box.width / box.height),
        (90.0, np.rot90(canvas, -1), box.height / box.width),
    ):
        likeness = pictures @ _features(picture) - 0.4 * abs(np.log(aspects / aspect))
        yield float(likeness.max()), templates[int(likeness.argmax())], angle


def _features(picture: NDArray[np.uint8]) -> NDArray[np.float32]:
    small = cv2.resize(np.ascontiguousarray(picture), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    values = cv2.GaussianBlur(small.astype(np.float32), (3, 3), 0).ravel()
    values -= values.mean()
    return np.asarray(values / (np.linalg.norm(values) + 1e-6), np.float32)


@cache
def _templates() -> tuple[list[_Template], NDArray[np.float32]]:
    """From the fonts that come with matplotlib, found without its slow import."""
    package = find_spec("matplotlib")
    assert package is not None and package.origin is not None
    templates, pictures = [], []
    for name in _FONTS:
        path = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / f"{name}.ttf"
        font = ImageFont.truetype(path, TEMPLATE_SIZE, layout_engine=ImageFont.Layout.BASIC)
        missing = bytes(font.getmask("\uffff"))
        for text in _SYMBOLS + _LOOKALIKES:
            mask, (_, top) = font.getmask2(text, "L", anchor="ls")
            if (inked := mask.getbbox()) and bytes(mask) != missing:
                x0, y0, x1, y1 = inked
                pictures.append(_features(np.frombuffer(bytes(mask), np.uint8).reshape(mask.size[::-1])[y0:y1, x0:x1]))
                templates.append(
                    _Template(text, (x1 - x0) / (y1 - y0), (y1 - y0) / TEMPLATE_SIZE, (top + y1) / TEMPLATE_SIZE)
                )
    return templates, np.array(pictures)


def _insert(symbol: Glyph, glyphs: list[Glyph]) -> None:
    """At its place in its line, since words are made in the order of drawing."""
    own, em = _span(symbol), symbol.size
    line = [
        (index, _span(glyph))
        for index, glyph in enumerate(glyphs)
        if glyph.angle == symbol.angle and glyph.box.gap(symbol.box) < REACH * max(em, glyph.size)
        if abs(glyph.x - symbol.x if symbol.angle else glyph.y - symbol.y) < 0.55 * max(em, glyph.size)
    ]
    before = max(((end, index) for index, (start, end) in line if start < own[0]), default=None)
    after = min(((start, index) for index, (start, _) in line if start >= own[0]), default=None)
    if after:
        glyphs[after[1]] = glyphs[after[1]]._replace(spaced=after[0] - own[1] > SPACE * em)
    place = before[1] + 1 if before else after[1] if after else len(glyphs)
    glyphs.insert(place, symbol._replace(spaced=own[0] - (before[0] if before else math.inf) > SPACE * em))


def _span(glyph: Glyph) -> tuple[float, float]:
    return (-glyph.box.y1, -glyph.box.y0) if glyph.angle else (glyph.box.x0, glyph.box.x1)
