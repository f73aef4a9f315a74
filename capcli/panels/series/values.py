"""From places on the sheet to values on the axes."""

import heapq
import math
from collections.abc import Sequence

import numpy as np

from capcli.geometry import Box
from capcli.panel import Coordinate
from capcli.panels.axes.numbers import number_in
from capcli.panels.axes.rulers import Ruler
from capcli.panels.series.drawn import Drawing, Drawn
from capcli.panels.series.lines import distances
from capcli.panels.shapes import Floats

Points = tuple[tuple[Coordinate, Coordinate], ...]

MOST_POINTS = 200  # of a line
MOST_DOTS = 500
FAITHFUL = 0.002  # of the frame: a thinned line stays this near to the whole, if its points suffice
SUMMARY = 0.08  # of the frame: the same, for a line that is given only at named ticks
AT_CATEGORY = 0.12  # of the step between two names
JITTER = 0.35  # of that step: markers are spread no further around their name


def points_of(drawn: Drawn, drawing: Drawing, x: Ruler | None, y: Ruler | None, frame: Box) -> Points:
    """Empty where the values cannot be told."""
    across, along = (y, x) if drawing.horizontal else (x, y)
    if not along or not (across or drawn.name) or not (along.is_numeric or (across and across.is_numeric)):
        return ()
    places, is_line = drawn.places, bool(drawn.style.line) or (drawing.kind == "line" and not drawn.style.dot)
    if not along.is_numeric and (is_line or all(number_in(name) is not None for name in along.names)):
        return ()
    if is_line and across and not across.is_numeric:
        places = _at_names(places, across, frame)
    elif is_line:
        places = thinned_line(places, frame)
    elif drawing.kind in ("scatter", "line"):
        places = places[np.linspace(0, len(places) - 1, min(len(places), MOST_DOTS)).round().astype(int)]
    first, second = places.T[::-1] if drawing.horizontal else places.T
    if across and drawing.kind == "scatter" and _is_unread_scale(across, drawing):
        return ()
    if across is None:
        keys: Sequence[Coordinate | None] = [drawn.name] if len(places) == 1 and drawing.kind != "scatter" else [None]
    else:
        keys = _coordinates(first, across)
    values = _coordinates(second, along)
    if drawn.bases is not None and drawing.kind in ("bar", "histogram") and not is_line:
        starts = drawn.bases[:, 0 if drawing.horizontal else 1].tolist()
        values = [
            _rounded(along.value(end) - (0 if math.isnan(start) else along.value(start)), along)
            for end, start in zip(second.tolist(), starts, strict=True)
        ]
    pairs = [(key, value) for key, value in zip(keys, values, strict=False) if key is not None and value is not None]
    is_doubled = drawing.kind in ("bar", "box") and len({key for key, _ in pairs}) < len(pairs)
    if len(pairs) < len(places) or is_doubled:
        return ()
    return tuple((value, key) if drawing.horizontal else (key, value) for key, value in pairs)


def _is_unread_scale(ruler: Ruler, drawing: Drawing) -> bool:
    """Markers between labels such as clock times have values of their own, which are not the nearest label."""
    if ruler.is_numeric or any(map(str.isalpha, "".join(ruler.names))):
        return False
    places = np.concatenate([each.places[:MOST_DOTS, int(drawing.horizontal)] for each in drawing.series])
    return bool(abs(np.subtract.outer(places, ruler.places)).min(axis=1).max() > JITTER * ruler.step)


def _coordinates(places: Floats, ruler: Ruler) -> list[Coordinate | None]:
    if ruler.is_numeric:
        return [_rounded(ruler.value(place), ruler) for place in places.tolist()]
    gaps = abs(np.subtract.outer(places, ruler.places))
    is_near = (gaps.min(axis=1) < 0.5 * ruler.step).tolist()
    return [
        ruler.names[index] if near else None for index, near in zip(gaps.argmin(axis=1).tolist(), is_near, strict=True)
    ]


def _rounded(value: float, ruler: Ruler) -> float:
    """To about a thousandth of the axis, which is as much as a drawing tells."""
    if ruler.scale == "log":
        return float(f"{value:.4g}")
    extent = abs(ruler.slope * (ruler.places[-1] - ruler.places[0]))
    return round(value, 3 - math.floor(math.log10(extent * 1.5))) + 0.0


def extent_of(ruler: Ruler, start: float, end: float) -> tuple[float, float] | None:
    return (_rounded(ruler.value(start), ruler), _rounded(ruler.value(end), ruler)) if ruler.is_numeric else None


def _at_names(places: Floats, ruler: Ruler, frame: Box) -> Floats:
    """A line's heights at the named ticks, if those tell its course."""
    slack = AT_CATEGORY * ruler.step
    at = np.array([place for place in ruler.places if places[0, 0] - slack <= place <= places[-1, 0] + slack])
    if len(at) < 2 or (np.diff(places[:, 0]) < -1e-3).any():
        return places[:0]
    sampled = np.column_stack([at, np.interp(at, *places.T)])
    between = places[(places[:, 0] >= at[0] - slack) & (places[:, 0] <= at[-1] + slack)]
    is_told = (
        len(between) > 0 and distances(between[:: len(between) // 200 + 1], sampled).max() <= SUMMARY * frame.height
    )
    return sampled if is_told else places[:0]


def thinned_line(places: Floats, frame: Box) -> Floats:
    """Keep the ends and the extremes, and then each point that is farthest from what was kept."""
    if len(places) <= MOST_POINTS:
        return places
    unit = places / (frame.width, frame.height)
    kept = sorted({0, len(unit) - 1, int(unit[:, 1].argmin()), int(unit[:, 1].argmax())})
    heap: list[tuple[float, int, int, int]] = []

    def weigh(first: int, last: int) -> None:
        if last - first > 1:
            gaps = distances(unit[first + 1 : last], unit[[first, last]])
            heapq.heappush(heap, (-float(gaps.max()), first + 1 + int(gaps.argmax()), first, last))

    for index in range(len(kept) - 1):
        weigh(kept[index], kept[index + 1])
    while heap and len(kept) < MOST_POINTS and -heap[0][0] > FAITHFUL:
        _, index, first, last = heapq.heappop(heap)
        kept.append(index)
        weigh(first, index)
        weigh(index, last)
    return places[sorted(kept)]
