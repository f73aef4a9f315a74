"""Markers, gathered by their look, and tied to the lines that they lie on."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from capcli.documents.sheet import Mark
from capcli.geometry import Box, clusters
from capcli.panels import shapes
from capcli.panels.plots import Plot
from capcli.panels.series.drawn import Drawn, centres
from capcli.panels.series.lines import distances
from capcli.panels.styles import FEWEST_IN_LETTER, Dot, Style, is_named, is_ring, mismatch

MOST_SERIES = 24  # more are a bundle of runs or a colour scale, whose members nobody tells apart
MOST_LETTERS = 1_000
ON_LINE = 0.25  # ems from a line to its own markers


def clouds_of(dots: Sequence[Dot], *, has_legend: bool) -> list[Drawn]:
    groups: defaultdict[tuple[object, ...], list[Dot]] = defaultdict(list)
    for dot in dots:
        exact = () if dot.marks[0].traced else (dot.form, dot.marks[0].stroke)
        groups[dot.colour, dot.shape, dot.hollow, *exact].append(dot)
    singles = sum(len(group) < 3 for group in groups.values())
    if len(groups) > MOST_SERIES or (not has_legend and singles > max(4, len(groups) / 2)):
        places = np.unique(centres([dot.box for dot in dots]).round(1), axis=0)
        return [Drawn(Style(dot=dots[0]), places, places[:0], is_varied=True)]
    clouds = []
    for group in groups.values():
        shape, count = Counter(dot.shape for dot in group).most_common(1)[0]
        typical = next(dot for dot in group if dot.shape == shape)
        places = np.unique(np.array([_middle(dot) for dot in group]).round(3), axis=0)
        ink = np.array([dot.marks[0].points[0] for dot in group]) if typical.hollow else places
        clouds.append(
            Drawn(Style(dot=typical if count > 0.8 * len(group) else typical._replace(shape=None)), places, ink)
        )
    return clouds


def are_specks(dots: Sequence[Dot]) -> bool:
    """Markers come in a few shapes, at whatever size. The islands of a contour plot each have their own."""
    outlines = {
        (len(dot.marks[0].points), round(5 * dot.box.width / dot.box.height))
        for dot in dots[:: len(dots) // MOST_LETTERS + 1]
        if dot.marks[0].closed and not (dot.marks[0].traced or dot.marks[0].curved)
    }
    return len(outlines) > MOST_SERIES


def without_letters(marks: Sequence[Mark], em: float) -> Sequence[Mark]:
    """Text that is drawn as outlines: small intricate shapes in a row, each with another number of corners."""
    small = [mark for mark in marks if max(mark.box.width, mark.box.height) < 1.5 * em and not mark.traced]
    intricate = [mark for mark in small if mark.curved and len(mark.points) > FEWEST_IN_LETTER]
    if len({len(mark.points) for mark in intricate}) < 3:
        return marks
    intricate = [mark for mark in intricate[:MOST_LETTERS] if not (shapes.shape_of(mark) or is_ring(mark))]
    words = clusters(intricate, lambda mark: mark.box, em)
    rows = [box for box, members in words if len({len(mark.points) for mark in members}) > 1]
    rows = [Box(box.x0 - 1.5 * em, box.y0 - 0.3 * em, box.x1 + 1.5 * em, box.y1 + 0.3 * em) for box in rows]
    inks = {mark.fill for mark in intricate}
    letters = {
        mark
        for mark in small
        if (mark.fill or mark.stroke) in inks and any(shapes.holds(row, mark.box) for row in rows)
    }
    return [mark for mark in marks if mark not in letters]


def _middle(dot: Dot) -> tuple[float, float]:
    """A triangle with equal sides is centred on its weight, and others on their box."""
    box = dot.box
    if dot.shape in ("triangle", "star") and abs(box.width / box.height - 1) > 0.04 and dot.form != (-1,):
        x, y = dot.marks[0].points.mean(axis=0).tolist()
        return x, y
    return box.centre_x, box.centre_y


def with_markers(
    lines: list[Drawn], clouds: list[Drawn], plot: Plot, samples: Sequence[Style]
) -> tuple[list[Drawn], list[Drawn]]:
    """Each line with the markers that lie on it, and the markers that lie on none."""
    lines, loose = list(lines), []
    # A stroke through a sample's marker is its error bar, where the plot has no such line.
    unlined = [
        replace(sample, line=None)
        for sample in samples
        if not sample.line or all(mismatch(line.style, Style(line=sample.line)) is None for line in lines)
    ]
    for cloud in sorted(clouds, key=lambda each: -len(each.places)):
        if is_named(cloud.style, unlined, 0.5) and not any(same_colour(line, cloud) for line in lines):
            loose.append(cloud)
            continue
        sample = cloud.places[:: len(cloud.places) // 30 + 1]
        gaps = [distances(sample, line.places) / plot.em for line in lines]
        # Where a line stops short of its markers, they lie past its ends.
        near = [gap < (1.0 if _has_gaps(line, cloud) else ON_LINE) for gap, line in zip(gaps, lines, strict=True)]
        if not lines or np.any(near, axis=0).mean() < 0.85:
            is_part = any(
                line.style.dot and same_colour(line, cloud) and gap.max() < 0.7
                for gap, line in zip(gaps, lines, strict=True)
            )
            loose += [] if is_part else [cloud]
            continue
        ranked = sorted(
            range(len(lines)),
            key=lambda at: (not same_colour(lines[at], cloud), -near[at].mean(), _apart(lines[at], cloud)),
        )
        left = np.ones(len(sample), bool)
        if len(sample) < 3 and not same_colour(lines[ranked[0]], cloud):
            loose.append(cloud)
            continue
        for index in ranked:
            line, own = lines[index], near[index] & left
            if own.sum() >= max(0.2 * len(sample), min(2, len(sample))) and not line.style.dot:
                left &= ~own
                places = cloud.places if _has_gaps(line, cloud) else line.places
                if own.sum() > 1:
                    lines[index] = replace(line, style=replace(line.style, dot=cloud.style.dot), places=places)
    return lines, loose


def _apart(line: Drawn, cloud: Drawn) -> float:
    """Markers are painted right after their line, which decides where two lines coincide."""
    stroke, dot = line.style.line, cloud.style.dot
    return abs(dot.marks[0].path - stroke.path - 1) if stroke and dot else 0


def _has_gaps(line: Drawn, cloud: Drawn) -> bool:
    return (
        len(line.places) == 2 * len(cloud.places) - 2 > 2
        and same_colour(line, cloud)
        and line.places[0, 0] > cloud.places[0, 0] + 1e-2
    )


def same_colour(a: Drawn, b: Drawn) -> bool:
    one, other = a.style.colour, b.style.colour
    slack = shapes.SAME_TRACED_COLOUR if a.style.traced else shapes.SAME_COLOUR
    return bool(one and other and (shapes.difference(one, other) <= slack or shapes.is_tint(one, other)))
