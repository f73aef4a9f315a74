"""Draw a figure with what was read from it, so that the reading can be judged from one picture."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from PIL import Image, ImageDraw

from capcli.documents.sheet import Sheet
from capcli.geometry import Box
from capcli.panel import Axis, Panel, Series
from capcli.panels.replot import FONT_SIZE, INK, draw_back, font, replot, shown, visible

CARD_WIDTH, PLOT_HEIGHT, GAP = 480, 230, 12  # pixels
COLUMNS = 3
WIDTH = COLUMNS * (CARD_WIDTH + GAP) + GAP
FIGURE_HEIGHT = 900
LINE_HEIGHT = FONT_SIZE + 4
LETTER_WIDTH = 0.56 * FONT_SIZE  # on average
# Past these, the picture is too large to be read. The record has the rest.
MOST_CARDS, MOST_LINES, MOST_LISTED_VALUES = 18, 48, 8
OUTLINE = "#d7191c"

Line = tuple[str, str | None]
"""A text, and the colour of a swatch before it."""


def draw_reading(sheet: Sheet, panels: Sequence[Panel]) -> Image.Image:
    """The figure with its panels outlined and numbered, and under it a card for each. Boxes are in sheet units."""
    figure = _outlined(sheet, panels)
    # A picture with nothing to read needs no more than its outline.
    told = [(place, panel) for place, panel in enumerate(panels, 1) if panel.kind != "picture" or any(_lines(panel))]
    width = CARD_WIDTH if len(told) > 1 else 2 * CARD_WIDTH
    cards = [_card(place, panel, width) for place, panel in told[:MOST_CARDS]]
    rows = [cards[start : start + COLUMNS] for start in range(0, len(cards), COLUMNS)]
    top = figure.height + LINE_HEIGHT + 2 * GAP
    height = top + sum(max(card.height for card in row) + GAP for row in rows)
    image = Image.new("RGB", (WIDTH, height), "#eeeeee")
    image.paste(figure, ((WIDTH - figure.width) // 2, 0))
    ImageDraw.Draw(image).text((GAP, figure.height + GAP), _summary(panels, len(told) - len(cards)), OUTLINE, font())
    for row in rows:
        for column, card in enumerate(row):
            image.paste(card, (GAP + column * (width + GAP), top))
        top += max(card.height for card in row) + GAP
    return image


def _outlined(sheet: Sheet, panels: Sequence[Panel]) -> Image.Image:
    """The margin holds the tags of the top row, which would else hide its titles."""
    scale = min((WIDTH - 2 * GAP) / sheet.box.width, FIGURE_HEIGHT / sheet.box.height)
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
            box = placed(panel.bbox)
            draw.rectangle(box.padded(1), outline=OUTLINE, width=2)
            tag, corner = f"#{place} {panel.kind}", (box.x0, max(box.y0 - LINE_HEIGHT, 0))
            draw.rectangle(draw.textbbox(corner, tag, font()), "#ffffffb0")
            draw.text(corner, tag, OUTLINE, font())
    return image


def _summary(panels: Sequence[Panel], left_out: int) -> str:
    counts = [f"{len(list(same))} {kind}" for kind, same in groupby(sorted(panel.kind for panel in panels))]
    rest = f" The last {left_out} have no card." if left_out else ""
    key = "Above: the figure, with rings on points that were read. Below: what was read."
    return f"{key} Panels: {', '.join(counts) or 'none'}.{rest}"


def _card(place: int, panel: Panel, width: int) -> Image.Image:
    letters = int((width - 2 * GAP) / LETTER_WIDTH) - 3
    lines: list[Line] = []
    for text, colour in _lines(panel):
        first, *rest = textwrap.wrap(text, letters, subsequent_indent="   ", max_lines=MOST_LINES // 4)
        lines += [(first, colour), *((each, None) for each in rest)]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES:] = [(f"… and {len(lines) - MOST_LINES} more lines", None)]
    has_plot = panel.kind != "pie" and any(each.points for each in panel.series)
    plot_height = PLOT_HEIGHT * width // CARD_WIDTH if has_plot else 0
    image = Image.new("RGB", (width, (len(lines) + 1) * LINE_HEIGHT + GAP + plot_height), "white")
    draw = ImageDraw.Draw(image)
    draw.text((GAP, 4), f"#{place} {'stacked ' * panel.stacked}{panel.kind}", OUTLINE, font())
    for row, (text, colour) in enumerate(lines, 1):
        top = 4 + row * LINE_HEIGHT
        if colour:
            draw.rectangle((GAP, top + 2, GAP + FONT_SIZE, top + FONT_SIZE), colour, INK)
        draw.text((GAP + (LINE_HEIGHT + 2 if colour else 0), top), text, INK, font())
    if has_plot:
        image.paste(replot(panel, width, plot_height), (0, image.height - plot_height))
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
        yield "(the panel may show more than these series and values)", None
    if panel.nodes:
        yield f"nodes: {' | '.join(panel.nodes)}", None
    for start, end in panel.edges:
        yield f"edge: [{start}] → [{end}]", None
    if panel.links:
        yield f"lines without arrows: {', '.join(f'[{one}] — [{other}]' for one, other in panel.links)}", None
    if panel.phrases:
        yield f"other text: {' | '.join(panel.phrases)}", None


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
    else:
        values = f"{count} points" if count else "no values"
    traits = (series.dashes != "solid" and series.dashes, series.marker, series.axis == "y2" and "right axis", values)
    return ", ".join([f"“{series.name}”" if series.name else "no name", *(each for each in traits if each)])
