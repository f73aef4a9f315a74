"""Find the figures that no caption claims, as on slides, web pages and drafts."""

from collections.abc import Sequence

from capcli.pdf.drawings import Kind
from capcli.pdf.geometry import Box
from capcli.pdf.pairing import Region
from capcli.pdf.regions import grown
from capcli.pdf.scene import TABLE_GAP, Scene

LEAST_AREA = 0.025  # of the page; logos, badges and portraits are smaller
LEAST_SIDE = 0.055  # of the page's shorter side; banners are thinner
LEAST_PICTURE = 0.3  # of a region's area; below it, the drawings only decorate text or a formula


def uncaptioned_regions(scene: Scene, found: Sequence[Region]) -> list[Region]:
    """The pictures on a page that lie outside the regions `found`."""
    taken = [region.box for region in found]
    free = [piece for piece in scene.pieces if not any(piece.box.share_in(box) > 0.5 for box in taken)]
    regions = []
    for seed in sorted((piece for piece in free if piece.kind is Kind.PICTURE), key=lambda piece: -piece.box.area):
        if seed not in free:
            continue
        walls = [*scene.walls, *(legend.box for legend in scene.legends), *taken]
        box, pieces = grown(seed.box, free, walls, scene.em, panels=True)
        free = [piece for piece in free if piece not in pieces]
        drawn = sum(piece.box.area for piece in pieces if piece.is_solid)
        if _is_large(box, scene.page.box) and drawn > LEAST_PICTURE * box.area and not _is_table(box, scene):
            regions.append(Region(scene.page.number, box))
            taken.append(box)
    return regions


def _is_large(box: Box, sheet: Box) -> bool:
    thick = min(box.width, box.height) >= LEAST_SIDE * min(sheet.width, sheet.height)
    return thick and box.area >= LEAST_AREA * sheet.area


def _is_table(box: Box, scene: Scene) -> bool:
    """A table may be pasted in as a picture. Then its caption has no rows of its own."""
    bare = (table for table in scene.tables if table.height < 5 * scene.em or table.gap(box) < 0)
    return any(table.gap(box) < TABLE_GAP * scene.em and table.x_overlap(box) > 0 for table in bare)
