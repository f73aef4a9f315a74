"""Lines and markers. Grids, error bars, brackets and reference lines are told from them by shape and by the legend."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from capcli.documents.sheet import Mark
from capcli.geometry import hull
from capcli.panels import shapes
from capcli.panels.plots import Plot
from capcli.panels.series.drawn import Drawing, Drawn, centres
from capcli.panels.shapes import Floats, is_rectilinear, visible_box
from capcli.panels.styles import LARGEST_MARKER, Dot, Style, dots_among, mismatch

MOST_SERIES = 24  # more are a bundle of runs or a colour scale, whose members nobody tells apart
NAMED = 1.0  # the mismatch below which a legend's entry vouches for a straight line
ON_LINE = 0.25  # ems from a line to its own markers


def read_curves(plot: Plot, marks: Sequence[Mark], samples: Sequence[Style]) -> Drawing:
    dots = [dot for dot in dots_among(marks, plot.em) if shapes.holds(plot.frame.padded(0.3 * plot.em), dot.box)]
    in_dots = {mark for dot in dots for mark in dot.marks}
    rest = [mark for mark in marks if mark not in in_dots]
    clouds = _clouds(dots, has_legend=bool(samples))
    strokes = [mark for mark in rest if mark.stroke and not mark.closed and not shapes.is_white(mark.stroke)]
    areas = [
        mark for mark in rest if mark.closed and max(mark.box.width, mark.box.height) > 2 * LARGEST_MARKER * plot.em
    ]
    lines = list(_lines(_pieces_joined(strokes, plot), plot, samples)) or list(_area_tops(areas, plot))
    if (
        lines
        and lines[0].style.patch
        and sum(mark.opacity == 1 and not shapes.is_white(mark.fill) for mark in areas) > 1
    ):
        return Drawing("line", whole=False)  # areas that hide each other may be stacked, or may not
    rings = sum(not mark.fill and len(mark.points) > 12 for mark in areas)
    if rings > max(3, len(lines)) and len(dots) < 10 * rings:
        return Drawing("other", whole=False)  # contours
    if len(lines) > MOST_SERIES and not samples:
        return Drawing("line", whole=False)
    lines = lines if len(lines) <= MOST_SERIES else [line for line in lines if _is_named(line.style, samples, NAMED)]
    if len(lines) > 2 * MOST_SERIES:
        return Drawing("line", whole=False)
    lines, clouds = _with_markers(lines, clouds, plot)
    lines = [line for line in lines if _is_data(line, plot, samples)]
    fitted = [line for line in lines if not line.style.dot and any(_is_fit(line, cloud, samples) for cloud in clouds)]
    lines = [line for line in lines if line not in fitted]
    clouds = [cloud for cloud in clouds if not lines or _is_named(cloud.style, samples) or len(cloud.places) > 4]
    if not lines and not clouds:
        return Drawing("other", whole=False)
    is_scatter = len(clouds) > len(lines) or (len(clouds) == len(lines) and len(clouds[0].places) > 12)
    if is_scatter and len(areas) > len(dots) / 2:
        return Drawing("other", whole=False)  # contours, violins or a map
    return Drawing("scatter" if is_scatter else "line", [*lines, *clouds])


def _is_named(style: Style, samples: Sequence[Style], limit: float = 2.5) -> bool:
    return any(cost is not None and cost < limit for cost in (mismatch(style, sample) for sample in samples))


def _clouds(dots: Sequence[Dot], *, has_legend: bool) -> list[Drawn]:
    groups: defaultdict[tuple[object, ...], list[Dot]] = defaultdict(list)
    for dot in dots:
        traced = dot.marks[0].traced
        groups[(dot.colour,) if traced else (dot.colour, dot.shape, dot.hollow, dot.form)].append(dot)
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


def _middle(dot: Dot) -> tuple[float, float]:
    """A triangle with equal sides is centred on its weight, and others on their box."""
    box = dot.box
    if dot.shape in ("triangle", "star") and abs(box.width / box.height - 1) > 0.04 and dot.form != (-1,):
        x, y = dot.marks[0].points.mean(axis=0).tolist()
        return x, y
    return box.centre_x, box.centre_y


def _pieces_joined(strokes: Sequence[Mark], plot: Plot) -> Iterator[Mark]:
    """Pieces in one style that follow each other along x are one line, with gaps for markers or missing values."""
    chains: defaultdict[tuple[object, ...], list[list[Mark]]] = defaultdict(list)
    for mark in strokes:
        if _is_annotation(mark, plot):
            continue
        same = chains[mark.stroke, round(mark.width, 2), shapes.dashes_of(mark)]
        last = same[-1][-1] if same else None
        gap = mark.box.x0 - last.box.x1 if last else -np.inf
        is_broken = last and (mark.path == last.path >= 0 or min(len(last.points), len(mark.points)) > 2)
        is_near = last and np.hypot(*(mark.points[0] - last.points[-1])) < 2.2 * plot.em
        if gap > -0.05 * plot.em and (is_broken or is_near):
            same[-1].append(mark)
        else:
            same.append([mark])
    for chain in (chain for same in chains.values() for chain in same):
        points = np.vstack([mark.points for mark in chain])
        yield replace(chain[0], points=points, box=hull(mark.box for mark in chain)) if chain[1:] else chain[0]


def _is_annotation(mark: Mark, plot: Plot) -> bool:
    """An error bar, its cap, a bracket or an upright reference line."""
    box, em, count = mark.box, plot.em, len(mark.points)
    if box.width < 0.03 * em:
        return True
    if count > 8 or not is_rectilinear(mark, 0.03 * em):
        return False
    if box.height < 0.03 * em:
        return box.width < (0.5 * plot.frame.width if count == 2 else 3 * em)
    return box.width < LARGEST_MARKER * em or count <= 4


def _lines(strokes: Iterator[Mark], plot: Plot, samples: Sequence[Style]) -> Iterator[Drawn]:
    seen = set()
    for mark in strokes:
        box, style = visible_box(mark), Style(line=mark)
        key = (mark.stroke, len(mark.points), *(round(side, 1) for side in box), round(mark.points[:, 1].sum(), 1))
        is_small = box.width < 0.08 * plot.frame.width and box.height < 0.25 * plot.frame.height
        if (
            key not in seen
            and not _is_grid(mark, plot)
            and (not is_small or (len(mark.points) > 4 and _is_named(style, samples)))
        ):
            seen.add(key)
            places = _inside(mark, plot)
            if len(places) > 1:
                yield Drawn(style, places, places)


def _is_grid(mark: Mark, plot: Plot) -> bool:
    box = visible_box(mark)
    if box.height > 0.03 * plot.em or box.width < 0.8 * plot.frame.width or len(mark.points) > 3:
        return False
    is_at_tick = plot.y and min(abs(place - box.y0) for place in plot.y.places) < 0.1 * plot.em
    return bool(mark.stroke and shapes.is_grey(mark.stroke) and (is_at_tick or min(mark.stroke) > 170))


def _inside(mark: Mark, plot: Plot) -> Floats:
    """The part that shows, with the points at which it leaves the frame."""
    points, window = mark.points, plot.frame.padded(1.2 * plot.em)
    window = ((mark.clip and mark.clip.clipped(window)) or window).padded(0.02 * plot.em)
    low, high = np.array(window[:2]), np.array(window[2:])
    if not ((points >= low) & (points <= high)).all():
        starts, steps = points[:-1], np.diff(points, axis=0)
        steps[steps == 0] = 1e-9
        one, other = (low - starts) / steps, (high - starts) / steps
        enter, leave = np.minimum(one, other).max(axis=1).clip(0), np.maximum(one, other).min(axis=1).clip(None, 1)
        ends = np.stack([starts + steps * enter[:, None], starts + steps * leave[:, None]], axis=1)
        points = ends[enter <= leave].reshape(-1, 2)
    points = points[np.r_[True, abs(np.diff(points, axis=0)).max(axis=1) > 1e-4][: len(points)]]
    return points[::-1] if len(points) and points[0, 0] > points[-1, 0] else points


def _area_tops(areas: Sequence[Mark], plot: Plot) -> Iterator[Drawn]:
    """The upper edges of areas that lie on a flat base, as densities do."""
    for mark in areas:
        on_base = mark.points[:, 1] > mark.box.y1 - 0.02 * plot.em
        top = mark.points[~on_base]
        steps = np.diff(top[:, 0])
        is_flat = np.ptp(mark.points[on_base, 0]) > 0.98 * mark.box.width and mark.box.y1 > plot.frame.centre_y
        if is_flat and len(top) > 6 and min((steps > 1e-3).sum(), (steps < -1e-3).sum()) <= 1:
            places = _inside(replace(mark, points=top[np.argsort(top[:, 0], kind="stable")]), plot)
            if len(places) > 1:
                yield Drawn(Style(patch=mark), places, places + np.array((0, 0.1 * plot.em * bool(mark.fill))))


def distances(points: Floats, line: Floats) -> Floats:
    """From each point to the nearest part of a line."""
    line = line[:: len(line) // 1500 + 1] if len(line) > 1500 else line
    starts, steps = line[:-1], np.diff(line, axis=0)
    offsets = points[:, None] - starts
    along = ((offsets * steps).sum(axis=2) / ((steps**2).sum(axis=1) + 1e-12)).clip(0, 1)
    return np.asarray(np.sqrt(((offsets - along[..., None] * steps) ** 2).sum(axis=2).min(axis=1)))


def _with_markers(lines: list[Drawn], clouds: list[Drawn], plot: Plot) -> tuple[list[Drawn], list[Drawn]]:
    """Each line with the markers that lie on it, and the markers that lie on none."""
    lines, loose = list(lines), []
    for cloud in sorted(clouds, key=lambda each: -len(each.places)):
        sample = cloud.places[:: len(cloud.places) // 30 + 1]
        gaps = [distances(sample, line.places) / plot.em for line in lines]
        # Where a line stops short of its markers, they lie past its ends.
        near = [gap < (1.0 if _has_gaps(line, cloud) else ON_LINE) for gap, line in zip(gaps, lines, strict=True)]
        if not lines or np.any(near, axis=0).mean() < 0.85:
            is_part = any(
                line.style.dot and _same_colour(line, cloud) and gap.max() < 0.7
                for gap, line in zip(gaps, lines, strict=True)
            )
            loose += [] if is_part else [cloud]
            continue
        ranked = sorted(
            range(len(lines)),
            key=lambda at: (not _same_colour(lines[at], cloud), -near[at].mean(), _apart(lines[at], cloud)),
        )
        left = np.ones(len(sample), bool)
        if len(sample) < 3 and not _same_colour(lines[ranked[0]], cloud):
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
        and _same_colour(line, cloud)
        and line.places[0, 0] > cloud.places[0, 0] + 1e-2
    )


def _same_colour(a: Drawn, b: Drawn) -> bool:
    one, other = a.style.colour, b.style.colour
    slack = shapes.SAME_TRACED_COLOUR if a.style.traced else shapes.SAME_COLOUR
    return bool(one and other and (shapes.difference(one, other) <= slack or shapes.is_tint(one, other)))


def _is_straight(places: Floats, em: float) -> bool:
    return bool(distances(places[:: len(places) // 50 + 1], places[[0, -1]]).max() < 0.05 * em)


def _is_data(line: Drawn, plot: Plot, samples: Sequence[Style]) -> bool:
    """A straight line that no legend names is a reference, unless it has a colour and values of its own."""
    mark, colour = line.style.line, line.style.colour
    if line.style.dot or not mark or not colour or _is_named(line.style, samples, NAMED):
        return True
    if not _is_straight(line.places, plot.em):
        return True
    return len(mark.points) > 3 and not mark.traced and not (mark.dashes and shapes.is_grey(colour))


def _is_fit(line: Drawn, cloud: Drawn, samples: Sequence[Style]) -> bool:
    """A line through markers, unless it has an entry of its own."""
    own = [sample for sample in samples if sample.line and not sample.dot]
    if len(cloud.places) < 4 or _is_named(line.style, own, NAMED):
        return False
    return _same_colour(line, cloud) or not samples
