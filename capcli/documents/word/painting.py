"""Make the picture of a figure from its drawings."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from capcli.documents.manuscript.graphics import cut, open_graphic
from capcli.documents.manuscript.tiles import NoPictureError, Piece, Tile, flow
from capcli.documents.word.charts import read_chart, thinned
from capcli.documents.word.colours import WHOLE, Theme
from capcli.documents.word.drawings import EMUS_PER_POINT, Drawing, own_elements
from capcli.documents.word.metafiles import unwrap
from capcli.documents.word.package import Element, Package, attribute, find, find_all, name_of, number
from capcli.documents.word.shapes import DEGREE, shape_pieces
from capcli.geometry import Box
from capcli.panel import Panel

TEXT_WIDTH = 520.0  # points, on a page with narrow margins
METAFILES = (".emf", ".wmf", ".emz", ".wmz")
_GROUPS = ("wgp", "grpSp", "wpc", "lockedCanvas")


@dataclass(frozen=True)
class Painter:
    package: Package
    relations: Mapping[str, tuple[str, str | None]]
    theme: Theme

    def draw(self, rows: Sequence[Sequence[Drawing]], scratch: Path) -> Tile:
        tile = flow([tile for row in rows for tile in (*(self._tile(each, scratch) for each in row), None)], TEXT_WIDTH)
        if not rows:
            raise NoPictureError("no picture, group or chart stands next to its caption")
        if not tile.pieces:
            raise NoPictureError("its shapes are of kinds that only Word can draw")
        return tile

    def panels(self, drawings: Sequence[Drawing]) -> tuple[Panel, ...] | None:
        """Those of a figure that is all native charts."""
        holders = (find(each.element, "*/graphic/graphicData/chart") for each in drawings)
        charts = [None if each is None else self._chart(each) for each in holders]
        return tuple(map(thinned, filter(None, charts))) if charts and all(charts) else None

    def _tile(self, drawing: Drawing, scratch: Path) -> Tile:
        width, height = (max(1, side) for side in drawing.size)
        box = Box(0, 0, width, height)
        if name_of(drawing.element) != "drawing":
            images = [each for each in own_elements(drawing.element) if name_of(each) == "imagedata"]
            if len(images) != 1 or find(drawing.element, "group") is not None:
                raise NoPictureError("it is a drawing in the format of Word 2003")
            return Tile.of(self._graphic(attribute(images[0], "id"), scratch).pieces[0].content, width, height)
        shown = find_all(drawing.element, "*/graphic/graphicData/*")
        return Tile(width, height, tuple(piece for each in shown for piece in self._pieces(each, box, scratch)))

    def _pieces(self, element: Element, box: Box, scratch: Path) -> Iterator[Piece]:
        name = name_of(element)
        if name in _GROUPS:
            for child in element:
                if (place := _place(child, element, box)) is not None:
                    yield from self._pieces(child, place, scratch)
        elif name == "pic" or find(element, "spPr/blipFill") is not None:
            yield self._picture(element, box, scratch)
        elif name == "wsp":
            yield from shape_pieces(element, box, self.theme)
        elif name == "relIds":
            raise NoPictureError("it is SmartArt, which only Word can draw")
        elif (chart := element if name == "chart" else find(element, "/chart")) is not None:
            yield Piece(box, self._chart_picture(chart, box, scratch).pieces[0].content)

    def _picture(self, picture: Element, box: Box, scratch: Path) -> Piece:
        tile = self._graphic(attribute(find(picture, "/blip"), "embed"), scratch)
        left, top, right, bottom = (number(find(picture, "/srcRect"), side) / WHOLE for side in "ltrb")
        quarters = round(number(find(picture, "spPr/xfrm"), "rot") / DEGREE / 90) % 4
        if quarters % 2:
            box = box.moved(-box.centre_x, -box.centre_y).turned(1).moved(box.centre_x, box.centre_y)
        return Piece(box, cut(tile, Box(left, top, 1 - right, 1 - bottom), quarters).pieces[0].content)

    def _graphic(self, relation: str | None, scratch: Path) -> Tile:
        part = self.relations.get(relation or "", ("", None))[1]
        if part is None:
            raise NoPictureError("its picture is only linked, and links are not followed")
        if part.lower().endswith(METAFILES):
            return open_graphic(unwrap(self.package.archive.read(part), scratch), posixpath.basename(part))
        path = scratch / ("graphic.pdf" if part.lower().endswith(".pdf") else "graphic")
        path.write_bytes(self.package.archive.read(part))
        return open_graphic(path, posixpath.basename(part))

    def _chart(self, holder: Element) -> Panel | None:
        part = self.relations.get(attribute(holder, "id") or "", ("", None))[1]
        return read_chart(self.package.xml(part), self.theme) if part else None

    def _chart_picture(self, holder: Element, box: Box, scratch: Path) -> Tile:
        from capcli.documents.word.chart_pictures import draw_chart

        if (panel := self._chart(holder)) is None:
            raise NoPictureError("it is a kind of chart that only Word can draw")
        draw_chart(panel, box.width, box.height, scratch / "chart.pdf")
        return open_graphic(scratch / "chart.pdf", "the chart")


def _place(child: Element, group: Element, box: Box) -> Box | None:
    """A group has coordinates of its own, and a canvas has those of the page."""
    own = next((each for path in ("spPr/xfrm", "grpSpPr/xfrm", "xfrm") for each in find_all(child, path)), None)
    if own is None or name_of(child) == "grpSpPr":
        return None
    place, room = _box(own, "off", "ext"), _box(find(group, "grpSpPr/xfrm"), "chOff", "chExt")
    if not (room.width and room.height):
        return place.scaled(1 / EMUS_PER_POINT).moved(box.x0, box.y0)
    x0, y0, x1, y1 = place.moved(-room.x0, -room.y0)
    across, down = box.width / room.width, box.height / room.height
    return Box(x0 * across, y0 * down, x1 * across, y1 * down).moved(box.x0, box.y0)


def _box(transform: Element | None, origin: str, extent: str) -> Box:
    start, size = find(transform, origin), find(transform, extent)
    return Box(0, 0, number(size, "cx"), number(size, "cy")).moved(number(start, "x"), number(start, "y"))
