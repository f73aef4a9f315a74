"""Make the sheet of a found figure."""

from collections import Counter
from contextlib import closing

import numpy as np
from PIL import Image

from capcli.documents.pdf.analysis import Found
from capcli.documents.pdf.page import native
from capcli.documents.pdf.page.reader import PdfReader, _turned
from capcli.documents.pdf.sheet.glyphs import (
    Glyph,
    as_marks,
    glyphs_in,
    is_marker,
    with_drawn_minus_signs,
    with_minus_signs_in_formulas,
)
from capcli.documents.pdf.sheet.objects import Matrix, objects_in, product
from capcli.documents.pdf.sheet.paths import marks_of
from capcli.documents.pdf.sheet.symbols import with_drawn_symbols
from capcli.documents.pdf.sheet.words import words_of
from capcli.documents.sheet import Mark, Sheet
from capcli.geometry import Box

MARGIN = 1.0  # points, so that a line on the figure's very edge is inside


def sheet_of(figure: Found, reader: PdfReader) -> Sheet:
    """The sheet can be rendered as long as `reader` is open."""
    page, turn, box = figure.page, figure.turn, figure.box.turned(figure.turn)
    matrix = _upright(page.turn + turn)
    loaded = reader.load(page.number)
    objects = objects_in(native.address(loaded.raw), matrix, box.padded(MARGIN))
    marks, sampled = marks_of(objects)
    glyphs: list[Glyph] = []
    if objects.text_clips and not page.scanned:
        with _turned(loaded, page.turn + turn), closing(loaded.get_textpage()) as text:
            glyphs = glyphs_in(native.address(text.raw), text.count_chars(), objects.text_clips, matrix)
    glyphs = _uncovered(glyphs, marks, objects.paths_before)
    marks += as_marks([glyph for glyph in glyphs if is_marker(glyph)])
    glyphs, marks = with_drawn_minus_signs([glyph for glyph in glyphs if not is_marker(glyph)], marks)
    glyphs, marks = with_minus_signs_in_formulas(*with_drawn_symbols(glyphs, marks))
    blocks = (block for caption in figure.captions if caption.page == page.number for block in caption.blocks)
    caption_lines = [line.box.turned(turn) for block in blocks for line in block.lines if line.box.gap(figure.box) < 0]
    words = (word for word in words_of(glyphs) if not any(word.box.share_in(line) > 0.6 for line in caption_lines))

    def render(part: Box, scale: float) -> Image.Image:
        return reader.render(page, part.turned(-turn), scale, turn)

    return Sheet(
        box,
        render,
        tuple(words),
        tuple(marks),
        tuple(objects.pictures),
        thinned=objects.thinned or sampled,
        in_record=lambda part: page.displayed(part.turned(-turn)),
    )


def _uncovered(glyphs: list[Glyph], marks: list[Mark], paths_before: dict[int, int]) -> list[Glyph]:
    """Authors replace a label by painting a box over it."""
    covers = [
        mark for mark in marks if mark.fill and mark.opacity == 1 and len(mark.points) == 4 and not mark.patterned
    ]
    covers = [mark for mark in covers if abs(mark.points[1] - mark.points[0]).min() < 0.01 and mark.box.area > MARGIN]
    pieces = Counter(mark.path for mark in marks)  # a second outline may be a hole
    rows = [(*box, m.path) for m in covers if pieces[m.path] == 1 and (box := m.box.clipped(m.clip or m.box))]
    if not rows:
        return glyphs
    x0, y0, x1, y1, order = np.array(rows).T

    def is_covered(glyph: Glyph) -> bool:
        box = glyph.box.padded(-0.1 * glyph.size)
        over = (x0 <= box.x0) & (y0 <= box.y0) & (x1 >= box.x1) & (y1 >= box.y1)
        return bool((over & (order >= paths_before[glyph.owner])).any())

    return [glyph for glyph in glyphs if not is_covered(glyph)]


def _upright(quarters: int) -> Matrix:
    """From the page as stored, with y flipped, and then turned clockwise."""
    matrix: Matrix = (1, 0, 0, -1, 0, 0)
    for _ in range(quarters % 4):
        matrix = product(matrix, (0, 1, -1, 0, 0, 0))
    return matrix
