"""Pages that are one thing as a whole: a figure's own file, and a cover."""

from collections.abc import Sequence
from statistics import median

from capcli.documents.pdf.figures.drawings import Kind
from capcli.documents.pdf.figures.pairing import Region
from capcli.documents.pdf.figures.scene import Scene
from capcli.documents.pdf.layout.lines import BULLET, is_text
from capcli.documents.pdf.page.graphics import covers
from capcli.documents.pdf.page.parts import Block, Ink, Page
from capcli.geometry import Box, hull

PARAGRAPH_LINES = 3  # a plot's title or note has fewer
FILLED = 0.2  # of the page, that the drawings of a figure's own file reach over
REACH = 0.12  # of the page's longer side, from the drawings to a title or a legend; a page's number is farther
COVERED_PAGES = 4  # a shorter file seldom has a cover
SMALL_LINES = 12  # of small print; a page with more, such as that of a graphical abstract, is no cover
COVER_TYPE = 1.15  # times the largest type of a usual page


def artwork(pages: Sequence[Page], scenes: Sequence[Scene], blocks: Sequence[Sequence[Block]]) -> list[Region]:
    """One figure for each page, if the file is nothing else, as when a plotting program wrote it.

    `pages` are as they were read: such a file has no headers and no borders.
    """
    if not all(map(_is_artwork, scenes, blocks)):
        return []
    return [Region(page.number, _content(page, scene)) for page, scene in zip(pages, scenes, strict=True)]


def _is_artwork(scene: Scene, blocks: Sequence[Block]) -> bool:
    pictures = [piece.box for piece in scene.pieces if piece.kind is Kind.PICTURE]
    if not pictures or scene.captions or scene.tables or hull(pictures).area < FILLED * scene.page.box.area:
        return False
    outside = [block for block in blocks if not any(block.box.share_in(picture) > 0.9 for picture in pictures)]
    return not (_has_paragraph(outside) or any(BULLET.match(block.text) for block in outside))


def _has_paragraph(blocks: Sequence[Block]) -> bool:
    return any(sum(map(is_text, block.lines)) >= PARAGRAPH_LINES for block in blocks)


def _content(page: Page, scene: Scene) -> Box:
    box = hull(piece.box for piece in scene.pieces if piece.kind is Kind.PICTURE)
    marks = (mark.box for mark in page.marks if mark.ink is Ink.IMAGE or not covers(mark.box, page.box))
    parts = [*marks, *(line.box for line in page.lines)]
    reach = REACH * max(page.box.width, page.box.height)
    while (wider := hull([box, *(part for part in parts if part.gap(box) < reach)])) != box:
        box = wider
    return box.clipped(page.box) or box


def has_cover(scenes: Sequence[Scene], blocks: Sequence[Sequence[Block]]) -> bool:
    """Whether the first page has no running text. Two of three things must show that it is no figure's page."""
    small = sum(line.size < 0.95 * scenes[0].em for line in scenes[0].page.lines)
    if len(scenes) < 2 or _has_paragraph(blocks[0]) or small > SMALL_LINES:
        return False
    first, *others = (max((line.size for line in scene.page.lines), default=0) for scene in scenes)
    is_deck = scenes[0].page.is_landscape and len(scenes) >= 2 * COVERED_PAGES
    has_title = is_deck or first > COVER_TYPE * median(others)
    leads_to_prose = sum(map(_has_paragraph, blocks)) >= len(blocks) / 2
    return has_title + leads_to_prose + (len(scenes) >= COVERED_PAGES) >= 2
