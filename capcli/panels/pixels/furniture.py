"""Trace what frames a plot: axis lines, grid lines, ticks and backgrounds."""

from collections.abc import Iterator

import cv2
import numpy as np

from capcli.documents.ocr.ink import blots_of, contrast, within
from capcli.documents.ocr.strips import Pixels
from capcli.documents.sheet import Mark
from capcli.geometry import Box
from capcli.panels.pixels.canvas import NEUTRAL, commonest, extremes, morphed, odd, rectangle, stretches, stroke
from capcli.panels.shapes import transposed

# Lengths are in ems.
THICKEST_RULE, SHORTEST_PIECE, SHORTEST_RULE = 0.4, 0.7, 2.5
LONGEST_TICK = 0.9
SKEW, SKEW_STEP = 0.15, 8.0  # how far a scanned line may drift, and how long it stays in one row at least
FAINTEST_RULE = 10  # grey levels
FAINTEST_BLOCK = 5
MOST_PIECES, MOST_SIDES = 1_500, 200

Rule = tuple[float, float, float, int, float]
"""Its place, start, end, grey level and width."""


def rules_in(grey: Pixels, is_word: Pixels, em: float) -> list[Mark]:
    """The long level and upright lines."""
    level = list(_level_rules(grey, is_word, em))
    upright = list(_level_rules(cv2.transpose(grey), cv2.transpose(is_word.view(np.uint8)).view(bool), em))
    level, upright = (
        [_without_tick(rule, others, em) for rule in own] for own, others in ((level, upright), (upright, level))
    )
    return [
        *(stroke([(a, at), (b, at)], (tone,) * 3, width) for at, a, b, tone, width in level),
        *(stroke([(at, a), (at, b)], (tone,) * 3, width) for at, a, b, tone, width in upright),
    ]


def _without_tick(rule: Rule, crossing: list[Rule], em: float) -> Rule:
    """An axis runs on past its corner as the first tick of the other."""
    at, start, end, tone, width = rule
    reach = LONGEST_TICK * em
    near = [
        place
        for place, a, b, own, _ in crossing
        if a - 2 < at < b + 2 and min(at - a, b - at) < reach and abs(own - tone) < 60
    ]
    first = min((place for place in near if -2 < place - start < reach), default=start)
    return at, first, max((place for place in near if -2 < end - place < reach), default=end), tone, width


def _level_rules(grey: Pixels, is_word: Pixels, em: float) -> Iterator[Rule]:
    """Each from a piece that is thin, followed through the bars and markers that stand on it."""
    ridge = morphed(grey, cv2.MORPH_BLACKHAT, 1, odd(THICKEST_RULE * em, 5))
    # A steady line keeps its depth here, and the slope of a curve does not.
    steady = morphed(ridge, cv2.MORPH_OPEN, odd(SHORTEST_PIECE * em), 1)
    is_crest = (steady > FAINTEST_RULE) & (steady >= morphed(steady, cv2.MORPH_DILATE, 1, 3) // 2) & ~is_word
    pieces = [blot.box for blot in blots_of(is_crest)[1] if blot.box.height <= THICKEST_RULE * em + 2]
    found: list[tuple[float, int, int]] = []
    for piece in sorted(pieces, key=lambda box: -box.width)[:MOST_PIECES]:
        if any(abs(at - piece.centre_y) < 2 and a <= piece.centre_x <= b for at, a, b in found):
            continue
        depths = within(steady, piece).mean(axis=1)
        row = int(piece.y0 + depths.argmax())
        tone = int(np.median(grey[row, int(piece.x0) : int(piece.x1)]))
        lightest = min(tone + 0.55 * depths.max(), 255 - FAINTEST_BLOCK)
        start, end = _stretch_at(piece.centre_x, grey[row] < lightest)
        if end - start > SKEW_STEP * em:
            start, end = _through_skew(start, end, row, is_crest, grey, lightest, em)
        clear = start + np.flatnonzero(~is_word[row, start:end])
        start, end = (int(clear[0]), int(clear[-1]) + 1) if len(clear) > 0.5 * (end - start) else (0, 0)
        place = piece.y0 + 0.5 + float(np.average(np.arange(len(depths)), weights=depths))
        found.append((place, start, end))
        if end - start >= SHORTEST_RULE * em and (ridge[row, start:end] > 0.4 * depths.max()).mean() > 0.12:
            width = float(depths.sum() / depths.max())
            yield place, start + width / 2, end - width / 2, tone, width


def _stretch_at(place: float, is_on: Pixels) -> tuple[int, int]:
    return next(((a, b) for a, b in stretches(is_on, 2) if a <= place <= b), (0, 0))


def _through_skew(
    start: int, end: int, row: int, is_crest: Pixels, grey: Pixels, lightest: float, em: float
) -> tuple[int, int]:
    """In a scan, a long line drifts from one row of pixels into the next."""
    reach = round(SKEW * em)
    rows = slice(max(row - reach, 0), row + reach + 1)
    a, b = _stretch_at((start + end) / 2, grey[rows].min(axis=0) < lightest)
    is_rule = is_crest[rows].max(axis=0)
    before, after = (len(part) > 0.5 * em and part.mean() > 0.7 for part in (is_rule[a:start], is_rule[end:b]))
    return a if before else start, b if after else end


def open_frames(rules: list[Mark], em: float) -> Iterator[Mark]:
    """Two sides and a top, since bars may hide the bottom."""
    upright = [rule.box for rule in rules if rule.box.height > 4 * em][:MOST_SIDES]
    for top in [rule.box for rule in rules if rule.box.width > 4 * em][:MOST_SIDES]:
        hanging = [box for box in upright if abs(box.y0 - top.y0) < 0.3 * em]
        left, right = (next((box for box in hanging if abs(box.x0 - x) < 0.3 * em), None) for x in (top.x0, top.x1))
        if left and right and abs(left.y1 - right.y1) < 0.3 * em:
            yield rectangle(Box(left.x0, top.y0, right.x0, left.y1), None, (0, 0, 0))


def blocks_in(pixels: Pixels, em: float) -> list[Mark]:
    """Rectangles that are filled with anything but paper: grey backgrounds, heat maps and colour bars."""
    paper = tuple(np.percentile(pixels[::8, ::8].reshape(-1, 3), 95, axis=0))
    marked = contrast(pixels, paper) > FAINTEST_BLOCK
    seam, body = odd(0.25 * em), odd(0.4 * em)
    solid = morphed(morphed(marked, cv2.MORPH_OPEN, 3, 3), cv2.MORPH_CLOSE, seam, seam)
    solid = morphed(solid, cv2.MORPH_OPEN, body, body)
    blocks = []
    for _, box, area in blots_of(solid)[1]:
        if max(box.width, box.height) < 4 * em or area < 0.8 * box.area:
            continue
        own = within(pixels, box)
        colour, share = commonest(own[::4, ::4].reshape(-1, 3))
        # A light background ends where its colour does, and the strip of a facet's title begins.
        is_light = share > 0.25 and min(colour) > 200
        inside = contrast(own, colour) < 7 if is_light else within(solid, box)
        least = 0.15 if is_light else 0.7
        rows, columns = (stretches(inside.mean(axis=axis) > least, 3 * em) for axis in (1, 0))
        if rows and columns:
            trimmed = Box(columns[0][0], rows[0][0], columns[-1][1], rows[-1][1])
            blocks.append(rectangle(trimmed.moved(box.x0, box.y0), colour))
    return blocks


def ticks_of(frame: Box, grey: Pixels, em: float) -> list[Mark]:
    """On its bottom, left and right sides, outside or else inside."""
    ticks = [stroke([(x, a), (x, b)], (0, 0, 0)) for x, a, b in _ticks_along(grey, frame, frame.y1, 1, em)]
    for edge, outward in ((frame.x0, -1), (frame.x1, 1)):
        found = _ticks_along(grey.T, transposed(frame), edge, outward, em)
        ticks += [stroke([(a, y), (b, y)], (0, 0, 0)) for y, a, b in found]
    return ticks


def _ticks_along(grey: Pixels, frame: Box, edge: float, outward: int, em: float) -> list[tuple[float, float, float]]:
    first = max(round(frame.x0 - 0.5 * em), 0)
    for direction in (outward, -outward):
        rows = (int(edge) + direction * np.arange(round(LONGEST_TICK * em) + 2)).clip(0, len(grey) - 1)
        band = np.ascontiguousarray(grey[rows, first : round(frame.x1 + 0.5 * em)])
        is_thin = morphed(band, cv2.MORPH_BLACKHAT, odd(THICKEST_RULE * em, 5), 1) > 35
        # The rows of the axis line itself are dark all along.
        start = max(int((np.median(band, axis=1) > band.max() - 50).argmax()), 1)
        lengths = np.cumprod(is_thin[start:], axis=0).sum(axis=0)
        runs = [(a, b, int(lengths[a:b].max())) for a, b in stretches(lengths >= 2)]
        ticks = [
            (first + (a + b) / 2, edge, edge + direction * (start + n)) for a, b, n in runs if start + n < len(rows)
        ]
        # Inside, the thin bars of a histogram stand on the axis too, but they differ in length.
        if len(ticks) > 1 and (direction == outward or len({n // 2 for _, _, n in runs}) <= 3):
            return ticks
    return []


def without_grid(pixels: Pixels, em: float) -> Pixels:
    """A plot's pixels without the grey lines that cross all of it, whole or dashed."""
    low, high = extremes(pixels)
    is_grey = cv2.subtract(high, low) < NEUTRAL
    result, size = pixels.copy(), odd(THICKEST_RULE * em, 5)
    for axis, kernel in ((1, (1, size)), (0, (size, 1))):
        thin = (morphed(high, cv2.MORPH_BLACKHAT, *kernel) > FAINTEST_RULE) & is_grey
        eighths = cv2.resize(
            thin.view(np.uint8) * 255, (8, len(thin)) if axis else (thin.shape[1], 8), interpolation=cv2.INTER_AREA
        )
        is_line = ((eighths > 40).sum(axis=axis) >= 6) & (eighths.mean(axis=axis) > 75)
        for start, end in stretches(is_line, 1):
            lines, greys = (result, is_grey) if axis else (result.swapaxes(0, 1), is_grey.T)
            start, end = max(start - 1, 1), min(end + 1, len(lines) - 1)
            if end - start <= size + 2:
                beside = np.maximum(lines[start - 1], lines[end])
                np.copyto(lines[start:end], beside, where=greys[start:end, :, None])
    return result
