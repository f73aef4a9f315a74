"""A chart's values, as a file and as a table."""

import csv
import io

from capcli.panel import Axis, Panel, Series
from capcli.records import Figure
from capcli.report.values import value_files, value_tables


def figure(*panels):
    return Figure(id="f", document="d", source="paper.pdf", panels=panels)


def table(panel):
    [only] = value_tables(figure(panel).to_dict())
    return [only["header"], *only["rows"]]


def test_a_spreadsheet_runs_no_name_and_reads_negative_values_as_numbers():
    series = Series(name="=HYPERLINK(1)", points=(("@home", -2.5), ("Größe, netto", 3)))
    record = figure(Panel(kind="picture"), Panel(kind="bar", y=Axis(title="+Gain"), series=(series,)))
    [(name, content)] = value_files(record).items()
    assert name == value_tables(record.to_dict())[0]["file"] == "values/f-2.csv"
    assert content.startswith(b"\xef\xbb\xbf")
    rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    assert [(row["series"], row["x"], row["y"], row["y_title"]) for row in rows] == [
        ("'=HYPERLINK(1)", "'@home", "-2.5", "'+Gain"),
        ("'=HYPERLINK(1)", "Größe, netto", "3", "'+Gain"),
    ]


def test_series_that_share_their_places_stand_side_by_side():
    series = (Series(name="Old", points=((1, "A"), (2, "B"))), Series(name="New", points=((4, "B"),)))
    panel = Panel(kind="bar", x=Axis(title="Score"), y=Axis(title="Task"), series=series)
    assert table(panel) == [["Task", "Old: Score", "New: Score"], ["A", "1", ""], ["B", "2", "4"]]


def test_other_series_get_a_row_for_each_point_and_keep_their_own_axis():
    series = (Series(name="Rain", points=((1, 5), (1, 6))), Series(name="Heat", axis="y2", points=((2, 30),)))
    panel = Panel(kind="scatter", x=Axis(title="Day"), y=Axis(title="mm"), y2=Axis(title="°C"), series=series)
    assert table(panel)[1:] == [["Rain: mm", "1", "5"], ["Rain: mm", "1", "6"], ["Heat: °C", "2", "30"]]


def test_a_record_without_values_has_none():
    record = figure(Panel(kind="line", series=(Series(name="Unread"),)))
    assert value_files(record) == {}
    assert value_tables(record.to_dict()) == value_tables({"id": "f"}) == []
