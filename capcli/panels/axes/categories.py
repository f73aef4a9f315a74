"""Read the names along one side of a frame."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

import numpy as np

from capcli.documents.sheet import Word
from capcli.geometry import hull
from capcli.panels.axes.numbers import number_in
from capcli.panels.axes.rulers import Ruler
from capcli.panels.axes.sides import Side, Words, snapped
from capcli.panels.shapes import Floats

LINE_GAP = 0.62  # ems between the lines of one label, at most
EVEN = 0.2  # of the usual step, by which one may differ
EXACT = 0.05  # the same for names that were set at even places, and not one after the other
MARGIN = 1.3  # steps from an end of the axis to its nearest name, at most; a legend or a title leaves more
CROWDED_MARGIN = 0.8  # the same for names that ran together, since those fill their axis


def first_row(side: Side, nearest_first: Sequence[Word]) -> list[Word]:
    """The largest set of words in line with one of the nearest, in their order along the side."""
    best: list[Word] = []
    for first in nearest_first[:3]:
        near, far = side.out(first.box)
        reach = max(near + 0.5 * first.size, far - 0.25 * first.size)
        row = [
            word
            for word in nearest_first
            if side.out(word.box)[0] <= reach
            and side.out(word.box)[1] > near
            and abs(word.angle - first.angle) < 8
            and 0.66 < word.size / first.size < 1.5
        ]
        if len(best) < 2 and len(row) > len(best):
            best = row
    return sorted(best, key=lambda word: side.middle(word.box))


def anchors(side: Side, row: Sequence[Word]) -> list[float]:
    """Where each label points. A slanted one does so with its middle, or with the end that is near the axis."""
    middles, angle, em = [side.middle(word.box) for word in row], row[0].angle, row[0].size
    if not 5 < abs(angle) < 85:
        return middles
    is_last = (angle > 0) == (side.edge in ("bottom", "right"))
    ends = [side.along(word.box)[is_last] + (-0.2 if is_last else 0.2) * em for word in row]
    ticks = side.ticks(em)[:, 0]

    def misfit(places: list[float]) -> float:
        unevenness = float(np.ptp(np.diff(places))) if len(places) > 2 else 0.0
        return unevenness + (float(abs(np.subtract.outer(places, ticks)).min(axis=1).mean()) if len(ticks) > 2 else 0)

    return ends if misfit(ends) <= misfit(middles) + 0.1 * em else middles


def category_ruler(side: Side, words: Words) -> Ruler | None:
    beside = side.beside(words)
    row = first_row(side, [word for word in beside if not (side.is_vertical and _is_title(word, beside))])
    apart = [part for word in row for part in word.parts or (word,)]
    steps = np.diff([side.middle(word.box) for word in apart])
    if len(apart) > max(len(row), 2) and not side.is_vertical and np.ptp(steps) < EVEN * np.median(steps):
        ruler = _ruler(side, apart, words, is_crowded=len(row) == 1)
        return ruler and replace(ruler, words=(*row, *ruler.words))
    return _ruler(side, row, words) if len(row) > 1 else None


def _ruler(side: Side, row: list[Word], words: Words, *, is_crowded: bool = False) -> Ruler | None:
    em = median(word.size for word in row)
    if side.is_vertical or row[0].angle:
        labels = _with_short_lines(side, _lines_beside(side, row, em), words)
    else:
        labels = _lines_under(side, row, words)
    boxes = [hull(word.box for word in label) for label in labels]
    middles = anchors(side, row) if 5 < abs(row[0].angle) < 85 else [side.middle(box) for box in boxes]
    exact = snapped(middles, side.ticks(em), 1.4 * em)
    ticked = None not in exact and len(set(exact)) == len(exact)
    places = [place or 0.0 for place in exact] if ticked else middles
    steps, (low, high) = np.diff(places), side.along(side.frame)
    if not len(steps) or steps.min() <= 0 or places[-1] - places[0] < 0.25 * (high - low):
        return None
    if not ticked and not _are_even(steps):
        return None
    if not ticked and not _fill_axis(places[0] - low, high - places[-1], steps, is_crowded=is_crowded):
        return None
    if _have_keys(side, row) or (side.is_vertical and any(_spans_ticks(side, label) for label in labels)):
        return None
    names = tuple(joined(label) for label in labels)
    used = tuple(word for label in labels for word in label)
    is_repeated = len(set(names)) < len(names)
    if is_repeated and side.is_vertical and all(number_in(name) is not None for name in names) and "0" in names:
        return None  # the scales of plots that stand on each other
    if is_repeated and (groups := _groups(side, used, places, words)):
        names = tuple(f"{group.text}, {name}" for group, name in zip(groups, names, strict=True))
        used += tuple(groups)
    if len(set(names)) == 1:
        return None
    if not ticked and (
        len(set(names)) < len(names) or (len(names) == 2 and all(number_in(n) is not None for n in names))
    ):
        return None
    return Ruler("category", tuple(places), names, used, ticked=ticked)


def _fill_axis(before: float, after: float, steps: Floats, *, is_crowded: bool) -> bool:
    """Whether so much room before the first name and after the last is an axis's. Its last slot may be empty."""
    step = float(np.median(steps))
    is_in_slots = len(steps) > 1 and max(abs(before / step - 0.5), abs(after / step - 1.5)) < EVEN / 2
    is_lopsided = len(steps) < 3 and abs(before - after) > 0.6 * steps.min()
    is_exact = len(steps) > 1 and not is_crowded and np.ptp(steps) < EXACT * step
    is_near = min(before, after) < (CROWDED_MARGIN if is_crowded else MARGIN) * step
    return bool(is_in_slots or (not is_lopsided and (is_exact or is_near)))


def _have_keys(side: Side, row: Sequence[Word]) -> bool:
    """A short line leads up to each name of a legend."""
    y, left, right = side.rules.level.T
    return not side.is_vertical and all(
        ((abs(y - box.centre_y) < 0.3 * em) & (abs(box.x0 - right) < em) & (right - left < 4 * em)).any()
        for box, em in ((word.box, word.size) for word in row)
    )


def _spans_ticks(side: Side, label: Sequence[Word]) -> bool:
    """Lines with a tick each are names of their own, which were read only in part."""
    em = label[0].size
    ticks = snapped([side.middle(line.box) for line in label], side.ticks(em), 0.6 * em) if len(label) > 1 else []
    return len(set(ticks) - {None}) > 1


def _groups(side: Side, labels: Sequence[Word], places: Sequence[float], words: Words) -> list[Word] | None:
    """Where names repeat, the word in a second row that each stands under. It is centred on its names."""
    depth = max(side.out(word.box)[1] for word in labels)
    further = [word for word in side.beside(words, depth / labels[0].size + 2.5) if side.out(word.box)[0] > depth]
    row = first_row(side, further)
    if not 1 < len(row) <= len(places) / 2:
        return None
    middles = np.array([side.middle(word.box) for word in row])
    nearest = abs(np.subtract.outer(places, middles)).argmin(axis=1)
    for index, middle in enumerate(middles.tolist()):
        own = np.array(places)[nearest == index]
        if len(own) < 2 or abs(own.mean() - middle) > labels[0].size:
            return None
    return [row[index] for index in nearest.tolist()]


def _are_even(steps: Floats) -> bool:
    """Many names may stand in groups, with wider gaps between those."""
    off = steps / np.median(steps) - 1
    return bool(off.min() > -EVEN and (off > EVEN).sum() <= (len(steps) - 1) // 4)


def joined(lines: Sequence[Word]) -> str:
    text = ""
    for line in lines:
        text += line.text if not text or (text[-1] == "-" and text[-2:-1].isalpha()) else f" {line.text}"
    return text


def _is_title(word: Word, beside: Sequence[Word]) -> bool:
    return abs(word.angle) > 85 and sum(abs(other.angle) > 85 for other in beside) < 2


def _lines_under(side: Side, row: list[Word], words: Words) -> list[list[Word]]:
    labels, em = [[word] for word in row], row[0].size
    for word in side.beside(words, reach=7):
        for label in labels:
            last = label[-1]
            gap = side.out(word.box)[0] - side.out(last.box)[1]
            is_under = -0.2 * em < gap < LINE_GAP * em and abs(word.box.centre_x - last.box.centre_x) < 0.4 * em
            if is_under and abs(word.size / last.size - 1) < 0.15 and not word.angle and word not in row:
                label.append(word)
    longer = [label for label in labels if len(label) > 1]
    if len(longer) == 1 and abs(longer[0][-1].box.centre_x - side.frame.centre_x) < em:
        longer[0].pop()  # the axis's title
    return labels if side.edge == "bottom" else [label[::-1] for label in labels]


def _with_short_lines(side: Side, labels: list[list[Word]], words: Words) -> list[list[Word]]:
    """A short line of a label does not reach as near to the axis as the long ones."""
    row = {word for label in labels for word in label}
    for word in (word for word in side.beside(words, reach=7) if word not in row and word.angle % 90 == 0):
        for label in labels:
            is_next = min(word.box.gap(line.box) for line in label) < LINE_GAP * word.size
            near, far = np.subtract(side.out(word.box), side.out(label[0].box)).tolist()
            if is_next and min(abs(far), abs(near + far) / 2) < 0.3 * word.size and word.angle == label[0].angle:
                label[:] = sorted([*label, word], key=lambda line: side.middle(line.box))
                break
    return labels


def _lines_beside(side: Side, row: list[Word], em: float) -> list[list[Word]]:
    """Lines that follow each other closely are one label, unless all do."""
    gaps = [side.along(after.box)[0] - side.along(before.box)[1] for before, after in pairwise(row)]
    ticks = snapped([side.middle(word.box) for word in row], side.ticks(em), 0.6 * em)
    if max(gaps) < 1.5 * LINE_GAP * em or None not in ticks or 5 < abs(row[0].angle) < 85:
        return [[word] for word in row]
    labels = [[row[0]]]
    for word, gap in zip(row[1:], gaps, strict=True):
        if gap < LINE_GAP * em:
            labels[-1].append(word)
        else:
            labels.append([word])
    return labels
