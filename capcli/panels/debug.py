"""Draw a figure with what was read from it, so that the reading can be judged from one picture."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from PIL import Image, ImageDraw

from capcli.documents.sheet import Sheet
from capcli.geometry import Box
from capcli.panel import Axis, Panel, Series
from capcli.panels.replot import FONT_SIZE, INK, draw_back, font, replot, shown, visible

# In pixels. The whole should fit a screen.
WIDTH, FIGURE_HEIGHT, BESIDE_WIDTH, GAP = 1488, 800, 580, 12
WIDEST_PLOT = 720
PLOT_SHAPE = 0.55  # height to width
MOST_COLUMNS = 4
WIDEST_BESIDE = 1.7  # width to height of a figure that leaves room for its one card
LINE_HEIGHT = FONT_SIZE + 4
LETTER_WIDTH = 0.54 * FONT_SIZE  # on average
# Past these, the picture is too large to be read. The record has the rest.
MOST_CARDS, MOST_LINES, MOST_LISTED_VALUES = 24, 48, 8
OUTLINE = "#d7191c"

Line = tuple[str, str | None]
"""A text, and the colour of a swatch before it."""


def draw_reading(sheet: Sheet, panels: Sequence[Panel]) -> Image.Image:
    """The figure with its panels outlined and numbered, and a card for each. Boxes are in sheet units."""
    # A picture with nothing to read needs no more than its outline.
    told = [(place, panel) for place, panel in enumerate(panels, 1) if panel.kind != "picture" or any(_lines(panel))]
    is_beside = len(told) == 1 and sheet.box.width < WIDEST_BESIDE * sheet.box.height
    columns = _columns(len(told))
    width = BESIDE_WIDTH if is_beside else (WIDTH - GAP) // columns - GAP
    cards = [_card(place, panel, width) for place, panel in told[:MOST_CARDS]]
    rows = [cards[start : start + columns] for start in range(0, len(cards), columns)]
    figure = _outlined(sheet, panels, WIDTH - is_beside * (width + 2 * GAP))
    heading = LINE_HEIGHT + GAP
    left, top = (figure.width + GAP, heading) if is_beside else (GAP, heading + figure.height + GAP)
    height = max(top + sum(max(card.height for card in row) + GAP for row in rows), heading + figure.height)
    image = Image.new("RGB", (left + width + GAP if is_beside else WIDTH, height), "#eeeeee")
    image.paste(figure, (0 if is_beside else (WIDTH - figure.width) // 2, heading))
    ImageDraw.Draw(image).text((GAP, GAP // 2), _summary(panels, len(told) - len(cards)), OUTLINE, font())
    for row in rows:
        for column, card in enumerate(row):
            image.paste(card, (left + column * (width + GAP), top))
        top += max(card.height for card in row) + GAP
    return image


def _columns(cards: int) -> int:
    """The fewest that give the fewest rows."""
    rows = math.ceil(cards / MOST_COLUMNS)
    return math.ceil(cards / rows) if cards else 1


def _outlined(sheet: Sheet, panels: Sequence[Panel], width: int) -> Image.Image:
    """The margin holds the tags of the top row, which would else hide its titles."""
    scale = min((width - 2 * GAP) / sheet.box.width, FIGURE_HEIGHT / sheet.box.height)
    crop = sheet.render(sheet.box, scale)
    image = Image.new("RGB", (crop.width + 2 * GAP, crop.height + LINE_HEIGHT + GAP), "white")
    image.paste(crop, (GAP, LINE_HEIGHT))
    draw = ImageDraw.Draw(image, "RGBA")

    def placed(corners: tuple[float, float, float, float]) -> Box:
        return Box(*corners).moved(-sheet.box.x0, -sheet.box.y0).scaled(scale).moved(GAP, LINE_HEIGHT)

    for place, panel in enumerate(panels, 1):
        if panel.frame:
            draw_back(draw, panel, placed(panel.frame))
        if panel.bbox:
            box = placed(panel.bbox).padded(0 if panel.kind == "picture" else 4)
            draw.rectangle(box, outline=OUTLINE, width=2)
            tag, corner = f"#{place}", (box.x0, max(box.y0 - FONT_SIZE - 2, 0))
            # A picture has its title above it, and its letter in its top left.
            corner = (box.x1 - font().getlength(tag) - 2, box.y0) if panel.kind == "picture" else corner
            draw.rectangle(draw.textbbox(corner, tag, font()), "#ffffffb0")
            draw.text(corner, tag, OUTLINE, font())
    return image


def _summary(panels: Sequence[Panel], left_out: int) -> str:
    counts = [f"{len(list(same))} {kind}" for kind, same in groupby(sorted(panel.kind for panel in panels))]
    rest = f" The last {left_out} have no card." if left_out else ""
    rings = " Rings mark some of the points read." * any(each.points for panel in panels for each in panel.series)
    return f"Panels: {', '.join(counts) or 'none'}. The cards say what was read.{rings}{rest}"


def _card(place: int, panel: Panel, width: int) -> Image.Image:
    letters = int((width - 2 * GAP) / LETTER_WIDTH) - 3
    lines: list[Line] = []
    for text, colour in _lines(panel):
        first, *rest = textwrap.wrap(text, letters, subsequent_indent="   ", max_lines=MOST_LINES // 4)
        lines += [(first, colour), *((each, None) for each in rest)]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES:] = [(f"… and {len(lines) - MOST_LINES} more lines", None)]
    has_plot = panel.kind != "pie" and any(each.points for each in panel.series)
    plot_height = round(PLOT_SHAPE * min(width, WIDEST_PLOT)) if has_plot else 0
    image = Image.new("RGB", (width, (len(lines) + 1) * LINE_HEIGHT + GAP + plot_height), "white")
    draw = ImageDraw.Draw(image)
    draw.text((GAP, 4), f"#{place} {'stacked ' * panel.stacked}{panel.kind}", OUTLINE, font())
    for row, (text, colour) in enumerate(lines, 1):
        top = 4 + row * LINE_HEIGHT
        if colour:
            draw.rectangle((GAP, top + 2, GAP + FONT_SIZE, top + FONT_SIZE), colour, INK)
        draw.text((GAP + (LINE_HEIGHT + 2 if colour else 0), top), text, INK, font())
    if has_plot:
        image.paste(replot(panel, min(width, WIDEST_PLOT), plot_height), (0, image.height - plot_height))
    return image


def _lines(panel: Panel) -> Iterator[Line]:
    texts = {"letter": panel.label, "title": panel.title, "subcaption": panel.subcaption}
    if any(texts.values()):
        yield "; ".join(f"{name}: “{text}”" for name, text in texts.items() if text), None
    for name, axis in {"x": panel.x, "y": panel.y, "right y": panel.y2, "colour scale": panel.colour_scale}.items():
        if axis:
            yield f"{name}: {_axis_text(axis)}", None
    for series in panel.series:
        yield _series_text(series, lists_all=panel.kind == "pie"), visible(series.colour)
    if panel.series and not panel.complete:
        yield "(the panel may show more)", None
    yield from ((text, None) for text in _diagram_texts(panel))
    if panel.phrases:
        yield f"other text: {_bracketed(panel.phrases)}", None


def _diagram_texts(panel: Panel) -> Iterator[str]:
    for name, sign, pairs in (("arrows", "→", panel.edges), ("lines without arrows", "—", panel.links)):
        if pairs:
            yield f"{name} ({len(pairs)}):"
        for start in dict.fromkeys(start for start, _ in pairs):
            yield f"  [{start}] {sign} {_bracketed(end for each, end in pairs if each == start)}"
    joined = {name for pair in (*panel.edges, *panel.links) for name in pair}
    if any(name.endswith(" (2)") for name in joined):
        yield "(nodes with the same text are numbered from the top, row by row)"
    if loose := [name for name in panel.nodes if name not in joined]:
        yield f"{'other nodes' if joined else 'nodes'}: {_bracketed(loose)}"


def _bracketed(texts: Iterable[str]) -> str:
    return ", ".join(f"[{text}]" for text in texts)


def _axis_text(axis: Axis) -> str:
    extent = " to ".join(map(shown, axis.range)) if axis.range else " | ".join(axis.categories)
    return ", ".join(filter(None, (f"“{axis.title}”" if axis.title else "no title", axis.scale, extent)))


def _series_text(series: Series, *, lists_all: bool) -> str:
    """A few values on categories are quicker to check as numbers."""
    count = len(series.points)
    is_named = any(isinstance(each, str) for point in series.points for each in point)
    if lists_all or (is_named and count <= MOST_LISTED_VALUES):
        pairs = ((y, x) if isinstance(y, str) else (x, y) for x, y in series.points)
        values = "; ".join(f"{shown(name)} = {shown(value)}" for name, value in pairs)
    elif count:
        first, last = (", ".join(map(shown, series.points[place])) for place in (0, -1))
        values = f"{count} points, ({first}) to ({last})" if count > 1 else f"({first})"
    else:
        values = "no values"
    traits = (series.dashes != "solid" and series.dashes, series.marker, series.axis == "y2" and "right axis", values)
    return ", ".join([f"“{series.name}”" if series.name else "no name", *(each for each in traits if each)])
