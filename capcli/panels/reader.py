"""From a figure's sheet to its panels: the reading steps, in order."""

from collections.abc import Sequence
from dataclasses import replace

from capcli.documents.options import ReadOptions
from capcli.documents.sheet import Sheet
from capcli.geometry import Box
from capcli.panel import Panel
from capcli.panels.charts import read_charts
from capcli.panels.diagrams import read_others
from capcli.panels.letters import lettered
from capcli.panels.pixels import with_pixels_read
from capcli.panels.shapes import holds

Corners = tuple[float, float, float, float]


def read_panels(sheet: Sheet, options: ReadOptions) -> tuple[Panel, ...]:
    """The figure's panels in reading order, with their boxes in the coordinates of its record."""
    return for_record(read_sheet(sheet, options), sheet)


def read_sheet(sheet: Sheet, options: ReadOptions) -> tuple[Panel, ...]:
    """The same, with their boxes in the sheet's coordinates."""
    sheet = with_pixels_read(sheet, options)
    charts = read_charts(sheet)
    rest = replace(
        sheet,
        words=tuple(word for word in sheet.words if word not in charts.words),
        marks=tuple(mark for mark in sheet.marks if not any(holds(key, mark.box) for key in charts.legends)),
    )
    others = read_others(rest, charts.panels, [letter.box for letter in charts.letters])
    return tuple(lettered([*charts.panels, *others], charts.letters))


def for_record(panels: Sequence[Panel], sheet: Sheet) -> tuple[Panel, ...]:
    def placed(corners: Corners | None) -> Corners | None:
        if corners is None:
            return None
        x0, y0, x1, y1 = (round(float(side), 1) + 0.0 for side in sheet.in_record(Box(*corners)))
        return x0, y0, x1, y1

    return tuple(replace(panel, bbox=placed(panel.bbox), frame=placed(panel.frame)) for panel in panels)
