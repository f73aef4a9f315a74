"""What was read from a figure, panel by panel. What was not read is None or empty."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, Self

Kind = Literal["line", "bar", "scatter", "box", "histogram", "heatmap", "pie", "diagram", "picture", "other"]
Coordinate = float | str
"""A value as its axis prints it, or a category's name."""


@dataclass(frozen=True, kw_only=True)
class Axis:
    title: str | None = None
    scale: Literal["linear", "log", "category"] | None = None
    range: tuple[float, float] | None = None
    categories: tuple[str, ...] = ()
    unit: str | None = None
    """What every tick prints after its number, such as `%`."""
    dated: bool = False
    """Whether it prints dates. Its values are then years, as 2020.5 for July 2020."""


@dataclass(frozen=True, kw_only=True)
class Series:
    name: str | None = None
    colour: str | None = None
    """As `#rrggbb`."""
    dashes: Literal["solid", "dashed", "dotted", "dash-dotted"] | None = None
    marker: Literal["circle", "square", "triangle", "diamond", "cross", "plus", "star"] | None = None
    axis: Literal["y", "y2"] = "y"
    points: tuple[tuple[Coordinate, Coordinate], ...] = ()


@dataclass(frozen=True, kw_only=True)
class Panel:
    label: str | None = None
    title: str | None = None
    subcaption: str | None = None
    kind: Kind = "other"
    bbox: tuple[float, float, float, float] | None = None
    frame: tuple[float, float, float, float] | None = None
    """A chart's plot area, whose edges are at the ends of its axes' ranges."""
    x: Axis | None = None
    y: Axis | None = None
    y2: Axis | None = None
    """A second vertical axis, on the right."""
    colour_scale: Axis | None = None
    complete: bool = False
    """Whether `series` lists every series that the panel shows, and each with its points."""
    stacked: bool = False
    tolerance: float | None = None
    """How far off a value may be, as a share of its axis."""
    series: tuple[Series, ...] = ()
    nodes: tuple[str, ...] = ()
    edges: tuple[tuple[str, str], ...] = ()
    links: tuple[tuple[str, str], ...] = ()
    """Pairs of nodes that a line joins without an arrow."""
    phrases: tuple[str, ...] = ()
    """The printed text that none of the above holds, in reading order."""

    def to_dict(self) -> dict[str, Any]:
        return {name: _as_lists(value) for name, value in asdict(self).items()}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        values = _known(cls, stored)
        for name in ("x", "y", "y2", "colour_scale"):
            values[name] = values.get(name) and Axis(**_known(Axis, values[name]))
        values["series"] = tuple(Series(**_known(Series, each)) for each in values.get("series") or ())
        return cls(**values)


def _known(kind: type, stored: Mapping[str, Any]) -> dict[str, Any]:
    return {each.name: _as_tuples(stored[each.name]) for each in fields(kind) if each.name in stored}


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def _as_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_lists(each) for name, each in value.items()}
    return list(map(_as_lists, value)) if isinstance(value, tuple) else value
