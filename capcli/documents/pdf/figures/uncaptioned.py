"""Find the figures that no caption claims, as on slides, web pages and drafts."""

import re
from collections.abc import Collection, Sequence

from capcli.documents.pdf.figures.decoration import Motif, images_in, is_decoration
from capcli.documents.pdf.figures.drawings import Kind
from capcli.documents.pdf.figures.pairing import Region
from capcli.documents.pdf.figures.regions import grown
from capcli.documents.pdf.figures.scene import TABLE_GAP, TITLE_SIZE, Piece, Scene
from capcli.documents.pdf.layout.backdrops import is_band
from capcli.documents.pdf.layout.lines import WORD, is_text
from capcli.documents.pdf.page.parts import Ink
from capcli.geometry import Box, clusters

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
LEAST_SLIDE_SIDE = 0.17  # the same on a slide, for a picture without text; a row of icons is thinner
PASSAGE_LINES, PASSAGE_WORDS = 4, 15  # of body text, however narrow; a legend has fewer words
PANEL_ROWS = 7  # rows of words above and below an image; its titles and a few lines of legend are fewer
THANKS_GAP = 8.0  # ems; a short paragraph of thanks, and the space below it

_THANKS = re.compile(r"(?:\d+\.? )?(?:(?:Acknowledge?ments?|Danksagung|Remerciements)\b|(?:\w+ )?Sponsors$)")


def uncaptioned_regions(scene: Scene, found: Sequence[Region], motifs: Collection[Motif]) -> list[Region]:
    """The pictures on a page that lie outside the regions `found`, and are none of the document's `motifs`."""
    taken = [region.box for region in found]
    free = [piece for piece in scene.pieces if not any(piece.box.share_in(box) > 0.5 for box in taken)]
    free = [piece for piece in free if not _is_slide_title(piece, scene)]
    passages = [piece.box for piece in free if _is_passage(piece, scene)]
    regions = []
    for seed in sorted((piece for piece in free if piece.kind is Kind.PICTURE), key=lambda piece: -piece.box.area):
        if seed not in free:
            continue
        walls = [*scene.walls, *passages, *(caption.box for caption in scene.captions), *taken]
        box, pieces = grown(seed.box, free, walls, scene.em, panels=True)
        free = [piece for piece in free if piece not in pieces]
        drawn = sum(piece.box.area for piece in pieces if piece.is_solid)
        if not _is_large(box, scene) or drawn <= LEAST_PICTURE * box.area:
            continue
        if not any(
            is_other(box, scene) for is_other in (_is_banner, _is_masthead, _is_notice, _is_table, _is_funders_logo)
        ):
            pictures = (each for each in _pictures_of(box, scene) if not is_decoration(each, scene.page, motifs))
            regions += [Region(scene.page.number, picture) for picture in pictures]
            taken.append(box)
    return regions


def _is_passage(piece: Piece, scene: Scene) -> bool:
    """Whether a piece is body text that pictures have squeezed into lines too short to pass for prose."""
    if piece.kind or piece.box.height < (PASSAGE_LINES - 1) * scene.em:
        return False
    if any(other.is_solid and piece.box.share_in(other.box) > 0.9 for other in scene.pieces):
        return False
    lines = [line.text for line in scene.page.lines if scene.style.is_body(line) and line.box.share_in(piece.box) > 0.9]
    return len(lines) >= PASSAGE_LINES and len(WORD.findall(" ".join(lines))) >= max(PASSAGE_WORDS, 2 * len(lines))


def _pictures_of(box: Box, scene: Scene) -> list[Box]:
    """The region itself or, if it is a panel of text with images in it, as an infobox is, only its large images."""
    images = [image.box for image in images_in(scene.page, box)]
    shapes = (mark.box for mark in scene.page.marks if mark.ink is Ink.SHAPE and mark.box.share_in(box) > 0.5)
    if not images or any(shape.area < box.area / 2 for shape in shapes):  # arrows and markers, not a rounded frame
        return [box]
    tall = [image for image in images if image.height > LOGO_HEIGHT * scene.em]
    rectangles = [mark.box for mark in scene.page.marks if mark.ink is Ink.RECTANGLE]
    if any(bar.share_in(image) > 0.9 and bar.area < image.area / 2 for image in tall for bar in rectangles):
        return [box]  # the image is only the ground of a chart
    worded = (line.box for line in scene.page.lines if WORD.search(line.text) and line.box.share_in(box) > 0.9)
    apart = [line for line in worded if not any(line.y_overlap(image) > 0 for image in tall)]
    if not tall or len(clusters(apart, lambda line: line._replace(x0=0, x1=1), 0)) < PANEL_ROWS:
        return [box]
    return [image for image, _ in clusters(tall, lambda image: image, scene.em / 2) if _is_large(image, scene)]


def _is_slide_title(piece: Piece, scene: Scene) -> bool:
    sheet, box = scene.page.box, piece.box
    is_large_text = piece.kind is None and box.width > box.height > TITLE_HEIGHT * sheet.height
    return is_large_text and scene.page.is_landscape and box.y1 < sheet.y0 + TITLE_BAND * sheet.height


def _is_large(box: Box, scene: Scene) -> bool:
    sheet = scene.page.box
    side = LEAST_SIDE
    least = LEAST_AREA if box.width > COLUMN_SHARE * scene.style.width else LEAST_NARROW_AREA
    if scene.page.is_landscape and not any(line.box.gap(box) < 0 for line in scene.page.lines):
        least, side = LEAST_SLIDE_AREA, LEAST_SLIDE_SIDE
    return min(box.width, box.height) >= side * min(sheet.width, sheet.height) and box.area >= least * sheet.area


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
