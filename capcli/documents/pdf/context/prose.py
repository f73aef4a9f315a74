"""Put the running text in reading order, and cut it into paragraphs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from capcli.documents.pdf.layout.blocks import Style
from capcli.documents.pdf.layout.lines import BULLET, ends_sentence, is_bold, is_text, runs_leftwards
from capcli.documents.pdf.page.parts import Block, Line, same_size
from capcli.geometry import Box, clusters, hull
from capcli.text.scripts import is_unspaced

INDENT = 0.6  # ems by which a first line starts further in
SHORT = 2.5  # ems by which a last line stops early
GAP = 1.25  # times the usual spacing: the least that sets paragraphs apart
_WORDS = re.compile(r"[^\W\d]{3,}")


@dataclass
class Paragraph:
    """Lines that read as one, over columns and pages."""

    lines: list[Line] = field(default_factory=list)
    places: list[tuple[int, Box]] = field(default_factory=list)
    """The page and box of each line."""


def paragraphs_of(pages: Iterable[tuple[int, Sequence[Block]]], style: Style) -> list[Paragraph]:
    """The paragraphs in the running text of each numbered page."""
    paragraphs: list[Paragraph] = []
    # The body goes on after footnotes and other small print, so each has its own open paragraph.
    unfinished: dict[bool, tuple[Paragraph, Block]] = {}
    for number, blocks in pages:
        worded = [block for block in blocks if _is_worded(block, style)]
        if is_mirrored := runs_leftwards(block.main_line for block in worded):
            worded = [Block(tuple(line.mirrored() for line in block.lines)) for block in worded]
        for block in reading_order(worded, style.size):
            small = block.size < style.size and not same_size(block.size, style.size)
            current, before = unfinished.get(small, (None, block))
            if current and not _goes_on(before, block, number - current.places[-1][0], style):
                current = None
            for index, line in enumerate(block.lines):
                if current is None or (index and _starts_paragraph(block, index, style)):
                    paragraphs.append(current := Paragraph())
                current.lines.append(line)
                current.places.append((number, (line.mirrored() if is_mirrored else line).box))
                unfinished[small] = current, block
    return paragraphs


def reading_order(blocks: list[Block], em: float) -> list[Block]:
    """Columns from left to right, between the blocks that span them."""
    if len(blocks) < 2:
        return blocks
    if len(columns := _columns(blocks, em)) > 1:
        return [block for column in columns for block in reading_order(column, em)]
    rows = sorted(clusters(blocks, lambda block: block.box._replace(x0=0, x1=0), 0), key=lambda row: row[0].y0)
    bands: list[list[Block]] = []
    for _, row in rows:
        if bands and len(_columns(bands[-1] + row, em)) > 1:
            bands[-1] += row
        else:
            bands.append(row)
    if len(bands) == 1:
        return _in_two_halves(blocks)
    return [block for band in bands for block in reading_order(band, em)]


def _columns(blocks: list[Block], em: float) -> list[list[Block]]:
    def span(block: Block) -> Box:
        inset = min(0.3 * em, block.box.width / 2)
        return Box(block.box.x0 + inset, 0, block.box.x1 - inset, 0)

    return [members for _, members in sorted(clusters(blocks, span, 0), key=lambda column: column[0].x0)]


def _in_two_halves(blocks: list[Block]) -> list[Block]:
    """No clean cut exists, as when a formula juts into the gutter."""
    whole = hull(block.box for block in blocks)
    right = whole.x0 + 0.45 * whole.width
    return sorted(blocks, key=lambda block: (block.box.x0 > right, block.box.y0, block.box.x0))


def _is_worded(block: Block, style: Style) -> bool:
    """Displayed formulas and stray symbols are left out."""
    if is_text(block.main_line):
        return True
    letters = sum(map(len, _WORDS.findall(block.text)))
    return letters > len(block.text) / 3 or (style.is_body(block.main_line) and block.text.endswith((".", "。", "．")))


def _is_heading(line: Line, box: Box) -> bool:
    return is_bold(line.font) and is_bold(line.first_font) and line.box.x1 < box.x1 - SHORT * line.size


def _starts_small(text: str) -> bool:
    """Scripts without capitals give no such sign that a sentence goes on."""
    return text[0].islower() or not text[0].isalpha()


def _goes_on(before: Block, block: Block, pages_on: int, style: Style) -> bool:
    last, first, em = before.lines[-1], block.lines[0], block.size
    if pages_on > 3 or not same_size(before.size, em) or BULLET.match(first.text):
        return False
    if is_bold(last.font) != is_bold(first.font) and not (is_text(last) and first.text[0].islower()):
        return False
    full = last.box.x1 > before.box.x1 - SHORT * em and last.box.width > 0.8 * style.width
    if not ends_sentence(last):
        # On slides, a bullet of a few words is as wide as any line.
        return (full and (pages_on == 0 or len(before.lines) > 2 or is_text(last))) or _starts_small(first.text)
    under = pages_on == 0 and first.baseline > last.baseline and block.box.x_overlap(before.box) > 0
    flush = len(block.lines) > 1 and first.box.x0 < block.box.x0 + INDENT * em
    return full and flush and not under and not is_bold(first.first_font)


def _starts_paragraph(block: Block, index: int, style: Style) -> bool:
    last, line, em = block.lines[index - 1], block.lines[index], block.size
    if BULLET.match(line.text) or (_is_heading(last, block.box) and not is_bold(line.font)):
        return True
    if not ends_sentence(last) or line.text[0].islower():
        return False
    indented = line.box.x0 > last.box.x0 + INDENT * em
    room = block.box.x1 - last.box.x1
    next_word = 1 if is_unspaced(line.text[0]) else len(line.text.partition(" ")[0])
    short = room > max(SHORT * em, (next_word + 2) * 0.6 * em)
    return indented or short or line.baseline - last.baseline > GAP * style.spacing * em
