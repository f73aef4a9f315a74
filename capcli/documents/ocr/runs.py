"""Cut a line that was found in a figure down to its letters, without the ticks and legend keys beside them."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from capcli.documents.ocr.ink import Blot, blots_of, contrast, within
from capcli.documents.ocr.strips import Pixels, Strip
from capcli.documents.sheet import Colour
from capcli.geometry import Box, hull

# Lengths are in heights of a digit.
WIDE_GAP = 0.95  # wider than a space in any font
LETTER_GAP = 0.6  # within a word, or after a minus sign
MARGIN = 0.36  # around a run, as the recognizer reads best
RAISED = 0.28  # above the baseline, where an exponent ends
FEWEST_IN_ROW = 3  # blots of each of two lines that were found as one
OTHER_HUE = 36  # levels between the tints of two inks
SPECK = 0.04  # of the largest blot; so small a one would outvote the colour of a lone digit
PALE_SIGN = 35  # levels below the paper
FLAT = 30  # levels within one fill
SOLID = 0.3  # the radius of a disc that fits in a marker and in no bold letter


@dataclass(frozen=True, eq=False)
class Cutout:
    """The upright pixels of a strip, with a margin."""

    strip: Strip
    pixels: Pixels
    paper: Pixels
    labels: Pixels


@dataclass(frozen=True, eq=False)
class Run:
    """Blots that may be one word or phrase, from the left."""

    cutout: Cutout
    blots: tuple[Blot, ...]

    @cached_property
    def box(self) -> Box:
        return hull(blot.box for blot in self.blots)

    @property
    def strip(self) -> Strip:
        return self.cutout.strip.part(self.box)

    @cached_property
    def digit_height(self) -> float:
        heights = sorted(blot.box.height for blot in self.blots)
        return max(heights[round(0.85 * (len(heights) - 1))], 0.6 * self.box.height)

    @property
    def gaps(self) -> list[float]:
        ends = np.maximum.accumulate([blot.box.x1 for blot in self.blots])
        return [blot.box.x0 - end for blot, end in zip(self.blots[1:], ends.tolist(), strict=False)]

    def split(self, places: list[int]) -> list["Run"]:
        """Parted after each of the blots at `places`."""
        bounds = [0, *(place + 1 for place in sorted(places)), len(self.blots)]
        return [replace(self, blots=self.blots[start:end]) for start, end in pairwise(bounds)]

    def picture(self) -> Pixels:
        """Its pixels alone on their paper."""
        ink = within(self.cutout.pixels, self.box.padded(1))
        down = round(max(MARGIN * self.digit_height - (self.box.height - self.digit_height) / 3, 2))
        side = round(MARGIN * self.digit_height)
        return cv2.copyMakeBorder(ink, down, down, side, side, cv2.BORDER_CONSTANT, value=self.cutout.paper.tolist())

    def exponent(self) -> "Run | None":
        """The blots at its end that are raised above the baseline."""
        first = next((blot.box for blot in self.blots if blot.box.height > 0.6 * self.digit_height), self.box)
        start = len(self.blots)
        while start and self.blots[start - 1].box.y1 < first.y1 - RAISED * first.height:
            start -= 1
        return replace(self, blots=self.blots[start:]) if 0 < start < len(self.blots) else None

    def starts_with_minus(self) -> bool:
        """Also where the sign touches the digit after it."""
        start = self.box._replace(x1=self.box.x0 + max(0.3 * self.box.height, 2))
        rows = np.flatnonzero(within(self.cutout.labels, start).any(axis=1)) / self.box.height
        return bool(rows[0] > 0.25 and rows[-1] - rows[0] < 0.27 and self.box.width > 0.95 * self.box.height)

    def follows_minus(self) -> bool:
        """A thin sign may be too pale to be a blot. It stands free, unlike a tick or a grid line."""
        box, size = self.box, self.digit_height
        before = within(self.cutout.pixels, box._replace(x0=box.x0 - 1.3 * size, x1=box.x0 - 1))
        if before.shape[1] < size:
            return False
        rows, columns = np.nonzero(contrast(before, tuple(self.cutout.paper)) > PALE_SIGN)
        if not len(rows) or columns.min() == 0 or before.shape[1] - columns.max() > 0.4 * size:
            return False
        length, thickness = np.ptp(columns) + 1, np.ptp(rows) + 1
        is_halfway = 0.35 < (rows.mean() + 0.5) / box.height < 0.75
        return bool(is_halfway and thickness < 0.36 * size and length > max(0.3 * size, 1.4 * thickness))

    def is_dash(self, blot: Blot) -> bool:
        return blot.box.height < 0.36 * self.digit_height and blot.box.width > 1.4 * blot.box.height

    def ends_with_tick(self) -> bool:
        last = self.blots[-1].box
        return self.is_dash(self.blots[-1]) and abs(last.centre_y - self.box.centre_y) < 0.3 * self.box.height

    def is_solid(self, blot: Blot) -> bool:
        least = 0.45 if blot.box.width < 1.5 * blot.box.height else 0.85  # bold letters run together
        if blot.area < 3 * (SOLID * self.digit_height) ** 2 or blot.area < least * blot.box.area:
            return False
        mask = np.pad(within(self.cutout.labels, blot.box) == blot.label, 1).view(np.uint8)
        return bool(
            cv2.distanceTransform(mask, cv2.DIST_L2, 3).max() - 0.5 > SOLID * self.digit_height
        ) and self._is_flat(blot)

    def _is_flat(self, blot: Blot) -> bool:
        """Blurred letters run together too, but the paper still shows between their strokes."""
        inner = blot.box.padded(0.5 - 0.3 * min(blot.box.width, blot.box.height))
        strength = contrast(within(self.cutout.pixels, inner), tuple(self.cutout.paper))
        return bool(np.ptp(np.percentile(strength, (10, 90))) < FLAT)

    def is_swatch(self, blot: Blot) -> bool:
        """A rectangle, filled or not."""
        if min(blot.box.width, blot.box.height) < 0.8 * self.digit_height:
            return False
        own = within(self.cutout.labels, blot.box) == blot.label
        sides = (own[:2].any(axis=0), own[-2:].any(axis=0), own[:, :2].any(axis=1), own[:, -2:].any(axis=1))
        return min(side.mean() for side in sides) > 0.93 and self._is_flat(blot)

    def is_struck_through(self, blot: Blot) -> bool:
        """As a marker on a line is, and letters that ran together are not."""
        if blot.box.width < 1.3 * self.digit_height:
            return False
        own = within(self.cutout.labels, blot.box) == blot.label
        end, middle = max(own.shape[1] // 5, 4), blot.box.height / 2
        ends = [np.flatnonzero(part.any(axis=1)) + 0.5 for part in (own[:, :end], own[:, -end:])]
        are_thin = [
            len(rows) > 0 and len(rows) < 0.4 * self.digit_height and abs(rows.mean() - middle) <= 0.2 * blot.box.height
            for rows in ends
        ]
        # The line does not show through a hollow marker.
        return all(are_thin) or (
            any(are_thin) and blot.box.width > 2 * self.digit_height and bool((own.mean(axis=1) > 0.9).any())
        )

    def colour(self) -> Colour:
        """Of its deepest ink, since the edges of letters are mixed with the paper."""
        pixels = within(self.cutout.pixels, self.box)
        strength = contrast(pixels, tuple(self.cutout.paper))
        red, green, blue = map(round, np.median(pixels[strength >= np.percentile(strength, 92)], axis=0).tolist())
        return red, green, blue

    def tints(self) -> Pixels:
        """For each blot, how its colour differs from a grey."""
        pixels, labels = self.cutout.pixels, self.cutout.labels
        inks = (
            cv2.mean(within(pixels, box), (within(labels, box) == label).view(np.uint8)) for label, box, _ in self.blots
        )
        colours = np.array(list(inks))[:, :3] - self.cutout.paper
        return np.asarray(colours - colours.mean(axis=1, keepdims=True))


def runs_in(strip: Strip, pixels: Pixels) -> list[Run]:
    """What is printed in a strip, parted at wide gaps."""
    # The margin takes in letters that the detector left out, and shows which blots run on beyond the line.
    along, across = 1.5 * strip.height, 0.15 * strip.height + 1
    outer = strip.padded(along, across).on_whole_pixels()
    cut = outer.cut(pixels)
    whole = Box(0, 0, cut.shape[1], cut.shape[0])
    inner = Box(along, across, whole.x1 - along, whole.y1 - across)
    if not within(cut, inner).size:
        return []
    paper = np.median(within(cut, inner.padded(across))[::2, ::2].reshape(-1, 3), axis=0)
    strength = contrast(cut, tuple(paper))
    labels, blots = blots_of(strength > max(0.42 * np.percentile(within(strength, inner), 98.5), 25))
    free = [blot for blot in blots if blot.box.share_in(whole.padded(-1)) == 1]
    middle = Box(inner.x0, inner.y0 + 0.12 * inner.height, inner.x1, inner.y1 - 0.12 * inner.height)
    letters = [blot for blot in free if blot.box.share_in(middle) > 0.3]
    tallest = max((blot.box for blot in letters), key=lambda box: box.height, default=inner)
    letters = [blot for blot in letters if not _is_axis(blot, tallest)]
    if letters or strip.length > 2 * strip.height:  # else it is a marker on a line
        letters += _caught(labels, [blot for blot in blots if blot.box.share_in(whole.padded(-1)) < 1], letters, inner)
    if not letters:
        return []
    found = Run(Cutout(outer, cut, paper, labels), tuple(sorted(letters, key=lambda blot: blot.box.x0)))
    parts = (part for row in _rows(found) for part in _at_wide_gaps(_grown(row, free)))
    return [run for part in parts for entry in _entries(part) if (run := _without_keys(entry)).blots]


def _at_wide_gaps(line: Run) -> list[Run]:
    widest = WIDE_GAP * max(line.digit_height, 0.75 * line.box.height)
    return line.split([place for place, gap in enumerate(line.gaps) if gap > widest])


def _rows(run: Run) -> list[Run]:
    """A title close under the labels of its axis is found as one line with them."""
    middle = run.box.centre_y
    above, below = (tuple(blot for blot in run.blots if (blot.box.centre_y < middle) == up) for up in (True, False))
    if run.cutout.strip.angle or min(len(above), len(below)) < FEWEST_IN_ROW:
        return [run]
    rows = [replace(run, blots=above), replace(run, blots=below)]
    are_lines = all(row.box.width > 2 * row.box.height > 0.6 * run.box.height for row in rows)
    return rows if are_lines and rows[0].box.y1 <= rows[1].box.y0 and rows[0].box.x_overlap(rows[1].box) > 0 else [run]


def _entries(run: Run) -> list[Run]:
    """The entries of a legend in one row are found as one line, with their keys between them."""
    size, has_hue = run.digit_height, _have_other_hue(run)

    def is_key(blot: Blot) -> bool:
        if has_hue[blot]:
            return blot.box.width > size or run.is_solid(blot)
        return blot.box.width > 2 * size and (run.is_dash(blot) or run.is_struck_through(blot))

    return run.split([place for place, blot in enumerate(run.blots[1:-1]) if is_key(blot)])


def _have_other_hue(run: Run) -> dict[Blot, bool]:
    tints = run.tints()
    largest = max(blot.area for blot in run.blots)
    telling = tints[[blot.area > SPECK * largest for blot in run.blots]] if len(run.blots) < 4 else tints
    is_grey = abs(telling).max(axis=1) < OTHER_HUE / 2
    usual = 0 if is_grey.mean() >= 1 / 3 else np.median(telling, axis=0)
    return dict(zip(run.blots, (abs(tints - usual).max(axis=1) > OTHER_HUE).tolist(), strict=True))


def _is_axis(blot: Blot, tallest: Box) -> bool:
    """A tick or a level line, above or below the letters."""
    box = blot.box
    is_tick = box.height > max(1.3 * box.width, 0.2 * tallest.height) and blot.area > 0.8 * box.area
    is_line = box.width > 1.5 * tallest.height and box.height < 0.3 * tallest.height
    return box.y_overlap(tallest) <= 0 and box.height < 0.9 * tallest.height and (is_tick or is_line)


def _grown(line: Run, free: list[Blot]) -> Run:
    """With the blots that go on from its ends."""
    box, size, blots = line.box, line.digit_height, list(line.blots)
    for blot in sorted(free, key=lambda each: each.box.gap(line.box)):
        is_beside = not box.x0 < blot.box.centre_x < box.x1 and -blot.box.x_overlap(box) < LETTER_GAP * size
        if is_beside and blot.box.y_overlap(box) > 0.4 * blot.box.height and blot.box.height < 1.6 * size:
            blots.append(blot)
            box = box.joined(blot.box)
    return replace(line, blots=tuple(sorted(blots, key=lambda blot: blot.box.x0)))


def _caught(labels: Pixels, crossing: list[Blot], letters: list[Blot], inner: Box) -> list[Blot]:
    """Letters that touch a line, cut from it at the edges of the strip."""
    band = hull(blot.box for blot in letters) if letters else inner.padded(-0.2 * inner.height)
    band = Box(round(inner.x0), round(band.y0), round(inner.x1), round(band.y1))
    caught = []
    for blot in crossing:
        mine = within(labels, band) == blot.label
        whole = within(labels, band._replace(y0=0, y1=len(labels))) == blot.label
        is_frame = whole[[0, -1]].any(axis=0) & (whole.mean(axis=0) > 0.45)
        filled = np.flatnonzero((mine.sum(axis=0) > 0.35 * band.height) & ~is_frame)
        # A frame crosses the band in one place, and a bar fills it; letters do neither.
        if len(filled) > 0.25 * band.height and not mine[:, filled].all(axis=0).mean() > 0.7:
            for piece in np.split(filled, np.flatnonzero(np.diff(filled) > 0.6 * band.height) + 1):
                if len(piece) > 0.15 * band.height and mine[:, piece].any(axis=1).mean() > 0.6:
                    box = Box(band.x0 + int(piece[0]), band.y0, band.x0 + int(piece[-1]) + 1, band.y1)
                    caught.append(Blot(blot.label, box, int(mine[:, piece].sum())))
    return caught


def _without_keys(run: Run) -> Run:
    size, blots, is_other_hue = run.digit_height, list(run.blots), _have_other_hue(run)

    def is_key(blot: Blot) -> bool:
        """A bold letter may be as solid as a marker, but it stands closer to its word."""
        is_apart = all(blot is other or -blot.box.x_overlap(other.box) > 0.2 * size for other in blots)
        return (
            is_other_hue[blot]
            or (is_apart and (run.is_solid(blot) or run.is_swatch(blot)))
            or run.is_struck_through(blot)
        )

    def is_minus() -> bool:
        is_short = len(blots) > 1 and blots[1].box.height > 0.6 * size and blots[0].box.width < 1.1 * size
        return is_short and run.is_dash(blots[0]) and blots[1].box.x0 - blots[0].box.x1 < LETTER_GAP * size

    def is_afloat(blot: Blot) -> bool:
        """A dash or a dot halfway up the line."""
        return blot.box.height < 0.36 * size and abs(blot.box.centre_y - run.box.centre_y) < 0.3 * size

    def is_trailing() -> bool:
        is_apart = len(blots) > 1 and blots[-1].box.x0 - blots[-2].box.x1 > 0.22 * size
        return is_apart and (run.is_dash(blots[-1]) or is_afloat(blots[-1]))

    while blots and (is_key(blots[0]) or (is_afloat(blots[0]) and not is_minus())):
        del blots[0]
    while blots and (is_key(blots[-1]) or is_trailing()):
        del blots[-1]
    return replace(run, blots=tuple(blots))
