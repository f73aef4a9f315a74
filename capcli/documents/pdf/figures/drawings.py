"""Gather a page's marks into drawings, and tell pictures from rules and boxes of text."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from capcli.documents.pdf.layout.lines import WORD
from capcli.documents.pdf.page.graphics import is_thin
from capcli.documents.pdf.page.parts import Ink, Line, Mark, Page
from capcli.geometry import Box, clusters

TOUCH = 0.25  # ems; marks this close are one drawing
SPECK = 1.6  # ems; a smaller drawing is a bullet, a symbol or an outlined letter
TEXT_SHARE = 0.11  # of a grid's or frame's area; tables and code have more text than this, bar charts less
WORDED_ROWS = 0.28  # of a frame's height; a padded table's rows fill this much, a plot's legend less
NUMBER_ROWS = 0.4  # the same for rows without words; the numbers in a heat map fill less
ACROSS = 0.95  # of a frame's width
BULLET = 0.6  # ems


class Kind(Enum):
    PICTURE = auto()
    TEXT_BOX = auto()
    """A grid or frame filled with text: a table, code, a theorem. It is a figure only if a caption says so."""
    STROKE = auto()
    """A rule or a speck, which is no figure alone."""


@dataclass(frozen=True, eq=False)
class Drawing:
    """Marks that touch."""

    box: Box
    kind: Kind
    marks: tuple[Mark, ...]


def find_drawings(page: Page, captions: Sequence[Box], em: float) -> list[Drawing]:
    """The page's drawings. None of them reaches over a caption."""
    groups = []
    for box, members in clusters(page.marks, lambda mark: mark.box, TOUCH * em):
        inside = [caption for caption in captions if caption.share_in(box) > 0.3]
        groups += _parted(box, members, inside, em) if inside else [(box, members)]
    return [Drawing(box, _kind(box, members, page.lines, em), tuple(members)) for box, members in groups]


def _parted(box: Box, marks: list[Mark], captions: list[Box], em: float) -> list[tuple[Box, list[Mark]]]:
    """Split a group that holds captions: drop the frame around both, and cut off what only overhangs."""
    kept = []
    for mark in marks:
        under = [caption for caption in captions if caption.share_in(mark.box) > 0.3]
        if under and mark.ink is Ink.IMAGE:
            kept.append(Mark(_beside(mark.box, under), mark.ink))
        elif not under and not _is_frame_part(mark, box, em):
            kept.append(mark)
    groups = []
    for part, members in clusters(kept, lambda mark: mark.box, TOUCH * em):
        caption = next((caption for caption in captions if caption.share_in(part) > 0.3), None)
        if caption is None:
            groups.append((part, members))
            continue
        for above in (True, False):
            side = [mark for mark in members if (mark.box.centre_y < caption.centre_y) == above]
            groups += clusters(side, lambda mark: mark.box, TOUCH * em)
    return groups


def _is_frame_part(mark: Mark, frame: Box, em: float) -> bool:
    """Whether a mark is a side or a rounded corner of `frame`."""
    at_edge = mark.box.share_in(frame.padded(-0.3 * em)) < 1
    corner = max(mark.box.width, mark.box.height) < em
    long = mark.box.width > 0.8 * frame.width or mark.box.height > 0.3 * frame.height
    return at_edge and (corner or (mark.ink is Ink.RULE and long))


def _beside(box: Box, captions: list[Box]) -> Box:
    """The largest part of `box` that is clear of the captions."""
    for caption in captions:
        sides = (
            box._replace(y1=max(caption.y0, box.y0)),
            box._replace(y0=min(caption.y1, box.y1)),
            box._replace(x1=max(caption.x0, box.x0)),
            box._replace(x0=min(caption.x1, box.x1)),
        )
        box = max(sides, key=lambda side: side.area)
    return box


def _kind(box: Box, marks: list[Mark], lines: Sequence[Line], em: float) -> Kind:
    if is_thin(box) or max(box.width, box.height) < SPECK * em or min(box.width, box.height) < 0.5 * em:
        return Kind.STROKE
    if sum(mark.box.area for mark in marks if mark.ink is Ink.IMAGE) > box.area / 3:
        return Kind.PICTURE
    text = [line for line in lines if line.box.gap(box) < 0 and line.box.share_in(box) > 0.5]
    if sum(line.box.area for line in text) < TEXT_SHARE * box.area:
        return Kind.TEXT_BOX if _is_rows_of_text(box, marks, text, em) else Kind.PICTURE
    # A frame with rounded corners is still a frame, but arrows and nodes make a diagram.
    inner = box.padded(-0.5 * em)
    inks = Counter(mark.ink for mark in marks if mark.box.area < 0.6 * box.area and mark.box.share_in(inner) > 0.9)
    return Kind.PICTURE if inks[Ink.SHAPE] + inks[Ink.IMAGE] else Kind.TEXT_BOX


def _is_rows_of_text(box: Box, marks: list[Mark], text: list[Line], em: float) -> bool:
    """Short lines leave most of a wide table or code block blank, but still run down its whole height."""
    rows = [row for row, _ in clusters(text, lambda line: line.box._replace(x0=0, x1=1), 0)]
    least = WORDED_ROWS if any(WORD.search(line.text) for line in text) else NUMBER_ROWS
    if len(rows) < 3 or sum(row.height for row in rows) < least * box.height:
        return False
    drawn = [mark for mark in marks if mark.ink is not Ink.RULE]
    cells = [mark for mark in drawn if max(mark.box.width, mark.box.height) > BULLET * em]
    if len(drawn) - len(cells) > len(rows) or any(cell.ink is Ink.IMAGE for cell in cells):
        return False
    # Shaded cells reach across the table together, which bars and nodes do not.
    widths: defaultdict[tuple[int, int], float] = defaultdict(float)
    for cell in cells:
        widths[round(cell.box.y0), round(cell.box.y1)] += cell.box.width
    curves = sum(
        cell.ink is Ink.SHAPE and cell.box.area < 0.9 * box.area and cell.box.height > 3 * em for cell in cells
    )
    return not curves and all(width > ACROSS * box.width for width in widths.values())
