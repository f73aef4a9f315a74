"""Remove what is printed on the pages but is not their content: headers, footers, line numbers, logos."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import pairwise

from capcli.documents.pdf.page.parts import Ink, Line, Mark, Page
from capcli.geometry import Box, clusters
from capcli.text.labels import parse_label
from capcli.text.scripts import length

MARGIN_BAND = 0.13  # of the page, at each edge: where running heads and logos live
LONE_BAND = 0.07  # small text this near the top or bottom is furniture even if it is seen once
NUMBERED_LINES = 5  # rising numbers in one column that prove a manuscript's lines are numbered
LOGO_AREA = 0.03  # of the page; a repeated graphic that is larger may be a figure in the same frame
TEMPLATE_BAND = 0.25  # of the page, at each edge: how far in a letterhead or a slide's emblem may stand
CAPTION_REACH = 5.0  # ems from a caption to its figure, ticks and titles included
_NUMBER = re.compile(r"[-−\d.,% ]+")
_PAGE_NUMBER = re.compile(r"(?i)[-–\s]*(?:page\s*)?(?:\d{1,5}|[ivx]{1,5})(?:\s*(?:of|/)\s*\d+)?[-–\s]*")


def without_furniture(pages: Sequence[Page]) -> list[Page]:
    """The same pages with only their content."""
    pages = _without_line_numbers(pages)
    seen: defaultdict[Hashable, set[int]] = defaultdict(set)
    drawings = [clusters(page.marks, lambda mark: mark.box, 0) for page in pages]
    for page, groups in zip(pages, drawings, strict=True):
        for line in page.lines:
            if key := _text_key(page, line):
                seen[key].add(page.number)
        for box, marks in groups:
            seen[_drawing_key(page, box, marks)].add(page.number)
            seen[_copy_key(page, box, marks)].add(page.number)
    # Odd and even pages differ, and some pages carry none, so a third of them is enough.
    enough = max(2, len(pages) / 3 if len(pages) < 12 else 4)
    repeated = {key for key, numbers in seen.items() if len(numbers) >= enough}
    everywhere = {key for key in repeated if len(seen[key]) > len(pages) / 2}
    return [_content(page, groups, repeated, everywhere) for page, groups in zip(pages, drawings, strict=True)]


def _content(
    page: Page, drawings: list[tuple[Box, list[Mark]]], repeated: set[Hashable], everywhere: set[Hashable]
) -> Page:
    marks, pictures = [], []
    for box, members in drawings:
        if _copy_key(page, box, members) in everywhere and _is_template(page, box):
            continue
        if not (_drawing_key(page, box, members) in repeated and _is_ornament(page, box, members)):
            marks += members
            pictures += [box] if any(mark.ink is not Ink.RULE for mark in members) else []
    running = [line for line in page.lines if _text_key(page, line) in repeated or _is_page_number(page, line)]
    running = [line for line in running if not _is_tick(page, line, pictures)]
    running = [line for line in running if _is_outermost(page, line, running, pictures)]
    lines = (line for line in page.lines if not any(_same_row(page, line, other) for other in running))
    return replace(page, lines=tuple(lines), marks=tuple(marks))


def _same_row(page: Page, line: Line, running: Line) -> bool:
    """A running head's neighbours, such as a section's name, change from page to page."""
    level = line.turn == running.turn and abs(line.baseline - running.baseline) < 0.3 * running.size
    return line is running or (level and not parse_label(line.text) and _edge_distance(page, line) < MARGIN_BAND)


def _edge_distance(page: Page, line: Line) -> float:
    """How far a line is from the top or bottom of the page, in its own direction, as a share of the page."""
    sheet, box = (page.box.turned(line.turn), line.box.turned(line.turn)) if line.turn else (page.box, line.box)
    return min(box.y1 - sheet.y0, sheet.y1 - box.y0) / sheet.height


def _text_key(page: Page, line: Line) -> Hashable:
    if _edge_distance(page, line) > MARGIN_BAND or parse_label(line.text):
        return None
    place = line.baseline - page.box.turned(line.turn).y0
    return re.sub(r"\d+", "#", line.text), round(line.size), round(place / (2 * line.size))


def _is_page_number(page: Page, line: Line) -> bool:
    return line.turn == 0 and bool(_PAGE_NUMBER.fullmatch(line.text)) and _edge_distance(page, line) < MARGIN_BAND


def _is_tick(page: Page, line: Line, pictures: list[Box]) -> bool:
    """Whether a number is one of a row or a column of them along a picture."""
    if not (_NUMBER.fullmatch(line.text) and any(picture.gap(line.box) < line.size for picture in pictures)):
        return False
    numbers = (other.box for other in page.lines if other.size == line.size and _NUMBER.fullmatch(other.text))
    return sum(max(box.x_overlap(line.box), box.y_overlap(line.box)) > 0 for box in numbers) > 2


def _is_outermost(page: Page, line: Line, running: list[Line], pictures: list[Box]) -> bool:
    """Tick labels and plot titles repeat too, but they sit at a picture or inside other text."""
    sheet, box = page.box.turned(line.turn), line.box.turned(line.turn)
    at_top = box.centre_y < sheet.centre_y
    content = (other for other in page.lines if other.turn == line.turn and other not in running)
    beyond = [other for other in content if (other.baseline - line.baseline) * (-1 if at_top else 1) > line.size]
    framing = (picture for picture in pictures if picture.area < page.box.area / 2 and picture.height > 4 * line.size)
    at_picture = any(picture.gap(line.box) < line.size for picture in framing)
    return _edge_distance(page, line) < LONE_BAND or not (len(beyond) > 2 or at_picture)


def _drawing_key(page: Page, box: Box, marks: list[Mark]) -> Hashable:
    return *(round(side / 2) for side in box.moved(-page.box.x0, -page.box.y0)), len(marks)


def _copy_key(page: Page, box: Box, marks: list[Mark]) -> Hashable:
    """Unlike two photographs in one place, the copies of a letterhead have the same images and paints."""
    return _drawing_key(page, box, marks), frozenset(mark.look for mark in marks)


def _is_template(page: Page, box: Box) -> bool:
    captions = (line for line in page.lines if line.box.gap(box) < CAPTION_REACH * line.size and parse_label(line.text))
    return not page.scanned and box.share_in(_inside(page.box, TEMPLATE_BAND)) < 0.2 and not any(captions)


def _is_ornament(page: Page, box: Box, marks: list[Mark]) -> bool:
    small = box.area < LOGO_AREA * page.box.area or (len(marks) == 1 and marks[0].ink is Ink.RECTANGLE)
    return box.share_in(_inside(page.box, MARGIN_BAND)) < (0.5 if small else 0.2)


def _inside(sheet: Box, band: float) -> Box:
    across, down = band * sheet.width, band * sheet.height
    return Box(sheet.x0 + across, sheet.y0 + down, sheet.x1 - across, sheet.y1 - down)


def _without_line_numbers(pages: Sequence[Page]) -> list[Page]:
    numbers = [_margin_numbers(page) for page in pages]
    columns: list[Box] = []
    for page, found in zip(pages, numbers, strict=True):
        for _, column in clusters(found, lambda line: Box(line.box.x0, 0, line.box.x1, 0), 0):
            values = [int(line.text) for line in sorted(column, key=lambda line: line.baseline)]
            if sum(b - a in (1, 5) for a, b in pairwise(values)) >= max(NUMBERED_LINES - 1, 0.7 * len(values)):
                columns.append(column[-1].box.moved(-page.box.x0, 0))
    if len(columns) < len(pages) / 4:  # one numbered listing or table does not make a numbered manuscript
        return list(pages)
    result = []
    for page, found in zip(pages, numbers, strict=True):
        gone = {line for line in found if any(line.box.moved(-page.box.x0, 0).x_overlap(box) > 0 for box in columns)}
        result.append(replace(page, lines=tuple(line for line in page.lines if line not in gone)))
    return result


def _margin_numbers(page: Page) -> list[Line]:
    """Whole numbers that stand where no line of text passes above or below them."""
    numbers = [line for line in page.lines if line.turn == 0 and len(line.text) < 6 and line.text.isdecimal()]
    text = [line.box for line in page.lines if line.turn == 0 and length(line.text) > 30] if numbers else []
    # A title or a stamp may run across the margin.
    return [line for line in numbers if sum(box.x_overlap(line.box) > 0 for box in text) <= min(3, len(text) / 3)]
