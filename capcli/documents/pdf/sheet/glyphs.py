"""The characters that show in a figure, each with its place, size and slant."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from ctypes import c_uint
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np
import pypdfium2.raw as raw

from capcli.documents.pdf.page import native
from capcli.documents.pdf.page.spans import font_names, true_sizes
from capcli.documents.pdf.sheet.encodings import MINUS, character, garbled_fonts, is_known, without_glyph_numbers
from capcli.documents.pdf.sheet.objects import Matrix
from capcli.documents.sheet import Colour, Mark
from capcli.geometry import Box

MOST_DRAWN_SIGNS = 60  # more such bars are ticks or dashes
_BOLD = re.compile(r"bold|black|heavy|demi|cmbx|sfbx|-medi", re.IGNORECASE)
_SYMBOL_FONT = re.compile(r"dingbat|wingding", re.IGNORECASE)
_SHAPES = dict.fromkeys("●○⚫◯l", 12) | dict.fromkeys("■□n", 4) | dict.fromkeys("▲△s", 3)
"""The corners of the characters that plots use as markers. The letters are those of symbol fonts."""


class Glyph(NamedTuple):
    text: str
    box: Box
    x: float
    y: float
    """With `x`, its origin on the baseline."""
    size: float
    angle: float
    font: str
    owner: int
    spaced: bool
    guessed: bool = False

    @property
    def bold(self) -> bool:
        return bool(_BOLD.search(self.font))


def glyphs_in(text_page: int, count: int, clips: dict[int, Box], matrix: Matrix) -> list[Glyph]:
    """Those of the text objects in `clips`, in the order drawn."""
    handle = native.reference(text_page)
    every = list(enumerate(map(native.char_object, repeat(handle), range(count))))
    codes = {index: min(native.char_code(handle, index), 0x10FFFF) for index, owner in every if owner in clips}
    indices = [index for index, code in codes.items() if code not in (9, 10, 13, 32, 0xA0)]
    if not indices:
        return []
    owners, turn = [every[index][1] for index in indices], np.reshape(matrix[:4], (2, 2))
    sides = native.per_character(native.char_box, text_page, indices, 4)
    corners = np.stack([sides[:, [0, 2]] @ turn, sides[:, [1, 3]] @ turn])
    boxes = np.hstack([corners.min(axis=0), corners.max(axis=0)])
    origins = native.per_character(native.char_origin, text_page, indices, 2) @ turn
    shapes = native.per_character(native.char_matrix, text_page, indices, 6, as_struct=True)
    nominal = np.nan_to_num(np.fromiter(map(native.char_size, repeat(text_page), indices), np.float64))
    along = shapes[:, :2] @ turn * np.where(nominal < 0, -1, 1)[:, None]
    angles = np.arctan2(-along[:, 1], along[:, 0])
    up = np.column_stack([-np.sin(angles), -np.cos(angles)])
    rises = np.maximum((boxes[:, :2] - origins) * up, (boxes[:, 2:] - origins) * up).sum(axis=1)
    fonts = font_names(owners)
    # Sizes are rounded to a tenth there, which is coarse for a figure that was shrunk.
    sizes = true_sizes(10 * abs(nominal) * np.hypot(shapes[:, 2], shapes[:, 3]), fonts, 10 * rises) / 10
    columns = (boxes.tolist(), origins.tolist(), sizes.tolist(), np.degrees(angles).round().tolist(), fonts, owners)
    codes |= zip(indices, without_glyph_numbers([codes[index] for index in indices], fonts, owners), strict=True)
    glyphs, garbled = [], garbled_fonts([codes[index] for index in indices], fonts)
    for index, corner, (x, y), size, angle, font, owner in zip(indices, *columns, strict=True):
        box, clip = Box(*corner), clips[owner]
        if font not in garbled and clip.x0 <= box.centre_x <= clip.x1 and clip.y0 <= box.centre_y <= clip.y1:
            spaced = index > 0 and native.char_code(handle, index - 1) in (32, 0xA0)
            text = _character(codes[index], font, box, size, angle)
            is_unmapped = native.char_is_unmapped(text_page, index) == 1 and not is_known(codes[index], font)
            guessed = text != MINUS and (is_unmapped or not text or unicodedata.category(text[0]) in ("Cc", "Co"))
            glyphs.append(Glyph(text, box, x, y, size, angle + 0.0, font, owner, spaced, guessed))
    return glyphs


def _character(code: int, font: str, box: Box, size: float, angle: float) -> str:
    text = character(code, font)
    is_dash = not angle and 0 < box.height < 0.12 * size and box.width > 0.4 * size
    if code == 0 and not angle and not is_dash:
        return ""  # TeX's minus sign has this code, and so has any character that PDFium cannot tell
    return MINUS if is_dash and text not in set("-–—_¯ˆ˜") else text


def with_drawn_minus_signs(glyphs: Sequence[Glyph], marks: Sequence[Mark]) -> tuple[list[Glyph], list[Mark]]:
    """Some writers draw the characters that their font's encoding lacks, and the minus sign is one of them."""
    largest = max((glyph.size for glyph in glyphs), default=0)
    bars = [m for m in marks if m.fill and not m.stroke and 4 * m.box.height < m.box.width < largest and m.box.height]
    if not bars:
        return list(glyphs), list(marks)
    rights, middles, widths = np.array([(bar.box.x1, bar.box.centre_y, bar.box.width) for bar in bars]).T
    result, used = [], set()
    for glyph in glyphs:
        if glyph.text.isdigit() and not glyph.angle:
            gap, rise, width = (glyph.x - rights) / glyph.size, (glyph.y - middles) / glyph.size, widths / glyph.size
            fits = (abs(gap - 0.14) < 0.2) & (abs(rise - 0.3) < 0.1) & (abs(width - 0.6) < 0.15)
            if fits.any():
                bar = bars[int(fits.argmax())]
                used.add(bar)
                result.append(glyph._replace(text=MINUS, box=bar.box, x=bar.box.x0))
                glyph = glyph._replace(spaced=False)
        result.append(glyph)
    return result, [mark for mark in marks if mark not in used]


def with_minus_signs_in_formulas(glyphs: Sequence[Glyph], marks: Sequence[Mark]) -> tuple[list[Glyph], list[Mark]]:
    """The same between two terms, in a line that is level or reads upwards."""
    largest = max((glyph.size for glyph in glyphs), default=0)
    sides = ((m, sorted((m.box.width, m.box.height))) for m in marks if m.fill and not m.stroke)
    bars = [mark for mark, (short, long) in sides if 0 < 4 * short < long < largest]
    result, used = list(glyphs), set()
    for bar in bars if len(bars) <= MOST_DRAWN_SIGNS else ():
        box = bar.box
        angle = 90.0 if box.height > box.width else 0.0
        for index, (before, after) in enumerate(pairwise(result), 1):
            em = after.size
            rise = (after.x - box.centre_x if angle else after.y - box.centre_y) / em
            gap = (box.y0 - after.box.y1 if angle else after.box.x0 - box.x1) / em
            is_sign = abs(rise - 0.3) < 0.1 and 0 < gap < 0.6 and abs(max(box.width, box.height) / em - 0.6) < 0.15
            if is_sign and before.angle == after.angle == angle and 0 < before.box.gap(box) < 1.5 * em:
                x, y = (after.x, box.y1) if angle else (box.x0, after.y)
                result[index : index + 1] = (
                    after._replace(text=MINUS, box=box, x=x, y=y, spaced=True),
                    after._replace(spaced=True),
                )
                used.add(bar)
                break
    return result, [mark for mark in marks if mark not in used]


def is_marker(glyph: Glyph) -> bool:
    return glyph.text in _SHAPES and (not glyph.text.isascii() or bool(_SYMBOL_FONT.search(glyph.font)))


def colour_of(glyph: Glyph) -> Colour:
    """As it shows on white."""
    numbers = native.Out(c_uint, 4)
    (native.stroke_colour if _is_hollow(glyph) else native.fill_colour)(glyph.owner, *numbers.at)
    *channels, alpha = numbers.values
    red, green, blue = (255 - round((255 - channel) * alpha / 255) for channel in channels)
    return red, green, blue


def _is_hollow(glyph: Glyph) -> bool:
    return bool(native.text_mode(glyph.owner) == raw.FPDF_TEXTRENDERMODE_STROKE)


def as_marks(markers: Sequence[Glyph]) -> Iterator[Mark]:
    for glyph in markers:
        corners, box = _SHAPES[glyph.text], glyph.box
        turns = np.arange(corners) * (2 * math.pi / corners) + (math.pi / 4 if corners == 4 else 0)
        unit = np.column_stack([np.sin(turns), -np.cos(turns)])
        points = (unit - unit.min(axis=0)) / np.ptp(unit, axis=0) * (box.width, box.height) + box[:2]
        stroke, fill = (colour_of(glyph), None) if _is_hollow(glyph) else (None, colour_of(glyph))
        yield Mark(points, box, True, stroke, fill, curved=corners > 4)
