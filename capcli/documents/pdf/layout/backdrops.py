"""Remove what lies behind the pages' content: backgrounds, themes, borders and side panels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from capcli.documents.pdf.layout.borders import border, side_panels
from capcli.documents.pdf.page.graphics import covers
from capcli.documents.pdf.page.parts import Ink, Line, Mark, Page
from capcli.geometry import Box
from capcli.text.labels import parse_label
from capcli.text.scripts import length

BACKDROP_LETTERS = 150  # a page-sized image under this much text is a background
THEME_PAGES = 3  # a graphic that text runs over, in one place on this many pages, comes with the template
BAND_AREA = 0.3  # of the page; a larger picture that runs off three edges is a slide's photograph
THEME_AREA = 0.002  # of the page; smaller marks hide nothing
SHADOW = 1.1  # ems by which a shadow's image reaches past its line
CROSSING_LINES = 2  # lines of text that run into a graphic and out of it again


def without_backdrops(pages: Sequence[Page]) -> list[Page]:
    """The same pages on blank paper."""
    large = [[each for each in page.marks if each.box.area > THEME_AREA * page.box.area] for page in pages]
    places = Counter(key for page, marks in zip(pages, large, strict=True) for key in {_key(page, m) for m in marks})
    themed = Counter(
        key
        for page, marks in zip(pages, large, strict=True)
        for key in {_key(page, m) for m in marks if places[_key(page, m)] >= THEME_PAGES and _is_theme(page, m)}
    )
    result = []
    for page, marks in zip(pages, large, strict=True):
        gone = {mark for mark in marks if _is_background(page, mark) or themed[_key(page, mark)] >= THEME_PAGES}
        gone.update(border(page), side_panels(page, marks), _shadows(page, marks))
        result.append(replace(page, marks=tuple(mark for mark in page.marks if mark not in gone)) if gone else page)
    return result


def _shadows(page: Page, marks: Sequence[Mark]) -> list[Mark]:
    """Slides paint the shadow of their text as images, one for a few words."""
    images = [mark for mark in marks if mark.ink is Ink.IMAGE] if page.box.width > page.box.height else []
    shadows = [image for image in images if any(_is_shadow(image.box, line) for line in page.lines)]
    return shadows if len(shadows) > len(images) / 3 else []


def _is_shadow(box: Box, line: Line) -> bool:
    is_around = box.y0 < line.box.y0 and line.box.y1 < box.y1
    return is_around and box.share_in(line.box.padded(SHADOW * line.size)) > 0.95


def _key(page: Page, item: Mark) -> tuple[int, ...]:
    return tuple(map(round, item.box.moved(-page.box.x0, -page.box.y0)))


def _is_background(page: Page, mark: Mark) -> bool:
    if not covers(mark.box, page.box):
        return False
    return mark.ink is not Ink.IMAGE or sum(len(line.text) for line in page.lines) > BACKDROP_LETTERS


def is_band(box: Box, sheet: Box) -> bool:
    """Whether a graphic runs along a whole edge of the page, as the one behind a slide's title does."""
    edges = sum(abs(side - edge) < 0.01 * sheet.width for side, edge in zip(box, sheet, strict=True))
    return edges == 3 and box.area < BAND_AREA * sheet.area


def _is_theme(page: Page, mark: Mark) -> bool:
    return is_band(mark.box, page.box) or _is_under_text(page, mark)


def _is_under_text(page: Page, mark: Mark) -> bool:
    if covers(mark.box, page.box):
        written = [line for line in page.lines if line.box.share_in(page.box.padded(-0.05 * page.box.height)) > 0.5]
        return bool(written) and not any(parse_label(line.text) for line in written)
    return _crossings(page, mark.box) >= CROSSING_LINES


def _crossings(page: Page, box: Box) -> int:
    over = (line.box for line in page.lines if length(line.text) > 30 and line.box.gap(box) < -line.size / 2)
    return sum(line.share_in(box) < 0.9 for line in over)
