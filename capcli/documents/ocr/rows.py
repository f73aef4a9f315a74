"""Find lines of text from their letters alone. The detector cuts upright lines short, and overlooks some level ones."""

import cv2
import numpy as np

from capcli.documents.ocr.ink import blots_of, within
from capcli.documents.ocr.strips import Pixels
from capcli.geometry import Box, hull

# Lengths are in heights of a digit of the smaller print.
LETTER_GAP, LOWEST, TALLEST, LONGEST_BLOT = 0.45, 0.6, 3.2, 14
SPACE = 1.1  # of a line's own height
CLEAR = 0.12  # the share of ink around a line, at most
MOST_ROWS = 40


def rows_in(mask: Pixels, size: float) -> list[Box]:
    """The level lines in a mask of print, longest first."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    x, y, width, height, area = stats.T
    is_stroke = (height < 0.3 * size) & (width > 2 * size)
    is_solid = (area > 0.85 * width * height) & (np.minimum(width, height) > 0.5 * size)
    is_letter = (height < TALLEST * size) & (width < LONGEST_BLOT * size) & (area > 2) & ~is_stroke & ~is_solid
    is_letter[0] = False
    gap = np.ones((1, round(LETTER_GAP * size) | 1), np.uint8)
    words = blots_of(cv2.morphologyEx(is_letter.view(np.uint8)[labels], cv2.MORPH_CLOSE, gap))[1]
    seeds = [box for _, box, _ in words if box.width > 1.7 * box.height and LOWEST < box.height / size < TALLEST]
    boxes = np.column_stack([x, y, x + width, y + height])[(height < TALLEST * size) & (area > 2) & ~is_stroke]
    rows: list[Box] = []
    for seed in sorted(seeds, key=lambda box: -box.width)[: 4 * MOST_ROWS]:
        if not any(seed.share_in(row) > 0.5 for row in rows):
            rows.append(_with_other_words(seed, boxes))
    return [row for row in rows if _stands_clear(row, mask, size) and not _is_across_lines(row, boxes, size)][
        :MOST_ROWS
    ]


def _stands_clear(row: Box, mask: Pixels, size: float) -> bool:
    """As a title does, and the specks of a photograph or the parts of a drawing do not."""
    around = within(mask, row.padded(0.3 * size))
    own = within(mask, row.padded(1))
    is_print = 0.12 < own.mean() < 0.75
    return bool(is_print and around.sum() - own.sum() < CLEAR * (around.size - own.size))


def _is_across_lines(row: Box, boxes: Pixels, size: float) -> bool:
    """Whether its letters have close neighbours above or below, as one letter of each entry of a legend has."""
    near = boxes[(boxes[:, 0] < row.x1) & (boxes[:, 2] > row.x0) & (abs(boxes[:, 1] - row.y0) < 2 * TALLEST * size)]
    middles = (near[:, 1] + near[:, 3]) / 2
    is_own = (middles > row.y0) & (middles < row.y1)
    own, others = near[is_own][:, None], near[~is_own]
    gaps = np.maximum(others[:, 1] - own[..., 3], own[..., 1] - others[:, 3])
    overlaps = np.minimum(others[:, 2], own[..., 2]) - np.maximum(others[:, 0], own[..., 0])
    return bool(((gaps < 0.35 * size) & (overlaps > 0.3 * size)).any(axis=1).sum() > 0.3 * len(own))


def _with_other_words(seed: Box, boxes: Pixels) -> Box:
    inside = np.minimum(boxes[:, 3], seed.y1) - np.maximum(boxes[:, 1], seed.y0)
    heights = boxes[:, 3] - boxes[:, 1]
    level = [Box(*each) for each in boxes[(inside > 0.5 * heights) & (heights < 1.8 * seed.height)].tolist()]
    row = seed
    for box in sorted(level, key=lambda each: -each.x_overlap(seed)):
        if -box.x_overlap(row) < SPACE * row.height:
            row = hull([row, box])
    return row
