"""Find the rectangles of flat colour in a plot."""

from typing import NamedTuple

import cv2
import numpy as np

from capcli.documents.ocr.ink import blots_of, within
from capcli.documents.ocr.strips import Pixels
from capcli.documents.sheet import Colour
from capcli.geometry import Box
from capcli.panels.pixels.canvas import NEUTRAL, commonest, extremes, morphed, odd
from capcli.panels.shapes import difference

FLAT = 12  # levels by which neighbouring pixels of one fill differ, with JPEG's noise
SAME_FILL = 20
OUTLINE = 28  # grey levels by which an outline is darker than both of its sides
HATCH_GAP, SMALLEST_HATCHED = 0.3, 0.55  # ems
PALEST_HATCHED = 205  # so that it is not taken for a white bar
MOST_FILLS, MOST_PATCHES = 16, 400


class Patch(NamedTuple):
    box: Box
    colour: Colour


def fills_in(pixels: Pixels, paper: Colour, em: float) -> list[Colour]:
    """The flat colours other than the paper's, commonest first."""
    is_flat = extremes(morphed(pixels, cv2.MORPH_GRADIENT, 3, 3))[1] < FLAT
    colours = pixels[is_flat & ~_is_near(pixels, paper, SAME_FILL * 2 // 3)]
    stride = len(colours) // 4_000 + 1
    colours, fills = colours[::stride].astype(np.int16), list[Colour]()
    while len(colours) and len(fills) < MOST_FILLS:
        colour, share = commonest(colours)
        if share * len(colours) * stride < 0.25 * em**2:
            break
        fills.append(colour)
        colours = colours[abs(colours - colour).max(axis=1) > SAME_FILL]
    return fills


def flatten_hatching(pixels: Pixels, em: float) -> None:
    """Paint each finely hatched grey rectangle, be it a bar or its key, in the tone that it has from afar."""
    low, high = extremes(pixels)
    gap, side = odd(HATCH_GAP * em), odd(SMALLEST_HATCHED * em)
    is_line = (morphed(high, cv2.MORPH_BLACKHAT, gap, gap) > OUTLINE) & (cv2.subtract(high, low) < NEUTRAL)
    for _, box, area in blots_of(morphed(morphed(is_line, cv2.MORPH_CLOSE, gap, gap), cv2.MORPH_OPEN, side, side))[1]:
        inside = box.padded(-max(0.1 * em, 2))
        if area > 0.93 * box.area and _is_slanted_hatching(within(is_line, inside)):
            within(pixels, inside)[:] = min(within(high, inside).mean(), PALEST_HATCHED)


def _is_slanted_hatching(is_line: Pixels) -> bool:
    """Every row and column crosses its lines, and none runs along one, as among outlines and whiskers."""
    if min(is_line.shape) < 5:
        return False
    shares = np.r_[is_line.mean(axis=0), is_line.mean(axis=1)]
    crossings = min(np.diff(is_line, axis=axis).sum(axis=axis).mean() for axis in (0, 1))
    return bool(crossings >= 3.5 and np.mean((shares > 0.1) & (shares < 0.75)) > 0.85)


def _is_near(pixels: Pixels, colour: Colour, slack: int) -> Pixels:
    return cv2.inRange(pixels, np.subtract(colour, slack), np.add(colour, slack)) > 0


def patches_in(pixels: Pixels, fills: list[Colour], paper: Colour, em: float) -> list[Patch]:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    is_marked, seam = ~_is_near(pixels, paper, SAME_FILL * 2 // 3), odd(0.3 * em)
    masks = []
    for colour in fills:
        slack = min(32, *(difference(colour, other) // 2 + 1 for other in (*fills, paper) if other != colour))
        # Axis lines and error bars are dark too.
        thinnest = odd(0.3 * em, 5) if max(colour) < 90 else 3
        masks.append(morphed(_is_near(pixels, colour, slack), cv2.MORPH_OPEN, thinnest, thinnest))
    is_line = is_marked & ~np.any(masks, axis=0)
    patches = []
    for colour, mask in zip(fills, masks, strict=True):
        labels, blots = blots_of(mask | (morphed(mask, cv2.MORPH_CLOSE, seam, seam) & is_line))
        for label, box, area in blots[:MOST_PATCHES]:
            if area > 0.1 * em**2 and (part := _rectangle(within(labels, box) == label)):
                patches.append(Patch(part.moved(box.x0, box.y0), colour))
    return [Patch(_to_outline(box, grey, em)[0], colour) for box, colour in patches[:MOST_PATCHES]]


def hollow_patches(pixels: Pixels, paper: Colour, em: float) -> list[Patch]:
    """Bare paper with a dark outline, which is no cell of a grid."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    inner = Box(0, 0, grey.shape[1], grey.shape[0]).padded(-1)
    patches = []
    for _, box, area in blots_of(morphed(grey > min(paper) - 70, cv2.MORPH_OPEN, 3, 3))[1][:MOST_PATCHES]:
        is_slim = min(box.width / inner.width, box.height / inner.height) < 0.4
        if area > max(0.85 * box.area, 0.1 * em**2) and is_slim and box.share_in(inner) == 1:
            outer, outlined = _to_outline(box, grey, em)
            is_bare = _is_near(within(pixels, box), paper, SAME_FILL * 2 // 3).mean() > 0.5
            if outlined >= 2 and is_bare and not _is_cell(outer, grey, em):
                patches.append(Patch(outer, (255, 255, 255)))
    return patches


def _is_cell(box: Box, grey: Pixels, em: float) -> bool:
    """Whether lines run on past both ends of its top and of its bottom."""
    ends = [Box(x, y, x, y).padded(1.5) for x in (box.x0 - 0.5 * em, box.x1 + 0.5 * em) for y in (box.y0, box.y1)]
    return sum(within(grey, end).min(initial=255) < 170 for end in ends) > 3


def _rectangle(mask: Pixels) -> Box | None:
    top, bottom = mask.argmax(axis=0), len(mask) - mask[::-1].argmax(axis=0)
    if mask.sum() < 0.8 * (bottom - top).sum() or np.mean((top <= 2) & (bottom >= len(mask) - 2)) < 0.7:
        return None
    return Box(0, float(np.median(top)), mask.shape[1], float(np.median(bottom)))


def _to_outline(box: Box, grey: Pixels, em: float) -> tuple[Box, int]:
    """A bar ends in the middle of its outline. Also how many sides have one."""
    reach, sides, outlined = odd(0.4 * em, 5), list(box), 0
    inner = box.padded(-0.2 * min(box.width, box.height))
    for index, edge in enumerate(box):
        outward, lines = (1, -1)[index < 2], grey if index % 2 else grey.T
        first, last = (inner.x0, inner.x1) if index % 2 else (inner.y0, inner.y1)
        at = (round(edge) - (index >= 2) + outward * np.arange(-1, reach)).clip(0, len(lines) - 1)
        tones = lines[at, int(first) : int(last) + 1].mean(axis=1)
        darkest = int(tones.argmin())
        if min(tones[0], tones[darkest:].max()) - tones[darkest] > OUTLINE:
            sides[index], outlined = float(at[tones < tones[darkest] + OUTLINE / 2].mean()) + 0.5, outlined + 1
        else:
            sides[index] += 0.5 * outward
    return Box(*sides), outlined
