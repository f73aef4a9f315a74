"""Follow a line through the ink of its colour, from left to right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from capcli.documents.ocr.ink import blots_of, within
from capcli.documents.ocr.strips import Pixels
from capcli.geometry import Box
from capcli.panels.pixels.canvas import morphed, odd, stretches

# Lengths are in ems.
DASH_GAP = 1.1  # the longest gap that is bridged without asking what hides the line
MARKER = 1.25  # the ink of one column that lies within this is one line, with its marker
SHORTEST_BAR, STEM, LONGEST_DASH = 1.1, 0.25, 1.7
FAR, SPECK = 20.0, 2.0  # a bridge so long needs more than so much ink at each end
MOST_BARS = 60  # more upright strokes are a noisy line
ASIDE = 0.3  # of the line's columns, at most, hold other ink of its colour; else there are two lines
THICKEST = 0.14  # of the plot's height, which a noisy line may fill in a usual column
ON_INK = 0.85  # the share of a bridge that must lie under other ink


@dataclass(frozen=True, eq=False)
class Course:
    heights: Pixels
    """The line's place in each column, and NaN where it was not seen."""
    is_seen: Pixels
    width: float

    @property
    def columns(self) -> Pixels:
        return np.flatnonzero(~np.isnan(self.heights))

    def filled(self) -> Pixels:
        """A point for each column from its first to its last."""
        known = self.columns
        every = np.arange(known[0], known[-1] + 1)
        return np.column_stack([every + 0.5, np.interp(every, known, self.heights[known])])


def without_error_bars(mask: Pixels, em: float) -> Pixels:
    """Thin upright strokes, if there are several, and the caps at their ends."""
    tall = morphed(mask, cv2.MORPH_OPEN, 1, odd(SHORTEST_BAR * em))
    stems = [blot.box for blot in blots_of(tall)[1] if blot.box.width <= STEM * em + 1] if tall.any() else []
    stems = [box for box in stems if _has_free_ends(box, mask)]
    if not 3 <= len(stems) <= MOST_BARS:
        return mask
    rest = mask.copy()
    for stem in stems:
        around = within(rest, Box(stem.x0 - 2, stem.y0, stem.x1 + 2, stem.y1))
        around[~(around[:, 0] | around[:, -1])] = False
    labels, blots = blots_of(rest)
    ends = np.array([(stem.centre_x, y) for stem in stems for y in (stem.y0, stem.y1)])
    for label, box, _ in blots:
        is_flat = box.height <= STEM * em + 1 and box.width < 2 * em
        if is_flat and (abs(ends - (box.centre_x, box.centre_y)).max(axis=1) < STEM * em + 1).any():
            within(rest, box)[within(labels, box) == label] = False
    return rest


def _has_free_ends(stem: Box, mask: Pixels) -> bool:
    """A steep line runs on at its ends, and a step turns to one side."""
    for end, beyond in ((stem.y0, stem.y0 - 5), (stem.y1 - 2, stem.y1 + 3)):
        left, right = (within(mask, Box(x, end, x + 1, end + 2)).any() for x in (stem.x0 - 3, stem.x1 + 2))
        if left != right or within(mask, Box(stem.x0 - 3, beyond, stem.x1 + 3, beyond + 2)).any():
            return False
    return True


def by_length(mask: Pixels, em: float, *, dashed: bool) -> Pixels:
    """The dashes of an ink, or its long strokes, where a solid line and a dashed one have one colour."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    is_kept = (np.hypot(stats[:, 2], stats[:, 3]) < LONGEST_DASH * em) == dashed
    is_kept[0] = False
    return np.asarray(is_kept[labels])


def course_of(mask: Pixels, em: float) -> Course | None:
    """None unless the ink is one line."""
    own, aside = _one_piece_per_column(mask, em)
    counts = own.sum(axis=0)
    is_seen = counts > 0
    if is_seen.sum() < 2 * em:
        return None
    top, bottom = own.argmax(axis=0), len(own) - own[::-1].argmax(axis=0)
    is_whole = bottom - top - counts <= 1
    is_clear = is_seen & ((bottom - top <= MARKER * em) | (counts > 0.8 * (bottom - top)))
    doubled = (is_seen & ~is_whole).sum() / 2 + (is_seen & ~is_clear).sum() / 2 + aside
    if doubled > ASIDE * is_seen.sum() or np.median(counts[is_seen]) > max(THICKEST * len(own), em):
        return None
    heights = np.where(is_clear, (top + bottom) / 2, np.nan)
    _settle(heights, own, is_seen & ~is_clear, is_clear & (bottom - top > MARKER * em), em)
    slopes = np.gradient(np.interp(np.arange(len(heights)), np.flatnonzero(is_clear), heights[is_clear]))
    return Course(heights, is_seen, float(np.median((counts / np.hypot(1, slopes))[is_clear])))


def _one_piece_per_column(mask: Pixels, em: float) -> tuple[Pixels, int]:
    """The best chain of pieces, which covers most columns with the least jumping. Also the width of those left out."""
    labels, blots = blots_of(mask)
    blots = sorted((blot for blot in blots if blot.area > 2), key=lambda blot: -blot.area)[:400]
    blots.sort(key=lambda blot: blot.box.centre_x)
    if not blots:
        return np.zeros_like(mask), 0
    x0, y0, x1, y1 = np.array([blot.box for blot in blots]).T
    starts, ends = np.array([_ends(within(labels, blot.box) == blot.label) for blot in blots]).T + y0
    overlap = (x1[:, None] - x0).clip(0)
    gap = (x0 - x1[:, None]).clip(0)
    # Pieces that reach each other's height need no jump, wherever their ends are.
    apart = np.maximum(y0 - y1[:, None], y0[:, None] - y1).clip(0)
    jump = np.minimum(abs(starts - ends[:, None]), apart + em)
    costs = overlap + 0.6 * jump**2 / (jump + 2 * gap + 0.5 * em) + 0.02 * gap
    best, before = (x1 - x0).astype(float), np.full(len(blots), -1)
    for index in range(1, len(blots)):
        scores = best[:index] - costs[:index, index]
        if scores.max() > 0:
            before[index] = scores.argmax()
            best[index] += scores.max()
    is_chosen, index = np.zeros(labels.max() + 1, bool), int(best.argmax())
    while index >= 0:
        is_chosen[blots[index].label], index = True, before[index]
    own = is_chosen[labels]
    near = cv2.dilate(own.view(np.uint8), np.ones((round(em) | 1,) * 2, np.uint8))
    left = [b.box for b in blots if not is_chosen[b.label] and not near[int(b.box.centre_y), int(b.box.centre_x)]]
    return own, int(sum(box.width for box in left if box.width > 2))


def _ends(piece: Pixels) -> tuple[float, float]:
    first, last = piece[:, 0].nonzero()[0], piece[:, -1].nonzero()[0]
    return (first[0] + first[-1]) / 2, (last[0] + last[-1]) / 2


def _settle(heights: Pixels, own: Pixels, is_split: Pixels, is_tall: Pixels, em: float) -> None:
    """Where a column also holds an error bar or its caps, the line is where its neighbours lead."""
    is_plain = ~np.isnan(heights) & ~is_tall
    if is_plain.sum() < 2:
        return
    expected = np.interp(np.arange(len(heights)), np.flatnonzero(is_plain), heights[is_plain])
    for column in np.flatnonzero(is_split).tolist():
        a, b = min(stretches(own[:, column]), key=lambda run: abs((run[0] + run[1]) / 2 - expected[column]))
        heights[column] = (a + b) / 2
    for start, end in stretches(is_tall):
        if end - start < 0.35 * em:
            heights[start:end] = expected[start:end]


def bridged(course: Course, others: Sequence[Course], covered: Pixels, em: float) -> Course | None:
    """Through the stretches where other ink hides it. None if it breaks off in the open."""
    heights, known = course.heights.copy(), course.columns
    pieces = [[known[0], known[-1] + 1]]
    for place in np.flatnonzero(np.diff(known) > DASH_GAP * em).tolist():
        a, b = known[place], known[place + 1]
        between = np.arange(a, b + 1)
        ways = [np.interp(between, (a, b), heights[[a, b]])]
        # It may also run under a line that it meets at both ends.
        ways += [
            np.interp(between, *other.filled().T) for other in others if other.columns[0] < b and other.columns[-1] > a
        ]
        ways = [way for way in ways if abs(way[[0, -1]] - heights[[a, b]]).max() < 0.45 * em]
        way = next((w for w in ways if covered[w.astype(int).clip(0, len(covered) - 1), between].mean() > ON_INK), None)
        # A speck far beyond the rest, such as a star on another line, does not show that this one leads there.
        if way is None or (b - a > FAR * em and min(place + 1, len(known) - place - 1) < SPECK * em):
            pieces[-1][1] = a + 1
            pieces.append([b, known[-1] + 1])
        else:
            heights[a + 1 : b] = way[1:-1]
    start, end = max(pieces, key=lambda piece: course.is_seen[piece[0] : piece[1]].sum())
    seen = course.is_seen[start:end].sum()
    if seen < min(0.9 * course.is_seen.sum(), course.is_seen.sum() - SPECK * em) or seen < 0.2 * (end - start):
        return None
    heights[:start], heights[end:] = np.nan, np.nan
    return replace(course, heights=heights)


def dashes_of(is_drawn: Pixels, width: float, fewest_gaps: int) -> tuple[float, ...]:
    """The lengths of dash and gap along a line, or nothing if it is solid."""
    runs = np.array(stretches(is_drawn)).reshape(-1, 2)
    drawn, gaps = runs[:, 1] - runs[:, 0], runs[1:, 0] - runs[:-1, 1]
    if len(gaps) < fewest_gaps or gaps.sum() < 0.08 * drawn.sum():
        return ()
    short, long = np.percentile(drawn[1:-1] if len(drawn) > 4 else drawn, (15, 85)).tolist()
    gap = float(np.median(gaps))
    if long > 2.4 * short and short < 2 * width + 1:
        return long, gap, short, gap
    return (min(long, width), gap) if long <= 1.8 * width + 1 else (long, min(gap, long))
