"""The strokes in a plot that may be lines of values, without its grid, error bars and brackets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from capcli.documents.sheet import Mark
from capcli.geometry import hull
from capcli.panels import shapes
from capcli.panels.plots import Plot
from capcli.panels.series.drawn import Drawn
from capcli.panels.shapes import Floats, is_rectilinear, visible_box
from capcli.panels.styles import LARGEST_MARKER, Style, is_named

FEWEST_CHECKED = 24  # places of a line


def lines_among(strokes: Sequence[Mark], plot: Plot, samples: Sequence[Style]) -> Iterator[Drawn]:
    seen = set()
    for mark in _pieces_joined(strokes, plot):
        box, style = visible_box(mark), Style(line=mark)
        key = (mark.stroke, len(mark.points), *(round(side, 1) for side in box), round(mark.points[:, 1].sum(), 1))
        is_small = box.width < 0.08 * plot.frame.width and box.height < 0.25 * plot.frame.height
        if (
            key not in seen
            and not _is_grid(mark, plot)
            and (not is_small or (len(mark.points) > 4 and is_named(style, samples)))
        ):
            seen.add(key)
            places = _inside(mark, plot)
            if len(places) > 1:
                yield Drawn(style, places, places if mark.traced else _along(places))


def _along(corners: Floats) -> Floats:
    """Places between the corners too, since those of a dashed line may all fall in its gaps."""
    if len(corners) > FEWEST_CHECKED:
        return corners
    steps = np.linspace(0, len(corners) - 1, FEWEST_CHECKED)
    return np.column_stack([np.interp(steps, np.arange(len(corners)), column) for column in corners.T])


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
    for chain in (chain for same in chains.values() for chain in _end_to_start(same, plot.em)):
        points = np.vstack([mark.points for mark in chain])
        yield replace(chain[0], points=points, box=hull(mark.box for mark in chain)) if chain[1:] else chain[0]


def _end_to_start(chains: list[list[Mark]], em: float) -> list[list[Mark]]:
    """The same for pieces that were painted out of order."""
    result: list[list[Mark]] = []
    for chain in sorted(chains, key=lambda each: each[0].box.x0):
        start = chain[0].points[0]
        before = (each for each in result[-8:] if each[-1].box.x1 < chain[0].box.x0 + 0.1 * em)
        if found := next((each for each in before if abs(each[-1].points[-1] - start).max() < 0.15 * em), None):
            found += chain
        else:
            result.append(chain)
    return result


def _is_annotation(mark: Mark, plot: Plot) -> bool:
    """An error bar, its cap, a bracket or an upright reference line."""
    box, em, count = mark.box, plot.em, len(mark.points)
    if box.width < 0.03 * em:
        return True
    if count > 8 or not is_rectilinear(mark, 0.03 * em):
        return False
    if box.height < 0.03 * em:
        is_one_stroke = len(set(mark.points[:, 0].round(1).tolist())) <= 3  # an error bar's middle and its ends
        return box.width < (0.5 * plot.frame.width if is_one_stroke else 3 * em)
    return box.width < LARGEST_MARKER * em or count <= 4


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
    return np.asarray(points[::-1] if len(points) and points[0, 0] > points[-1, 0] else points)


def area_tops(areas: Sequence[Mark], plot: Plot) -> Iterator[Drawn]:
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
