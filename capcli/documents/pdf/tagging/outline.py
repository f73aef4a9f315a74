"""A document's headings, text and figures, in the order that a screen reader should read them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from capcli.documents.pdf.analysis import Analysis, Found
from capcli.documents.pdf.context.front_matter import front_matter
from capcli.documents.pdf.context.prose import paragraphs_of, reading_order
from capcli.documents.pdf.figures.drawings import Kind
from capcli.documents.pdf.figures.scene import Scene
from capcli.documents.pdf.layout.blocks import group_blocks
from capcli.documents.pdf.layout.lines import is_text, joined
from capcli.documents.pdf.page.parts import Block, Ink, Line, Page
from capcli.documents.pdf.page.reader import PdfReader
from capcli.documents.pdf.tagging.headings import find_headings, is_abstract
from capcli.documents.pdf.tagging.parts import Outline, Role, Slot
from capcli.documents.pdf.tagging.probe import boxes_aside
from capcli.geometry import Box, clusters, hull

INSIDE = 0.6  # of a block's area
NUMBER_GAP = 3  # ems from a section's number to its name
FORMULA_GAP = 1.0  # ems between the parts of one formula; less than any gutter
COLUMN, HANGING = (0.8, 1.2), 2  # a column's width in full lines; ems by which a label stands left of it
ICON, LOGO = 2.5, 8  # ems: the width of a mark that tells nothing, and the height of a logo
LOGO_PAGES = 2  # at the start and at the end: covers, mastheads and licences
DRAWING = 6  # ems on each side; smaller drawings are a formula's brackets and roots
_SECTION_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z])(?:\.\d{1,2})*\.?")
_SUB_CAPTION = re.compile(r"\(?[a-z]\) ")
_RELATION = re.compile(r"[=≤≥≈∝∈∑∫]")

Groups = dict[Block, list[Slot]]
"""Slots that stay together, under a stand-in for their place on the page."""


def outline_of(analysis: Analysis, figures: Mapping[str, Found], reader: PdfReader) -> Outline:
    scenes, title = analysis.scenes, front_matter(analysis).title
    floats = [_floats(scene, figures, len(scenes)) for scene in scenes]
    ordered = [_in_order(scene, groups) for scene, groups in zip(scenes, floats, strict=True)]
    texts = [[block for block in blocks if block not in groups] for blocks, groups in zip(ordered, floats, strict=True)]
    headings = find_headings(texts, scenes[0].style, _title_lines(texts[0], title))
    heading_of = {id(line): (block, level) for block, level in headings.items() for line in block.lines}
    pages = {}
    for scene, blocks, groups in zip(scenes, ordered, floats, strict=True):
        slots = (slot for block in blocks for slot in groups.get(block) or _text_slots(block, scene, heading_of))
        pages[scene.page.number] = [
            slot._replace(box=slot.box.turned(-scene.page.turn)) for slot in dict.fromkeys(slots)
        ]
    text = " ".join(line.text for blocks in texts for block in blocks for line in block.lines if is_text(line))
    # A scan without a text layer is not decoration.
    scans = [scene.page for scene in scenes if _is_unreadable(scene.page, pages[scene.page.number])]
    for page in scans:
        pages[page.number].append(Slot(Role.PICTURE, page.box.turned(-page.turn)))
    aside = {number: boxes_aside(reader.load(number)) if reader.has_hidden(number) else frozenset() for number in pages}
    return Outline(pages, title, text, [page.number for page in scans], aside)


def _is_unreadable(page: Page, slots: Sequence[Slot]) -> bool:
    """A page that is one image may also be just a figure."""
    roles = {slot.role for slot in slots}
    is_figure = Role.FIGURE in roles and not any(is_text(line) for line in page.lines)
    return page.scanned and not page.hidden_text and not is_figure


def _floats(scene: Scene, figures: Mapping[str, Found], pages: int) -> Groups:
    """A caption follows its figure. A table is one slot, since its cells are drawn row by row."""
    page, groups = scene.page, [[Slot(Role.TABLE, box)] for box in scene.tables]
    for name, found in figures.items():
        blocks = (block for caption in found.captions if caption.page == page.number for block in caption.blocks)
        figure = [Slot(Role.FIGURE, found.box, name)] if found.page.number == page.number else []
        groups.append([*figure, *(Slot(Role.CAPTION, each.box, name) for each in blocks)])
    taken = [slot.box for group in groups for slot in group if slot.role is Role.FIGURE]
    logo_height = 0 if LOGO_PAGES < page.number <= pages - LOGO_PAGES else LOGO * scene.em
    groups += [[Slot(Role.LOGO if box.height < logo_height else Role.PICTURE, box)] for box in _pictures(scene, taken)]
    return {_block(hull(slot.box for slot in group)): group for group in groups if group}


def _pictures(scene: Scene, figures: Sequence[Box]) -> Iterator[Box]:
    """Those that are no figure, but may tell something."""
    page, em = scene.page, scene.em
    images = [mark.box for mark in page.marks if mark.ink is Ink.IMAGE and mark.box.width > ICON * em]
    drawings = (piece.box for piece in scene.pieces if piece.kind is Kind.PICTURE)
    boxes = [*images, *(box for box in drawings if min(box.width, box.height) > DRAWING * em)]
    free = [box for box in boxes if not any(max(box.share_in(each), each.share_in(box)) > INSIDE for each in figures)]
    for box, _ in clusters(free, lambda box: box, 0) if not page.scanned else ():
        # One that has a paragraph on it is a background.
        if sum(is_text(line) and line.box.share_in(box) > INSIDE for line in page.lines) < 2:
            yield box


def _in_order(scene: Scene, groups: Groups) -> list[Block]:
    """The page's blocks of text among its groups, to which its formulas are added."""
    slots = [slot for group in groups.values() for slot in group if slot.role is not Role.LOGO]
    blocks = [
        block
        for block in group_blocks(_with_section_numbers(scene.page), scene.style)
        if not any(block.box.share_in(slot.box) > INSIDE and not _is_read_apart(block, slot, scene) for slot in slots)
    ]
    worded = [block for block in blocks if paragraphs_of([(0, [block])], scene.style)]
    # Limits and fractions within a paragraph have blocks of their own.
    loose = [each for each in blocks if each not in worded and not any(_is_in(each, other) for other in worded)]
    columns = [each.box for each in worded if COLUMN[0] < each.box.width / scene.style.width < COLUMN[1]]
    for place, parts in clusters(
        loose, lambda block: _across_column(block.box, columns, scene.em), FORMULA_GAP * scene.em
    ):
        role = Role.FORMULA if any(_RELATION.search(part.text) for part in parts) else Role.PARAGRAPH
        if len(parts) > 1 or role is Role.FORMULA or not parts[0].text[-1].isalpha():
            groups[_block(place)] = [Slot(role, hull(part.box for part in parts))]
        else:
            worded += parts
    return [block for band in _bands([*groups, *worded]) for block in reading_order(band, scene.em)]


def _across_column(box: Box, columns: Sequence[Box], em: float) -> Box:
    """A formula and its number are one row of their column, not two columns."""
    around = (each for each in columns if each.x0 - HANGING * em < box.x0 and box.x1 < each.x1 + em)
    column = min(around, key=lambda each: each.gap(box), default=box)
    return box._replace(x0=column.x0, x1=column.x1)


def _bands(blocks: list[Block]) -> list[list[Block]]:
    """Authors who stand side by side over the two columns are not the start of those."""
    top = next((block.box.y0 for block in blocks if is_abstract(block)), None)
    above = [block for block in blocks if top is not None and block.box.y1 < top]
    if any(sum(is_text(line) and line.text[0].islower() for line in block.lines) > 2 for block in above):
        return [blocks]
    return [above, [block for block in blocks if block not in above]]


def _is_in(block: Block, other: Block) -> bool:
    return block.box.share_in(other.box) > INSIDE


def _is_read_apart(block: Block, slot: Slot, scene: Scene) -> bool:
    """Alt text takes the place of all that is in a figure, so sentences must stay outside."""
    lines = [line for line in block.lines if is_text(line) and not line.turn]
    return slot.is_drawn and any(scene.style.is_body(line) or _SUB_CAPTION.match(line.text) for line in lines)


def _with_section_numbers(page: Page) -> Page:
    """A wide space may have parted a heading from its number."""
    lines = list(page.lines)
    for number in (line for line in page.lines if not line.turn and _SECTION_NUMBER.fullmatch(line.text)):
        for place, line in enumerate(lines):
            is_level = (line.font, line.size) == (number.font, number.size) and abs(line.baseline - number.baseline) < 1
            if is_level and 0 < line.box.x0 - number.box.x1 < NUMBER_GAP * line.size and line.text[:2].isalpha():
                lines[place] = joined(number, line)
                lines = [each for each in lines if each is not number]
                break
    return replace(page, lines=tuple(lines))


def _title_lines(blocks: Sequence[Block], title: str | None) -> list[Line]:
    """The largest lines that spell it."""
    wanted = _letters(title or "")
    lines = [line for block in blocks for line in block.lines if _letters(line.text) in wanted and _letters(line.text)]
    return [line for line in lines if line.size > 0.9 * max(each.size for each in lines)]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _text_slots(block: Block, scene: Scene, heading_of: Mapping[int, tuple[Block, int]]) -> Iterator[Slot]:
    for heading, lines in groupby(block.lines, lambda line: heading_of.get(id(line))):
        if heading:
            yield Slot(Role.HEADING, heading[0].box, level=heading[1])
            continue
        rest = Block(tuple(lines))
        paragraphs = [] if rest.turn else [each.lines for each in paragraphs_of([(0, [rest])], scene.style)]
        yield from (Slot(Role.PARAGRAPH, hull(line.box for line in each)) for each in paragraphs or [list(rest.lines)])


def _block(box: Box) -> Block:
    return Block((Line("", box, 0, box.y1),))
