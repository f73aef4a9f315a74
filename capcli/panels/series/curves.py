"""Plots of lines and markers. Fits and reference lines are told from series by their shape and by the legend."""

from collections.abc import Sequence

import numpy as np

from capcli.documents.sheet import Mark
from capcli.panels import shapes
from capcli.panels.plots import Plot
from capcli.panels.series.drawn import Drawing, Drawn
from capcli.panels.series.lines import area_tops, distances, lines_among
from capcli.panels.series.markers import MOST_SERIES, are_specks, clouds_of, same_colour, with_markers, without_letters
from capcli.panels.shapes import Floats
from capcli.panels.styles import LARGEST_MARKER, Dot, Style, dots_among, is_named

NEAR_FIT = 0.25  # of a plot: half of the markers lie this near to their fit
FEWEST_LEVELS = 4  # large areas of a contour plot
CROWD = 10  # markers of one series, beside which one or two others are no series
LONGEST_ARROW = 0.4  # of a plot's width
NAMED = 1.0  # the mismatch below which a legend's entry vouches for a straight line


def read_curves(plot: Plot, marks: Sequence[Mark], samples: Sequence[Style]) -> Drawing:
    dots = [
        dot
        for dot in dots_among(without_letters(marks, plot.em), plot.em)
        if shapes.holds(plot.frame.padded(0.3 * plot.em), dot.box) and not _is_tick(dot, plot)
    ]
    in_dots = {mark for dot in dots for mark in dot.marks}
    rest = [mark for mark in marks if mark not in in_dots]
    clouds = clouds_of(dots, has_legend=bool(samples))
    strokes = [mark for mark in rest if mark.stroke and not mark.closed and not shapes.is_white(mark.stroke)]
    areas = [
        mark for mark in rest if mark.closed and max(mark.box.width, mark.box.height) > 2 * LARGEST_MARKER * plot.em
    ]
    if len(areas) >= FEWEST_LEVELS and are_specks(dots):
        return Drawing("other", whole=False)  # filled contours
    lines, tops = list(lines_among(strokes, plot, samples)), list(area_tops(areas, plot))
    are_outlines = len(lines) == len(tops) and not any(is_named(line.style, samples) for line in lines)
    lines = tops if not lines or (are_outlines and all(is_named(top.style, samples) for top in tops)) else lines
    if (
        lines
        and lines[0].style.patch
        and sum(mark.opacity == 1 and not shapes.is_white(mark.fill) for mark in areas) > 1
    ):
        return Drawing("line", whole=False)  # areas that hide each other may be stacked, or may not
    rings = sum(not mark.fill and len(mark.points) > 12 for mark in areas)
    if rings > max(3, len(lines)) and len(dots) < 10 * rings:
        return Drawing("other", whole=False)  # contours
    if len(lines) > MOST_SERIES:
        lines = [line for line in lines if is_named(line.style, samples, NAMED)]
        if not 0 < len(lines) <= 2 * MOST_SERIES:
            return Drawing("line", whole=False)
    lines, clouds = with_markers(lines, clouds, plot, samples)
    lines = [line for line in lines if _is_data(line, plot, samples) and not _is_arrow(line, marks, plot, samples)]
    fitted = [
        line for line in lines if not line.style.dot and any(_is_fit(line, cloud, samples, plot) for cloud in clouds)
    ]
    lines = [line for line in lines if line not in fitted]
    # A few markers beside lines or a crowd of others are arrowheads and highlights.
    fewest = 5 if lines else 3 if any(len(cloud.places) >= CROWD for cloud in clouds) else 1
    count, clouds = (
        len(clouds),
        [each for each in clouds if is_named(each.style, samples) or len(each.places) >= fewest],
    )
    if not lines and not clouds:
        return Drawing("other", whole=False)
    is_scatter = len(clouds) > len(lines) or (len(clouds) == len(lines) and len(clouds[0].places) > 12)
    if is_scatter and len(areas) > len(dots) / 2:
        return Drawing("other", whole=False)  # contours, violins or a map
    if is_scatter and _has_boxes(plot, rest):
        return Drawing("other", whole=False)  # the markers are only their outliers
    return Drawing("scatter" if is_scatter else "line", [*lines, *clouds], whole=len(clouds) == count)


def _is_tick(dot: Dot, plot: Plot) -> bool:
    """A thick one is as wide as it is long, and lies against the frame from outside."""
    return dot.shape == "square" and dot.box.share_in(plot.frame) < 0.25 and dot.box.width < 0.4 * plot.em


def _has_boxes(plot: Plot, marks: Sequence[Mark]) -> bool:
    names = next((ruler for ruler in (plot.x, plot.y) if ruler and not ruler.is_numeric), None)
    outlined = (mark.box for mark in marks if mark.stroke and shapes.is_rectangle(mark))
    return bool(names and sum(box.area < 0.1 * plot.frame.area for box in outlined) >= len(names.places))


def _is_straight(places: Floats, em: float) -> bool:
    return bool(distances(places[:: len(places) // 50 + 1], places[[0, -1]]).max() < 0.05 * em)


def _is_data(line: Drawn, plot: Plot, samples: Sequence[Style]) -> bool:
    """A straight line that no legend names is a reference, unless it has a colour and values of its own."""
    mark, colour = line.style.line, line.style.colour
    if line.style.dot or not mark or not colour or is_named(line.style, samples, NAMED):
        return True
    if not _is_straight(line.places, plot.em):
        return True
    return len(mark.points) > 3 and not mark.traced and not (mark.dashes and shapes.is_grey(colour))


def _is_arrow(line: Drawn, marks: Sequence[Mark], plot: Plot, samples: Sequence[Style]) -> bool:
    """A short line without a name, whose head was painted with it or right after it."""
    shaft = line.style.line
    if not shaft or shaft.traced or line.style.dot or shaft.box.width > LONGEST_ARROW * plot.frame.width:
        return False
    heads = (
        mark.box.padded(0.2 * plot.em)
        for mark in marks
        if 0 <= mark.path - shaft.path <= 1 and mark is not shaft and shaft.stroke in (mark.fill, mark.stroke)
        if len(mark.points) > 2 and max(mark.box.width, mark.box.height) < 1.2 * plot.em
        if shapes.shape_of(mark) not in ("circle", "square", "star")
    )
    ends = [shapes.box_of(shaft.points[[end]]) for end in (0, -1)]
    return any(shapes.holds(head, end) for head in heads for end in ends) and not is_named(line.style, samples, NAMED)


def _is_fit(line: Drawn, cloud: Drawn, samples: Sequence[Style], plot: Plot) -> bool:
    """A line through markers, unless it has an entry of its own."""
    own = [sample for sample in samples if sample.line and not sample.dot]
    if len(cloud.places) < 4 or is_named(line.style, own, NAMED):
        return False
    gaps = distances(cloud.places[:: len(cloud.places) // 50 + 1], line.places)
    is_through = np.median(gaps) < NEAR_FIT * min(plot.frame.width, plot.frame.height)
    return bool(is_through and (same_colour(line, cloud) or not samples))
