"""Sort what is on a page into walls, which no figure crosses, and pieces that a figure may be made of."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from capcli.documents.pdf.figures.drawings import Drawing, Kind, find_drawings
from capcli.documents.pdf.layout.blocks import Style
from capcli.documents.pdf.layout.captions import PrintedCaption, is_note, is_page_note
from capcli.documents.pdf.layout.lines import is_bold, is_text
from capcli.documents.pdf.page.parts import Block, Ink, Page, same_size
from capcli.geometry import Box, hull
from capcli.text.labels import starts_other_float
from capcli.text.scripts import WIDE as WIDE_LETTERS
from capcli.text.scripts import length

TABLE_GAP = 2.6  # ems from a table's caption to the table
ROW_GAP = 1.3  # ems between the rows of a table, at most
INDENT = 2.6  # ems; the deepest first-line indent of a paragraph
FLUSH = 0.2  # ems from a margin, for text that starts on it
LOOSE = 0.3  # ems by which boxes that belong together may differ
INSIDE = 0.9  # of a box's area, for it to lie in another
IN_TABLE = 0.7  # of a piece's area; a table's outer rules jut out of its rows
WIDE, FULL = 0.8, 0.9  # of a column's width: a paragraph, and a lone line that runs across it
SMALL_PRINT = 0.75  # ems; smaller paragraphs are a figure's notes
HEADING, LARGE = 0.94, 1.1  # ems: the least for a bold heading, and for a plain one
TITLE_SIZE, TITLE_LETTERS = 1.4, 12  # the least for a paper's title, in ems and letters; headings are smaller
TALL = 3  # ems; more than a row of a table
TABLE_RULE = 6  # ems; shorter strokes are underlines and ticks
_SUB_CAPTION = re.compile(r"[(（]?(?:[a-zA-Zа-е]|[ivx]{1,4})[)）]")
_NUMBERED_HEADING = re.compile(r"(?:\d{1,2}|[A-Z]|[IVX]+)(?:\.\d{1,2})*\.?\s+[A-ZÀ-Þ][^\W\d]{2}")
_BULLET_POINT = re.compile(r"•\s?\w+(?: \S+){2}")
_NAME = re.compile(rf"[^\W\d]{{3}}|[{WIDE_LETTERS}]{{2}}")
_EQUATION_NUMBER = re.compile(r"\((?:[A-Z]\.?)?\d{1,3}(?:\.\d+)?[a-z]?\)$")


@dataclass(frozen=True, eq=False)
class Piece:
    """A drawing, or text that is not running text."""

    box: Box
    kind: Kind | None = None
    """None for text."""
    is_worded: bool = False

    @property
    def is_solid(self) -> bool:
        return self.kind in (Kind.PICTURE, Kind.TEXT_BOX)


@dataclass(frozen=True)
class Scene:
    """A page, ready for its figures to be found."""

    page: Page
    style: Style
    captions: Sequence[PrintedCaption]
    walls: Sequence[Box]
    pieces: Sequence[Piece]
    tables: Sequence[Box] = ()
    """Tables, algorithms and listings, with their captions."""
    rowless: Sequence[Box] = ()
    """Those of the tables that have only a caption, because their rows are a picture."""
    headings: Sequence[Box] = ()
    """Those of the walls that may be a panel's title after all."""

    @property
    def em(self) -> float:
        return self.style.size


def build_scene(page: Page, blocks: Sequence[Block], captions: Sequence[PrintedCaption], style: Style) -> Scene:
    em = style.size
    if not (page.marks or captions):
        return Scene(page, style, (), (), ())
    in_captions = {block for caption in captions for block in caption.blocks}
    titles = [block for block in blocks if starts_other_float(block.lines[0].text)]
    drawings = find_drawings(page, [block.box for caption in captions for block in caption.blocks], em)
    solid = [drawing for drawing in drawings if drawing.kind is not Kind.STROKE]
    margins = _margins(blocks, style)
    floats = [drawing.box for drawing in solid] + [block.box for block in (*in_captions, *titles)]
    largest = max((block for block in blocks if not block.turn), key=lambda block: block.size, default=None)
    paper_title = largest if page.number == 1 and margins and largest and length(largest.text) > TITLE_LETTERS else None
    walls: list[Box] = []
    headings: list[Box] = []
    pieces = [Piece(drawing.box, drawing.kind) for drawing in drawings]
    for block in blocks:
        if block in in_captions or block in titles:
            continue
        is_title = block is paper_title and block.size > TITLE_SIZE * em and block.box.y1 < page.box.centre_y
        if (is_title or _is_wall(block, style, margins)) and not any(
            _holds(drawing, block, style) for drawing in solid
        ):
            # Text that flows around a figure is not a rectangle.
            flows = len(block.lines) > 2 and any(box.gap(block.box) < -em for box in floats)
            walls += [line.box for line in block.lines] if flows else [block.box]
            headings += [block.box] if _may_head_panel(block, style) and not is_title else []
        else:
            pieces.append(Piece(block.box, is_worded=bool(_NAME.search(block.text))))
    # Fraction bars, underlines and highlights belong to the text around them.
    pieces = [
        piece for piece in pieces if not any(piece.box.share_in(wall.padded(LOOSE * em)) > INSIDE for wall in walls)
    ]
    stops = walls + [caption.box for caption in captions] + [title.box for title in titles]
    tables = [_table(title, pieces, stops, em) for title in titles]
    pieces = [piece for piece in pieces if not any(piece.box.share_in(table) > IN_TABLE for table in tables)]
    rowless = [box for box, title in zip(tables, titles, strict=True) if box.height < title.box.height + TALL * em]
    return Scene(page, style, captions, walls + tables, pieces, tables, rowless, headings)


def _may_head_panel(block: Block, style: Style) -> bool:
    sentence = style.is_body(block.main_line) and block.text.endswith((".", ":")) and not _SUB_CAPTION.match(block.text)
    return len(block.lines) <= 2 and not (sentence or is_note(block) or _NUMBERED_HEADING.match(block.text))


def _margins(blocks: Sequence[Block], style: Style) -> list[Box]:
    """The page's paragraphs, which show where its columns begin and end."""
    full = (block for block in blocks if len(block.lines) > 1 and block.box.width > WIDE * style.width)
    return [block.box for block in full if same_size(block.size, style.size) and is_text(block.main_line)]


def _is_wall(block: Block, style: Style, margins: list[Box]) -> bool:
    em, box, line = style.size, block.box, block.main_line
    if is_note(block) or is_page_note(block) or _BULLET_POINT.match(block.text):
        return True
    if block.turn or (_SUB_CAPTION.match(block.text) and (len(block.lines) < 4 or not style.is_body(line))):
        return False
    running = sum(map(is_text, block.lines[:8]))
    sized = same_size(block.size, em)
    if running >= 2 and (style.is_body(line) or (block.size > SMALL_PRINT * em and box.width > WIDE * style.width)):
        return True
    at_margin = any(-LOOSE * em < box.x0 - margin.x0 < INDENT * em for margin in margins)
    if running and sized and (box.width > FULL * style.width or (style.is_body(line) and (at_margin or not margins))):
        return True
    if (
        sized
        and _EQUATION_NUMBER.search(block.text)
        and any(abs(box.x1 - margin.x1) < LOOSE * em for margin in margins)
    ):
        return True
    flush = any(abs(box.x0 - margin.x0) < FLUSH * em for margin in margins)
    worded = length(block.text) > 4 and bool(_NAME.search(block.text))
    if flush and worded and style.is_body(line):
        return True
    stands_out = block.size > HEADING * em and (is_bold(line.font) or block.size > LARGE * em or block.text.isupper())
    return stands_out and worded and (flush or bool(_NUMBERED_HEADING.match(block.lines[0].text)))


def _holds(drawing: Drawing, block: Block, style: Style) -> bool:
    """Whether text is written in a drawing, rather than wrapped around it or overhung by its blank margin."""
    if block.box.share_in(drawing.box) < INSIDE:
        return False
    if len(block.lines) < 3 or not style.is_body(block.main_line) or drawing.kind is Kind.TEXT_BOX:
        return True
    return any(mark.ink is not Ink.IMAGE and block.box.share_in(mark.box) > INSIDE for mark in drawing.marks)


def _table(title: Block, pieces: list[Piece], stops: list[Box], em: float) -> Box:
    """A table's caption with its rows, which lie below or above it."""
    turn, origin = title.turn, title.box.turned(title.turn)
    turned = [Piece(piece.box.turned(turn), piece.kind) for piece in pieces]
    others = [stop.turned(turn) for stop in stops if stop != title.box]
    sides = [_rows(origin, turned, others, em, sign) for sign in (1, -1)]

    def merit(rows: list[Piece]) -> tuple[bool, bool, float]:
        ruled = any(row.kind and row.box.width > TABLE_RULE * em for row in rows)
        return ruled, len(rows) > 2, -min((row.box.gap(origin) for row in rows), default=TABLE_GAP * em)

    return hull([origin, *(row.box for row in max(sides, key=merit))]).turned(-turn)


def _rows(origin: Box, pieces: list[Piece], stops: list[Box], em: float, sign: int) -> list[Piece]:
    def distance(box: Box) -> float:
        return box.y0 - origin.y1 if sign > 0 else origin.y0 - box.y1

    ahead = sorted((piece for piece in pieces if distance(piece.box) > -em), key=lambda piece: distance(piece.box))
    end = min((distance(stop) for stop in stops if distance(stop) > -em and stop.x_overlap(origin) > 0), default=1e9)
    rows: list[Piece] = []
    lane, reach = origin, TABLE_GAP * em
    for piece in ahead:
        if distance(piece.box) > min(reach, end):
            break
        if piece.box.x_overlap(lane) > 0:
            if piece.kind is Kind.PICTURE and piece.box.height > TALL * em:
                break
            rows.append(piece)
            lane = lane.joined(piece.box)
            reach = max(reach if len(rows) > 1 else 0, distance(piece.box) + piece.box.height + ROW_GAP * em)
    # What follows a ruled table's last rule may be the title of a plot.
    rules = [row.box for row in rows if row.kind and row.box.width > lane.width / 2]
    last = max((distance(rule) + rule.height for rule in rules), default=0)
    return [row for row in rows if distance(row.box) <= last] if last > TALL * em else rows
