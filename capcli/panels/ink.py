"""The figure's picture, against which each reading is checked."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from capcli.documents.sheet import PATTERN, Colour, Mark, Sheet
from capcli.geometry import Box
from capcli.panels.shapes import Floats, difference, visible_box

PIXELS_PER_EM = 11  # at which a thin line still shows its colour
LONGEST_SIDE = 1_500  # pixels
MOST_CHECKED = 60  # places of one series
SAME_HUE = 0.965  # the cosine between two colours, seen from the paper's
FAINTEST = 22  # the least distance from the paper's colour that is ink
OWN_SHARE, COVERED_SHARE = 0.5, 0.92  # of a series's places that show its own colour, or else some ink
STRAY = 0.04  # of a plot's coloured ink, at most, is of colours that no series has

Pixels = NDArray[np.float32]


class Ink:
    def __init__(self, sheet: Sheet, em: float) -> None:
        self._sheet = sheet
        self._scale = min(PIXELS_PER_EM / em, LONGEST_SIDE / max(sheet.box.width, sheet.box.height))

    @cached_property
    def _pixels(self) -> NDArray[np.uint8]:
        return np.asarray(self._sheet.render(self._sheet.box, self._scale))

    def within(self, box: Box) -> NDArray[np.uint8]:
        height, width, _ = self._pixels.shape
        x0, y0, x1, y1 = map(round, box.moved(-self._sheet.box.x0, -self._sheet.box.y0).scaled(self._scale))
        x0, y0 = min(max(x0, 0), width - 1), min(max(y0, 0), height - 1)
        return self._pixels[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)]

    def paper(self, box: Box) -> Pixels:
        """The colour behind a plot's marks, which is light even where they cover most of it."""
        sample = self.within(box)[::3, ::3].reshape(-1, 3)
        light = sample[(sample.min(axis=1) > 205) & (np.ptp(sample, axis=1) < 30)]
        return np.asarray(np.median(light if len(light) > 0.08 * len(sample) else sample, axis=0), np.float32)

    def shows(self, places: Floats, colour: Colour, paper: Pixels, *, is_broken: bool) -> bool:
        """Whether the places land on ink of that colour. Later marks may cover some, and dashes leave gaps."""
        if not len(places):
            return True
        chosen = places[:: len(places) // MOST_CHECKED + 1]
        at = ((chosen - self._sheet.box[:2]) * self._scale).astype(int)
        reach, (height, width, _) = np.arange(-2 - is_broken, 3 + is_broken), self._pixels.shape
        rows, columns = (at[:, 1, None] + reach).clip(0, height - 1), (at[:, 0, None] + reach).clip(0, width - 1)
        windows = self._pixels[rows[:, :, None], columns[:, None, :]].reshape(len(at), -1, 3).astype(np.float32)
        own = (_is_of(paper - windows, paper - colour) | (abs(windows - colour).max(axis=2) < FAINTEST)).any(axis=1)
        inked = (abs(paper - windows).max(axis=2) > FAINTEST).any(axis=1)
        enough = OWN_SHARE / (1 + is_broken)
        return bool(own.mean() >= enough or ((own | inked).mean() >= COVERED_SHARE and own.any()))

    def has_other_colours(self, frame: Box, colours: Iterable[Colour], without: Iterable[Box], paper: Pixels) -> bool:
        """Whether much of the coloured ink is neither of these colours nor a mix of two."""
        pixels = self.within(frame).copy()
        for box in without:
            x0, y0, x1, y1 = (max(0, round(side)) for side in box.moved(-frame.x0, -frame.y0).scaled(self._scale))
            pixels[y0 : y1 + 1, x0 : x1 + 1] = 255
        flat = pixels[::2].reshape(-1, 3)
        coloured = flat[
            np.maximum(abs(flat[:, 0] - flat[:, 1].astype(np.int16)), abs(flat[:, 1] - flat[:, 2].astype(np.int16)))
            > 45
        ]
        depths = paper - coloured[:: len(coloured) // 3000 + 1].astype(np.float32)
        known = [paper - colour for colour in colours]
        known += [
            share * one + (1 - share) * other
            for index, one in enumerate(known[:8])
            for other in [*known[:index], paper]
            for share in (0.25, 0.5, 0.75)
        ]
        directions = np.array(known, np.float32).reshape(-1, 3)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-6
        explained = (depths @ directions.T).max(axis=1, initial=0) > 0.99 * np.linalg.norm(depths, axis=1)
        return bool((~explained).sum() > max(STRAY * len(depths), 15))

    def with_patterns_seen(self, marks: Sequence[Mark]) -> tuple[Mark, ...]:
        """A hatched or shaded mark gets the colour that it has from afar."""

        def seen(mark: Mark) -> Mark:
            box = visible_box(mark)
            inner = self.within(box.padded(-0.15 * min(box.width, box.height))).reshape(-1, 3)
            red, green, blue = map(round, inner.mean(axis=0).tolist())
            return replace(mark, fill=(red, green, blue), patterned=difference((red, green, blue), PATTERN) > 1)

        return tuple(seen(mark) if mark.patterned else mark for mark in marks)


def _is_of(depths: Pixels, wanted: Pixels, cosine: float = SAME_HUE) -> NDArray[np.bool_]:
    lengths, length = np.sqrt((depths**2).sum(axis=-1)), float(np.linalg.norm(wanted))
    return np.asarray((depths @ wanted > cosine * lengths * length) & (lengths > min(FAINTEST, 0.5 * length)))
