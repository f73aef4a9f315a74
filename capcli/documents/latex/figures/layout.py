"""Arrange a figure's graphics as TeX would, near enough to keep their order and their rows."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from capcli.documents.latex.figures.files import find_graphic, graphic_files
from capcli.documents.latex.figures.parts import Caption, Float, Frame, Graphic, Part, RowEnd
from capcli.documents.latex.source.nodes import contents_of, key_values, source_of
from capcli.documents.latex.source.project import NotReadError, Project
from capcli.documents.manuscript.graphics import WHOLE, cut, open_graphic
from capcli.documents.manuscript.tiles import GAP, NoPictureError, Tile, flow, paragraph, stacked
from capcli.geometry import Box

PAGE_WIDTH, COLUMN_WIDTH, PAGE_HEIGHT = 500.0, 243.0, 660.0  # points of text, in the usual classes
_POINTS = {"pt": 1, "bp": 1, "px": 1, "": 1, "in": 72, "cm": 28.35, "mm": 2.835, "pc": 12, "em": 10, "ex": 4.3}
_LENGTH = re.compile(r"\s*(-?(?:\d{1,6}\.?\d*|\.\d+))?\s*(\\[a-zA-Z]+|[a-z]{2}|)")


@dataclass(frozen=True)
class Widths:
    line: float
    text: float
    column: float

    def length(self, source: str) -> float | None:
        """None for what only TeX can work out."""
        found = _LENGTH.match(source.replace("\\dimexpr", "").replace("true", ""))
        lengths = {"\\linewidth": self.line, "\\hsize": self.line, "\\textwidth": self.text}
        unit = (_POINTS | lengths | {"\\columnwidth": self.column, "\\textheight": PAGE_HEIGHT}).get(
            found[2] if found else "?"
        )
        return float(found[1] or 1) * unit if found and found[0].strip() and unit else None

    def size(self, source: str) -> float | None:
        length = self.length(source)
        return length if length and length > 0 else None


@dataclass(frozen=True)
class Layout:
    project: Project
    subcaption: Callable[[Caption], str]
    has_two_columns: bool

    def draw(self, figure: Float, _scratch: Path) -> Tile:
        try:
            graphic_files(self.project, figure)
        except NotReadError as error:
            raise NoPictureError(str(error)) from None
        column = COLUMN_WIDTH if self.has_two_columns else PAGE_WIDTH
        line = column if figure.start.text == "figure" else PAGE_WIDTH
        return flow(self._tiles(figure.parts, Widths(line, PAGE_WIDTH, column)), line)

    def _tiles(self, parts: Sequence[Part], widths: Widths) -> list[Tile | None]:
        tiles: list[Tile | None] = []
        for part in parts:
            if isinstance(part, Graphic):
                tiles.append(self._graphic(part, widths))
            elif isinstance(part, Frame):
                tiles.append(self._frame(part, widths))
            elif isinstance(part, RowEnd):
                tiles.append(None)
        return tiles

    def _frame(self, frame: Frame, around: Widths) -> Tile:
        width = around.size(source_of(frame.width))
        if frame.is_fitted:
            tile = flow(self._tiles(frame.parts, around), float("inf"))
            return tile.scaled(width / tile.width) if width and tile.width else tile
        tile = flow(self._tiles(frame.parts, Widths(width, width, width) if width else around), width or around.line)
        width = width or tile.width
        text = [paragraph(self.subcaption(frame.subcaption), width)] if frame.subcaption and tile.pieces else []
        whole = stacked([tile, *text], GAP / 2)
        return Tile(width, whole.height, tuple(whole.at((width - whole.width) / 2, 0)))

    def _graphic(self, graphic: Graphic, widths: Widths) -> Tile:
        keys = {key: source_of(value).strip() for key, value in key_values(contents_of(graphic.options)).items()}
        name, page = find_graphic(self.project, graphic), _number(keys.get("page")) or 1
        tile = open_graphic(self.project.folder / name, name, int(page))
        quarters = -round((_number(keys.get("angle")) or 0) / 90) % 4
        tile = cut(tile, _kept_part(keys, tile, widths), quarters)
        width, height = widths.size(keys.get("width", "")), widths.size(keys.get("height", keys.get("totalheight", "")))
        # Options act in their order, so a size given before the angle is that of the unturned graphic.
        if quarters % 2 and next(key for key in keys if key in ("angle", "width", "height")) != "angle":
            width, height = height, width
        factors = [given / own for given, own in ((width, tile.width), (height, tile.height)) if given]
        scale = abs(_number(keys.get("scale")) or 1)
        return tile.scaled(min(factors) if factors else min(scale, widths.line / tile.width))


def _kept_part(keys: Mapping[str, str], tile: Tile, widths: Widths) -> Box:
    sides = [widths.length(each) or 0 for each in keys.get("trim", keys.get("viewport", "")).split()]
    if len(sides) != 4 or keys.get("clip", "false") == "false":
        return WHOLE
    left, bottom, right, top = (side / own for side, own in zip(sides, [tile.width, tile.height] * 2, strict=True))
    return Box(left, top, 1 - right, 1 - bottom) if "trim" in keys else Box(left, 1 - top, right, 1 - bottom)


def _number(text: str | None) -> float | None:
    return float(text) if text and re.fullmatch(r"[-+]?(?:\d{1,6}\.?\d*|\.\d+)", text) else None
