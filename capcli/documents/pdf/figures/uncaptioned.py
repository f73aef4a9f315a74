"""Find the figures that no caption claims, as on slides, web pages and drafts."""

import re
from collections.abc import Sequence

from capcli.documents.pdf.figures.drawings import Kind
from capcli.documents.pdf.figures.pairing import Region
from capcli.documents.pdf.figures.regions import grown
from capcli.documents.pdf.figures.scene import TABLE_GAP, TITLE_SIZE, Piece, Scene
from capcli.documents.pdf.layout.backdrops import is_band
from capcli.documents.pdf.layout.lines import is_text
from capcli.documents.pdf.page.parts import Ink
from capcli.geometry import Box

LEAST_AREA = 0.025  # of the page; logos, badges and portraits are smaller
LEAST_NARROW_AREA = 0.04  # of the page, for a picture narrower than the text, as thumbnails and vignettes are
LEAST_SLIDE_AREA = 0.06  # of a slide, for a picture without text; icons and emblems are large there
COLUMN_SHARE = 0.6  # of a line of text; a picture this wide was set as a figure
HEAD_BAND = 0.12  # of the page's height: mastheads and footers end within it
MASTHEAD_BAND, MASTHEAD_HEIGHT = 0.33, 0.17  # of the page's height: where a masthead ends, and how tall it is, at most
FOOT_BAND, STRIP = 0.2, 4  # of a first page's height, and width over height: where a strip of logos lies
TITLE_BAND = 0.2  # of a slide's height: its title ends within it
TITLE_HEIGHT = 0.035  # of a slide's height; the text in a plot is smaller
NOTICE_LINES = 4  # long lines of prose; a plot has a title and a note at most
LOGO_HEIGHT = 3.0  # ems; axes, bars and photographs are taller
LEAST_SIDE = 0.055  # of the page's shorter side; banners are thinner
LEAST_PICTURE = 0.3  # of a region's area; below it, the drawings only decorate text or a formula
THANKS_GAP = 8.0  # ems; a short paragraph of thanks, and the space below it

_THANKS = re.compile(r"(?:\d+\.? )?(?:(?:Acknowledge?ments?|Danksagung|Remerciements)\b|(?:\w+ )?Sponsors$)")


def uncaptioned_regions(scene: Scene, found: Sequence[Region]) -> list[Region]:
    """The pictures on a page that lie outside the regions `found`."""
    taken = [region.box for region in found]
    free = [piece for piece in scene.pieces if not any(piece.box.share_in(box) > 0.5 for box in taken)]
    free = [piece for piece in free if not _is_slide_title(piece, scene)]
    regions = []
    for seed in sorted((piece for piece in free if piece.kind is Kind.PICTURE), key=lambda piece: -piece.box.area):
        if seed not in free:
            continue
        walls = [*scene.walls, *(caption.box for caption in scene.captions), *taken]
        box, pieces = grown(seed.box, free, walls, scene.em, panels=True)
        free = [piece for piece in free if piece not in pieces]
        drawn = sum(piece.box.area for piece in pieces if piece.is_solid)
        if not _is_large(box, scene) or drawn <= LEAST_PICTURE * box.area:
            continue
        if not any(
            is_other(box, scene) for is_other in (_is_banner, _is_masthead, _is_notice, _is_table, _is_funders_logo)
        ):
            regions.append(Region(scene.page.number, box))
            taken.append(box)
    return regions


def _is_slide_title(piece: Piece, scene: Scene) -> bool:
    sheet, box = scene.page.box, piece.box
    is_large_text = piece.kind is None and box.width > box.height > TITLE_HEIGHT * sheet.height
    return is_large_text and sheet.width > sheet.height and box.y1 < sheet.y0 + TITLE_BAND * sheet.height


def _is_large(box: Box, scene: Scene) -> bool:
    sheet = scene.page.box
    thick = min(box.width, box.height) >= LEAST_SIDE * min(sheet.width, sheet.height)
    least = LEAST_AREA if box.width > COLUMN_SHARE * scene.style.width else LEAST_NARROW_AREA
    if sheet.width > sheet.height and not any(line.box.gap(box) < 0 for line in scene.page.lines):
        least = LEAST_SLIDE_AREA
    return thick and box.area >= least * sheet.area


def _is_banner(box: Box, scene: Scene) -> bool:
    """Whether a picture keeps to the head or foot of the page, or is a band along one of its edges."""
    sheet = scene.page.box
    in_margin = min(box.y1 - sheet.y0, sheet.y1 - box.y0) < HEAD_BAND * sheet.height
    is_strip = (
        scene.page.number == 1 and sheet.y1 - box.y0 < FOOT_BAND * sheet.height and box.width > STRIP * box.height
    )
    return in_margin or is_strip or is_band(box, sheet)


def _is_masthead(box: Box, scene: Scene) -> bool:
    """Whether a low picture heads a first page or a title, with the text still to come, as a letterhead does too."""
    sheet = scene.page.box
    if box.y1 - sheet.y0 > MASTHEAD_BAND * sheet.height or box.height > MASTHEAD_HEIGHT * sheet.height:
        return False
    above = [line for line in scene.page.lines if line.box.y1 < box.y0 and scene.style.is_body(line)]
    below = [line for line in scene.page.lines if line.box.y0 > box.y1]
    opens = scene.page.number == 1 or any(line.size > TITLE_SIZE * scene.em for line in below)
    return opens and bool(below) and sum(map(is_text, above)) < 2


def _is_notice(box: Box, scene: Scene) -> bool:
    """Whether a region is prose with some decoration: an advertisement, a summary box, a masthead."""
    lines = (line for line in scene.page.lines if line.box.width > box.width / 2 and line.box.share_in(box) > 0.9)
    return sum(map(is_text, lines)) >= NOTICE_LINES or _is_outlined_prose(box, scene)


def _is_outlined_prose(box: Box, scene: Scene) -> bool:
    """Artwork has its words drawn as shapes. Each line is then long and low, and nothing but a logo is taller."""
    inner = [mark for mark in scene.page.marks if mark.box.share_in(box) > 0.9 and mark.box.area < 0.8 * box.area]
    shapes = [mark.box for mark in inner if mark.ink is Ink.SHAPE]
    lines = sum(shape.height < scene.em and shape.width > box.width / 3 for shape in shapes)
    return lines >= NOTICE_LINES and all(mark.box.height < LOGO_HEIGHT * scene.em for mark in inner)


def _is_funders_logo(box: Box, scene: Scene) -> bool:
    above = (line for line in scene.page.lines if 0 <= box.y0 - line.box.y1 < THANKS_GAP * scene.em)
    return any(_THANKS.match(line.text.title()) and line.box.x_overlap(box) > 0 for line in above)


def _is_table(box: Box, scene: Scene) -> bool:
    """A table may be pasted in as a picture. Then its caption has no rows of its own."""
    near = (table.gap(box) < TABLE_GAP * scene.em and table.x_overlap(box) > 0 for table in scene.rowless)
    return any(near) or any(table.gap(box) < 0 for table in scene.tables)
