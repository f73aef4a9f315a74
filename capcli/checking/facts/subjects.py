"""What a panel is, what it plots, and how its series are drawn."""

from collections.abc import Sequence

from capcli.checking.facts.colours import colour_name
from capcli.checking.facts.curves import USUAL_TOLERANCE, axes_of
from capcli.checking.facts.wording import amount, counted, listed
from capcli.panel import Axis, Panel, Series

CHARTS = {
    "line": "line chart",
    "bar": "bar chart",
    "scatter": "scatter plot",
    "box": "box plot",
    "histogram": "histogram",
    "heatmap": "heat map",
    "pie": "pie chart",
}
MOST_NAMED = 5


def kind_of(panel: Panel) -> str:
    if panel.kind == "scatter" and axes_of(panel)[0].scale == "category":
        return "dot plot"
    name = CHARTS.get(panel.kind) or {"diagram": "diagram", "picture": "image"}.get(panel.kind, "panel")
    return f"stacked {name}" if panel.stacked else name


def plotted(panel: Panel) -> str:
    """What follows the kind, such as "of Error against Time (h)". Empty if no title was read."""
    along, measure = axes_of(panel)
    if panel.kind == "heatmap":
        axes = listed([axis.title for axis in (panel.y, panel.x) if axis and axis.title])
        scale = panel.colour_scale.title if panel.colour_scale else None
        return " ".join(filter(None, (scale and f"of {scale}", axes and f"by {axes}")))
    if panel.kind in ("histogram", "pie"):
        return f"of {along.title}" if along.title else ""
    measures = listed([axis.title for axis in (measure, panel.y2) if axis and axis.title])
    link = "by" if along.scale == "category" else "against" if measures else "over"
    return " ".join(filter(None, (measures and f"of {measures}", along.title and f"{link} {along.title}")))


def series_names(panels: Sequence[Panel]) -> list[str]:
    return list(dict.fromkeys(each.name for panel in panels for each in panel.series if each.name))


def compared(panels: Sequence[Panel]) -> str:
    """Such as "for A, B and C", or their number where they are many."""
    names = series_names(panels)
    if len(names) > MOST_NAMED:
        return f"for {counted(len(names), 'series')}"
    return f"for {listed(names)}" if len(names) > 1 else ""


def place_of(panel: Panel, panels: Sequence[Panel]) -> str:
    """What a reader would call it among the others."""
    if panel.label:
        return f"panel ({panel.label})"
    if panel.title and [each.title for each in panels].count(panel.title) == 1:
        return panel.title
    return f"panel {[each is panel for each in panels].index(True) + 1}"


def name_of(series: Series, panel: Panel) -> str | None:
    """Its own name, or its colour if that tells it from the others."""
    colours = [each.colour and colour_name(each.colour) for each in panel.series]
    if series.name:
        return series.name if [each.name for each in panel.series].count(series.name) == 1 else None
    if series.colour and colours.count(colour_name(series.colour)) == 1 and colours != ["white"]:
        return f"the {colour_name(series.colour)} {'line' if panel.kind == 'line' else 'series'}"
    return None


def drawn(series: Series) -> str:
    marker = series.marker and f"{series.marker}{'es' if series.marker.endswith('s') else 's'}"
    dashes = series.dashes if series.dashes != "solid" else None
    return ", ".join(filter(None, (series.colour and colour_name(series.colour), dashes, marker)))


def key_of(panel: Panel) -> str | None:
    entries = [f"{each.name} ({drawn(each)})" if drawn(each) else each.name for each in panel.series if each.name]
    return f"Series: {'; '.join(dict.fromkeys(entries))}." if entries else None


def axis_sentences(panel: Panel) -> list[str]:
    axes = {"horizontal axis": panel.x, "vertical axis": panel.y, "right axis": panel.y2}
    found = ((name, axis) for name, axis in (axes | {"colour scale": panel.colour_scale}).items() if axis)
    return [f"The {name} {extent}." for name, axis in found if (extent := _extent(axis))]


def _extent(axis: Axis) -> str | None:
    if axis.categories:
        return f"lists {listed(axis.categories)}"
    if not axis.range:
        return None
    low, high = (amount(each, axis, USUAL_TOLERANCE) for each in sorted(axis.range))
    return f"runs from about {low} to {high}{' on a log scale' * (axis.scale == 'log')}"
