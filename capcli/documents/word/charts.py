"""Read a native chart from the values that the file keeps of it."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta

from capcli.documents.word.colours import Theme
from capcli.documents.word.package import Element, attribute, find, find_all, name_of, number, value
from capcli.panel import Axis, Coordinate, Kind, Panel, Series

MAX_POINTS, KEPT_POINTS = 100_000, 100
DAY_ZERO, LAST_DAY = date(1899, 12, 30), 2_958_465  # of a spreadsheet's dates
_KINDS: dict[str, Kind] = {"bar": "bar", "line": "line", "area": "line", "scatter": "scatter", "bubble": "scatter"}
_KINDS |= {"pie": "pie", "doughnut": "pie", "ofPie": "pie"}
_AXES = ("catAx", "dateAx", "valAx")


def read_chart(root: Element, theme: Theme) -> Panel | None:
    """None for a kind of chart that a panel cannot hold, such as a radar or a surface."""
    area = find(root, "chart/plotArea")
    plots = [each for each in find_all(area, "*") if name_of(each).endswith("Chart")]
    kinds = [_kind(plot) for plot in plots]
    if not plots or None in kinds:
        return None
    axes = {value(each, "axId"): each for name in _AXES for each in find_all(area, name)}
    along, across = _axes_of(plots[0], axes)
    series, second = list[Series](), None
    for plot in plots:
        own = _axes_of(plot, axes)[1]
        second = own if own is not across else second
        read = [_series(each, theme) for each in find_all(plot, "ser")]
        if kinds[0] == "pie" or value(plot, "grouping") == "percentStacked":
            read = _as_percentages(read, of_series=kinds[0] == "pie")
        series += [replace(each, axis="y" if own is across else "y2") for each in read if each.points]
    if not series:
        return None
    names = tuple(dict.fromkeys(x for each in series for x, _ in each.points if isinstance(x, str)))
    title = _text(find(root, "chart/title"))
    if not title and len(series) == 1 and find(root, "chart/title") is not None:
        title = series[0].name
    panel = Panel(title=title, kind=kinds[0] or "other", series=tuple(series), tolerance=0.0, complete=True)
    if panel.kind == "pie":
        return replace(panel, series=panel.series[:1], complete=len(series) == 1)
    x = Axis(title=_text(find(along, "title")), scale="category", categories=names) if names else _value_axis(along)
    stacked = "tacked" in (value(plots[0], "grouping") or "")
    panel = replace(
        panel, x=x, y=_value_axis(across), y2=None if second is None else _value_axis(second), stacked=stacked
    )
    return _lying(panel, along) if value(plots[0], "barDir") == "bar" else panel


def thinned(panel: Panel) -> Panel:
    """For the record. A long series keeps its ends, and the lowest and highest point of each stretch."""

    def shorter(series: Series) -> Series:
        points, step = series.points, math.ceil(2 * len(series.points) / KEPT_POINTS)
        if len(points) <= KEPT_POINTS:
            return series
        stretches = (range(start, min(start + step, len(points))) for start in range(0, len(points), step))
        extremes = {end(each, key=lambda at: points[at][1]) for each in stretches for end in (min, max)}
        return replace(series, points=tuple(points[at] for at in sorted({0, len(points) - 1} | extremes)))

    if panel.kind != "line" or all(len(each.points) <= KEPT_POINTS for each in panel.series):
        return panel
    series = tuple(map(shorter, panel.series))
    kept = {x for each in series for x, _ in each.points}
    x = panel.x and replace(panel.x, categories=tuple(name for name in panel.x.categories if name in kept))
    return replace(panel, series=series, x=x)


def _axes_of(plot: Element, axes: Mapping[str | None, Element]) -> tuple[Element | None, Element | None]:
    """That of the categories, and that of the values."""
    along, across, *_ = [*(axes.get(attribute(each, "val")) for each in find_all(plot, "axId")), None, None]
    return along, across


def _kind(plot: Element) -> Kind | None:
    name = name_of(plot).removesuffix("Chart").removesuffix("3D")
    # Word's "scatter with lines" is how it draws a line over numbers.
    has_lines = any(find(each, "spPr/ln/noFill") is None for each in find_all(plot, "ser"))
    is_joined = name == "scatter" and has_lines and value(plot, "scatterStyle") not in ("marker", "none")
    return "line" if is_joined else _KINDS.get(name)


def _series(series: Element, theme: Theme) -> Series:
    source = next((each for name in ("val", "yVal") for each in find_all(series, name)), None)
    factor = 100 if "%" in "".join(each.text or "" for each in find_all(source, "/formatCode")) else 1
    names, places = _cached(find(series, "cat")), _cached(find(series, "xVal"))
    is_numeric = all(_number(each) is not None for each in places.values())
    points: list[tuple[Coordinate, Coordinate]] = []
    for index, text in _cached(source).items():
        x: Coordinate | None = names.get(index, str(index + 1))
        if find(series, "yVal") is not None:
            x = _number(places.get(index, "")) if places and is_numeric else float(index + 1)
        if x is not None and (y := _number(text)) is not None:
            points.append((x, float(f"{y * factor:.12g}")))
    fills = (
        theme.colour(find(series, path)) for path in ("spPr/solidFill", "spPr/ln/solidFill", "marker/spPr/solidFill")
    )
    colour = next(filter(None, fills), None) or theme.named(f"accent{int(number(find(series, 'idx'), 'val')) % 6 + 1}")
    name = " ".join(each.text or "" for each in find_all(find(series, "tx"), "/v")).strip()
    return Series(name=name or None, colour=colour and f"#{bytes(colour).hex()}", points=tuple(points))


def _cached(source: Element | None) -> dict[int, str]:
    """Of categories in several levels, the innermost."""
    holder = next(iter(find_all(source, "/lvl")), source)
    texts = {
        int(number(point, "idx")): " ".join("".join(each.text or "" for each in find_all(point, "v")).split())
        for point in find_all(holder, "/pt")[:MAX_POINTS]
    }
    code = "".join(each.text or "" for each in find_all(source, "/formatCode")).lower()
    is_date = source is not None and name_of(source) == "cat" and ("yy" in code or "mmm" in code)
    return {index: _date(text) if is_date else text for index, text in sorted(texts.items())}


def _date(serial: str) -> str:
    days = _number(serial)
    return (DAY_ZERO + timedelta(days)).isoformat() if days and 0 < days < LAST_DAY else serial


def _as_percentages(series: Sequence[Series], *, of_series: bool) -> list[Series]:
    totals = defaultdict[object, float](float)
    for place, each in enumerate(series):
        for x, y in each.points:
            totals[place if of_series else x] += abs(float(y))
    return [
        replace(
            each,
            points=tuple(
                (x, round(100 * float(y) / (totals[place if of_series else x] or 1), 2)) for x, y in each.points
            ),
        )
        for place, each in enumerate(series)
    ]


def _value_axis(axis: Element | None) -> Axis:
    low, high = (_number(value(axis, f"scaling/{end}") or "") for end in ("min", "max"))
    factor = 100 if "%" in (attribute(find(axis, "numFmt"), "formatCode") or "") else 1
    return Axis(
        title=_text(find(axis, "title")),
        scale="linear" if find(axis, "scaling/logBase") is None else "log",
        range=None if low is None or high is None else (low * factor, high * factor),
    )


def _lying(panel: Panel, along: Element | None) -> Panel:
    """Word lists lying bars from the bottom up, and a panel from the top down."""
    step = 1 if value(along, "scaling/orientation") == "maxMin" else -1
    series = tuple(replace(each, points=tuple((y, x) for x, y in each.points[::step])) for each in panel.series)
    return replace(
        panel, x=panel.y, y=panel.x and replace(panel.x, categories=panel.x.categories[::step]), series=series
    )


def _text(title: Element | None) -> str | None:
    lines = ("".join(each.text or "" for each in find_all(line, "/t")) for line in find_all(title, "tx/rich/p"))
    return " ".join(" ".join([*lines, *(each.text or "" for each in find_all(title, "/v"))]).split()) or None


def _number(text: str) -> float | None:
    try:
        return found if math.isfinite(found := float(text)) else None
    except ValueError:
        return None
