"""Draw a native chart, since the file holds no picture of it."""

import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from capcli.documents.manuscript.graphics import POINTS_PER_INCH
from capcli.panel import Axis, Panel

MIN_SIDE = 150  # points that the labels need
MAX_LABELS, LEVEL_LETTERS = 24, 60  # along the category axis; more letters than that are slanted
BAR_ROOM = 0.8
_STYLE: Any = {"font.size": 8, "pdf.fonttype": 42, "text.parse_math": False, "text.usetex": False}


def draw_chart(panel: Panel, width: float, height: float, path: Path) -> None:
    """As a PDF. The values and words are the chart's, but not its styling."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        across, down = (max(MIN_SIDE, side) / POINTS_PER_INCH for side in (width, height))
        figure = Figure((across, down), layout="constrained")
        axes = figure.subplots()
        if panel.kind == "pie":
            names, shares = zip(*panel.series[0].points, strict=True)
            axes.pie([abs(float(share)) or 1e-9 for share in shares], labels=list(map(str, names)), autopct="%.0f%%")
        else:
            _draw_series(panel, axes)
            if len(panel.series) > 1 and any(each.name for each in panel.series):
                figure.legend(loc="outside lower center", ncols=min(3, len(panel.series)), frameon=False)
        axes.set_title(panel.title or "")
        figure.savefig(path, format="pdf")


def _draw_series(panel: Panel, axes: Axes) -> None:
    is_lying = bool(panel.y and panel.y.categories)
    along = panel.y if is_lying else panel.x
    places = {name: place for place, name in enumerate(along.categories if along else ())}
    second, tops = axes.twinx() if panel.y2 else axes, dict[tuple[float, bool], float]()
    bars = [each for each in panel.series if panel.kind == "bar" and each.axis == "y"]
    for index, series in enumerate(panel.series):
        pairs = [point[::-1] if is_lying else point for point in series.points]
        x = np.array([places.get(each, 0) if isinstance(each, str) else each for each, _ in pairs], float)
        y = np.array([each for _, each in pairs], float)
        base = np.zeros(len(y))
        for at, key in enumerate(zip(x, y < 0, strict=True) if panel.stacked and series.axis == "y" else ()):
            base[at] = tops.get(key, 0)
            tops[key] = base[at] + y[at]
        colour, own = series.colour or f"C{index}", second if series.axis == "y2" else axes
        if series in bars:
            room = BAR_ROOM / (1 if panel.stacked else len(bars))
            x += 0 if panel.stacked else (index - (len(bars) - 1) / 2) * room
            (own.barh if is_lying else own.bar)(x, y, room, base, color=colour, label=series.name)
        else:
            own.plot(x, base + y, "o" if panel.kind == "scatter" else "-", color=colour, label=series.name, ms=3)
    for own, name, axis in ((axes, "x", panel.x), (axes, "y", panel.y), (second, "y", panel.y2)):
        if axis:
            _label(own, name, axis)


def _label(axes: Axes, name: str, axis: Axis) -> None:
    axes.set(**{f"{name}label": axis.title or "", f"{name}scale": "log" if axis.scale == "log" else "linear"})
    if axis.range:
        axes.set(**{f"{name}lim": axis.range})
    if axis.categories:
        step = -(-len(axis.categories) // MAX_LABELS)
        shown = axis.categories[::step]
        slant = {"rotation": 45, "ha": "right"} if name == "x" and sum(map(len, shown)) > LEVEL_LETTERS else {}
        getattr(axes, f"set_{name}ticks")(range(0, len(axis.categories), step), shown, **slant)
        if name == "y":
            axes.invert_yaxis()
