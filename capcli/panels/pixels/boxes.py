"""Tell whether a plot's rectangles are boxes with whiskers."""

from collections.abc import Sequence

import cv2
import numpy as np

from capcli.documents.ocr.ink import contrast, within
from capcli.documents.ocr.strips import Pixels
from capcli.documents.sheet import Colour, Mark
from capcli.geometry import Box
from capcli.panels.pixels.canvas import BLACK, morphed, odd, rectangle, stretches, stroke
from capcli.panels.pixels.patches import Patch
from capcli.panels.shapes import is_white, transposed

MEETING = 0.33  # ems within which two edges are one
DASH_GAP = 0.45  # ems, in a whisker
LINE_CONTRAST = 35  # levels between a median or a whisker and what it is drawn on


def as_mark(patch: Patch, *, horizontal: bool = False) -> Mark:
    box = transposed(patch.box) if horizontal else patch.box
    return rectangle(box, patch.colour, BLACK if is_white(patch.colour) else None)


def boxes_among(
    patches: Sequence[Patch], pixels: Pixels, plain: Pixels, paper: Colour, em: float, *, horizontal: bool
) -> list[Mark]:
    """Upright rectangles with a whisker and a median, if most are such. The pixels are turned as the patches are."""
    # A long whisker is painted out of `plain` with the grid.
    is_ink = contrast(pixels, paper) > LINE_CONTRAST
    marks, bodies = list[Mark](), [patch for patch in _halves_joined(patches, em) if patch.box.width > 0.45 * em]
    count, feet = 0, np.array([box.y0 if horizontal else box.y1 for box, _ in bodies])
    if len(feet) and np.mean(abs(feet - np.median(feet)) < 0.15 * em) > 0.8:
        return []  # bars with error bars
    for patch in bodies:
        box = patch.box
        ends = [end for direction in (-1, 1) if (end := _whisker(box, is_ink, direction, em))]
        middle = _median(box, plain, is_ink, em)
        if not ends:
            continue
        lines = [[(box.centre_x, start), (box.centre_x, end)] for start, end in ends]
        lines += [[(box.x0, middle), (box.x1, middle)]] if middle else []
        marks += [as_mark(patch, horizontal=horizontal)]
        marks += [stroke(np.array(line)[:, :: -1 if horizontal else 1], BLACK) for line in lines]
        count += bool(middle)
    return marks if count > max(0.55 * len(bodies), 1) else []


def _halves_joined(patches: Sequence[Patch], em: float) -> list[Patch]:
    joined: list[Patch] = []
    for box, colour in sorted(patches, key=lambda patch: patch.box.y0):
        for index, (other, own) in enumerate(joined):
            is_over = abs(box.x0 - other.x0) < MEETING * em > abs(box.x1 - other.x1)
            if own == colour and is_over and box.y0 - other.y1 < 0.45 * em:
                joined[index] = Patch(other.joined(box), colour)
                break
        else:
            joined.append(Patch(box, colour))
    return joined


def _whisker(box: Box, is_ink: Pixels, direction: int, em: float) -> tuple[float, float] | None:
    edge = box.y0 if direction < 0 else box.y1
    rows = np.arange(round(edge), -1 if direction < 0 else len(is_ink), direction).clip(0, len(is_ink) - 1)
    across = is_ink[rows, int(box.x0) : int(box.x1)]
    middle = across.shape[1] // 2
    runs = stretches(across[:, max(middle - 2, 0) : middle + 2].max(axis=1, initial=False), DASH_GAP * em)
    if (
        not runs
        or runs[0][0] > DASH_GAP * em
        or runs[0][1] < 0.4 * em
        or np.median(across[: runs[0][1]].mean(axis=1)) > 0.6
    ):
        return None
    return edge, edge + direction * runs[0][1]


def _median(box: Box, pixels: Pixels, is_ink: Pixels, em: float) -> float | None:
    """The one line across a box, which is not a grid line that goes on beside it."""
    inner = Box(box.x0 + 0.15 * box.width, round(box.y0 + 0.15 * em), box.x1 - 0.15 * box.width, box.y1 - 0.15 * em)
    cut = within(pixels, inner)
    if min(cut.shape[:2]) < 3:
        return None
    strength = np.percentile(contrast(cut, tuple(np.median(cut, axis=(0, 1)))), 15, axis=1).astype(np.uint8)
    strength = morphed(strength[:, None], cv2.MORPH_TOPHAT, 1, odd(0.6 * em))[:, 0]
    runs = stretches(strength > max(LINE_CONTRAST, 0.6 * strength.max()))
    runs = [(a, b) for a, b in runs if (a > 0 and b < len(strength)) or len(runs) == 1]
    places = [inner.y0 + (a + b) / 2 for a, b in runs]
    beside = [[Box(x, y - 1, x + 1, y + 1) for x in (box.x0 - 0.4 * em, box.x1 + 0.4 * em)] for y in places]
    places = [
        y for y, ends in zip(places, beside, strict=True) if not all(within(is_ink, end).any() for end in ends)
    ] or places
    return places[0] if len(places) == 1 else None
