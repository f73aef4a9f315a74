"""A chart's values: as a CSV file of their own, and as a table for the report."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypedDict

from capcli.panel import Axis, Coordinate, Panel, Series
from capcli.records import RECORD_VERSION, Figure
from capcli.report.documents import BYTE_ORDER_MARK
from capcli.report.escapes import spreadsheet_cell

VALUES = "values"
# The same for every chart, so that the files can be joined.
COLUMNS = ("series", "x", "y", "x_title", "y_title", "colour", "kind", "panel", "id", "version")
# What a value is, where the axis's title does not say it all.
MEASURES = {"box": "median", "pie": "percent"}


class ValueTable(TypedDict):
    title: str
    file: str
    header: list[str]
    rows: list[list[str]]


def value_files(record: Figure) -> dict[str, bytes]:
    """One CSV for each chart that has values, by its path in the run's folder."""
    charts = _charts(record.panels or ())
    return {_file_name(record.id, place): _csv(record.id, place, panel) for place, panel in charts}


def value_tables(record: Mapping[str, Any]) -> list[ValueTable]:
    """The same values of a stored record, as plain text."""
    panels = [Panel.from_dict(each) for each in record.get("panels") or ()]
    tables: list[ValueTable] = []
    for place, panel in _charts(panels):
        name = f"Panel {panel.label or place}" if len(panels) > 1 else "Chart"
        header, *rows = ([_shown(cell) for cell in row] for row in _table(panel))
        title = f"{name}: {panel.title}" if panel.title else name
        tables.append(ValueTable(title=title, file=_file_name(record["id"], place), header=header, rows=rows))
    return tables


def _charts(panels: Sequence[Panel]) -> Iterator[tuple[int, Panel]]:
    return ((place, panel) for place, panel in enumerate(panels, 1) if any(each.points for each in panel.series))


def _file_name(figure: str, place: int) -> str:
    return f"{VALUES}/{figure}-{place}.csv"


def _csv(figure: str, place: int, panel: Panel) -> bytes:
    text = io.StringIO(newline="")
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for name, series in _named(panel):
        titles = (axis and axis.title for axis in (panel.x, _vertical(panel, series)))
        rest = (*titles, series.colour, panel.kind, panel.label or place, figure, RECORD_VERSION)
        writer.writerows(map(spreadsheet_cell, (name, *point, *rest)) for point in series.points)
    return (BYTE_ORDER_MARK + text.getvalue()).encode(errors="replace")


def _named(panel: Panel) -> list[tuple[str, Series]]:
    return [(each.name or f"Series {place}", each) for place, each in enumerate(panel.series, 1) if each.points]


def _vertical(panel: Panel, series: Series) -> Axis | None:
    return panel.y2 if series.axis == "y2" else panel.y


def _table(panel: Panel) -> list[list[Coordinate]]:
    """A column for each series where they share their places, as bars do. Else a row for each point."""
    named = _named(panel)
    is_sideways = all(isinstance(y, str) and not isinstance(x, str) for _, each in named for x, y in each.points)
    along = _title(panel.y, "y") if is_sideways else _title(panel.x, "Slice" if panel.kind == "pie" else "x")
    measures = [_measure(panel, panel.x if is_sideways else _vertical(panel, each)) for _, each in named]
    pairs = [[(y, x) if is_sideways else (x, y) for x, y in each.points] for _, each in named]
    if len(named) == 1 and not named[0][1].name:
        return [[along, measures[0]], *map(list, pairs[0])]
    places = [[place for place, _ in each] for each in pairs]
    fullest = max(places, key=len)
    if all(len(set(each)) == len(each) and set(each) <= set(fullest) for each in places):
        header = [f"{name}: {measure}" for (name, _), measure in zip(named, measures, strict=True)]
        columns = list(map(dict, pairs))
        return [[along, *header], *([place, *(column.get(place, "") for column in columns)] for place in fullest)]
    has_twin = len(set(measures)) > 1
    rows: list[list[Coordinate]] = [["Series", along, "Value" if has_twin else measures[0]]]
    for (name, _), measure, each in zip(named, measures, pairs, strict=True):
        rows += ([f"{name}: {measure}" if has_twin else name, *pair] for pair in each)
    return rows


def _title(axis: Axis | None, otherwise: str) -> str:
    return (axis and axis.title) or otherwise


def _measure(panel: Panel, axis: Axis | None) -> str:
    return _title(axis, "Value") + (f" ({MEASURES[panel.kind]})" if panel.kind in MEASURES else "")


def _shown(cell: Coordinate) -> str:
    return cell if isinstance(cell, str) else f"{cell:.10g}"
