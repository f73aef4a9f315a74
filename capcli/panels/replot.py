"""Plot a chart again from its record alone, so that a wrong scale or name shows beside the original."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from PIL import Image, ImageColor, ImageDraw, ImageFont

from capcli.geometry import Box
from capcli.panel import Axis, Coordinate, Panel, Series

FONT_SIZE = 15
INK, GRID = "#222222", "#e2e2e2"
PALEST = 208  # the darkest channel of a colour that still shows
TICKS = 5
MOST_RINGS = 16  # on a series, so that it still shows
BAR_SHARE = 0.8  # of the distance between two groups of bars
SIDE_MARGIN = 64  # pixels for the numbers of a vertical axis


@cache
def font() -> ImageFont.FreeTypeFont:
    """Pillow's own font lacks Greek and mathematics. Matplotlib's has them, and is found without the slow import."""
    package = find_spec("matplotlib")
    assert package is not None and package.origin is not None
    path = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf"
    return ImageFont.truetype(path, FONT_SIZE, layout_engine=ImageFont.Layout.BASIC)


@dataclass(frozen=True)
class Ruler:
    """Places an axis's values between two pixels."""

    start: float
    end: float
    low: float
    high: float
    is_log: bool = False
    names: tuple[Coordinate, ...] = ()

    def pixel(self, value: Coordinate) -> float:
        if self.names:
            share = (self.names.index(value) + 0.5) / len(self.names)
        else:
            number = float(value)
            number = (math.log10(number) if number > 0 else self.low) if self.is_log else number
            share = min(max((number - self.low) / (self.high - self.low), -0.02), 1.02)
        return self.start + share * (self.end - self.start)

    def ticks(self) -> list[tuple[float, str]]:
        if self.names:
            return [(self.pixel(name), shown(name)) for name in self.names]
        # A frame that was measured may end just short of its last tick.
        slack = abs(self.high - self.low) / 200
        low, high = min(self.low, self.high) - slack, max(self.low, self.high) + slack
        if self.is_log and high - low > 1.5:
            values = [10.0**power for power in range(math.ceil(low), math.floor(high) + 1, int(high - low) // 7 + 1)]
        else:
            low, high = (10**low, 10**high) if self.is_log else (low, high)
            unit = 10.0 ** math.floor(math.log10((high - low) / TICKS))
            step = next(unit * each for each in (1, 2, 5, 10) if (high - low) / (unit * each) <= TICKS + 2)
            values = [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
        return [(self.pixel(value), shown(value)) for value in values]


def shown(value: Coordinate) -> str:
    return value if isinstance(value, str) else f"{value:.5g}"


def ruler(axis: Axis | None, values: Sequence[Coordinate], start: float, end: float) -> Ruler:
    """Categories run from the left and from the top."""
    if any(isinstance(value, str) for value in values):
        names = tuple(dict.fromkeys([*(axis.categories if axis else ()), *values]))
        return Ruler(min(start, end), max(start, end), 0, 1, names=names)
    numbers = list(map(float, values)) or [0.0]
    low, high = axis.range if axis and axis.range else (min(numbers), max(numbers))
    is_log = axis is not None and axis.scale == "log" and min(low, high) > 0
    low, high = (math.log10(low), math.log10(high)) if is_log else (low, high)
    return Ruler(start, end, low, high if high != low else low + max(abs(low), 1), is_log)


def _rulers(panel: Panel, frame: Box) -> tuple[Ruler, dict[str, Ruler]]:
    across = ruler(panel.x, [x for each in panel.series for x, _ in each.points], frame.x0, frame.x1)
    upwards = {
        name: ruler(axis, [y for e in panel.series if e.axis == name for _, y in e.points], frame.y1, frame.y0)
        for name, axis in (("y", panel.y), ("y2", panel.y2))
    }
    return across, upwards


def draw_back(draw: ImageDraw.ImageDraw, panel: Panel, frame: Box) -> None:
    """Ring some points of each series on the original. The record has no places for categories or stacks."""
    if panel.stacked or not (panel.x and panel.x.range and panel.y and panel.y.range):
        return
    across, upwards = _rulers(panel, frame)
    for series in panel.series:
        for x, y in series.points[:: len(series.points) // MOST_RINGS + 1]:
            draw.circle((across.pixel(x), upwards[series.axis].pixel(y)), 4, outline=INK)


def replot(panel: Panel, width: int, height: int) -> Image.Image:
    image = Image.new("RGB", (width, height), "white")
    draw = ImageDraw.Draw(image)
    series = [each for each in panel.series if each.points]
    is_sideways = any(isinstance(y, str) for each in series for _, y in each.points)
    left = width // 4 if is_sideways else SIDE_MARGIN
    frame = Box(left, 8, width - (SIDE_MARGIN if panel.y2 else 20), height - 2.6 * FONT_SIZE)
    across, upwards = _rulers(panel, frame)
    _draw_axes(draw, frame, across, upwards["y"], upwards["y2"] if panel.y2 else None)
    if panel.kind in ("bar", "histogram", "box"):
        _draw_bars(draw, panel, series, across, upwards, is_sideways)
    else:
        for each in series:
            places = [(across.pixel(x), upwards[each.axis].pixel(y)) for x, y in each.points]
            if panel.kind == "line":
                draw.line(places, visible(each.colour), 2)
            for place in places:
                draw.circle(place, 2 if panel.kind == "line" else 3, visible(each.colour))
    return image


def visible(colour: str | None) -> str:
    """Pale colours are darkened, so that they show on white."""
    channels = ImageColor.getrgb(colour or INK)
    return "#" + "".join(f"{round(each * min(PALEST / max(min(channels), 1), 1)):02x}" for each in channels)


def _draw_axes(draw: ImageDraw.ImageDraw, frame: Box, across: Ruler, upwards: Ruler, twin: Ruler | None) -> None:
    ticks = across.ticks()
    room = frame.width / max(len(ticks), 1)
    # Long names take turns on two lines.
    lines = 2 if any(font().getlength(text) > room for _, text in ticks) else 1
    for place, (x, text) in enumerate(ticks):
        draw.line((x, frame.y0, x, frame.y1), GRID)
        top = frame.y1 + 3 + FONT_SIZE * (place % lines)
        draw.text((x, top), _cut(text, room * lines), INK, font(), anchor="ma")
    for y, text in upwards.ticks():
        draw.line((frame.x0, y, frame.x1, y), GRID)
        draw.text((frame.x0 - 4, y), _cut(text, frame.x0) if upwards.names else text, INK, font(), anchor="rm")
    for y, text in twin.ticks() if twin else ():
        draw.text((frame.x1 + 4, y), text, INK, font(), anchor="lm")
    draw.rectangle(frame, outline=INK)


def _cut(text: str, width: float) -> str:
    length = font().getlength(text)
    return text if length <= width else text[: max(int(len(text) * width / length) - 1, 1)] + "…"


def _draw_bars(
    draw: ImageDraw.ImageDraw,
    panel: Panel,
    series: Sequence[Series],
    across: Ruler,
    upwards: dict[str, Ruler],
    is_sideways: bool,
) -> None:
    """A box is drawn as its median."""
    along = upwards["y"] if is_sideways else across
    groups: dict[float, list[tuple[Series, float]]] = {}
    for each in series:
        for place, value in ((y, x) if is_sideways else (x, y) for x, y in each.points):
            if not isinstance(value, str):
                groups.setdefault(along.pixel(place), []).append((each, value))
    centres = sorted(groups)
    gaps = (after - before for before, after in pairwise(centres))
    pitch = BAR_SHARE * min(gaps, default=abs(along.end - along.start) / 2)
    for centre, bars in groups.items():
        thickness, reached = pitch if panel.stacked else pitch / len(bars), {True: 0.0, False: 0.0}
        for order, (each, value) in enumerate(bars):
            measure = across if is_sideways else upwards[each.axis]
            base = reached[value < 0] if panel.stacked else 0.0
            reached[value < 0] += value
            top = measure.pixel(base + value)
            low, high = (top - 2, top + 2) if panel.kind == "box" else sorted((measure.pixel(base), top))
            start = centre - pitch / 2 + (0 if panel.stacked else order * thickness)
            bar = (low, start, high, start + thickness) if is_sideways else (start, low, start + thickness, high)
            draw.rectangle(bar, visible(each.colour), INK if thickness > 5 else None)
