"""Trace a plot's lines and markers, one colour at a time."""

from collections.abc import Sequence

import cv2
import numpy as np

from capcli.documents.ocr.ink import contrast, within
from capcli.documents.ocr.strips import Pixels
from capcli.documents.sheet import Colour, Mark
from capcli.panels.pixels.canvas import extremes, morphed, odd, stroke
from capcli.panels.pixels.curves import Course, bridged, by_length, course_of, dashes_of, without_error_bars
from capcli.panels.pixels.inks import SAME, WIDEST, Inks, sorted_inks, steps_between
from capcli.panels.pixels.keys import Key
from capcli.panels.pixels.markers import depths_of, markers_at, peaks, scattered
from capcli.panels.pixels.scatter import has_long_stroke, scatter_in
from capcli.panels.pixels.twins import lines_by_marker
from capcli.panels.shapes import is_grey, is_tint, table

TWINS = 0.3 * SAME  # squared steps within which a legend's colours cannot be told apart
SHORTEST_NAMED, SHORTEST_UNNAMED = 0.08, 0.35  # of the plot's width
FEWEST_UNNAMED_MARKERS = 4
OWN_COLOUR = 30  # levels
PALEST = 0.68  # of its key's depth; what is paler is the band around a line
UNEXPLAINED = 0.3
HIDDEN = 0.45  # of a line without a key, at most, lies under other ink
APART = 0.25  # of the markers without a key, at least, touch no other; else they are pieces of a band or a line
STRIPES, BUNDLED = 2, 0.1  # so many more stripes of one ink, in this share of its columns, are a bundle of lines
STRAYS = 0.2  # of markers, at most, lack the colour of the rest; else they are shaded or translucent
VIVID = 110  # levels between a colour's channels; a band around a line is paler
SHADED = 0.25  # of a line without a key, at most, lies in a wide field of vivid colours
SEAM = 0.4  # of its key's width; a thinner line along another is where the edges of two inks mix


def lines_and_markers(pixels: Pixels, paper: Colour, keys: Sequence[Key], hidden: Pixels, em: float) -> list[Mark]:
    """`hidden` is where a legend or a word lies over the plot."""
    inks = sorted_inks(pixels, paper, [key.colour for key in keys], em)
    if not keys and inks.colours and all(map(is_grey, inks.colours)):
        # The outline of an open marker is paler than a full one, and is sorted as another ink.
        black = scatter_in(inks.any_ink, pixels, inks.strength, min(inks.colours), em)
        if black is not None:
            return black
    traced = _by_ink(inks, pixels, paper, keys, hidden, em)
    marks = [mark for each in traced.values() for mark in each]
    for group in {
        tuple(np.flatnonzero(row < TWINS).tolist()) for row in steps_between([key.colour for key in keys], paper)
    }:
        if len(group) > 1 and traced.keys().isdisjoint(group):
            own = np.isin(inks.labels, np.add(group, 1))
            near = inks.strength * morphed(own, cv2.MORPH_DILATE, 3, 3)
            marks += lines_by_marker([keys[index] for index in group], near, inks.any_ink | hidden)
    if marks and all(mark.closed for mark in marks) and traced and min(traced) >= len(keys):
        return marks if _explain(marks, contrast(pixels, paper) > 2 * OWN_COLOUR) else []
    return marks


def _by_ink(
    inks: Inks, pixels: Pixels, paper: Colour, keys: Sequence[Key], hidden: Pixels, em: float
) -> dict[int, list[Mark]]:
    """The marks of each ink that gives any. The keys' inks come first."""
    masks = {index: mask for index in range(len(inks.colours)) if (mask := _ink_of(index, inks, keys, paper, em)).any()}
    courses = {index: course for index, mask in masks.items() if (course := _course(mask, keys[index : index + 1], em))}
    covered = morphed(inks.any_ink | hidden, cv2.MORPH_DILATE, 5, 5)
    low, high = extremes(pixels)
    shaded = morphed(cv2.subtract(high, low) > VIVID, cv2.MORPH_OPEN, odd(WIDEST * em), odd(WIDEST * em))
    traced: dict[int, list[Mark]] = {}
    for index, mask in masks.items():
        key, colour = keys[index] if index < len(keys) else None, inks.colours[index]
        if not key and (_is_shadow(colour, inks, traced) or sum(each < len(keys) for each in traced) > 1):
            continue
        may_have_fit = not (key and key.has_line) and has_long_stroke(mask, em)
        if may_have_fit and (around_fit := scatter_in(mask, pixels, inks.strength, colour, em)) is not None:
            traced |= {index: around_fit} if around_fit else {}
            continue
        course = courses.get(index) if not key or key.has_line else None
        others = [each for each in courses.values() if each is not course]
        course = course and bridged(course, others, covered, em)
        if key and course and _is_seam(course, key, others):
            continue
        shortest = (SHORTEST_NAMED if key else SHORTEST_UNNAMED) * pixels.shape[1]
        if course and np.ptp(course.columns) > shortest and (key or _is_line(course, mask, inks, shaded, em)):
            is_band = key and _depth(course, mask, inks) < PALEST * max(np.subtract(paper, colour))
            if not (is_band or _is_area(contrast(pixels, colour) < OWN_COLOUR, mask, em)):
                traced[index] = _line(course, mask, inks, colour, em)
        elif not (key and key.has_line and len(key.marks) == 1):
            markers = _markers(mask, key, colour, contrast(pixels, colour) < OWN_COLOUR, em)
            if markers and (key or not _lie_on(markers, [mark for each in traced.values() for mark in each])):
                traced[index] = markers
    return traced


def _markers(mask: Pixels, key: Key | None, colour: Colour, is_own: Pixels, em: float) -> list[Mark]:
    """In a dot plot, the line of a mean joins them, and they are looked for again without it."""
    is_in_columns = np.mean(mask.any(axis=0)) < 0.7 and not (key and key.has_line)
    for each in (mask, morphed(mask, cv2.MORPH_OPEN, odd(0.22 * em), odd(0.22 * em)))[: 1 + is_in_columns]:
        if found := scattered(each, em):
            places, size = found
            # Where a line was not found, its dashes must not pass for its markers.
            are_apart = len(places) < 2 or np.median(np.diff(np.sort(places[:, 0]))) > 1.5 * size
            is_like_key = key and (not key.has_line or (are_apart and size > 0.6 * key.marks[-1].box.width))
            markers = markers_at(places, size, each, colour)
            if (is_like_key or (not key and _stand_apart(places, size))) and _explain(markers, is_own):
                return markers if key else _without_strays(markers, is_own)
    return []


def _without_strays(markers: list[Mark], is_own: Pixels) -> list[Mark]:
    """Something of a like colour may be sorted with their ink, such as the head of an arrow."""
    own = [mark for mark in markers if within(is_own, mark.box).any()]
    return own if len(own) >= (1 - STRAYS) * len(markers) else markers


def _stand_apart(places: Pixels, size: float) -> bool:
    gaps = np.linalg.norm(places[:: len(places) // 100 + 1, None] - places, axis=2)
    return len(places) >= FEWEST_UNNAMED_MARKERS and bool(np.mean((gaps < size).sum(axis=1) == 1) >= APART)


def _is_seam(course: Course, key: Key, others: Sequence[Course]) -> bool:
    width = key.marks[0].width
    is_along = any(np.mean((abs(course.heights - other.heights) < width)[course.columns]) > 0.9 for other in others)
    return is_along and is_grey(key.colour) and course.width < SEAM * width


def _lie_on(markers: Sequence[Mark], others: Sequence[Mark]) -> bool:
    """Then, or if they are much smaller, they are only the edge of those, or where a line crosses them."""
    boxes = table(mark.box.padded(0.2 * mark.box.width) for mark in others if mark.closed)
    if len(boxes) and markers[0].box.width < 0.45 * np.median(boxes[:, 2] - boxes[:, 0]):
        return True
    middles = np.array([(mark.box.centre_x, mark.box.centre_y) for mark in markers])[:, None]
    return bool(np.any(np.all((middles >= boxes[:, :2]) & (middles <= boxes[:, 2:]), axis=2), axis=1).mean() > 0.6)


def _ink_of(index: int, inks: Inks, keys: Sequence[Key], paper: Colour, em: float) -> Pixels:
    """Of two entries in one colour, a solid and a dashed line can be told apart. Others get no ink."""
    steps = steps_between([key.colour for key in keys], paper)
    near = np.flatnonzero(steps[index] < SAME * 2).tolist() if index < len(keys) else [index]
    plain = [keys[each] for each in near if each < len(keys) and keys[each].has_line and len(keys[each].marks) == 1]
    if len(near) != 2 or sorted(key.is_dashed for key in plain) != [False, True]:
        has_twin = index < len(keys) and (steps[index] < TWINS).sum() > 1
        return np.zeros_like(inks.any_ink) if has_twin else without_error_bars(inks.labels == index + 1, em)
    return by_length((inks.labels == near[0] + 1) | (inks.labels == near[1] + 1), em, dashed=keys[index].is_dashed)


def _course(mask: Pixels, keys: Sequence[Key], em: float) -> Course | None:
    """A dashed guide may have the colour of a solid line, as the diagonal of an ROC plot has."""
    is_solid = any(key.has_line and not key.is_dashed for key in keys)
    return course_of(mask, em) or (course_of(by_length(mask, em, dashed=False), em) if is_solid else None)


def _depth(course: Course, mask: Pixels, inks: Inks) -> float:
    """How far below the paper its ink usually is, where it is deepest."""
    return float(np.percentile((inks.strength * mask).max(axis=0)[course.is_seen], 60))


def _is_area(is_own: Pixels, line: Pixels, em: float) -> bool:
    """Then the line is only the thin end of a filled shape."""
    return bool(morphed(is_own, cv2.MORPH_OPEN, odd(WIDEST * em), odd(WIDEST * em)).sum() > 0.3 * line.sum())


def _explain(markers: Sequence[Mark], is_ink: Pixels) -> bool:
    """Whether they are most of the ink that is as thick as they are. Else they are outliers, or the rim of a cloud."""
    size = float(np.median([mark.box.width for mark in markers]))
    thick = morphed(is_ink, cv2.MORPH_OPEN, odd(0.6 * size), odd(0.6 * size))
    total = thick.sum()
    for mark in markers:
        within(thick, mark.box.padded(0.3 * size))[:] = False
    return bool(thick.sum() <= UNEXPLAINED * total)


def _is_shadow(colour: Colour, inks: Inks, traced: dict[int, list[Mark]]) -> bool:
    """A paler or darker kind of a series's colour is its band, or the edge of its markers."""
    return any(is_tint(colour, inks.colours[index]) for index in traced)


def _is_line(course: Course, mask: Pixels, inks: Inks, shaded: Pixels, em: float) -> bool:
    """A row of markers has gaps, and is as thick as a marker all along. Specks within other ink are where two mix."""
    span, is_ink = np.ptp(course.columns) + 1, inks.any_ink
    columns, rows = course.filled().astype(int).T
    along = rows.clip(0, len(is_ink) - 1), columns
    is_hidden = is_ink[along] & ~course.is_seen[columns]
    if (
        is_hidden.mean() > HIDDEN
        or shaded[along].mean() > SHADED
        or _in_bundle(columns, rows, inks, mask, em) > BUNDLED
    ):
        return False
    least = 0.3 if course.width < 0.27 * em else 0.5 if course.width < 0.45 * em else 0.9
    return bool(course.is_seen.sum() > least * span)


def _in_bundle(columns: Pixels, rows: Pixels, inks: Inks, mask: Pixels, em: float) -> float:
    """The share of a line's columns in which its ink comes again and again, with other ink between."""
    near = (rows[:, None] + np.arange(-round(em), round(em) + 1)).clip(0, len(mask) - 1), columns[:, None]
    is_own = mask[near]
    stripes, bodies = ((flags[:, 1:] & ~flags[:, :-1]).sum(axis=1) for flags in (is_own, inks.any_ink[near]))
    return float(np.mean(stripes - bodies >= STRIPES))


def _line(course: Course, mask: Pixels, inks: Inks, colour: Colour, em: float) -> list[Mark]:
    points = course.filled()
    columns, rows = points.astype(int).T
    rows = rows.clip(0, len(mask) - 1)
    # Where another line crosses, this one is hidden and not dashed.
    is_drawn = course.is_seen[columns] | ((inks.labels[rows, columns] > 0) & inks.any_ink[rows, columns])
    along = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
    dashes = dashes_of(is_drawn[np.searchsorted(along, np.arange(along[-1]))], course.width, 6)
    depths = depths_of(mask, em)
    usual = float(np.percentile(depths[rows, columns][course.is_seen[columns]], 30))
    spots = peaks(depths, max(1.6 * usual, usual + 1.1, 0.14 * em), 0.4 * em)
    spots = spots[abs(np.interp(spots[:, 0], *points.T) - spots[:, 1]) < 0.6 * em]
    spots = spots[spots[:, 2] > 0.7 * np.median(spots[:, 2])] if len(spots) else spots
    spots = spots[np.argsort(spots[:, 0])]
    corners = cv2.approxPolyDP(points.astype(np.float32), 0.8, closed=False).reshape(-1, 2)
    if len(spots) < 3 or not _are_markers(spots, points, em):
        return [stroke(corners, colour, course.width, dashes)]
    size, places = 2 * float(np.median(spots[:, 2])), spots[:, :2]
    # A marker tells a value more exactly than the ink around it does.
    is_apart = abs(corners[:, :1] - places[:, 0]).min(axis=1) > 0.9 * size
    is_off = abs(np.interp(corners[:, 0], *places.T) - corners[:, 1]) > 0.25 * em
    is_beyond = (corners[:, 0] < places[0, 0]) | (corners[:, 0] > places[-1, 0])
    kept = np.vstack([places, corners[is_apart & (is_off | is_beyond)]])
    line = stroke(kept[np.argsort(kept[:, 0], kind="stable")], colour, course.width, dashes)
    return [line, *markers_at(places, size, mask, colour)]


def _are_markers(spots: Pixels, points: Pixels, em: float) -> bool:
    """The thick places of a noisy line differ in size, and the line does not run straight between them."""
    between = points[(points[:, 0] > spots[0, 0]) & (points[:, 0] < spots[-1, 0])]
    if len(between) < 0.5 * len(points):
        return False
    off = abs(np.interp(between[:, 0], spots[:, 0], spots[:, 1]) - between[:, 1])
    return bool(spots[:, 2].std() < 0.2 * spots[:, 2].mean() and np.median(off) < 0.15 * em)
