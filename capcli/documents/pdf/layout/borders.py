"""Lines and shading that frame a page's content and are no part of it."""

from collections.abc import Sequence

from capcli.documents.pdf.page.parts import Ink, Mark, Page
from capcli.geometry import Box, hull
from capcli.text.labels import parse_label, starts_other_float

BORDER = 0.7  # of the page's width and of its height, at least
EDGE = 0.025  # of the page's width: a double or ornamented border is no thicker
OUTSIDE_LINES = 6  # a header and a footer may stand outside a border
PLAIN_BYTES = 3_000  # an image that packs into fewer is one colour, or a gradient
PANEL_HEIGHT, PANEL_WIDTH = 0.6, 0.38  # of the page: the least height of a side panel, and how far in it reaches


def border(page: Page) -> list[Mark]:
    """The marks of a frame around all of a page's content, whether one path or a rule for each side."""
    sheet = page.box
    tall = [mark for mark in page.marks if mark.box.height > BORDER * sheet.height and mark.ink is not Ink.IMAGE]
    sides = [mark for mark in tall if mark.ink is Ink.RULE or mark.box.width > BORDER * sheet.width]
    if not sides or (frame := hull(mark.box for mark in sides)).width < BORDER * sheet.width:
        return []
    inner = frame.padded(-EDGE * sheet.width)
    # A table has more rules between its outer ones, and a framed figure has its caption outside.
    outside = [line.text for line in page.lines if line.box.share_in(frame) < 0.5]
    is_float = any(parse_label(text) or starts_other_float(text) for text in outside)
    if (
        is_float
        or len(outside) > OUTSIDE_LINES
        or any(mark.box.share_in(inner.padded(1)) > 0.5 and mark.ink is Ink.RULE for mark in sides)
    ):
        return []
    around = frame.padded(EDGE * sheet.width)
    return [
        mark
        for mark in page.marks
        if mark.box.share_in(around) > 0.9 and (mark.box.gap(inner) > 0 or (mark in sides and _holds(mark.box, inner)))
    ]


def side_panels(page: Page, marks: Sequence[Mark]) -> list[Mark]:
    """Plain shapes that run down one side of a page, with no other drawing as tall beside them."""
    sheet = page.box
    reach = PANEL_WIDTH * sheet.width
    tall = [
        mark for mark in marks if mark.box.height > PANEL_HEIGHT * sheet.height and mark.box.area < 0.8 * sheet.area
    ]
    aside = [mark for mark in tall if min(mark.box.x1 - sheet.x0, sheet.x1 - mark.box.x0) < reach]
    if not 0 < len(aside) == len(tall) <= 3 or sheet.width > sheet.height:
        return []
    return [mark for mark in aside if mark.ink is not Ink.IMAGE or 0 < sum(mark.look[2:]) < PLAIN_BYTES]


def _holds(box: Box, inner: Box) -> bool:
    return inner.share_in(box) > 0.95
