"""Make panels of what a figure's charts leave over."""

from collections.abc import Sequence
from dataclasses import replace
from heapq import nlargest
from statistics import median

from capcli.documents.sheet import Sheet
from capcli.geometry import Box, clusters, hull
from capcli.panel import Panel
from capcli.panels.diagrams.cells import cells_of, is_in, within
from capcli.panels.diagrams.graph import MOST_MARKS, Graph, graph_of
from capcli.panels.diagrams.photos import photographs
from capcli.panels.diagrams.regions import panels_of
from capcli.panels.shapes import is_white

PANEL_GAP = 0.8  # ems
SMALLEST_PANEL = 0.4  # of a chart's width and height: less is its legend or its title
ELLIPSIS = " .·…⋯⋮"
MOST_WORDS = 1_500
EMS_ACROSS = 50  # of a figure that has no text to tell its scale


def read_others(sheet: Sheet, charts: Sequence[Panel], letters: Sequence[Box] = ()) -> tuple[Panel, ...]:
    """Diagrams, pictures, and panels of kind `other` for the rest. Boxes are in the sheet's units."""
    taken = [Box(*chart.bbox) for chart in charts if chart.bbox]
    rest = _left_over(sheet, taken)
    if not _has_room(rest, taken):
        return ()
    em = median(word.size for word in rest.words) if rest.words else max(rest.box.width, rest.box.height) / EMS_ACROSS
    graph = graph_of(rest, em)
    photos, ink = photographs(rest, [each.box for each in rest.pictures]) if rest.pictures else ([], [])
    photos, ink = ([box for box in each if _is_free(box, taken)] for each in (photos, ink))
    ink += _drawn_ink(rest, graph, em)
    whole = hull([sheet.box, *photos, *ink]).padded(em)
    panels: list[Panel] = []
    for cell in cells_of(whole, [*photos, *ink, *taken, *(word.box for word in rest.words)], letters, em):
        pieces = clusters(within(cell, [*photos, *ink]), lambda box: box, PANEL_GAP * em)
        regions = [box for box, _ in pieces if _is_large(box, taken)]
        own = replace(graph, nodes=[node for node in graph.nodes if is_in(cell, node.box)])
        panels += panels_of(regions or ([] if taken else [cell.clipped(sheet.box) or cell]), own, photos, taken, em)
    return tuple(panels)


def _drawn_ink(sheet: Sheet, graph: Graph, em: float) -> list[Box]:
    """The marks that show, and what else holds a drawing together."""
    marks = [mark.box for mark in sheet.marks if not is_white(mark.stroke or mark.fill)]
    # Dots stand for the part of a diagram that is left out, and so join its two halves.
    dots = [word.box.padded(em) for word in sheet.words if not word.text.strip(ELLIPSIS)]
    joints = [one.box.joined(other.box) for one, other in (*graph.edges, *graph.links)]
    return [*nlargest(MOST_MARKS, marks, key=lambda box: box.width + box.height), *graph.arrows, *dots, *joints]


def _is_free(box: Box, taken: Sequence[Box]) -> bool:
    return sum(box.share_in(each.padded(0.01 * each.height)) for each in taken) < 0.5


def _left_over(sheet: Sheet, taken: Sequence[Box]) -> Sheet:
    words = [word for word in sheet.words if word.size > 0 and _is_free(word.box, taken)]
    marks = [mark for mark in sheet.marks if not mark.traced and _is_free(mark.box, taken)]
    # A frame or a ground behind the charts is no panel.
    marks = [mark for mark in marks if not any(each.share_in(mark.box) > 0.5 for each in taken)]
    pictures = [each for each in sheet.pictures if sum(each.box.share_in(box) for box in taken) < 0.85]
    return replace(sheet, words=tuple(words[:MOST_WORDS]), marks=tuple(marks), pictures=tuple(pictures))


def _has_room(rest: Sheet, taken: Sequence[Box]) -> bool:
    drawn = [each.box for each in rest.marks] + [each.box for each in rest.pictures]
    return not taken or (bool(drawn) and _is_large(hull(drawn), taken))


def _is_large(box: Box, taken: Sequence[Box]) -> bool:
    if not taken:
        return True
    width, height = min(each.width for each in taken), min(each.height for each in taken)
    return box.width > SMALLEST_PANEL * width and box.height > SMALLEST_PANEL * height
